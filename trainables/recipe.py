"""The settings of one fit."""

import math
from dataclasses import dataclass, fields

LOSSES = ("margin", "cross_entropy", "ranknet", "pointwise")
PRECISIONS = ("auto", "fp32", "bf16")


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The defaults are the paper's COPA recipe. Fit ids leave defaults out, so a default must never change."""

    backbone: str = "google-bert/bert-base-uncased"
    loss: str = "margin"
    margin: float = 0.37
    learning_rate: float = 3e-5
    batch_size: int = 40
    epochs: int = 3
    weight_decay: float = 0.02
    warmup: float = 0.1
    max_grad_norm: float = 1.0
    max_length: int = 128
    precision: str = "auto"

    def __post_init__(self) -> None:
        object.__setattr__(self, "backbone", str(self.backbone))  # a Path is welcome
        self._require("backbone", bool(self.backbone.strip()), "a model's name or folder")
        self._require("loss", self.loss in LOSSES, f"one of {', '.join(LOSSES)}")
        self._require("precision", self.precision in PRECISIONS, f"one of {', '.join(PRECISIONS)}")
        self._require("warmup", 0 <= self.warmup <= 1, "a share of the steps, from 0 to 1")
        self._require("weight_decay", 0 <= self.weight_decay < math.inf, "zero or more")
        for name in ("margin", "learning_rate", "max_grad_norm"):
            self._require(name, 0 < getattr(self, name) < math.inf, "a positive number")
        for name, least in (("batch_size", 1), ("epochs", 1), ("max_length", 8)):
            value = getattr(self, name)
            self._require(name, isinstance(value, int) and value >= least, f"a whole number, {least} or more")

    def _require(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise ValueError(f"{name} must be {rule}, not {getattr(self, name)!r}")

    def changes(self) -> dict[str, object]:
        """The fields that differ from their defaults and that this loss uses."""
        return {
            field.name: getattr(self, field.name)
            for field in fields(self)
            if getattr(self, field.name) != field.default and applies(field.name, self.loss)
        }


def applies(field: str, loss: str) -> bool:
    """Whether a recipe field has any effect under a loss."""
    return field != "margin" or loss == "margin"
