"""The records in a study folder, which docs/formats.md describes."""

from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
from pydantic import BaseModel, ConfigDict, field_serializer

from trainables.data import FROM_PYTHON
from trainables.data.caveat import Caveat
from trainables.system import System

# A fit's table. It has the last two columns only if it needs them.
SCORES = pa.schema(
    {
        "problem": pa.string(),
        "hypothesis": pa.int32(),
        "grade": pa.float64(),
        "score": pa.float32(),
        "test": pa.string(),  # the checksum of a test set other than the primary one
        "votes": pa.float64(),
    }
)
# A fit that ranks fewer of its last epoch's training pairs right has learned next to nothing.
COLLAPSED_BELOW = 0.55
OF_THE_MACHINE = ("workers", "tracker")  # these settings change no result
REFIT = "refit"  # the folder of that model
OPENING_TRIALS = 5  # of each system, before TPE draws any


class Phase(StrEnum):
    """What a fit is for."""

    SEARCH = "search"  # it validates a trial's settings
    FINAL = "final"  # it tests a winner's
    SUPERSEDED = "superseded"  # how a report shows a final of an earlier winner
    INCOMPLETE = "incomplete"  # how it shows a final whose seed lacks another fold
    AVERAGE = "average"  # it has the mean of some finals' weights, and is not trained
    INTERMEDIATE = "intermediate"  # it trains on other data, and others start from its weights
    REFIT = "refit"  # it trains on the training and the test problems together, for its weights


