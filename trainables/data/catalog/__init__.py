"""From `--data` and `--test` to a data set: a named one, the user's files, or one on the Hub."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

from trainables.data.catalog.dataset import ITS_TEST, Dataset, count_overlap, hold_out, subsample
from trainables.data.catalog.public import NAMED
from trainables.data.readers import hub, is_like_a_file, read_file, read_frame
from trainables.data.readers.columns import Columns
from trainables.data.readers.items import Reading
from trainables.errors import InputError, did_you_mean
from trainables.problem import Problem

__all__ = ["NAMED", "Dataset", "TestSource", "load_dataset", "load_test_split", "load_training_split", "name_of"]


@dataclass(frozen=True)
class TestSource:
    """Where a test set comes from. Without `data`, it is the training data's own test split."""

    data: str | None = None
    columns: Columns | None = None  # by default, those of the training data


def load_dataset(
    data: str,
    *,
    tests: Mapping[str, TestSource] | None = None,
    data_dir: Path | None = None,
    columns: Columns = Columns(),  # noqa: B008
    most_train: int | None = None,
    most_test: int | None = None,
) -> Dataset:
    """Loads a named data set, a file or a Hub data set, with at most about so many problems in each split.

    `tests` take the place of its own test split.
    """
    needs_own_test = not tests or any(not source.data for source in tests.values())
    dataset = NAMED[data](data_dir) if data in NAMED else _own(data, columns, with_test=needs_own_test)
    if tests:
        dataset = _tested_on(dataset, tests, data_dir, columns)
    for name, problems in (("training", dataset.train), *(("test", test) for test in dataset.tests.values())):
        if not problems:
            raise InputError(f"the {name} split of {data} is empty")
    return count_overlap(subsample(dataset, train=most_train, test=most_test))


def load_training_split(data: str, *, data_dir: Path | None, columns: Columns) -> list[Problem]:
    """The problems that a data set can lend to another's training. Of a file, that is all of them."""
    return NAMED[data](data_dir).train if data in NAMED else _own(data, columns, with_test=False).train


def load_test_split(data: str, *, data_dir: Path | None, columns: Columns) -> Dataset:
    """A data set for its test split. Of a file, that is all its problems."""
    if Path(data).expanduser().is_file():
        whole = _own(data, columns, with_test=False)
        return replace(whole, train=[], test=whole.train)
    return NAMED[data](data_dir) if data in NAMED else _own(data, columns, with_test=True)


def name_of(data: str) -> str:
    """What a data set goes by. A file goes by its stem."""
    path = Path(data)
    return path.stem if is_like_a_file(path) else path.name.replace(":", "-")


def _tested_on(dataset: Dataset, sources: Mapping[str, TestSource], data_dir: Path | None, columns: Columns) -> Dataset:
    lenders = {
        name: load_test_split(source.data, data_dir=data_dir, columns=source.columns or columns)
        if source.data
        else dataset
        for name, source in sources.items()
    }
    tested = dataset.with_tests({name: lender.test for name, lender in lenders.items()})
    for (a, first), (b, second) in combinations(tested.test_checksums.items(), 2):
        if first == second:
            raise InputError(f"the test sets {a} and {b} hold the same problems")
    if tested.test != dataset.test:
        tested = replace(tested, recast=None, notes=tuple(note for note in tested.notes if ITS_TEST not in note))
    for name, lender in lenders.items():
        notes = [note if not lender.train else f"{name}: {note}" for note in lender.notes if note not in tested.notes]
        tested = tested.noting(*notes, caveat=lender.caveat)
    return tested


def _own(data: str, columns: Columns, *, with_test: bool) -> Dataset:
    """A file or a Hub data set. If it must have a test split and has none, one is held out."""
    readings = _read(data, columns, with_test=with_test)
    train, *test = (reading.problems() for reading in readings)
    if with_test and not test:
        dataset = hold_out(name_of(data), train)
    else:
        dataset = Dataset(name=name_of(data), train=train, test=test[0] if test else [])
    dataset = replace(dataset, fills_blank=any(reading.fills_blank for reading in readings))
    return dataset.noting(*(f"{Path(reading.source).name}: {reading.describe()}" for reading in readings))


def _read(data: str, columns: Columns, *, with_test: bool) -> list[Reading]:
    """The splits of a file or a Hub data set."""
    path = Path(data).expanduser()
    if path.is_file():
        return [read_file(path, columns)]
    if hub.is_hub_data(data):
        return _read_hub(str(path), columns, with_test=with_test)
    hint = did_you_mean(data.lower(), NAMED)
    raise InputError(f"{data} is neither a file nor a data set ({', '.join(NAMED)}, or the Hub's OWNER/NAME).{hint}")


def _read_hub(name: str, columns: Columns, *, with_test: bool) -> list[Reading]:
    """The training split, and the first of the others that has labels."""
    splits = hub.load_splits(name)
    if "train" not in splits:
        raise InputError(f"{name} has no split called train")
    readings = (read_frame(frame, columns, source=f"{name}, split {split}") for split, frame in splits.items())
    train = next(readings)
    if with_test:
        for reading in readings:
            if any(item.grades for item in reading.items):
                return [train, reading]
    return [train]
