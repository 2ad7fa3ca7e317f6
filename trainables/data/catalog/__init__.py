"""From `--data` and `--test` to a data set: a named one, the user's files, or one on the Hub."""

from dataclasses import replace
from pathlib import Path

from trainables.data.catalog.dataset import Dataset, count_overlap, hold_out, subsample
from trainables.data.catalog.public import NAMED
from trainables.data.readers import LAYOUTS, hub, read_file, read_frame
from trainables.data.readers.columns import Columns
from trainables.data.readers.items import Reading
from trainables.errors import InputError, did_you_mean
from trainables.problem import Problem

__all__ = ["NAMED", "Dataset", "load_dataset", "load_training_split"]


def load_dataset(
    data: str,
    *,
    test: str | None = None,
    data_dir: Path | None = None,
    columns: Columns = Columns(),  # noqa: B008
    most_train: int | None = None,
    most_test: int | None = None,
) -> Dataset:
    """Loads a named data set, a file or a Hub data set, with at most about so many problems in each split."""
    if data in NAMED and test:
        raise InputError(f"{data} has its own test split; --test goes with --data FILE")
    dataset = NAMED[data](data_dir) if data in NAMED else _own(data, test, columns)
    for name, problems in (("training", dataset.train), ("test", dataset.test)):
        if not problems:
            raise InputError(f"the {name} split of {data} is empty")
    return count_overlap(subsample(dataset, train=most_train, test=most_test))


def load_training_split(data: str, *, data_dir: Path | None, columns: Columns) -> list[Problem]:
    """The problems that a data set can lend to another's training. Of a file, that is all of them."""
    if data in NAMED:
        return NAMED[data](data_dir).train
    _, [reading] = _read(data, columns, with_test=False)
    return reading.problems()


def _own(data: str, test: str | None, columns: Columns) -> Dataset:
    name, readings = _read(data, columns, with_test=not test)
    if test:
        readings.append(read_file(Path(test), columns))
    splits = [reading.problems() for reading in readings]
    dataset = hold_out(name, *splits) if len(splits) == 1 else Dataset(name=name, train=splits[0], test=splits[1])
    dataset = replace(dataset, fills_blank=any(reading.fills_blank for reading in readings))
    return dataset.noting(*(f"{Path(reading.source).name}: {reading.describe()}" for reading in readings))


def _read(data: str, columns: Columns, *, with_test: bool) -> tuple[str, list[Reading]]:
    """The name and the splits of a file or a Hub data set."""
    path = Path(data).expanduser()
    like_a_file = path.suffix.lower() in (*LAYOUTS, ".txt")
    if path.is_file():
        return path.stem, [read_file(path, columns)]
    if Path(str(path).partition(":")[0]).is_dir() or (hub.NAME.fullmatch(data) and not like_a_file):
        return path.name.replace(":", "-"), _read_hub(str(path), columns, with_test=with_test)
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