class Record(BaseModel):
    """A part of a study's files. It is written back with the keys that it was given, even unknown ones."""

    model_config = ConfigDict(extra="allow", frozen=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class SavedSearch(Record):
    trials: int
    folds: int
    metric: str = "pair_accuracy"
    seed: int = 0
    minutes: float | None = None


class SavedFinal(Record):
    seeds: int  # the most
    looks: list[int] | None = None
    folds: int = 1
    average: bool = False

    @property
    def rounds(self) -> list[int]:
        """The number of seeds at each look."""
        return self.looks or [self.seeds]


class SavedConfig(Record):
    """A study's settings, from which it is continued. Only what is read by name is declared."""

    data: str = ""
    systems: dict[str, Any] = {}  # empty if there is one for each loss
    test: str | list[str] | None = None
    tests: dict[str, Any] = {}
    subsample: dict[str, int | None] = {}
    keep_text: bool = True
    metric: str | None = None
    tolerance: float | None = None
    search: SavedSearch
    final: SavedFinal

    @property
    def in_memory(self) -> list[str]:
        """Which of `study.run`'s arguments, data and tests, held objects that no command can name."""
        tests = [self.test, *(source.get("data") for source in self.tests.values())]
        from_python = {"data": _is_from_python(self.data), "tests": any(map(_is_from_python, tests))}
        return [argument for argument in from_python if from_python[argument]]


def _is_from_python(source: object) -> bool:
    return isinstance(source, str) and source.startswith(FROM_PYTHON)


class SavedData(Record):
    """A study's data. `train` and `test` are checksums, and so is each other key, such as intermediate=joci."""

    name: str
    benchmark: str | None
    caveats: list[Caveat]
    train: str
    test: str
    notes: list[str] = []
    recast: str | None = None
    tests: dict[str, str | None]  # each test set's benchmark, with the primary one first
    by_length: dict[str, float] = {}  # on each test set, the accuracy of always taking the longest hypothesis
    layouts: dict[str, str] = {}  # by checksum: that of the turns and line breaks, which only a chat template reads

    @property
    def primary_test(self) -> str:
        return next(iter(self.tests))

    @property
    def test_checksums(self) -> dict[str, str]:
        """Each test set's checksum, with the primary one first."""
        return {name: self.checksums.get(f"test={name}", self.test) for name in self.tests}

    @property
    def checksums(self) -> dict[str, str]:
        return {"train": self.train, "test": self.test, **(self.model_extra or {})}


class Hardware(Record):
    device: str
    workers: int
    threads: int


class TrialRecord(Record):
    """A file in trials/."""

    system: str
    loss: str
    trial: int
    params: dict[str, Any]
    fits: list[str]


class Manifest(Record):
    """study.json: the study, resolved. The versions and the hardware are those of the latest run with fits to do."""

    format_version: int
    command: str  # for people to read; nothing goes by it
    preset: str | None = None  # the one that it began from
    config: SavedConfig
    systems: dict[str, System]
    data: SavedData
    revisions: dict[str, str]  # by backbone
    versions: dict[str, str] = {}
    hardware: Hardware | None = None
    finished: bool = False
    most_fits: int | None = None  # as its latest run expected
    search_seconds: float = 0.0
    finals: dict[str, list[str]] = {}  # the ids of each system's current finals
    averages: dict[str, str] = {}  # the id of each system's current one
    refit: str | None = None  # the id of the current one
    looks: int = 1  # those that were planned, and those that extensions have added
    earlier: "Earlier | None" = None  # until an extension is finished

    @field_serializer("systems")
    def _systems_as_json(self, systems: dict[str, System]) -> dict[str, Any]:
        return {name: system.to_json() for name, system in systems.items()}

    @property
    def unit(self) -> str:
        """What its contenders are called."""
        return "system" if self.config.systems else "loss"

    @property
    def seeds(self) -> int:
        """How many the finals have come to."""
        if not self.finals:
            return self.config.final.rounds[0]
        return max(map(len, self.finals.values())) // self.config.final.folds

    @property
    def is_cross_validated(self) -> bool:
        return self.config.final.folds > 1

    @property
    def is_on_own_data(self) -> bool:
        return self.config.data != self.data.name

    @property
    def is_from_python(self) -> bool:
        return _is_from_python(self.config.data)

    def to_config(self) -> dict[str, Any]:
        """A config that leaves nothing to a preset or a default, and so gives this study in any later release."""
        settings = {key: value for key, value in self.config.to_json().items() if key not in OF_THE_MACHINE}
        of_the_hub = [f"{name}@{commit}" for name, commit in self.revisions.items() if not Path(name).is_absolute()]
        return {"format_version": self.format_version, **settings, "revisions": of_the_hub}

    @property
    def trains_any(self) -> bool:
        return any(system.is_trained for system in self.systems.values())

    def current_fits(self, system: str) -> list[str]:
        """The ids of a system's finals, and of their average."""
        finals = self.finals.get(system, [])
        return [*finals, self.averages[system]] if system in self.averages else finals

    def last_finished(self) -> "Earlier | None":
        """The finished study that this one extends, if there is one."""
        if self.earlier and not self.earlier.manifest.finished:
            return self.earlier.manifest.last_finished()
        return self.earlier


class Earlier(Record):
    """A study as it stood when it was extended."""

    manifest: Manifest
    trials: list[TrialRecord]
    fits: list[str]


class Outcome(Record):
    """How a fit went."""

    error: str | None = None
    device: str | None = None  # None unless a worker reported the outcome
    threads: int | None = None
    seconds: float | None = None
    precision: str | None = None
    curve: list[float] = []
    train_pair_accuracy: float | None = None
    turned: bool = False  # its stock head ranked the training problems the wrong way round, and was negated
    ranks_backwards: bool = False  # so did a language model, which has no head to negate
    last_layer: str | None = None  # its name among the weights, if it is a classification head's
    by_epoch: list[float] = []  # a search fit's pair accuracy on its fold, after each epoch
    examples: list[list[float]] | None = None  # a final fit's scores of the paper's examples

    @property
    def collapsed(self) -> bool:
        return self.train_pair_accuracy is not None and self.train_pair_accuracy < COLLAPSED_BELOW

    @property
    def never_ended(self) -> bool:
        """Whether it failed without a worker's word: it kept killing its worker, or had no model to start from."""
        return self.error is not None and self.device is None


class FitRecord(Outcome):
    """The metadata of a file in fits/: what the fit was, and how it went."""

    id: str
    system: str  # the one that ran it; another with the same recipe shares it
    recipe: dict[str, Any]
    revision: str
    trial: int | None
    phase: Phase
    fold: int | None  # the part of the training split that it held out and scored, if any
    seed: int
    parents: list[str] = []  # the ids of the fits that it is derived from
    averaged: bool = False  # its weights joined its system's running mean
    weights: list[str] = []  # the names of its model's files, if it brought them

    @property
    def start(self) -> str | None:
        """The id of the intermediate fit that it continued."""
        return self.parents[0] if len(self.parents) == 1 and self.phase is not Phase.AVERAGE else None

    @property
    def is_deterministic(self) -> bool:
        """Whether nothing was trained for it, so that its seed plays no part."""
        return not self.recipe["epochs"] and not self.parents

    @property
    def loss(self) -> str:
        return str(self.recipe["loss"])


class StoredFit(NamedTuple):
    """A file in fits/. A failed fit has no scores."""

    record: FitRecord
    scores: pa.Table
