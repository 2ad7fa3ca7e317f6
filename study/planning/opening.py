"""The first trials of a search. All systems try the same values of the fields that they share."""

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any

from analysis.record.schema import OPENING_TRIALS
from study.config.space import FIELD_TYPES
from trainables.system import Range, Space

Point = Mapping[str, Any]


def opening_points(first: Point, space: Space, seed: int, tried: Sequence[Sequence[Point]] = ()) -> list[Point]:
    """The first point, and then points that spread over each field's values.

    `tried` holds earlier trials, a list for each system. Their values come first, so one that joins later matches them.
    """
    values = {name: _spread(name, space[name], first[name], seed) for name in space}
    points = [{name: values[name][position] for name in space} for position in range(OPENING_TRIALS)]
    for earlier in reversed(tried):
        for point, taken in zip(points, earlier, strict=False):
            point |= {name: value for name, value in taken.items() if name in space}
    return list(points)


def _spread(name: str, values: Range | list[Any], first: Any, seed: int) -> list[Any]:
    """One field's values. They depend on no other field, and so on no system."""
    generator = random.Random(f"{name} {seed}")
    if isinstance(values, Range):
        spread = _spread_range(values, first, generator)
        return [round(value) for value in spread] if FIELD_TYPES.get(name) is int else spread
    # No choice comes again before all have had their turn.
    others = [value for value in values if value != first]
    choices = [first, *generator.sample(others, len(others))]
    while len(choices) < OPENING_TRIALS:
        choices += generator.sample(values, len(values))
    return choices[:OPENING_TRIALS]


def _spread_range(span: Range, first: float, generator: random.Random) -> list[float]:
    """Cuts the range into one part per trial. Each part but the first value's gets one, in random order."""
    to_scale, from_scale = (math.log, math.exp) if span.log else (float, float)
    low = to_scale(span.low)
    width = (to_scale(span.high) - low) / OPENING_TRIALS
    taken = min(int((to_scale(first) - low) / width), OPENING_TRIALS - 1)
    parts = [part for part in range(OPENING_TRIALS) if part != taken]
    generator.shuffle(parts)
    # From the middle half of each part, so that no two values are nearly the same.
    return [first, *(from_scale(low + width * (part + generator.uniform(0.25, 0.75))) for part in parts)]
