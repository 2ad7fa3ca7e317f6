"""The data sets that a study can name, and the user's own files."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from trainables.download import Source, UnavailableError, fetch
from trainables.problem import Problem, checksum
from trainables.readers import read_problems
from trainables.readers.text import read_text
from trainables.splits import split

COPA = Source(
    folder="copa",
    files=("copa-dev.xml", "copa-test.xml"),
    urls=(
        "https://raw.githubusercontent.com/asgordon/asgordon.github.io/"
        "9af88e4a2447e59afb220ade82b4a355da8fa1d6/downloads/COPA-resources.tgz",
        "https://asgordon.github.io/downloads/COPA-resources.tgz",
    ),
    sha256="5145348834d2081ad90da0397d1db3d70fa044e506bd8ce224194d24b04cdbbe",
)
COPA_SUBSETS = Source(
    folder="balanced-copa",
    files=("easy_hard_subsets.json",),
    urls=(
        "https://raw.githubusercontent.com/Balanced-COPA/Balanced-COPA.github.io/"
        "6e031959f0df0620059cb03d708bfbefd38ee0ba/downloads/easy_hard_subsets.json",
    ),
    sha256="f9f1bb7bf0266ad9f2175d0f5b8da638af89475c693e54a78b7ca7f262a2d1bb",
)
COPA_TEST_CHECKSUM = "be76eb198dc876c1"


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """`caveat` goes with every result on this data; `notes` appear in the plan."""

    name: str
    train: list[Problem]
    test: list[Problem]
    caveat: str = ""
    notes: tuple[str, ...] = ()

    @cached_property
    def checksums(self) -> dict[str, str]:
        return {"train": checksum(self.train), "test": checksum(self.test)}

    @property
    def benchmark(self) -> str | None:
        """The public test set that this one is, judged by its content."""
        return "copa" if self.checksums["test"] == COPA_TEST_CHECKSUM else None


def load_dataset(data: str, *, test: str | None = None, data_dir: Path | None = None) -> Dataset:
    """`data` is a data set's name or a training file. Without `test`, a fifth of a file's groups is held out."""
    if data in NAMED:
        if test:
            raise ValueError(f"{data} has its own test split; --test goes with --data FILE")
        return NAMED[data](data_dir)
    path = Path(data).expanduser()
    if not path.exists():
        hint = "".join(f" Did you mean {name}?" for name in get_close_matches(data.lower(), NAMED, n=1))
        raise ValueError(f"{data} is neither a file nor a data set ({', '.join(NAMED)}).{hint}")
    name, problems = path.stem, read_problems(path)
    if test:
        tested = read_problems(Path(test).expanduser())
        return Dataset(name=name, train=problems, test=tested, caveat=_leak(problems, tested))
    try:
        train, held_out = split(problems, fold=0, folds=5)
    except ValueError as error:
        raise ValueError(f"{data} is too small to hold out a test split: {error}") from error
    return Dataset(
        name=name, train=train, test=held_out, notes=("a fifth of the groups is held out as the test split",)
    )


def _leak(train: list[Problem], test: list[Problem]) -> str:
    seen = {(problem.premise, frozenset(problem.hypotheses)) for problem in train}
    leaked = sum((problem.premise, frozenset(problem.hypotheses)) in seen for problem in test)
    return f"LEAK: {leaked} of {len(test)} test problems also occur in the training split." if leaked else ""


def _copa(data_dir: Path | None) -> Dataset:
    train, test = map(read_problems, fetch(COPA, data_dir))
    data = Dataset(name="copa", train=train, test=test)
    if not data.benchmark:
        return replace(data, caveat="NOT OFFICIAL COPA: this copa-test.xml differs from the published one.")
    try:
        subsets = json.loads(read_text(fetch(COPA_SUBSETS, data_dir)[0]))
    except UnavailableError:
        return replace(data, notes=("no easy and hard slices: balanced-copa/easy_hard_subsets.json is out of reach",))
    subset = {str(item): name for name, items in subsets.items() for item in items}
    return replace(data, test=[replace(p, tags={**p.tags, "subset": subset[p.id]}) for p in test])


def _sample(data_dir: Path | None) -> Dataset:
    train, test = (read_problems(Path(__file__).with_name("sample") / f"{part}.xml") for part in ("train", "test"))
    caveat = "SAMPLE DATA: model-written, model-labelled items for trying the tool. These are not COPA results."
    return Dataset(name="sample", train=train, test=test, caveat=caveat)


NAMED: dict[str, Callable[[Path | None], Dataset]] = {"copa": _copa, "sample": _sample}
