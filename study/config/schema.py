"""A study's settings. Each part checks itself when it is built."""

import contextlib
import math
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_validator, model_validator

from analysis.measures.metrics import SEARCHABLE
from study.config.space import FIELD_TYPES, OWN_LOSS_FIELDS, Range
from trainables.data.readers.columns import Columns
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
            raise ValueError(f"it must be one of {', '.join(SEARCHABLE)}, not {metric!r}")
        return metric.lower()

    @field_validator("space", mode="before")
    @classmethod
    def _check_space(cls, space: Any) -> Any:
        if not isinstance(space, dict):
            return space
        flat: dict[str, Any] = {}
        for name, values in space.items():
            is_loss = name not in FIELD_TYPES and "." not in name
            flat |= {f"{name}.{option}": own for option, own in values.items()} if is_loss else {name: values}
        return {name: _dimension(name, values) for name, values in flat.items() if values is not None}


def _dimension(name: str, values: Any) -> Range | list[Any]:
    """Gives the values the field's type, and checks that a recipe can take them."""
    kind = FIELD_TYPES.get(name, Any)
    if kind is Any and isinstance(values, list):
        values = list(map(_literal, values))
    typed = TypeAdapter(list[kind])  # type: ignore[valid-type]
    if name == "loss":
        raise ValueError("every loss gets its own search; list them as losses=[margin,cross_entropy]")
    for choice, entry in INPUT_FORMATS.items():
        if name == "input_format" and not entry.sees_premise and choice in values:
            raise ValueError(f"input_format: {choice} is a baseline, which gets a study of its own")
    dimension: Range | list[Any]
    try:
        if isinstance(values, list) and values:
            dimension = extremes = list(dict.fromkeys(typed.validate_python(values)))
        elif isinstance(values, dict) and kind is not str:
            dimension = TypeAdapter(Range).validate_python(values)
            extremes = typed.validate_python([dimension.low, dimension.high])
        else:
            raise ValueError(f"give choices as [a, b], or a range of numbers as {{low: a, high: b}}, not {values!r}")
        for value in extremes:
            Recipe().with_settings({name: value})
    except ValueError as error:
        raise ValueError(f"{name}: {explain(error)}") from error
    return dimension


def _literal(value: Any) -> Any:
    """An option of the user's loss has no declared type, so it is what it looks like."""
    if not isinstance(value, str | int | float):
        raise ValueError(f"a choice is a number, a word, true or false, not {value!r}")
    for kind in (int, float) if isinstance(value, str) else ():
        with contextlib.suppress(ValueError):
            return kind(value) if math.isfinite(kind(value)) else value  # JSON cannot hold infinity
    return {"true": True, "false": False}.get(str(value).lower(), value)


class Subsample(Section):
    """About how many problems of each split to keep."""

    train: int | None = Field(default=None, ge=1)
    test: int | None = Field(default=None, ge=1)


class Final(Section):
    seeds: int = Field(default=5, ge=0, le=10_000)


class Workers(Section):
    """Whatever is left unset is sized from the hardware."""

    count: int | None = Field(default=None, ge=1)
    cpus: int | None = Field(default=None, ge=1)
    gpus: float | None = Field(default=None, ge=0, le=1)
    per_fit: int = Field(default=1, ge=1)
    retries: int = Field(default=3, ge=0)
    wait_minutes: float = Field(default=30, gt=0)

    @model_validator(mode="after")
    def _check_sharing(self) -> "Workers":
        if self.per_fit > 1 and self.gpus not in (None, 0, 1):
            raise ValueError(f"per_fit={self.per_fit} needs a whole GPU for each worker, not gpus={self.gpus:g}")
        return self


class Config(Section):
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
        """FILE.py:FUNCTION goes by the function's name."""
        losses = tree["losses"].split(",") if isinstance(tree.get("losses"), str) else tree.get("losses")
        if not isinstance(losses, list):
            return tree
        places = [str(loss).strip().rpartition(":") for loss in losses]
        files = {name: file for file, _, name in places if file}
        if twice := [name for file, _, name in places if file != files.get(name, file)]:
            raise ValueError(f"losses: two of them are called {twice[0]}")
        names = list(dict.fromkeys(name for *_, name in places))
        files = {name: file for name, file in (tree.get("loss_files", {}) | files).items() if name in names}
        return tree | {"losses": names, "loss_files": files}

    @model_validator(mode="after")
    def _check_losses(self) -> "Config":
        for loss in self.losses:
            if loss not in (*LOSSES, *self.loss_files):
                raise ValueError(f"losses: each must be one of {', '.join(LOSSES)}, or FILE.py:FUNCTION, not {loss!r}")
        for name in self.search.space:
            if "." in name and name.partition(".")[0] not in self.loss_files:
                raise ValueError(f"search.space.{name} is no recipe field, and belongs to none of your own losses")
        return self

    @model_validator(mode="after")
    def _check_intermediate(self) -> "Config":
        for name in ("intermediate_size", "intermediate_epochs", "max_length"):
            if isinstance(self.search.space.get(name), Range) and self.choices("intermediate") != [NONE]:
                raise ValueError(
                    f"search.space.{name}: each value costs an intermediate training, so list a few: [a, b]"
                )
        return self

    def to_json(self) -> dict[str, Any]:
        """As a config file would give it. Each of `losses` takes the place of the recipe's loss in turn."""
        return self.model_dump(mode="json", exclude={"recipe": {"loss", *OWN_LOSS_FIELDS}})

    def choices(self, name: str) -> list[Any]:
        """The values that a recipe field without a range can take."""
        choices = self.search.space.get(name)
        return choices if isinstance(choices, list) else [getattr(self.recipe, name)]

    @property
    def backbones(self) -> list[str]:
        return self.choices("backbone")


def explain(error: ValueError) -> str:
    """The first fault that pydantic found, on one line that names its key."""
    if not hasattr(error, "errors"):
        return str(error)
    fault = error.errors()[0]
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    if fault["type"] == "value_error":
        reason = str(fault["ctx"]["error"])
    else:
        reason = fault["msg"] + ("" if fault["type"] == "missing" else f", not {fault['input']!r}")
    # These dataclasses' own messages start with their field.
    return f"{key}{'.' if key in ('recipe', 'columns') else ': '}{reason}" if key else reason
