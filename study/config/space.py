"""The search space: for a recipe field or an option of the user's loss, a range or a list of choices."""

import contextlib
import math
from typing import TYPE_CHECKING, Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from study.config.faults import explain
from trainables.losses import applies
from trainables.recipe import OF_OWN_LOSS, Recipe
from trainables.scorers import INPUT_FORMATS
from trainables.shared.errors import InputError
from trainables.system import Range, Space

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

FIELD_TYPES = {name: kind for name, kind in get_type_hints(Recipe).items() if name not in OF_OWN_LOSS}


def parse_space(space: Any) -> Any:
    """Checks a space as a config gives it, and gives each value its field's type. None takes a field out."""
    if not isinstance(space, dict):
        return space
    flat: dict[str, Any] = {}
    for name, values in space.items():
        if name in FIELD_TYPES or "." in name:
            flat[name] = values
        else:  # one of the user's losses, with its options
            flat |= {f"{name}.{option}": choices for option, choices in values.items()}
    return {name: None if values is None else _dimension(name, values) for name, values in flat.items()}


def _dimension(name: str, values: Any) -> Range | list[Any]:
    """A searched setting's range or choices, checked."""
    if name == "loss":
        raise InputError("every loss gets its own search; list them as losses=[margin,cross_entropy]")
    for choice, entry in INPUT_FORMATS.items():
        if name == "input_format" and not entry.sees_premise and choice in values:
            raise InputError(f"input_format: {choice} is a baseline, so make it one of `systems`")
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
        choices = list(map(literal, values)) if kind is Any else as_list(values)
        dimension = to_check = list(dict.fromkeys(choices))
    elif isinstance(values, dict) and kind is not str:
        dimension = TypeAdapter(Range).validate_python(values)
        to_check = as_list([dimension.low, dimension.high])
    else:
        raise InputError(f"give choices as [a, b], or a range of numbers as {{low: a, high: b}}, not {values!r}")
    for value in to_check:
        if not Recipe().with_settings({name: value}).epochs:
            raise InputError("0 is a baseline, so make it one of `systems`")
    return dimension


def literal(value: Any) -> Any:
    """A choice as the type that it looks like, since an option of the user's loss declares none."""
    if isinstance(value, int | float):
        return value
    if not isinstance(value, str):
        raise InputError(f"a choice is a number, a word, true or false, not {value!r}")
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            return kind(value) if math.isfinite(kind(value)) else value  # JSON cannot hold infinity
    return {"true": True, "false": False}.get(value.lower(), value)


def space_of(loss: str, space: Space) -> Space:
    """The part of the space that has any effect under a loss."""
    return {name: values for name, values in space.items() if applies(name, loss)}


def first_point(recipe: Recipe, space: Space) -> dict[str, Any]:
    """The recipe's own values, moved into the space where they lie outside it."""

    def nearest(name: str, values: Range | list[Any]) -> Any:
        value = recipe.loss_options.get(name.partition(".")[2]) if "." in name else getattr(recipe, name)
        if isinstance(values, Range):
            value = value if isinstance(value, int | float) else values.low
            return FIELD_TYPES.get(name, float)(min(max(value, values.low), values.high))
        return value if value in values else values[0]

    return {name: nearest(name, values) for name, values in space.items()}


def distributions(space: Space) -> "dict[str, BaseDistribution]":
    """The space in Optuna's terms."""
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    def convert(name: str, values: Range | list[Any]) -> "BaseDistribution":
        if not isinstance(values, Range):
            return CategoricalDistribution(values)
        if FIELD_TYPES.get(name) is int:
            return IntDistribution(int(values.low), int(values.high), log=values.log)
        return FloatDistribution(values.low, values.high, log=values.log)

    return {name: convert(name, values) for name, values in space.items()}
