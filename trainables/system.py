"""A contender in a study: a whole recipe, and what is searched of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from trainables.recipe import NONE, Recipe
from trainables.shared.errors import InputError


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


@dataclass(frozen=True, kw_only=True)
class System:
    """One contender, with all that it inherits. For a searched setting, the recipe has the first value to try."""

    name: str
    recipe: Recipe
    space: Space

    @property
    def loss(self) -> str:
        return self.recipe.loss

    @property
    def is_trained(self) -> bool:
        """Whether it trains on the study's data. One that does not is scored once, and is not searched."""
        return self.recipe.epochs > 0

    @property
    def fixed(self) -> dict[str, Any]:
        """The settings that have an effect, and are not searched."""
        intermediate = next((name for name in self.choices("intermediate") if name != NONE), NONE)
        settings = self.recipe.with_settings({"intermediate": intermediate}).in_effect()
        return {name: value for name, value in settings.items() if name not in self.space}

    def choices(self, field: str) -> list[Any]:
        """The values that a recipe field without a range can take."""
        choices = self.space.get(field)
        return choices if isinstance(choices, list) else [getattr(self.recipe, field)]

    def to_json(self) -> dict[str, Any]:
        space = {name: asdict(values) if isinstance(values, Range) else values for name, values in self.space.items()}
        return {"name": self.name, "recipe": self.recipe.to_json(), "space": space}


def in_common(settings: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The settings that all of these have, with one value."""
    first, *others = settings or [{}]
    return {name: value for name, value in first.items() if all((name, value) in other.items() for other in others)}
