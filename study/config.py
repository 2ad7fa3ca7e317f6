"""A study's settings. Each part checks itself when it is built."""

from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_validator

from study.space import FIELD_TYPES, Range
from trainables.recipe import Recipe


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Search(Section):
    trials: int = Field(default=8, ge=0, le=10_000)
    folds: int = Field(default=3, ge=2)
    minutes: float | None = Field(default=None, gt=0)
    seed: int = Field(default=0, ge=0, le=1_000_000)
    space: dict[str, Range | list[Any]] = {}

    @field_validator("space", mode="before")
    @classmethod
    def _check_space(cls, space: Any) -> Any:
        if not isinstance(space, dict):
            return space
        return {name: _dimension(name, values) for name, values in space.items() if values is not None}


def _dimension(name: str, values: Any) -> Range | list[Any]:
    """Gives the values the field's type, and checks that a recipe can take them."""
    kind = FIELD_TYPES[name]
    typed = TypeAdapter(list[kind])  # type: ignore[valid-type]
    if name == "loss":
        raise ValueError("every loss gets its own search; list them as losses=[margin,cross_entropy]")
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
            replace(Recipe(), **{name: value})
    except ValueError as error:
        raise ValueError(f"{name}: {explain(error)}") from error
    return dimension


class Final(Section):
    seeds: int = Field(default=5, ge=0, le=10_000)


class Workers(Section):
    """Whatever is left unset is sized from the hardware."""

    count: int | None = Field(default=None, ge=1)
    cpus: int | None = Field(default=None, ge=1)
    gpus: float | None = Field(default=None, ge=0, le=1)


class Config(Section):
    data: str = "copa"
    test: str | None = None
    losses: list[str] = Field(default=["margin", "cross_entropy"], min_length=1)
    recipe: Recipe = Recipe()
    search: Search = Search()
    final: Final = Final()
    workers: Workers = Workers()
    tracker: Literal["mlflow", "wandb"] | None = None
    keep_text: bool = True

    @field_validator("losses", mode="before")
    @classmethod
    def _check_losses(cls, losses: Any) -> Any:
        if isinstance(losses, str):
            losses = [name.strip() for name in losses.split(",")]
        return list(dict.fromkeys(Recipe(loss=name).loss for name in losses)) if isinstance(losses, list) else losses

    def to_json(self) -> dict[str, Any]:
        """As a config file would give it. Each of `losses` takes the place of the recipe's loss in turn."""
        return self.model_dump(mode="json", exclude={"recipe": {"loss"}})

    @property
    def backbones(self) -> list[str]:
        choices = self.search.space.get("backbone")
        return choices if isinstance(choices, list) else [self.recipe.backbone]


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
    # The recipe's own messages start with their field.
    return f"{key}{'.' if key == 'recipe' else ': '}{reason}" if key else reason
