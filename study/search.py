"""Tune each loss or system, train its winner under fresh seeds, and measure it on the test split."""

import argparse
import sys

from analysis.options import Once, add_tolerance_option
from study.memory import collector_paused
from study.stopping import StudyError, interrupt_on_signals, interrupted_status
from study.terminal.output import complain
from trainables.shared.errors import InputError

EPILOG = """\
presets for your own work:
  quick    a small NLI model, for a laptop; on COPA unless you give --data
  large    a large NLI model, for your own data on GPUs
  sample   a trial run on the package's model-written items; needs no data set

presets that reproduce docs/results.md:
  copa     the full search on BERT-base, for GPUs
  paper    the published settings, no search, 10 seeds per loss
  heads    the same with a fitted head
  xi       five margins and cross-entropy, cross-validated on the dev split
  chaosnli three losses against the votes of 100 people, on DeBERTa-v3-base
  best     the recipe that did best on the dev split, on RoBERTa-large
  ingredients
           six recipes on RoBERTa-base, cross-validated on the dev split
  language-model
           SmolLM2-135M by likelihood: untrained, and under two losses
  mnli1, mnli2, joci1, joci2, joci
           the paper's other tasks at its settings, on BERT-base

keys include recipe.backbone, recipe.epochs, losses, systems, search.trials,
search.folds, search.minutes and final.looks; docs/configuration.md has them all.

The same command continues a study that was stopped."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m study.search", description=__doc__, epilog=EPILOG, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add(
        "--config",
        metavar="PRESET|FILE|STUDY",
        action=Once,
        help="default: with GPUs copa, or large on your data; else quick, else sample",
    )
    add(
        "--data",
        metavar="NAME|FILE",
        action=Once,
        help="a data set, your own file (docs/own-data.md), or the Hub's OWNER/NAME",
    )
    tests = "may be repeated, and the first is the primary one; default: the data's own, or a part of a file"
    add("--test", metavar="NAME|FILE", action="append", default=[], help=tests)
    add("--data-dir", metavar="DIR", help="where data sets lie; or PLAUSIBILITY_DATA")
    add("--out", metavar="DIR", help="the study's folder; default: runs/NAME")
    add("--address", metavar="RAY", help="a running Ray cluster to join")
    add("--dry-run", action="store_true", help="fetch the data and the model, show the plan, and stop")
    add_tolerance_option(parser)
    add("overrides", metavar="KEY=VALUE", nargs="*", help="such as search.trials=8")
    return parser.parse_intermixed_args()


def search(args: argparse.Namespace) -> None:
    with collector_paused():  # imported here so that --help answers at once
        from study import run
        from study.config.sources import parse_overrides

    run(
        args.config,
        data=args.data,
        tests=args.test[0] if len(args.test) == 1 else args.test or None,
        out=args.out,
        settings=parse_overrides(args.overrides),
        data_dir=args.data_dir,
        address=args.address,
        tolerance=args.tolerance,
        dry_run=args.dry_run,
        in_process=True,
    )


def main() -> int:
    args = parse_arguments()
    interrupt_on_signals()
    try:
        search(args)
    except InputError as error:
        complain(f"error: {error}")
        return 2
    except (StudyError, OSError) as error:
        complain(f"error: {error}")
        return 1
    except KeyboardInterrupt:
        complain("Interrupted. The same command continues the study.")
        return interrupted_status()
    return 0


if __name__ == "__main__":
    sys.exit(main())
