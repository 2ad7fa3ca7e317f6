"""What a file holds: problems that may be unlabelled, and how they were understood."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import pandas as pd

from trainables.problem import VOTES, Problem, are_votes, fingerprint
from trainables.shared.errors import InputError

MOST_CHARACTERS = 100_000
MOST_HYPOTHESES = 5_000  # the measures look at every pair of them
UNLABELLED = ("", "-", "-1")


@dataclass(kw_only=True, slots=True)
class Item:
    """A problem as a file gives it. `grades` are those of the first hypotheses; any others are unlabelled."""

    id: str
    premise: str
    hypotheses: list[str]
    grades: list[float]
    rows: list[tuple[int, int]]  # each mention of a hypothesis: its row in the file, and its index here
    passage: str = ""
    asks_for: str | None = None
    group: str = ""
    kin: list[Hashable] = field(default_factory=list)  # what its source says that it shares with its relatives
    tags: dict[str, str] = field(default_factory=dict)
    votes: list[float] = field(default_factory=list)  # of the graded hypotheses, if there are any

    def __post_init__(self) -> None:
        if len(self.hypotheses) > MOST_HYPOTHESES:
            fault = f"the premise has {len(self.hypotheses):,} hypotheses, and the limit is {MOST_HYPOTHESES:,}"
            raise InputError(f"row {self.row}: {fault}")
        if self.votes and not are_votes(self.votes, len(self.grades)):
            raise InputError(f"row {self.row}: the premise needs {VOTES}")
        if self.asks_for:
            self.tags["asks_for"] = self.asks_for

    @classmethod
    def of(cls, problem: Problem, row: int) -> "Item":
        """The `problem`, as if a file gave it in that `row`."""
        return cls(
            id=problem.id,
            premise=problem.premise,
            passage=problem.passage,
            hypotheses=list(problem.hypotheses),
            grades=list(problem.grades),
            rows=[(row, index) for index in range(len(problem.hypotheses))],
            asks_for=problem.asks_for,
            group=problem.group,
            tags=dict(problem.tags),
            votes=list(problem.votes or ()),
        )

    @property
    def row(self) -> int:
        return self.rows[0][0]

    @property
    def is_problem(self) -> bool:
        """Whether it says how its hypotheses compare. Votes do so even when they are split evenly."""
        return len(set(self.grades)) > 1 or len(self.votes) > 1

    @property
    def fingerprint(self) -> str:
        """That of its labelled part."""
        return fingerprint(self.premise, self.hypotheses[: len(self.grades)])

    def problem(self) -> Problem:
        """The labelled part of an item that is a problem."""
        return Problem(
            id=self.id,
            premise=self.premise,
            passage=self.passage,
            hypotheses=tuple(self.hypotheses[: len(self.grades)]),
            grades=tuple(self.grades),
            asks_for=self.asks_for,
            group=self.group,
            tags=self.tags,
            votes=tuple(self.votes) or None,
        )


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What was read from one file or split."""

    source: str
    items: list[Item]
    understood: str  # the layout, the columns and the labels, in words
    fills_blank: bool = False  # each hypothesis is its premise, with a blank filled in
    premises_are_starts: bool = False  # each is what the texts of a row start with
    table: pd.DataFrame | None = None  # its own cells, by row

    def __post_init__(self) -> None:
        rows: dict[str, int] = {}
        for item in self.items:
            if rows.setdefault(item.id, item.row) != item.row:
                raise InputError(f"more than one problem has the id {item.id}, in rows {rows[item.id]} and {item.row}")

    def problems(self) -> list[Problem]:
        """The items that can be trained or tested on."""
        problems = [item.problem() for item in self.items if item.is_problem]
        if problems:
            return problems
        fault = "no premise has two different grades" if any(item.grades for item in self.items) else "it has no labels"
        raise InputError(f"{self.source}: {fault}. It was read as {self.describe()}")

    def describe(self) -> str:
        """How the file was read, and what of it is left out."""
        unlabelled = {row for item in self.items for row, index in item.rows if index >= len(item.grades)}
        judgments = sum(index < len(item.grades) for item in self.items for _, index in item.rows)
        skipped = [len(item.grades) for item in self.items if item.grades and not item.is_problem]
        counts = {
            "unlabelled rows left out": len(unlabelled),
            "repeated judgments averaged": judgments - sum(len(item.grades) for item in self.items),
            "premises skipped because they have one hypothesis": skipped.count(1),
            "premises skipped because all their grades tie": len(skipped) - skipped.count(1),
        }
        return "; ".join([self.understood, *(f"{what}: {count:,}" for what, count in counts.items() if count)])


def check_length(text: str, where: str) -> str:
    """The `text`, unless it is too long. The message calls it `where`."""
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{where} has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}")
    return text
