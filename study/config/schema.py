"""A study's settings. Each part checks itself when it is built."""

import contextlib
import math
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, field_validator, model_validator

from analysis.measures.metrics import SEARCHABLE
from study.config.space import FIELD_TYPES, OWN_LOSS_FIELDS, Range
from trainables.data.readers.columns import Columns
from trainables.errors import InputError
from trainables.losses import LOSSES
from trainables.recipe import NONE, Recipe
from trainables.scorers import INPUT_FORMATS


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Search(Section):
    trials: int = Field(default=8, ge=0, le=10_000)
    folds: int = Field(default=3, ge=1)
    metric: str = "pair_accuracy"
    minutes: float | None = Field(default=None, gt=0)
    seed: int = Field(default=0, ge=0, le=1_000_000)
    space: dict[str, Range | list[Any]] = {}

    @field_validator("metric")
    @classmethod
    def _check_metric(cls, metric: str) -> str:
        if metric.lower() not in SEARCHABLE:
            raise InputError(f"it must be one of {', '.join(SEARCHABLE)}, not {metric!r}")
        return metric.lower()

    @field_validator("space", mode="before")
    @classmethod
    def _check_space(cls, space: Any) -> Any:
        if not isinstance(space, dict):
            return space
        flat: dict[str, Any] = {}
        for name, values in space.items():
            if name in FIELD_TYPES or "." in name:
                flat[name] = values
            else:  # one of the user's losses, with its options
                flat |= {f"{name}.{option}": choices for option, choices in values.items()}
        return {name: _dimension(name, values) for name, values in flat.items() if values is not None}


def _dimension(name: str, values: Any) -> Range | list[Any]:
    """A searched setting's range or choices, checked."""
    if name == "loss":
        raise InputError("every loss gets its own search; list them as losses=[margin,cross_entropy]")
    for choice, entry in INPUT_FORMATS.items():
        if name == "input_format" and not entry.sees_premise and choice in values:
            raise InputError(f"input_format: {choice} is a baseline, which gets a study of its own")
    try:
        return _typed(name, values)
    except (InputError, ValidationError) as error:
        raise InputError(f"{name}: {explain(error)}") from error


def _typed(name: str, values: Any) -> Range | list[Any]:
    """Gives the values the field's type, and checks that a recipe can take them."""
    kind = FIELD_TYPES.get(name, Any)
    as_list = TypeAdapter(list[kind]).validate_python  # type: ignore[valid-type]
    dimension: Range | list[Any]
    if isinstance(values, list) and values:
        choices = list(map(_literal, values)) if kind is Any else as_list(values)
        dimension = to_check = list(dict.fromkeys(choices))
    elif isinstance(values, dict) and kind is not str:
        dimension = TypeAdapter(Range).validate_python(values)
        to_check = as_list([dimension.low, dimension.high])
    else:
        raise InputError(f"give choices as [a, b], or a range of numbers as {{low: a, high: b}}, not {values!r}")
    for value in to_check:
        Recipe().with_settings({name: value})
    return dimension


def _literal(value: Any) -> Any:
    """A choice as the type that it looks like, since an option of the user's loss declares none."""
    if isinstance(value, int | float):
        return value
    if not isinstance(value, str):
        raise InputError(f"a choice is a number, a word, true or false, not {value!r}")
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(value) if math.isfinite(kind(value)) else value  # JSON cannot hold infinity
    return {"true": True, "false": False}.get(value.lower(), value)


class Subsample(Section):
    """About how many problems of each split to keep."""

    train: int | None = Field(default=None, ge=1)
    test: int | None = Field(default=None, ge=1)


class Final(Section):
    seeds: int = Field(default=5, ge=0, le=10_000)


