"""The systems that a study compares: as a config gives them, and with all that they inherit."""

from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, field_validator, model_validator

from study.config.faults import explain
from study.config.space import FIELD_TYPES, literal, parse_space, space_of
from trainables.recipe import Recipe
from trainables.shared.errors import InputError
from trainables.shared.text import tidy
from trainables.system import Range, Space, System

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

    def resolve(self, name: str, recipe: Recipe, space: Space) -> System:
        """The system, given the study's recipe under its loss, and the study's space. What it sets is not searched."""
        options = {f"{recipe.loss}.{option}": value for option, value in self.loss_options.items()}
        settings = {**(self.model_extra or {}), **options}
        recipe = recipe.with_settings(settings)
        inherited = {field: values for field, values in space.items() if field not in settings}
        searched = {field: values for field, values in (inherited | self.space).items() if values is not None}
        return System(name=name, recipe=recipe, space=space_of(recipe.loss, searched) if recipe.epochs else {})


def check_names(names: list[str]) -> None:
    """Refuses a name that could not be a folder's or a column's."""
    folded = [tidy(name).casefold() for name in names]
    for name in names:
        is_plain = name.isprintable() and name == name.strip() and not {"/", "\\"} & set(name)
        if not is_plain or name.startswith(".") or not 0 < len(name) <= LONGEST_NAME:
            raise InputError(f"a name has up to {LONGEST_NAME} characters, no slash and no dot first, unlike {name!r}")
        if folded.count(tidy(name).casefold()) > 1:
            raise InputError(f"two of them are called {name}, but for case, spacing or the way an accent is encoded")
