"""What the commands' options share."""

from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace

from analysis.verdicts.question import TOLERANCE, Question


class Once(Action):
    """Refuses an option that is given twice, since only one of its values could count."""

    def __call__(self, parser: ArgumentParser, args: Namespace, value: object, option: str | None = None) -> None:
        if getattr(args, self.dest) is not None:
            parser.error(f"{option} is given twice, and takes one value")
        setattr(args, self.dest, value)


def add_tolerance_option(parser: ArgumentParser) -> None:
    def points(text: str) -> float:
        try:
            return Question(tolerance=float(text)).tolerance
        except ValueError:
            raise ArgumentTypeError(f"give a number of points above 0 and below 100, not {text!r}") from None

    meaning = f"systems closer than this are equivalent; default: the study's own, which is {TOLERANCE:g} unless set"
    parser.add_argument("--tolerance", metavar="POINTS", type=points, help=meaning)
