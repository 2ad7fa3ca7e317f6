"""The records in a study folder, which docs/formats.md describes."""

import re
from enum import StrEnum
from typing import Any, NamedTuple

import pyarrow as pa
from pydantic import BaseModel, ConfigDict, model_validator

FORMAT_VERSION = 2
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
OPENING_TRIALS = 5  # of each system, before TPE draws any
# The recipe fields that early studies do not have, with the values that held then.
LATER_FIELDS = {"optimizer": "adamw", "input_format": "pair", "extra_data": "none", "intermediate": "none"}
CAVEAT_START = re.compile(r"(?<=\. )(?=[A-Z][A-Z0-9 -]+: )")


class Phase(StrEnum):
    """What a fit is for."""

    SEARCH = "search"
    FINAL = "final"
    SUPERSEDED = "superseded"  # a final of an earlier winner
    INTERMEDIATE = "intermediate"


class TrialState(StrEnum):
    COMPLETE = "complete"
    FAILED = "failed"
    UNFINISHED = "unfinished"


class Caveat(NamedTuple):
    """What must go with every table and figure. A figure has room for the label alone."""

    label: str
    text: str

    def __str__(self) -> str:
        return f"{self.label}: {self.text}"


class Record(BaseModel):
    """A part of a study's files. It is written back with the keys that it was given, even unknown ones."""

    model_config = ConfigDict(extra="allow", frozen=True)

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class SavedRange(Record):
    low: float
    high: float
    log: bool = False


SavedSpace = dict[str, SavedRange | list[Any]]


class SavedSearch(Record):
    trials: int
    folds: int
    metric: str = "pair_accuracy"
    space: SavedSpace


class SavedFinal(Record):
    seeds: int


class SavedSystem(Record):
    """A system. Its other keys are the recipe fields that it sets."""

    loss: str | None = None
    loss_options: dict[str, Any] = {}
    space: dict[str, SavedRange | list[Any] | None] = {}


class SavedConfig(Record):
    """A study's whole config. Only what the analysis reads is declared."""

    losses: list[str]
    systems: dict[str, SavedSystem] = {}
    recipe: dict[str, Any]
    search: SavedSearch
    final: SavedFinal

    @property
    def names(self) -> list[str]:
        """The systems' names. Without `systems`, there is one per loss."""
        return list(self.systems or self.losses)

    def loss_of(self, system: str) -> str:
        return (self.systems[system].loss or self.losses[0]) if self.systems else system

    def recipe_of(self, system: str) -> dict[str, Any]:
        """A system's settings before its search."""
        own = self.systems.get(system, SavedSystem()).model_extra or {}
        return {"loss": self.loss_of(system), **LATER_FIELDS, **self.recipe, **own}

    def space_of(self, system: str) -> SavedSpace:
        """The range or choices of each field that is searched for a system, if its loss has that field."""
        if not self.search.trials or not self.is_trained(system):
            return {}
        own = self.systems.get(system, SavedSystem())
        inherited = {name: values for name, values in self.search.space.items() if name not in (own.model_extra or {})}
        return {name: values for name, values in (inherited | own.space).items() if values is not None}

    def is_trained(self, system: str) -> bool:
        return bool(self.recipe_of(system)["epochs"])

    @property
    def trains_any(self) -> bool:
        return any(map(self.is_trained, self.names))


class SavedData(Record):
    """A study's data. `train` and `test` are checksums, and so is each other key, such as intermediate=joci."""

    name: str
    benchmark: str | None
    caveat: str
    train: str
    test: str
    notes: list[str] = []
    recast: str | None = None
    tests: dict[str, str | None] = {}  # each test set's benchmark, with the primary one first; version 1 has none

    @property
    def benchmarks(self) -> dict[str, str | None]:
        return self.tests or {self.name: self.benchmark}

    @property
    def test_checksums(self) -> dict[str, str]:
        """Each test set's checksum, with the primary one first."""
        return {name: self.checksums.get(f"test={name}", self.test) for name in self.benchmarks}

    @property
    def checksums(self) -> dict[str, str]:
        return {"train": self.train, "test": self.test, **(self.model_extra or {})}

    @property
    def caveats(self) -> list[Caveat]:
        """The caveats, of which `caveat` holds any number in a row, each as "LABEL IN CAPITALS: text."."""
        parts = (part.strip().partition(": ") for part in CAVEAT_START.split(self.caveat) if part)
        return [Caveat(label, text) for label, _, text in parts]


class Hardware(Record):
    device: str
    workers: int
    threads: int


class Manifest(Record):
    """study.json. The versions and the hardware are those of the latest run that had fits to do."""

    format_version: int
    command: str
    config: SavedConfig
    data: SavedData
    revisions: dict[str, str]  # by backbone
    versions: dict[str, str] = {}
    hardware: Hardware | None = None
    reading_rules: int = 1  # those that its data is read, grouped and truncated by
    finished: bool = False
    search_seconds: float = 0.0
    finals: dict[str, list[str]] = {}  # the ids of each system's current finals


class TrialRecord(Record):
    """A file in trials/."""

    system: str
    loss: str
    trial: int
    params: dict[str, Any]
    fits: list[str]

    @model_validator(mode="before")
    @classmethod
    def _name_system(cls, saved: dict[str, Any]) -> dict[str, Any]:
        """In version 1, a system is a loss."""
        return {"system": saved.get("loss")} | saved


class Outcome(Record):
    """How a fit went."""

    error: str | None = None
    device: str | None = None  # None unless a worker reported the outcome
    threads: int | None = None
    seconds: float | None = None
    precision: str | None = None
    curve: list[float] = []
    train_pair_accuracy: float | None = None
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
    fold: int | None
    seed: int
    intermediate: bool = False
    start: str | None = None  # the id of the intermediate fit that it continued
    weights: list[str] = []  # the names of its model's files, if it brought them

    @model_validator(mode="before")
    @classmethod
    def _name_system(cls, saved: dict[str, Any]) -> dict[str, Any]:
        """In version 1, a system is a loss."""
        return {"system": saved["recipe"]["loss"]} | saved

    @property
    def is_deterministic(self) -> bool:
        """Whether nothing was trained for it, so that its seed plays no part."""
        return not self.recipe["epochs"] and not self.start

    @property
    def loss(self) -> str:
        return str(self.recipe["loss"])

    def phase(self, manifest: Manifest) -> Phase:
        if self.intermediate:
            return Phase.INTERMEDIATE
        if self.fold is not None:
            return Phase.SEARCH
        return Phase.FINAL if self.id in manifest.finals.get(self.system, []) else Phase.SUPERSEDED


class StoredFit(NamedTuple):
    """A file in fits/. A failed fit has no scores."""

    record: FitRecord
    scores: pa.Table
