"""Arithmetic on a saved model's weights, without torch: their mean, and the scale of the scores."""

from collections.abc import Mapping

import numpy as np
from safetensors.numpy import load, save

WEIGHTS = "model.safetensors"
FOR_TORCH = {"format": "pt"}  # transformers asks for this in a file's metadata


def add_to_mean(mean: bytes | None, weights: bytes, *, count: int, metadata: Mapping[str, str]) -> bytes:
    """The mean of `count` models, from that of the others, if there are any, and one more model's weights."""
    tensors = load(weights)
    if mean:
        for name, so_far in load(mean).items():
            if np.issubdtype(so_far.dtype, np.floating):
                tensors[name] = np.asarray(so_far + (tensors[name] - so_far) / count)
    return save(tensors, FOR_TORCH | dict(metadata))


def rescale(weights: bytes, layer: str, *, factor: float, shift: float) -> bytes:
    """Weights that give each score times the factor, plus the shift. A last `layer` without a bias cannot shift."""
    tensors = load(weights)
    tensors[f"{layer}.weight"] = tensors[f"{layer}.weight"] * np.float32(factor)
    if f"{layer}.bias" in tensors:
        tensors[f"{layer}.bias"] = tensors[f"{layer}.bias"] * np.float32(factor) + np.float32(shift)
    return save(tensors, FOR_TORCH)


def has_bias(weights: bytes, layer: str) -> bool:
    return f"{layer}.bias" in load(weights)
