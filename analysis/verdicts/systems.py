"""One system's scores of one test set, with all that a table of scores says of the system and the problems."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.measures.accuracy import best_is_tied, is_top, top_credit
from analysis.measures.kinds import Judgments
from analysis.measures.metrics import METRICS, PRIMARY
from analysis.measures.pairs import Floats
from analysis.measures.scored import Grouping, Mask, Scored
from analysis.measures.search import Search
from analysis.published.copa import TEST_PROBLEMS
from analysis.record.schema import COLLAPSED_BELOW
from analysis.record.scores import FALSE, NUMBERS, OUTCOMES
from trainables.shared.errors import InputError

MOST_GRADES = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class SystemScores(Scored):
    """One way of scoring, with each seed's scores of the same hypotheses."""

    name: str
    seeds: list[str]  # [""] for a deterministic system
    rows: pd.DataFrame  # one per graded hypothesis, sorted by problem
    train_pair_accuracy: Floats  # per seed, of its weakest fold; NaN where it is not known
    mean_train_pair_accuracy: Floats  # per seed, over its folds
    precisions: set[str]  # those that its seeds are known to have been trained in
    search: Search | None = None  # the one that chose its settings

    @cached_property
    def problems(self) -> pd.DataFrame:
        """One row per problem, by its id."""
        first = self.rows.drop(columns=["hypothesis", *NUMBERS], errors="ignore").drop_duplicates("problem")
        return first.astype(str).set_index("problem")

    @property
    def study(self) -> str:
        return str(self.rows["study"].iloc[0])

    @property
    def test(self) -> str:
        return str(self.rows["test"].iloc[0])

    @property
    def trained_in(self) -> str:
        """Its study, even if it came in a file."""
        return str(self.rows["trained_in"].iloc[0])

    @property
    def short_name(self) -> str:
        """Its name within its study."""
        return self.name.removeprefix(f"{self.trained_in}/")

    @property
    def is_on_copa_test(self) -> bool:
        return len(self.problems) == TEST_PROBLEMS and bool((self.problems["benchmark"] == "copa").all())

    @property
    def has_log_odds(self) -> bool:
        """Whether the difference of two of its scores is meant as log-odds."""
        return str(self.rows["log_odds"].iloc[0]).lower() not in FALSE

    @property
    def is_cross_validated(self) -> bool:
        return bool(self.rows["test_fold"].iloc[0])

    @property
    def is_untrained(self) -> bool:
        """Whether it is a study's backbone, scored as it is."""
        return bool(self.trained_in) and self.seeds == [""]

    @property
    def has_one_seed(self) -> bool:
        """Whether it was trained once, so that how much it varies is unknown."""
        return len(self.seeds) == 1 and self.seeds != [""]

    @property
    def collapsed(self) -> NDArray[np.bool_]:
        """For each seed, whether it learned next to nothing."""
        return self.train_pair_accuracy < COLLAPSED_BELOW

    def without_collapsed(self) -> "SystemScores":
        """The system under the seeds that learned something, if any did."""
        kept = ~self.collapsed
        if kept.all() or not kept.any():
            return self
        return replace(
            self,
            seeds=list(compress(self.seeds, kept)),
            scores=self.scores[kept],
            train_pair_accuracy=self.train_pair_accuracy[kept],
            mean_train_pair_accuracy=self.mean_train_pair_accuracy[kept],
        )

    @property
    def looks(self) -> int:
        """How often its study could test its question."""
        return int(self.rows["looks"].fillna(1).max())

    def shares_seeds_with(self, other: "SystemScores") -> bool:
        """Whether their seeds pair up. Within a study, a seed gives every system the same head, order and dropout."""
        return bool(self.trained_in) and self.trained_in == other.trained_in and self.seeds == other.seeds != [""]

    @cached_property
    def choices_only(self) -> bool:
        """Whether its scores mark a choice, and say nothing of confidence."""
        are_marks = self.seeds == [""] and {0, 1} <= set(np.unique(self.scores)[:4]) <= {0, 0.5, 1}
        return are_marks or self.outcomes_only

    @property
    def outcomes_only(self) -> bool:
        """Whether all that is known is which problems it got right."""
        return self.rows["hypothesis"].iloc[0] in OUTCOMES

    @property
    def has_many_hypotheses(self) -> bool:
        return len(self.ranked.rows) > 2 * len(self.ranked.problems)

    @cached_property
    def has_one_right_answer(self) -> bool:
        """Whether each problem has one best hypothesis, and grades all the others alike."""
        problem, grade, _ = self.ranked.judgments
        sizes, tops = np.bincount(problem), np.bincount(problem, is_top(problem, grade))
        return bool((tops == 1).all() and (self.ranked.pair_counts == sizes - 1).all())

    @property
    def share_right(self) -> "pd.Series[float]":
        """For each problem that has two grades, the share of the seeds whose top choice is right."""
        problem, grade, _ = self.ranked.judgments
        shares = np.mean([top_credit(problem, grade, score) for score in self.ranked.scores], axis=0)
        return pd.Series(shares, index=self.ranked.problems.index, dtype=float)

    @cached_property
    def tied_share(self) -> float:
        """The share of the problems in which the best hypothesis ties with a worse one, over all seeds."""
        problem, grade, _ = self.ranked.judgments
        return float(np.mean([best_is_tied(problem, grade, score) for score in self.ranked.scores]))

    @property
    def has_confidence(self) -> bool:
        return self.has_log_odds and not self.choices_only

    @cached_property
    def metrics(self) -> list[str]:
        """The measures that say something of their own on this data."""
        has = {
            None: True,
            "many hypotheses": self.has_many_hypotheses,
            "many grades": len(np.unique(self.judgments.grade)) > 2,
            "votes": self.has_votes,
        }
        return [name for name, metric in METRICS.items() if has[metric.needs]]

    @property
    def primary_metrics(self) -> list[str]:
        """The measures that an answer about it can go by."""
        return [name for name in PRIMARY if self.is_judged_on(name)]

    def is_judged_on(self, metric: str) -> bool:
        return metric in self.metrics and (self.has_confidence or not METRICS[metric].of_calibration)

    def merit(self, metric: str) -> float:
        """What ranks it by a measure: higher is better, and lowest if the measure does not suit it."""
        return METRICS[metric].sign * float(self.by_seed(metric).mean()) if self.is_judged_on(metric) else -np.inf

    def by_grade(self) -> list[tuple[str, Floats]]:
        """The scores, each seed's centred on its own mean, by grade or band of grades from the lowest."""
        centred, grade = self.scores - self.scores.mean(axis=1, keepdims=True), self.judgments.grade
        grades = np.unique(grade)
        bands = []
        for band in np.array_split(grades, min(len(grades), MOST_GRADES)):
            name = f"{band[0]:.4g} to {band[-1]:.4g}" if len(band) > 1 else f"{band[0]:.4g}"
            bands.append((name, centred[:, (band[0] <= grade) & (grade <= band[-1])]))
        return bands

    def only(self, problems: Mask) -> Self:
        return replace(super().only(problems), rows=self.rows[problems[self.judgments.problem]])

    def on(self, groups: "pd.Series[str]") -> Self:
        """The system on some of its problems, given as each one's group by its id."""
        if groups.equals(self.problems["group"]):
            return self
        groups = groups.reindex(self.problems.index)
        part = self.only(groups.notna().to_numpy())
        rows = part.rows.assign(group=pd.Categorical(groups.dropna()).take(part.judgments.problem))
        return replace(part, rows=rows, grouping=_grouping(rows))


