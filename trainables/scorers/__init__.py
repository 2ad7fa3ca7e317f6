"""The table of input formats: the ways of reading a premise and a hypothesis. This module needs no torch."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from trainables.scorers.base import Reader

SCORING_PRECISIONS = ("fp32", "bf16")


@dataclass(frozen=True)
class InputFormat:
    """Where a format's reader is, as MODULE:CLASS in this package."""

    place: str
    sees_premise: bool = True  # or it is a baseline, which gets a study of its own
    has_new_head: bool = True  # or it reads a language model's own, on which recipe.head has no effect

    @property
    def reader(self) -> "type[Reader]":
        reader: type[Reader] = resolve_name(f"{__name__}.{self.place}")
        return reader


INPUT_FORMATS = {
    "pair": InputFormat("pair:SentencePair"),
    "joined": InputFormat("joined:Joined"),
    "cloze": InputFormat("cloze:Cloze", has_new_head=False),
    "likelihood": InputFormat("likelihood:Likelihood", has_new_head=False),
    "chat": InputFormat("chat:Chat"),
    "hypothesis": InputFormat("hypothesis:HypothesisOnly", sees_premise=False),
}
