"""Computing in bf16 with weights that are held in fp32."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn import functional

from trainables.scorers import SCORING_PRECISIONS
from trainables.shared.errors import InputError
from trainables.shared.hardware import has_native_bf16


def check_precision(precision: str) -> None:
    if precision not in SCORING_PRECISIONS:
        raise InputError(f"precision must be {' or '.join(SCORING_PRECISIONS)}, not {precision!r}")


@contextmanager
def scoring_in(precision: str, device: torch.device) -> Iterator[None]:
    """No gradients meanwhile, and bf16 only where it is native: emulated, it is both slower and less exact."""
    check_precision(precision)
    in_bf16 = precision == "bf16" and has_native_bf16(device)
    # Not inference_mode, under which autocast would convert every weight anew for each batch.
    with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, enabled=in_bf16):
        yield


@contextmanager
def in_fp32(layer: torch.nn.Linear) -> Iterator[None]:
    """Keeps a layer out of any autocast. bf16 has 128 values between 1 and 2, so scores in it would often tie."""

    def forward(features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return functional.linear(features.float(), layer.weight, layer.bias)

    layer.forward = forward  # type: ignore[method-assign, assignment]
    try:
        yield
    finally:
        del layer.forward