def number_order(name: str) -> tuple[int, str]:
    """A key that sorts "9" before "10", and takes any text."""
    return len(name), name


def split_systems(clean: pd.DataFrame) -> list[SystemScores]:
    """The systems of a clean table of one test set each, in order of appearance."""
    return [_read_system(clean, str(name)) for name in clean["system"].unique()]


def _read_system(clean: pd.DataFrame, name: str) -> SystemScores:
    own = np.flatnonzero(clean["system"] == name)
    seeds = sorted(clean["seed"].iloc[own].unique(), key=number_order)
    seed = clean["seed"].iloc[own].cat.set_categories(seeds).cat.codes
    problem = clean["problem"].cat.codes.iloc[own]
    hypothesis = clean["hypothesis"].cat.codes.iloc[own]
    positions = own[np.lexsort((hypothesis, problem, seed))].reshape(len(seeds), -1)  # a row for each seed

    rows = clean.drop(columns=["seed", "score"]).iloc[positions[0]].reset_index(drop=True)
    votes = rows["votes"].to_numpy(float) if rows["votes"].notna().all() else None
    learned = clean["train_pair_accuracy"].iloc[own].groupby(seed)
    system = SystemScores(
        name=name,
        seeds=seeds,
        rows=rows,
        judgments=Judgments(pd.factorize(rows["problem"])[0], rows["grade"].to_numpy(float), votes),
        grouping=_grouping(rows),
        scores=clean["score"].to_numpy(float)[positions],
        train_pair_accuracy=learned.min().to_numpy(float),
        mean_train_pair_accuracy=learned.mean().to_numpy(float),
        precisions=set(clean["precision"].iloc[own].unique()) - {""},
    )
    if not system.pair_counts.any():
        raise InputError(f"no problem of the system {name} has two different grades")
    return system


def _grouping(rows: pd.DataFrame) -> Grouping:
    problems = rows[~rows["problem"].duplicated()]
    of_problem, names = pd.factorize(problems["group"].astype(str), sort=True)
    folds = np.zeros(len(names), dtype=np.intp)
    folds[of_problem] = pd.factorize(problems["test_fold"])[0]
    return Grouping(of_problem, names.to_numpy(object), folds)
