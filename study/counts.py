"""The count-based baselines of the paper's table, over a corpus of plain text. docs/baselines.md defines them."""

import argparse
import math
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import pandas as pd

from analysis.record.scores import TAG
from study.baselines.english import WORD, Terms, causal_spans
from study.config.sources import load_config
from study.score import check_out, write_table
from trainables.data.catalog import load_dataset
from trainables.data.readers.text import read_text

ALPHA, LAMBDA = 0.66, 0.9  # of causal strength, as in Luo et al. (2016)


class Counts:
    """How often each term comes as a cause and as an effect, and how often each pair does that will be asked about."""

    def __init__(self, questions: Iterable[tuple[str, str]], terms: Terms) -> None:
        self.terms, self.wanted = terms, defaultdict[str, set[str]](set)
        self.pairs, self.causes, self.effects = Counter[tuple[str, str]](), Counter[str](), Counter[str]()
        self.total = 0
        for cause, effect in questions:
            for term in self.terms(cause):
                self.wanted[term].update(self.terms(effect))

    def _add(self, cause: str, effects: Sequence[str]) -> None:
        self.causes[cause] += len(effects)
        self.total += len(effects)
        if cause in self.wanted:
            self.pairs.update((cause, effect) for effect in filter(self.wanted[cause].__contains__, effects))

    def add_windows(self, text: str, window: int) -> None:
        """Each content word is a cause of the next `window`."""
        words = self.terms(text)
        for at, word in enumerate(words):
            self._add(word, words[at + 1 : at + 1 + window])
            self.effects[word] += min(at, window)

    def add_connectives(self, text: str) -> None:
        for spans in causal_spans(text):
            causes, effects = (self.terms(span) for span in spans)
            for cause in causes:
                self._add(cause, effects)
            for effect in effects:
                self.effects[effect] += len(causes)

    def _shares(self, cause: str, effect: str) -> Iterator[tuple[float, float, float]]:
        """Of all pairs in the corpus, the shares with both terms, with the cause and with the effect."""
        total = self.total
        for i in self.terms(cause):
            for j in self.terms(effect):
                if self.pairs[i, j]:
                    yield self.pairs[i, j] / total, self.causes[i] / total, self.effects[j] / total

    def pmi(self, cause: str, effect: str) -> float:
        positive = (max(0, math.log(both / (i * j))) for both, i, j in self._shares(cause, effect))
        return sum(positive) / max(1, len(self.terms(cause)) * len(self.terms(effect)))

    def causal_strength(self, cause: str, effect: str) -> float:
        strengths = (
            (both / (i**ALPHA * j)) ** LAMBDA * (both / (i * j**ALPHA)) ** (1 - LAMBDA)
            for both, i, j in self._shares(cause, effect)
        )
        return float(sum(strengths)) / max(1, len(self.terms(cause)) + len(self.terms(effect)))


def run(args: argparse.Namespace) -> None:
    check_out(args.out, [*args.corpus, args.data, args.test or ""])
    keys = [word for word in args.corpus if word.startswith(("columns.", "subsample.test="))]
    config, paths = load_config(None, keys), [Path(word).expanduser() for word in args.corpus if word not in keys]
    files = [file for path in paths for file in (sorted(path.rglob("*.txt")) if path.is_dir() else [path])]
    if not files or min(args.window) < 1:
        raise ValueError("the corpus has no .txt file" if not files else "a window must be 1 or more")
    data = load_dataset(
        args.data, test=args.test, data_dir=args.data_dir, columns=config.columns, most_test=config.subsample.test
    )
    rows = [(problem, index) for problem in data.test for index in range(len(problem.hypotheses))]
    questions = [
        (p.hypotheses[i], p.premise) if p.asks_for == "cause" else (p.premise, p.hypotheses[i]) for p, i in rows
    ]

    forms, predicates = (read_text(path).splitlines() if path else [] for path in (args.forms, args.predicates))
    windows, words = {size: Counts(questions, Terms(forms)) for size in args.window}, 0
    causal = {"CS": Counts(questions, Terms(forms))}
    if predicates:
        causal["CS_MWP"] = Counts(questions, Terms(forms, predicates))
    for text in map(read_text, files):
        words += len(WORD.findall(text))
        for size, counts in windows.items():
            counts.add_windows(text, size)
        for counts in causal.values():
            counts.add_connectives(text)
    systems: dict[str, Callable[[str, str], float]] = {f"PMI_W{size}": own.pmi for size, own in windows.items()}
    systems |= {name: counts.causal_strength for name, counts in causal.items()}
    table = [
        {"system": name, "seed": "", "problem": p.id, "hypothesis": index, "grade": p.grades[index]}
        | {"score": score(*question), "group": p.group, "fingerprint": p.fingerprint, "benchmark": data.benchmark}
        | {TAG + tag: value for tag, value in p.tags.items()}
        for name, score in systems.items()
        for (p, index), question in zip(rows, questions, strict=True)
    ]
    note = f"{', '.join(systems)} come from {words:,} words, with {causal['CS'].total:,} causal pairs of terms."
    warning = f"{data.caveat} {note} Their scores are no log-odds.".strip()
    write_table(pd.DataFrame(table).assign(warning=warning), args.out)
    print(f"{note} Wrote {args.out}")


def main() -> int:
    parser = argparse.ArgumentParser("python -m study.counts", description=__doc__)
    add = parser.add_argument
    add("corpus", nargs="+", help="text files, or folders of .txt files; also columns.KEY=VALUE and subsample.test=N")
    add("--data", default="copa", help="as for study.search; its test split is scored")
    add("--test", metavar="FILE")
    add("--data-dir", metavar="DIR", type=Path, default=os.environ.get("PLAUSIBILITY_DATA") or None)
    add("--window", metavar="WORDS", type=int, nargs="+", default=[5, 25], help="a PMI system for each; default: 5 25")
    add("--forms", metavar="FILE", type=Path, help='irregular forms, such as "woke wake", one to a line')
    add("--predicates", metavar="FILE", type=Path, help="multi-word predicates, one to a line, for CS_MWP")
    add("--out", metavar="FILE", type=Path, default=Path("counts.csv"), help="a table of scores")
    try:
        run(parser.parse_intermixed_args())
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
