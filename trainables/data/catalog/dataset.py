"""A training split and a test split, and what must be said of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from trainables.data.caveat import Caveat
from trainables.data.relatives import count_shared_premises, occur_in
from trainables.data.splits import split, take_groups
from trainables.problem import Problem, checksum, layout_checksum
from trainables.shared.errors import InputError

COPA_TEST_CHECKSUM = "be76eb198dc876c1"


class OwnTestNote(str):
    """A note on the data's own test split. It does not hold once another takes that split's place."""

    __slots__ = ()


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """A study's data. `notes` appear in the plan and once in the report, and `caveats` go with every result."""

    name: str
    train: list[Problem]
    test: list[Problem]
    test_name: str = ""  # by default, the data's own
    other_tests: Mapping[str, list[Problem]] = field(default_factory=dict)  # those after the primary one, by name
    caveats: tuple[Caveat, ...] = ()
    notes: tuple[str, ...] = ()
    recast: str | None = None  # the paper's task that this is
    has_own_test: bool = True  # or we held one out
    is_cross_validated: bool = False  # then `test` is `train`, and each fit holds out a part of it
    fills_blank: bool = False  # each hypothesis is its premise, with a blank filled in
    premises_are_starts: bool = False  # some are what a pair of texts start with, and may run past the prompt
    # By recipe field and name, as intermediate=joci.
    borrowed: Mapping[str, list[Problem]] = field(default_factory=dict)

    @property
    def tests(self) -> dict[str, list[Problem]]:
        """Every test set by its name, with the primary one first."""
        return {self.test_name or self.name: self.test, **self.other_tests}

    def with_tests(self, tests: Mapping[str, list[Problem]]) -> "Dataset":
        """A copy with these `tests` by name, of which the first is the primary one."""
        (name, primary), *others = tests.items()
        return replace(self, test_name=name, test=primary, other_tests=dict(others))

    @property
    def held_out_tests(self) -> dict[str, list[Problem]]:
        """The test sets that no fit should train on any of."""
        return dict(self.other_tests) if self.is_cross_validated else self.tests

    @property
    def labelled(self) -> list[Problem]:
        """The problems of the training split and the primary test set, each once."""
        return self.train if self.is_cross_validated else self.train + self.test

    @cached_property
    def checksums(self) -> dict[str, str]:
        """The checksum of each part: train, test, test=NAME for the other tests, and each that is borrowed."""
        return {name: checksum(problems) for name, problems in self._parts.items()}

    @cached_property
    def layouts(self) -> dict[str, str]:
        """The checksum of each part's layout, by the checksum of its problems."""
        return {self.checksums[name]: layout_checksum(problems) for name, problems in self._parts.items()}

    @property
    def _parts(self) -> dict[str, list[Problem]]:
        others = {f"test={name}": problems for name, problems in self.other_tests.items()}
        return {"train": self.train, "test": self.test, **others, **self.borrowed}

    @property
    def test_checksums(self) -> dict[str, str]:
        """The checksum of each test set, by its name."""
        return {name: self.checksums.get(f"test={name}", self.checksums["test"]) for name in self.tests}

    @property
    def benchmarks(self) -> dict[str, str | None]:
        """The public test set that each one is, judged by its content."""
        return {name: "copa" if own == COPA_TEST_CHECKSUM else None for name, own in self.test_checksums.items()}

    @property
    def benchmark(self) -> str | None:
        """The public test set that the primary one is, if any."""
        return next(iter(self.benchmarks.values()))

    @property
    def caveat(self) -> str:
        """All the caveats as one text."""
        return " ".join(map(str, self.caveats))

    def noting(self, *remarks: str | Caveat) -> "Dataset":
        """A copy with more `remarks`, each a note or a caveat."""
        notes = (remark for remark in remarks if isinstance(remark, str))
        caveats = (remark for remark in remarks if isinstance(remark, Caveat) and remark not in self.caveats)
        return replace(self, notes=(*self.notes, *notes), caveats=(*self.caveats, *caveats))


def hold_out(name: str, problems: Sequence[Problem]) -> Dataset:
    """The data set called `name`, with a fifth of the groups of `problems` as its test split."""
    try:
        train, test = split(problems, fold=0, folds=5)
    except InputError as error:
        raise InputError(
            f"{name} has too few premises, passages or values of columns.group, to hold out a test split: {error}"
        ) from error
    note = OwnTestNote("a fifth of the groups is held out as the test split")
    return Dataset(name=name, train=train, test=test, notes=(note,), has_own_test=False)


def cross_validated(data: Dataset, name: str, others: Mapping[str, list[Problem]]) -> Dataset:
    """The data with its training problems as the primary test set, called `name`, and then the `others`."""
    if name in others:
        raise InputError(f"the cross-validated problems are the test set {name}, so no other can have that name")
    notes = tuple(note for note in data.notes if not isinstance(note, OwnTestNote))
    return replace(data, is_cross_validated=True, recast=None, notes=notes).with_tests({name: data.train, **others})


def subsample(data: Dataset, *, train: int | None, test: int | None) -> Dataset:
    """Keeps about `train` training problems and `test` of each test set, in whole groups. None keeps all."""
    tests = {name: take_groups(problems, test) for name, problems in data.tests.items()}
    smaller = replace(data, train=take_groups(data.train, train)).with_tests(tests)
    cuts = []
    if len(smaller.train) < len(data.train):
        cuts.append(f"{len(smaller.train):,} of {len(data.train):,} training")
    for name, whole in data.tests.items():
        if len(tests[name]) < len(whole):
            cuts.append(f"{len(tests[name]):,} of {len(whole):,} {name if data.other_tests else 'test'}")
    return smaller.noting(Caveat("SUBSAMPLE", f"{' and '.join(cuts)} problems.")) if cuts else data


def without_test_problems(data: Dataset) -> Dataset:
    """Leaves out the training problems that occur in the primary test set. If that is most of it, it is no test."""
    occurs = occur_in(data.train, data.test)
    if not any(occurs) or all(occurs) or 2 * sum(occur_in(data.test, data.train)) > len(data.test):
        return data
    train = [problem for problem, is_tested in zip(data.train, occurs, strict=True) if not is_tested]
    note = f"{sum(occurs):,} training problems occur in the test set, and are left out (overlap=keep keeps them)"
    return replace(data, train=train).noting(note)


def count_overlap(data: Dataset) -> Dataset:
    """Tells of test problems that the training split gives away, and tags them. None is removed."""
    tests = data.tests
    for name, problems in data.held_out_tests.items():
        leaked = occur_in(problems, data.train)
        shared = count_shared_premises(problems, data.train, premises_are_starts=data.premises_are_starts)
        of_all = f"of {len(problems):,} test problems" + (f" of {name}" if data.other_tests else "")
        part = "a premise or a passage" if any(problem.passage for problem in problems) else "a premise"
        note = f"{sum(leaked):,} {of_all} occur in the training split, and {shared:,} share {part} with it"
        data = data.noting(note)
        if any(leaked):
            data = data.noting(Caveat("LEAK", f"{sum(leaked):,} {of_all} also occur in the training split."))
            problems = [
                replace(problem, tags={**problem.tags, "in_training": "yes" if seen else "no"})
                for problem, seen in zip(problems, leaked, strict=True)
            ]
        tests[name] = problems
    return data.with_tests(tests)
