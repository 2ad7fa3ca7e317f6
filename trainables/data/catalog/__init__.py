"""From `--data` and `--test` to a data set: a named one, the user's files, or one on the Hub."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from pathlib import Path

from trainables.data import FROM_PYTHON
from trainables.data.catalog.dataset import (
    Dataset,
    OwnTestNote,
    count_overlap,
    cross_validated,
    hold_out,
    subsample,
    without_test_problems,
)
from trainables.data.catalog.public import NAMED
from trainables.data.formats import is_like_a_file, unpacked
from trainables.data.readers import InMemory, check_keys_apply, hub, read
from trainables.data.readers.columns import Columns
from trainables.data.readers.items import Reading
from trainables.problem import Problem
from trainables.recipe import NONE
from trainables.shared.errors import InputError, blaming, did_you_mean

__all__ = [
    "NAMED",
    "Dataset",
    "InMemory",
    "TestSource",
    "check_columns",
    "load_dataset",
    "load_test_split",
    "load_training_split",
    "name_of",
]

Given = Mapping[str, InMemory]  # by such names
NOTHING: Given = {}


@dataclass(frozen=True)
class TestSource:
    """Where a test set comes from. Without `data`, it is the training data's own test split."""

    data: str | None = None
    columns: Columns | None = None  # by default, those of the training data


def load_dataset(
    data: str,
    *,
    tests: Mapping[str, TestSource] | None = None,
    in_memory: Given = NOTHING,
    data_dir: Path | None = None,
    columns: Columns = Columns(),  # noqa: B008
    drop_overlap: bool = False,
    most_train: int | None = None,
    most_test: int | None = None,
    cross_validate: bool = False,
) -> Dataset:
    """Loads a study's data, and counts what its training split gives away.

    Args:
        data: A named data set, a file, a data set on the Hub, or a key of `in_memory`.
        tests: Test sets by name, which take the place of its own test split.
        in_memory: The tables and lists of problems that were given from Python.
        data_dir: Where the files of named data sets are looked for first.
        columns: What the columns of a table mean.
        drop_overlap: Whether to leave out the training problems that occur in the primary test set.
        most_train: About how many training problems to keep, in whole groups.
        most_test: The same for each test set.
        cross_validate: Whether the training problems are the primary test set too. `tests` then come after them.
    """
    if cross_validate and data not in NAMED:  # a file's own test split is all of it
        tests = {name: source for name, source in (tests or {}).items() if source.data}
    needs_own_test = any(not source.data for source in tests.values()) if tests else not cross_validate
    dataset = NAMED[data](data_dir) if data in NAMED else _own(data, columns, in_memory, with_test=needs_own_test)
    if tests:
        load = partial(load_test_split, data_dir=data_dir, in_memory=in_memory)
        lenders = {
            name: load(test.data, columns=test.columns or columns) if test.data else dataset
            for name, test in tests.items()
        }
        dataset = _tested_on(dataset, lenders)
    if cross_validate:
        dataset = subsample(dataset if tests else replace(dataset, test=[]), train=most_train, test=most_test)
        name = f"{dataset.name}-train" if data in NAMED else dataset.name
        return count_overlap(cross_validated(dataset, name, dataset.tests if tests else {}))
    if not dataset.train or not all(dataset.tests.values()):
        raise InputError(f"the {'test' if dataset.train else 'training'} split of {data} is empty")
    dataset = without_test_problems(dataset) if drop_overlap else dataset
    return count_overlap(subsample(dataset, train=most_train, test=most_test))


def load_training_split(data: str, *, data_dir: Path | None, columns: Columns) -> list[Problem]:
    """What `data` can lend to another's training, which of a file is all. Arguments are as in `load_dataset`."""
    return NAMED[data](data_dir).train if data in NAMED else _own(data, columns, NOTHING, with_test=False).train


def load_test_split(data: str, *, data_dir: Path | None, columns: Columns, in_memory: Given = NOTHING) -> Dataset:
    """`data` for its test split, which of a file is all its problems. Arguments are as in `load_dataset`."""
    if data in in_memory or Path(data).expanduser().is_file():
        whole = _own(data, columns, in_memory, with_test=False)
        return replace(whole, train=[], test=whole.train)
    return NAMED[data](data_dir) if data in NAMED else _own(data, columns, in_memory, with_test=True)


