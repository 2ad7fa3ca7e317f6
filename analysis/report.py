"""Write report.html and summary.json for studies and tables of scores. Needs neither torch nor Ray."""

import argparse
import sys
from pathlib import Path

from analysis.options import Once, add_tolerance_option
from trainables.shared.errors import InputError
from trainables.shared.text import printable


def main() -> int:
    parser = argparse.ArgumentParser("python -m analysis.report", description=__doc__)
    add = parser.add_argument
    add(
        "paths", metavar="STUDY_DIR|SCORES_FILE", nargs="+", type=_path, help="docs/analysis.md lists the kinds of file"
    )
    add(
        "--metric",
        metavar="MEASURE",
        action=Once,
        help="what the answer goes by; default: pair_accuracy, or for multiple choice accuracy",
    )
    add("--baseline", metavar="SYSTEM", action=Once, help="compare every system with this one, across studies too")
    add("--out", metavar="DIR", type=_path, help="default: your study's folder if it is the only input, else report")
    add_tolerance_option(parser)
    args = parser.parse_intermixed_args()

    # Imported here so that --help answers at once.
    from analysis.gathering.gather import gather
    from analysis.record.study import is_recorded
    from analysis.render.brief import describe_briefly
    from analysis.render.page import write_report

    first, *others = args.paths
    is_own_study = not others and (first / "study.json").exists() and not is_recorded(first)
    out = args.out or (first if is_own_study else Path("report"))
    try:
        evidence = gather(args.paths, baseline=args.baseline, tolerance=args.tolerance, metric=args.metric)
        page = write_report(evidence, out)
    except (InputError, OSError) as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        return 2
    print("\n".join(describe_briefly(evidence, page)))
    return 0


def _path(name: str) -> Path:
    return Path(name).expanduser()


if __name__ == "__main__":
    sys.exit(main())
