"""A training split and a test split, and what must be said of them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from trainables.data.readers.text import loosely
from trainables.data.splits import split, take_groups
from trainables.errors import InputError
from trainables.problem import Problem, checksum

COPA_TEST_CHECKSUM = "be76eb198dc876c1"
CAVEAT = re.compile(r"[A-Z][A-Z0-9 -]+: .*\.", re.DOTALL)  # the form by which a report tells several apart
HELD_OUT = "a fifth of the groups is held out as the test split"


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A study's data. `notes` appear in the plan and once in the report.

    `caveat` goes with every result. It holds any number of sentences of the form "LABEL IN CAPITALS: text."
    """

    name: str
    train: list[Problem]
    test: list[Problem]
    caveat: str = ""
    notes: tuple[str, ...] = ()
    recast: str | None = None  # the paper's task that this is
    fills_blank: bool = False  # each hypothesis is its premise, with a blank filled in
    # By recipe field and name, as intermediate=joci.
    borrowed: Mapping[str, list[Problem]] = field(default_factory=dict)

    @cached_property
    def checksums(self) -> dict[str, str]:
        parts = {"train": self.train, "test": self.test, **self.borrowed}
        return {name: checksum(problems) for name, problems in parts.items()}

    @property
    def benchmark(self) -> str | None:
        """The public test set that this one is, judged by its content."""
        return "copa" if self.checksums["test"] == COPA_TEST_CHECKSUM else None

    def noting(self, *notes: str, caveat: str = "") -> "Dataset":
        """A copy with more notes, and perhaps one more caveat."""
        assert not caveat or CAVEAT.fullmatch(caveat), caveat
        return replace(self, notes=(*self.notes, *notes), caveat=f"{self.caveat} {caveat}".strip())


def hold_out(name: str, problems: Sequence[Problem]) -> Dataset:
    """Makes a test split of a fifth of the groups."""
    try:
        train, test = split(problems, fold=0, folds=5)
    except InputError as error:
        raise InputError(
            f"{name} has too few premises, or values of columns.group, to hold out a test split: {error}"
        ) from error
    return Dataset(name=name, train=train, test=test, notes=(HELD_OUT,))


def subsample(data: Dataset, *, train: int | None, test: int | None) -> Dataset:
    """Keeps about so many problems of each split, in whole groups."""
    smaller = replace(data, train=take_groups(data.train, train), test=take_groups(data.test, test))
    cuts = []
    for name, part, whole in (("training", smaller.train, data.train), ("test", smaller.test, data.test)):
        if len(part) < len(whole):
            cuts.append(f"{len(part):,} of {len(whole):,} {name}")
    return smaller.noting(caveat=f"SUBSAMPLE: {' and '.join(cuts)} problems.") if cuts else data


def count_overlap(data: Dataset) -> Dataset:
    """Tells of test problems that the training split gives away, and tags them. None is removed."""
    known = {key for problem in data.train for key in giveaways(problem)}
    premises = {loosely(problem.premise) for problem in data.train}
    leaked = [not known.isdisjoint(giveaways(problem)) for problem in data.test]
    shared = sum(loosely(problem.premise) in premises for problem in data.test)
    of_all = f"of {len(data.test):,} test problems"
    data = data.noting(f"{sum(leaked):,} {of_all} occur in the training split, and {shared:,} share a premise with it")
    if not any(leaked):
        return data
    tagged = [
        replace(problem, tags={**problem.tags, "in_training": "yes" if seen else "no"})
        for problem, seen in zip(data.test, leaked, strict=True)
    ]
    return replace(data, test=tagged).noting(caveat=f"LEAK: {sum(leaked):,} {of_all} also occur in the training split.")


def giveaways(problem: Problem) -> Iterator[frozenset[str]]:
    """The whole problem, and the premise with each best hypothesis. As sets, since cause and effect may swap places."""
    premise, best = loosely(problem.premise), max(problem.grades)
    yield frozenset([premise, *map(loosely, problem.hypotheses), "the whole problem "])
    for hypothesis, grade in zip(problem.hypotheses, problem.grades, strict=True):
        if grade == best:
            yield frozenset([premise, loosely(hypothesis)])
