"""How training went, and the steps that are not yet part of that."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor


class StepFigures(NamedTuple):
    """What a step gave, as tensors that a GPU may still be working out."""

    loss: Tensor
    gradient_norm: Tensor


@dataclass
class History:
    """How training went."""

    settings: dict[str, Any] = field(default_factory=dict)  # those of its recipe that had an effect
    curve: list[float] = field(default_factory=list)  # the loss at each step
    train_pair_accuracy: float | None = None  # of the last epoch, as it was trained
    seconds: float = 0.0
    precision: str = "fp32"
    seed: int | None = None
    # Of a model that was not trained, and clearly ranked the training problems the wrong way round:
    turned: bool = False  # its head was negated
    ranks_backwards: bool = False  # it is a language model, which has no head to negate, and was left as it is

    def add(self, steps: list[StepFigures], *, of: int) -> None:
        """Waits for the device, and adds these steps, `of` so many. Raises FloatingPointError if one diverged."""
        losses = torch.stack([step.loss for step in steps]).tolist()
        norms = torch.stack([step.gradient_norm for step in steps]).tolist()
        for loss, norm in zip(losses, norms, strict=True):
            self.curve.append(loss)
            if not math.isfinite(loss + norm):
                raise FloatingPointError(
                    f"diverged at step {len(self.curve)} of {of}: loss {loss:g}, gradient norm {norm:g}"
                )
