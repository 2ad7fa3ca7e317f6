"""The search space: for a recipe field or an option of the user's loss, a range or a list of choices."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_type_hints

from trainables.errors import InputError
from trainables.losses import applies
from trainables.recipe import Recipe

if TYPE_CHECKING:
    from optuna.distributions import BaseDistribution

OWN_LOSS_FIELDS = {"loss_source", "loss_options"}  # these follow from `losses` and the search
FIELD_TYPES = {name: kind for name, kind in get_type_hints(Recipe).items() if name not in OWN_LOSS_FIELDS}


@dataclass(frozen=True, kw_only=True)
class Range:
    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise InputError(f"low must be below high, and both finite, not {self.low:g} and {self.high:g}")
        if self.log and self.low <= 0:
            raise InputError(f"a log range must start above zero, not at {self.low:g}")

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}{' (log)' if self.log else ''}"


Space = Mapping[str, Range | list[Any]]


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