def check_columns(columns: Columns, names: Iterable[str], tests: Mapping[str, TestSource], in_memory: Given) -> None:
    """Refuses a key of `columns`, or of a test set's own, that has no bearing on any of the data that it is for.

    `names` are the data sets that are read with `columns`. The other arguments are as in `load_dataset`.
    """

    def source(name: str | None) -> object:
        if not name or name in (*NAMED, NONE):
            return None
        return Path(name) if Path(name).expanduser().is_file() else in_memory.get(name, name)

    inheriting = (test.data for test in tests.values() if not test.columns)
    check_keys_apply(columns, map(source, [*names, *inheriting]))
    for name, test in tests.items():
        if test.columns:
            with blaming(f"tests.{name}"):
                check_keys_apply(test.columns, [source(test.data)])


def name_of(data: str) -> str:
    """What a data set goes by. A file goes by its stem."""
    path = Path(data.removeprefix(FROM_PYTHON))
    return unpacked(path).stem if is_like_a_file(path) else path.name.replace(":", "-")


def _tested_on(dataset: Dataset, lenders: Mapping[str, Dataset]) -> Dataset:
    tested = dataset.with_tests({name: lender.test for name, lender in lenders.items()})
    for (a, first), (b, second) in combinations(tested.test_checksums.items(), 2):
        if first == second:
            raise InputError(f"the test sets {a} and {b} hold the same problems")
    if tested.test != dataset.test:
        still_true = tuple(note for note in tested.notes if not isinstance(note, OwnTestNote))
        tested = replace(tested, recast=None, notes=still_true)
    for name, lender in lenders.items():
        prefix = f"{name}: " if lender.train else ""  # a file's note already names it
        notes = [prefix + note for note in lender.notes if note not in tested.notes]
        tested = tested.noting(*notes, *lender.caveats)
        if lender.premises_are_starts:
            tested = replace(tested, premises_are_starts=True)
    return tested


def _own(data: str, columns: Columns, in_memory: Given, *, with_test: bool) -> Dataset:
    """A file or a Hub data set. If it must have a test split and has none, one is held out."""
    if data in in_memory:
        readings = [read(in_memory[data], columns, name=name_of(data))]
    else:
        readings = _read(data, columns, with_test=with_test)
    train, *test = (reading.problems() for reading in readings)
    if with_test and not test:
        dataset = hold_out(name_of(data), train)
    else:
        dataset = Dataset(name=name_of(data), train=train, test=test[0] if test else [])
    dataset = replace(
        dataset,
        fills_blank=any(reading.fills_blank for reading in readings),
        premises_are_starts=any(reading.premises_are_starts for reading in readings),
    )
    return dataset.noting(*(f"{Path(reading.source).name}: {reading.describe()}" for reading in readings))


def _read(data: str, columns: Columns, *, with_test: bool) -> list[Reading]:
    """The splits of a file or a Hub data set."""
    path = Path(data).expanduser()
    if path.is_file():
        return [read(path, columns)]
    if data.startswith(FROM_PYTHON):
        raise InputError(f"this study's {name_of(data)} was given from Python; pass it to study.run again")
    if hub.is_hub_data(data):
        return _read_hub(str(path), columns, with_test=with_test)
    hint = did_you_mean(data.lower(), NAMED)
    raise InputError(f"{data} is neither a file nor a data set ({', '.join(NAMED)}, or the Hub's OWNER/NAME).{hint}")


def _read_hub(name: str, columns: Columns, *, with_test: bool) -> list[Reading]:
    """The training split, and the first of the others that has labels."""
    splits = hub.load_splits(name)
    if "train" not in splits:
        raise InputError(f"{name} has no split called train")
    readings = (read(frame, columns, name=f"{name}, split {split}") for split, frame in splits.items())
    train = next(readings)
    if with_test:
        for reading in readings:
            if any(item.grades for item in reading.items):
                return [train, reading]
    return [train]
