"""The systems that a study compares: as a config gives them, and with all that they inherit."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, field_validator, model_validator

from study.config.faults import explain
from study.config.space import FIELD_TYPES, Range, Space, literal, parse_space, space_of
from trainables.errors import InputError
from trainables.recipe import Recipe

LONGEST_NAME = 60


class SystemSettings(BaseModel):
    """One entry of `systems`. Its other keys are the recipe fields that it sets."""

    model_config = ConfigDict(extra="allow", frozen=True)

    loss: str | None = None
    loss_options: dict[str, Any] = {}
    space: dict[str, Range | list[Any] | None] = {}

    _parse_space = field_validator("space", mode="before")(parse_space)

    @field_validator("loss_options")
    @classmethod
    def _type_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        return {name: literal(value) for name, value in options.items() if value is not None}

    @model_validator(mode="before")
    @classmethod
    def _type_fields(cls, tree: dict[str, Any]) -> dict[str, Any]:
        typed = {name: value for name, value in tree.items() if value is not None}
        for name in typed.keys() - cls.model_fields.keys():
            if name not in FIELD_TYPES:
                raise InputError(f"{name} is no recipe field")
            try:
                typed[name] = TypeAdapter(FIELD_TYPES[name]).validate_python(typed[name])
            except ValidationError as error:
                raise InputError(f"{name}: {explain(error)}") from error
            Recipe().with_settings({name: typed[name]})
        return typed

    def resolve(self, name: str, loss: str, recipe: Recipe, space: Space) -> "System":
        """The system, given the study's first loss, recipe and space. What it sets is not searched for it."""
        loss = self.loss or loss
        settings = {**(self.model_extra or {}), **{f"{loss}.{key}": value for key, value in self.loss_options.items()}}
        recipe = recipe.with_settings(settings)
        inherited = {field: values for field, values in space.items() if field not in settings}
        searched = {field: values for field, values in (inherited | self.space).items() if values is not None}
        return System(name=name, loss=loss, recipe=recipe, space=space_of(loss, searched) if recipe.epochs else {})


@dataclass(frozen=True, kw_only=True)
class System:
    """One contender. Its `recipe` lacks its loss, which may be in a file that has yet to be read."""

    name: str
    loss: str
    recipe: Recipe
    space: Space

    @property
    def is_trained(self) -> bool:
        """Whether it trains on the study's data. One that does not is scored once, and is not searched."""
        return self.recipe.epochs > 0

    @property
    def is_used_as_it_is(self) -> bool:
        """Whether nothing trains its backbone, not even intermediate data."""
        return not self.is_trained and "intermediate" not in self.recipe.borrows

    def choices(self, field: str) -> list[Any]:
        """The values that a recipe field without a range can take."""
        choices = self.space.get(field)
        return choices if isinstance(choices, list) else [getattr(self.recipe, field)]


def check_names(names: list[str]) -> None:
    """Refuses a name that could not be a folder's or a column's."""
    folded = [name.casefold() for name in names]
    for name in names:
        is_plain = name.isprintable() and name == name.strip() and not {"/", "\\"} & set(name)
        if not is_plain or name.startswith(".") or not 0 < len(name) <= LONGEST_NAME:
            raise InputError(f"a name has up to {LONGEST_NAME} characters, no slash and no dot first, unlike {name!r}")
        if folded.count(name.casefold()) > 1:
            raise InputError(f"two of them are called {name}")
