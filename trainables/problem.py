"""The one data shape: a premise and its graded hypotheses."""

import hashlib
import json
import math
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from trainables.shared.chat import as_written, turns_of
from trainables.shared.errors import InputError

ASKS_FOR = ("cause", "effect")
VOTES = "one number of votes per hypothesis, none negative and not all zero"
GROUP_PREFIX = "group "  # starts the name of a group that the user gave; any other is named by a problem's id


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A premise and its hypotheses, of which a higher grade is more plausible.

    Args:
        id: Its name, which no other problem of the split has.
        premise: What the hypotheses are judged against.
        hypotheses: Two or more texts.
        grades: One for each hypothesis.
        asks_for: "cause" or "effect", if the hypotheses are that of the premise.
        group: Problems with the same one are never divided by a split. By default it is the id, and a study also
            joins problems that have the same premise.
        tags: Values to slice accuracy by, under their names.
        votes: How many people, or what share of them, chose each hypothesis.
        passage: The part of the premise to cut, if a pair is too long.
    """

    id: str
    premise: str
    hypotheses: tuple[str, ...]
    grades: tuple[float, ...]
    asks_for: str | None = None
    group: str = ""
    tags: Mapping[str, str] = field(default_factory=dict, hash=False)
    votes: tuple[float, ...] | None = None
    passage: str = ""

    def __post_init__(self) -> None:
        if len(self.hypotheses) < 2:
            raise InputError(f"problem {self.id} needs two or more hypotheses, not {len(self.hypotheses)}")
        if len(self.grades) != len(self.hypotheses) or not all(map(math.isfinite, self.grades)):
            raise InputError(f"problem {self.id} needs one finite grade per hypothesis, not {self.grades}")
        if self.votes is not None and not are_votes(self.votes, len(self.hypotheses)):
            raise InputError(f"problem {self.id} needs {VOTES}, not {self.votes}")
        if self.passage not in self.premise:
            raise InputError(f"problem {self.id} has a passage that is no part of its premise")
        if self.asks_for not in (*ASKS_FOR, None):
            raise InputError(f"problem {self.id} must ask for 'cause' or 'effect', not {self.asks_for!r}")
        object.__setattr__(self, "group", self.group or self.id)

    @property
    def is_ordered(self) -> bool:
        """Whether any hypothesis outranks another."""
        return min(self.grades) < max(self.grades)

    @property
    def fingerprint(self) -> str:
        """A hash of its text."""
        return fingerprint(self.premise, self.hypotheses)


def fingerprint(premise: str, hypotheses: Sequence[str]) -> str:
    """A hash of the text, which tells the same problem in two places from two problems with one id."""
    return digest([premise, sorted(hypotheses)])


def are_votes(votes: Sequence[float], hypotheses: int) -> bool:
    """Whether `votes` can be those of a problem with so many `hypotheses`."""
    return len(votes) == hypotheses and min(votes) >= 0 and 0 < sum(votes) < math.inf


class Question(Protocol):
    """A problem, which for scoring needs no grades."""

    @property
    def premise(self) -> str: ...
    @property
    def hypotheses(self) -> Sequence[str]: ...
    @property
    def asks_for(self) -> str | None: ...


def cause_first(problem: Question) -> list[tuple[str, str]]:
    """The premise with each hypothesis, as cause and effect. The premise is the cause unless one is asked for."""
    if problem.asks_for == "cause":
        return [(hypothesis, problem.premise) for hypothesis in problem.hypotheses]
    return [(problem.premise, hypothesis) for hypothesis in problem.hypotheses]


def digest(value: object) -> str:
    """A short, stable hash of JSON data. Saved studies hold these, so it must never change."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def checksum(problems: Iterable[Problem]) -> str:
    """A hash of what a fit depends on: neither tags nor the way the file was saved."""
    contents = []
    for p in problems:
        later = [part for part in (list(map(float, p.votes or ())), p.passage) if part]  # older ones have neither
        contents.append([p.id, p.premise, p.hypotheses, list(map(float, p.grades)), p.asks_for, p.group, *later])
    return digest(contents)


def layout_checksum(problems: Iterable[Problem]) -> str:
    """A hash of the texts as a chat template reads them: in turns, with their line breaks and indentation."""
    return digest([(turns_of(p.premise), list(map(as_written, p.hypotheses))) for p in problems])


def draw_hypotheses(grades: Sequence[float], most: int, sampler: random.Random) -> list[int]:
    """The places of the hypotheses that one step trains on, of those with these `grades`.

    They are all, or if that is over `most`, a best one, a worse one and others, as `sampler` draws them.
    """
    if len(grades) <= most:
        return list(range(len(grades)))
    shuffled = sampler.sample(range(len(grades)), len(grades))
    top = max(grades)
    best = next(at for at in shuffled if grades[at] == top)
    worse = next(at for at in shuffled if grades[at] < top)
    others = [at for at in shuffled if at not in (best, worse)]
    return sorted([best, worse, *others[: most - 2]])
