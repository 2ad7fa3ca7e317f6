"""Something that qualifies a result. analysis/text/warnings.py finds and words them."""

from dataclasses import dataclass
from typing import Literal

OfAStudy = Literal[
    "caveat", "unfinished", "missing files", "failed", "collapsed", "superseded", "model", "turned", "backwards"
]
OfScores = Literal["given", "left out", "ties", "not calibrated", "undertrained", "not compared", "precision", "length"]
OfASearch = Literal["unread search", "reversal", "edge"]


@dataclass(frozen=True)
class Notice:
    """A warning. Code goes by its fields, and only a reader by its text."""

    kind: OfAStudy | OfScores | OfASearch
    text: str
    systems: tuple[str, ...] = ()  # those that it is about; none if it is about all
    study: str = ""  # named only among several
    test: str = ""  # named only if it is not the primary one

    def __str__(self) -> str:
        study = f"{self.study}: " if self.study else ""
        test = f"On {self.test}, " if self.test else ""
        return study + test + self.text
