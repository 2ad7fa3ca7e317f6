"""How small a difference must be for two systems to count as equivalent."""

from trainables.shared.errors import InputError

TOLERANCE = 2.0  # points


def check_tolerance(points: float) -> float:
    if not 0 < points < 100:
        raise InputError(f"the tolerance must be above 0 and below 100 points, not {points:g}")
    return points
