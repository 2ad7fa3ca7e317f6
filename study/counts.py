"""The count-based baselines of the paper's table, over a corpus of plain text. docs/baselines.md defines them."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from itertools import starmap
from pathlib import Path

import pandas as pd

from analysis.options import Once
from study.baselines.cooccurrence import Counts
from study.baselines.english import WORD, Terms
from study.config.sources import as_settings, load_config, parse_overrides
from study.record.score_rows import score_table
from study.terminal.output import check_out, complain, write_table
from trainables.data.catalog import Dataset, check_columns, load_dataset
from trainables.problem import cause_first
from trainables.shared.errors import InputError
from trainables.shared.files import Writer
from trainables.shared.text import read_text

NOT_THEIRS = "They are our own counts, and not the published systems of those names."
Score = Callable[[str, str], float]  # of a cause and an effect


def run(args: argparse.Namespace) -> None:
    """Counts the corpus, scores the test split, and writes a table of scores."""
    args.data = args.data or "copa"
    check_out(args.out, Writer.COUNTS, inputs=[*args.corpus, args.data, args.test or ""])
    settings = [word for word in args.corpus if word.startswith(("columns.", "subsample.test="))]
    files = _text_files([word for word in args.corpus if word not in settings])
    if min(args.window) < 1:
        raise InputError("a window must be 1 or more")
    data = _load_data(args, settings)
    questions = [pair for problem in data.test for pair in cause_first(problem)]

    forms, predicates = _lines(args.forms), _lines(args.predicates)
    by_window = {size: Counts(questions, Terms(forms)) for size in args.window}
    by_connective = {"CS": Counts(questions, Terms(forms))}
    if predicates:
        by_connective["CS_MWP"] = Counts(questions, Terms(forms, predicates))
    words = 0
    for text in map(read_text, files):
        words += len(WORD.findall(text))
        for size, counts in by_window.items():
            counts.add_windows(text, size)
        for counts in by_connective.values():
            counts.add_connectives(text)

    systems: dict[str, Score] = {f"PMI_W{size}": counts.pmi for size, counts in by_window.items()}
    systems |= {name: counts.causal_strength for name, counts in by_connective.items()}
    tables = [score_table(data.test, starmap(score, questions), system=name) for name, score in systems.items()]
    note = f"{', '.join(systems)} come from {words:,} words, with {by_connective['CS'].total:,} causal pairs of terms."
    warning = f"{data.caveat} {note} {NOT_THEIRS}".strip()
    table = pd.concat(tables).assign(benchmark=data.benchmark, log_odds=False, warning=warning)
    # Votes serve only to measure calibration, for which counts are no log-odds.
    write_table(table.drop(columns="votes", errors="ignore"), args.out, Writer.COUNTS)
    print(f"{note} Wrote {args.out}")


def _load_data(args: argparse.Namespace, settings: list[str]) -> Dataset:
    config = load_config(None, as_settings(parse_overrides(settings) | {"test": args.test}))
    check_columns(config.columns, [args.data], config.test_sources, {})
    return load_dataset(
        args.data,
        tests=config.test_sources,
        data_dir=args.data_dir,
        columns=config.columns,
        most_test=config.subsample.test,
    )


def _text_files(names: Sequence[str]) -> list[Path]:
    files = []
    for name in names:
        path = Path(name).expanduser()
        files += sorted(path.rglob("*.txt")) if path.is_dir() else [path]
    if not files:
        raise InputError("the corpus has no .txt file")
    return files


def _lines(path: Path | None) -> list[str]:
    return read_text(path).splitlines() if path else []


def main() -> int:
    parser = argparse.ArgumentParser("python -m study.counts", description=__doc__)
    add = parser.add_argument
    add("corpus", nargs="+", help="text files, or folders of .txt files; also columns.KEY=VALUE and subsample.test=N")
    add("--data", action=Once, help="as for study.search; its test split is scored; default: copa")
    add("--test", metavar="FILE", action=Once)
    add("--data-dir", metavar="DIR", type=Path, default=os.environ.get("PLAUSIBILITY_DATA") or None)
    add("--window", metavar="WORDS", type=int, nargs="+", default=[5, 25], help="a PMI system for each; default: 5 25")
    add("--forms", metavar="FILE", type=Path, help='irregular forms, such as "woke wake", one to a line')
    add("--predicates", metavar="FILE", type=Path, help="multi-word predicates, one to a line, for CS_MWP")
    add("--out", metavar="FILE", type=Path, default=Path("counts.csv"), help="a table of scores")
    try:
        run(parser.parse_intermixed_args())
    except (InputError, OSError) as error:
        complain(f"error: {error}")
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
