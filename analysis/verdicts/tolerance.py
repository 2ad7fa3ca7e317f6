"""How small a difference must be for two systems to count as equivalent."""

from argparse import ArgumentParser, ArgumentTypeError

from trainables.errors import InputError

TOLERANCE = 2.0  # points


def check_tolerance(points: float) -> float:
    if not 0 < points < 100:
        raise InputError(f"the tolerance must be above 0 and below 100 points, not {points:g}")
    return points


def add_tolerance_option(parser: ArgumentParser) -> None:
    def points(text: str) -> float:
        try:
            return check_tolerance(float(text))
        except ValueError:
            raise ArgumentTypeError(f"give a number of points above 0 and below 100, not {text!r}") from None

    meaning = f"systems closer than this are equivalent; default: {TOLERANCE:g}"
    parser.add_argument("--tolerance", metavar="POINTS", type=points, default=TOLERANCE, help=meaning)