class Workers(Section):
    """The workers that the user asks for. Whatever is left unset is sized from the hardware."""

    count: int | None = Field(default=None, ge=1)
    cpus: int | None = Field(default=None, ge=1)
    gpus: float | None = Field(default=None, ge=0, le=1)
    per_fit: int = Field(default=1, ge=1)
    retries: int = Field(default=3, ge=0)
    wait_minutes: float = Field(default=30, gt=0)
    stall_minutes: float = Field(default=30, gt=0, le=1_000_000)

    @model_validator(mode="after")
    def _check_sharing(self) -> "Workers":
        if self.per_fit > 1 and self.gpus not in (None, 0, 1):
            raise InputError(f"per_fit={self.per_fit} needs a whole GPU for each worker, not gpus={self.gpus:g}")
        return self


class Config(Section):
    """All of a study's settings. docs/configuration.md describes them."""

    data: str = "copa"
    test: str | None = None
    columns: Columns = Columns()
    subsample: Subsample = Subsample()
    losses: list[str] = Field(default=["margin", "cross_entropy"], min_length=1)
    loss_files: dict[str, str] = {}  # where the user's own losses are, by name
    recipe: Recipe = Recipe()
    search: Search = Search()
    final: Final = Final()
    workers: Workers = Workers()
    tracker: Literal["mlflow", "wandb"] | None = None
    keep_text: bool = True

    @model_validator(mode="before")
    @classmethod
    def _name_losses(cls, tree: dict[str, Any]) -> dict[str, Any]:
        """Splits each FILE.py:FUNCTION into a name in `losses` and an entry in `loss_files`."""
        given = tree.get("losses")
        if isinstance(given, str):
            given = given.split(",")
        if not isinstance(given, list):
            return tree
        files: dict[str, str] = {}  # empty for a loss that is given by its name alone
        for loss in given:
            file, _, name = str(loss).strip().rpartition(":")
            if files.setdefault(name, file) != file:
                raise InputError(f"losses: two of them are called {name}")
        saved = tree.get("loss_files", {})
        loss_files = {name: file or saved[name] for name, file in files.items() if file or name in saved}
        return tree | {"losses": list(files), "loss_files": loss_files}

    @model_validator(mode="after")
    def _check_losses(self) -> "Config":
        for loss in self.losses:
            if loss not in (*LOSSES, *self.loss_files):
                raise InputError(f"losses: each must be one of {', '.join(LOSSES)}, or FILE.py:FUNCTION, not {loss!r}")
        for name in self.search.space:
            if "." in name and name.partition(".")[0] not in self.loss_files:
                raise InputError(f"search.space.{name} is no recipe field, and belongs to none of your own losses")
        return self

    @model_validator(mode="after")
    def _check_intermediate(self) -> "Config":
        for name in ("intermediate_size", "intermediate_epochs", "max_length"):
            if isinstance(self.search.space.get(name), Range) and self.choices("intermediate") != [NONE]:
                raise InputError(
                    f"search.space.{name}: each value costs an intermediate training, so list a few: [a, b]"
                )
        return self

    def to_json(self) -> dict[str, Any]:
        """The settings as a config file would give them. The recipe has no loss: each of `losses` fills it in turn."""
        return self.model_dump(mode="json", exclude={"recipe": {"loss", *OWN_LOSS_FIELDS}})

    def choices(self, name: str) -> list[Any]:
        """The values that a recipe field without a range can take."""
        choices = self.search.space.get(name)
        return choices if isinstance(choices, list) else [getattr(self.recipe, name)]

    @property
    def backbones(self) -> list[str]:
        return self.choices("backbone")

    @property
    def sees_premise(self) -> bool:
        return all(INPUT_FORMATS[name].sees_premise for name in self.choices("input_format"))


def explain(error: InputError | ValidationError) -> str:
    """The first fault that pydantic found, on one line that names its key."""
    if isinstance(error, InputError):
        return str(error)
    fault = error.errors()[0]
    if fault["type"] == "value_error":
        reason = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        reason = fault["msg"]
    else:
        reason = f"{fault['msg']}, not {fault['input']!r}"
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if key in ("recipe", "columns"):  # these dataclasses' own messages start with their field
        return f"{key}.{reason}"
    return f"{key}: {reason}" if key else reason
