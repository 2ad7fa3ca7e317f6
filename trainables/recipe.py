"""The settings of one fit."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any

from trainables.losses import LOSSES, applies
from trainables.losses.sources import name_of_function, read_own_loss
from trainables.scorers import INPUT_FORMATS, SCORING_PRECISIONS
from trainables.shared.errors import InputError

OPTIMIZERS = ("adamw", "bert_adam")
HEADS = ("fitted", "random")
PRECISIONS = ("auto", *SCORING_PRECISIONS)
BORROWING = ("extra_data", "intermediate")
INTERMEDIATE_FIELDS = ("intermediate", "intermediate_size", "intermediate_epochs")
OF_SCORING = ("backbone", "epochs", "max_length", "input_format")  # all that matters if nothing is trained
OF_OWN_LOSS = ("loss_source", "loss_function", "loss_options")
SWITCHED_OFF = {"train_share": 1.0, "lora_rank": 0}
NONE = "none"  # a word, so that it can be one of a search's choices
# The fields that are whole numbers, and the least that each can be.
LEAST = {
    "batch_size": 1,
    "epochs": 0,
    "intermediate_size": 1,
    "intermediate_epochs": 1,
    "max_length": 8,
    "max_hypotheses": 2,
    "lora_rank": 0,
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """The settings of one fit. The defaults train BERT-base steadily on a few hundred problems.

    Args:
        backbone: The pretrained model: a folder, or a name on the Hub.
        loss: A built-in loss's name, FILE.py:FUNCTION, or a function of one problem's scores and grades.
        margin: ξ, the lead that the margin loss asks of the better hypothesis.
        optimizer: "adamw", or "bert_adam", which has no bias correction and suits lower rates.
        learning_rate: The peak rate.
        batch_size: The problems in one step.
        epochs: The passes over the problems. With 0, the backbone is scored untrained.
        weight_decay: As in AdamW. Biases and norms do not decay.
        warmup: The share of the steps in which the rate rises. It then falls linearly.
        max_grad_norm: The norm that gradients are clipped to.
        max_length: The most tokens of a pair, if that is below the model's own limit.
        precision: "fp32", "bf16", or "auto", which is bf16 where the hardware has it.
        max_hypotheses: The most of one problem's hypotheses in one step. If it has more, they are drawn anew each time.
        input_format: How the model reads a premise and a hypothesis; one of `INPUT_FORMATS`.
        head: Where a classification head starts: "fitted" to the problems, or "random".
        train_share: The share of the problems' groups to train on.
        lora_rank: The rank of the adapters that are trained in place of the weights. With 0, every weight is trained.
        extra_data: Other data to train on as well. Only a study fetches it.
        intermediate: Other data to train on first. Only a study fetches it.
        intermediate_size: About how many of its problems to take.
        intermediate_epochs: The passes over those.
        loss_source: The code that defines a loss of the user's, which `loss` then names.
        loss_function: Or the function itself. Both are set from `loss`.
        loss_options: The keyword arguments of a loss of the user's.
    """

    backbone: str = "google-bert/bert-base-uncased"
    loss: str = "margin"
    margin: float = 0.37
    optimizer: str = "adamw"
    learning_rate: float = 3e-5
    batch_size: int = 16
    epochs: int = 3
    weight_decay: float = 0.02
    warmup: float = 0.1
    max_grad_norm: float = 1.0
    max_length: int = 512
    precision: str = "auto"
    max_hypotheses: int = 32
    input_format: str = "pair"
    head: str = "fitted"
    train_share: float = 1.0
    lora_rank: int = 0
    extra_data: str = NONE
    intermediate: str = NONE
    intermediate_size: int = 2000
    intermediate_epochs: int = 1
    loss_source: str = field(default="", repr=False)
    loss_function: Any = field(default=None, repr=False)
    loss_options: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        for setting in fields(self):
            object.__setattr__(self, setting.name, _plain(getattr(self, setting.name)))
        object.__setattr__(self, "backbone", str(self.backbone))  # a Path is welcome
        if callable(self.loss):
            self._set_loss(name_of_function(self.loss), function=self.loss)
        elif ":" in self.loss:
            self._set_loss(*read_own_loss(self.loss))
        elif self.loss in LOSSES:  # even if it replaces one of the user's
            self._set_loss(self.loss)
        self._check()

    def _check(self) -> None:
        self._require("backbone", bool(self.backbone.strip()), "a model's name or folder")
        known = self.loss in LOSSES or bool(self.loss_source or self.loss_function)
        self._require("loss", known, f"one of {', '.join(LOSSES)}, or FILE.py:FUNCTION")
        self._require("optimizer", self.optimizer in OPTIMIZERS, f"one of {', '.join(OPTIMIZERS)}")
        self._require("precision", self.precision in PRECISIONS, f"one of {', '.join(PRECISIONS)}")
        self._require("input_format", self.input_format in INPUT_FORMATS, f"one of {', '.join(INPUT_FORMATS)}")
        self._require("head", self.head in HEADS, f"one of {', '.join(HEADS)}")
        self._require("warmup", 0 <= self.warmup <= 1, "a share of the steps, from 0 to 1")
        self._require("train_share", 0 < self.train_share <= 1, "a share of the groups, above 0 and up to 1")
        self._require("weight_decay", 0 <= self.weight_decay < math.inf, "zero or more")
        for name in ("margin", "learning_rate", "max_grad_norm"):
            self._require(name, 0 < getattr(self, name) < math.inf, "a positive number")
        for name, least in LEAST.items():
            value = getattr(self, name)
            self._require(name, isinstance(value, int) and value >= least, f"a whole number, {least} or more")

    @property
    def borrows(self) -> dict[str, str]:
        """The other data that it trains on, by the field that names it."""
        return {name: getattr(self, name) for name in BORROWING if getattr(self, name) != NONE}

    @property
    def is_used_as_it_is(self) -> bool:
        """Whether nothing trains its backbone, not even intermediate data."""
        return not self.epochs and self.intermediate == NONE

    def _set_loss(self, name: str, source: str = "", *, function: object = None) -> None:
        object.__setattr__(self, "loss", name)
        object.__setattr__(self, "loss_source", source)
        object.__setattr__(self, "loss_function", function)

    def _require(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise InputError(f"{name} must be {rule}, not {getattr(self, name)!r}")

    def to_json(self) -> dict[str, Any]:
        """Every field by its name, but for a loss that is a function."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.name != "loss_function"}

    def in_effect(self) -> dict[str, Any]:
        """The settings that bear on a fit, by the names that `with_settings` takes."""
        if self.is_used_as_it_is:
            return {name: getattr(self, name) for name in OF_SCORING}
        unused = set(OF_OWN_LOSS)
        if self.intermediate == NONE:
            unused.update(INTERMEDIATE_FIELDS)
        if self.extra_data == NONE or not self.epochs:
            unused.add("extra_data")
        if not INPUT_FORMATS[self.input_format].has_new_head:
            unused.add("head")
        unused |= {name for name, off in SWITCHED_OFF.items() if getattr(self, name) == off}
        settings = {}
        for name, value in self.to_json().items():
            if name not in unused and applies(name, self.loss):
                settings[name] = value
        for option, value in self.loss_options.items():
            settings[f"{self.loss}.{option}"] = value
        return settings

    def on_given_data(self, backbone: str) -> "Recipe":
        """A copy for a fit whose problems and backbone already hold what this borrows or leaves out."""
        return replace(self, backbone=backbone, extra_data=NONE, intermediate=NONE, train_share=1.0)

    def with_settings(self, settings: Mapping[str, Any]) -> "Recipe":
        """A copy with other settings. Each is a field, or an option of the user's loss such as listnet.temperature."""
        changed, options = {}, dict(self.loss_options)
        for name, value in settings.items():
            _, is_option, option = name.partition(".")
            if is_option:
                options[option] = value
            else:
                changed[name] = value
        return replace(self, **changed, loss_options=options)


def _plain(value: object) -> object:
    """One of numpy's numbers as Python's, which JSON can hold. Anything else stays as it is."""
    if isinstance(value, Integral):
        return int(value)
    return float(value) if isinstance(value, Real) else value
