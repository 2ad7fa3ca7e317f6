"""Rank hypotheses with an exported model or any stock cross-encoder."""

import argparse
import re
import sys
import time
from pathlib import Path

from analysis.options import Once
from study.terminal.output import check_out, complain, say, write_table
from trainables.problem import ASKS_FOR
from trainables.scorers import SCORING_PRECISIONS
from trainables.shared.errors import InputError
from trainables.shared.files import Writer

QUIET_SECONDS = 5


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m study.score", description=__doc__)
    add = parser.add_argument
    add("model", metavar="MODEL_DIR", help="such as runs/quick/models/margin, or a cross-encoder on the Hub")
    add("words", metavar="NAME|FILE [columns.KEY=VALUE ...]", nargs="*", help="a file, labelled or not, or a data set")
    add("--premise", metavar="TEXT", action=Once)
    add("--hypothesis", metavar="TEXT", action="extend", nargs="+", help="one or more")
    add("--asks-for", choices=ASKS_FOR, help="what the hypotheses are of the premise")
    add("--name", metavar="SYSTEM", help="what a table of scores calls the model; default: its folder")
    add("--better", metavar="CLASS", help="of a stock model's two classes, the more plausible; default: the second")
    add("--precision", choices=SCORING_PRECISIONS, default="fp32", help="bf16 is quicker and less exact; default: fp32")
    add("--data-dir", metavar="DIR", help="where data sets lie; or PLAUSIBILITY_DATA")
    add("--out", metavar="FILE", type=lambda name: Path(name).expanduser(), help="CSV, TSV or Parquet; default: print")
    args = parser.parse_intermixed_args()
    args.settings = [word for word in args.words if re.match(r"columns\.\w+ *=", word)]
    args.files = [word for word in args.words if word not in args.settings]
    is_file = len(args.files) == 1 and args.premise is None and args.hypothesis is None
    is_question = not args.files and args.premise is not None and args.hypothesis is not None
    if not is_file and not is_question:
        parser.error("give either one FILE or data set, or --premise and --hypothesis")
    return args


class ProgressLines:
    """Says now and then how far long work has come."""

    def __init__(self) -> None:
        self.last: float | None = None

    def __call__(self, done: int, total: int) -> None:
        now = time.monotonic()
        self.last = self.last or now
        if now - self.last >= QUIET_SECONDS and done < total:
            complain(f"Scored {done:,} of {total:,} pairs ({done / total:.0%})")
            self.last = now


def score(args: argparse.Namespace) -> None:
    if args.out:
        check_out(args.out, Writer.SCORE, inputs=args.files)
    # Imported here so that --help answers at once.
    from analysis.tables.table import as_csv
    from study.config.sources import as_settings, parse_overrides
    from study.ranking import Ranker

    settings = as_settings(parse_overrides(args.settings))
    columns = {key.removeprefix("columns."): value for key, value in settings.items()}
    ranker = Ranker(
        args.model, name=args.name, better=args.better, precision=args.precision, on_progress=ProgressLines()
    )
    if args.files:
        frame = ranker.rank_file(*args.files, columns=columns, asks_for=args.asks_for, data_dir=args.data_dir)
    else:
        frame = ranker.rank(args.premise, args.hypothesis, asks_for=args.asks_for)
    for note in frame.attrs["notes"]:
        complain(note)
    if args.out:
        write_table(frame, args.out, Writer.SCORE)
        complain(f"Wrote {len(frame):,} scores to {args.out}")
    elif args.files:
        say(as_csv(frame).removesuffix("\n"))
    else:
        say("rank     score  probability  hypothesis")
        for row in frame.to_dict("records"):
            probability = f"{row['probability']:.4f}" if len(frame) > 1 else ""
            say(f"{row['rank']:4} {row['score']:9.4f} {probability:>12}  {row['text']}")


def main() -> int:
    args = parse_arguments()
    try:
        score(args)
    except (InputError, OSError) as error:
        complain(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
