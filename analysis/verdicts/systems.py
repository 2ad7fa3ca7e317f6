"""One system's scores as arrays, and every measure of them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.measures.accuracy import pair_credit, top_credit
from analysis.measures.agreement import spearman_across
from analysis.measures.calibration import confidence, cross_fit, deal_folds, pair_nll
from analysis.measures.metrics import GRADED, METRICS, PER_PROBLEM
from analysis.measures.pairs import Floats, Indices, ordered_pairs
from analysis.record.folder import COLLAPSED_BELOW
from analysis.verdicts.intervals import Sample, Trials, sample_by_resampling, sample_of_mean

MOST_GRADES = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class System:
    name: str
    seeds: list[str]  # [""] for a deterministic system
    rows: pd.DataFrame  # one per hypothesis, sorted by problem
    scores: Floats  # (seeds, rows)
    train_pair_accuracy: Floats  # per seed; NaN where it is not known
    precisions: set[str]  # those that its seeds are known to have been trained in
    search: "Search | None" = None
    _samples: dict[str, Sample] = field(default_factory=dict, init=False)

    @cached_property
    def problems(self) -> pd.DataFrame:
        """One row per problem, by its id."""
        return self.rows.drop_duplicates("problem").set_index("problem")

    @cached_property
    def problem(self) -> Indices:
        return pd.factorize(self.rows["problem"])[0]

    @cached_property
    def grade(self) -> Floats:
        return self.rows["grade"].to_numpy(float)

    @cached_property
    def _pairs(self) -> tuple[Indices, Indices]:
        return ordered_pairs(self.problem, self.grade)

    @cached_property
    def _groups(self) -> "tuple[Indices, pd.Index[str]]":
        return pd.factorize(self.problems["group"], sort=True)

    @property
    def groups(self) -> int:
        return len(self._groups[1])

    @property
    def pair_problem(self) -> Indices:
        return self.problem[self._pairs[0]]

    @property
    def pair_group(self) -> Indices:
        return self._groups[0][self.pair_problem]

    @cached_property
    def gaps(self) -> Floats:
        """(seeds, pairs)"""
        return self.scores[:, self._pairs[0]] - self.scores[:, self._pairs[1]]

    @cached_property
    def scaled_gaps(self) -> Floats:
        fold = deal_folds(self._groups[1])[self.pair_group]
        return np.array([cross_fit(gaps, fold) for gaps in self.gaps])

    @property
    def study(self) -> str:
        return str(self.rows["study"].iloc[0])

    @property
    def has_one_seed(self) -> bool:
        """Trained once, so how much it varies is unknown."""
        return len(self.seeds) == 1 and self.seeds != [""]

    @property
    def has_collapsed(self) -> bool:
        """Whether any seed learned next to nothing."""
        return bool((self.train_pair_accuracy < COLLAPSED_BELOW).any())

    def shares_seeds_with(self, other: "System") -> bool:
        """Within a study, a seed gives every system the same head, order and dropout."""
        ours, theirs = (system.rows["trained_in"].iloc[0] for system in (self, other))
        return bool(ours) and ours == theirs and self.seeds == other.seeds != [""]

    @property
    def choices_only(self) -> bool:
        """Its scores mark a choice, and say nothing of confidence."""
        values = set(np.unique(self.scores))
        return self.seeds == [""] and {0, 1} <= values <= {0, 0.5, 1}

    @property
    def metrics(self) -> list[str]:
        """Those that say something of their own on this data."""
        telling = dict.fromkeys(GRADED, len(self.grade) > 2 * len(self.problems))
        telling["spearman_across"] = len(np.unique(self.grade)) > 2
        return [metric for metric in METRICS if telling.get(metric, True)]

    def is_judged_on(self, metric: str) -> bool:
        return metric in self.metrics and not (self.choices_only and METRICS[metric].of_calibration)

    def accuracy_of(self, score: Floats) -> Floats:
        """The credit on each problem of one score per row."""
        return top_credit(self.problem, self.grade, score)

    def by_seed(self, metric: str) -> Floats:
        if metric == "spearman_across":  # spares the resampling
            return self._correlations()(np.ones(self.groups))
        return self.sample(metric).seeds

    def sample(self, metric: str) -> Sample:
        if metric not in self._samples:
            self._samples[metric] = self._measure(metric)
        return self._samples[metric]

    def _measure(self, metric: str) -> Sample:
        if metric == "spearman_across":
            return sample_by_resampling(self._correlations(), self.groups)
        if metric in PER_PROBLEM:
            group = self._groups[0]
            values = np.array([PER_PROBLEM[metric](self.problem, self.grade, score) for score in self.scores])
        else:
            group, values = self.pair_group, PAIR_METRICS[metric](self)
        return sample_of_mean(np.bincount(group).astype(float), np.array([np.bincount(group, row) for row in values]))

    def _correlations(self) -> Callable[[Floats], Floats]:
        """Each seed's rank correlation across premises, as a function of how often each group counts."""
        seeds, group = [spearman_across(self.grade, score) for score in self.scores], self._groups[0][self.problem]
        return lambda weights: np.array([seed(weights[group]) for seed in seeds])

    def by_grade(self) -> list[tuple[str, Floats]]:
        """The scores, each seed's centred on its own mean, by grade or band of grades from the lowest."""
        centred, grades = self.scores - self.scores.mean(axis=1, keepdims=True), np.unique(self.grade)
        bands = np.array_split(grades, min(len(grades), MOST_GRADES))
        return [
            (f"{band[0]:.4g}" + f" to {band[-1]:.4g}" * (len(band) > 1), centred[:, np.isin(self.grade, band)])
            for band in bands
        ]

    def on(self, groups: "pd.Series[str]") -> "System":
        """The system on some of its problems, given as each one's group by its id."""
        if groups.equals(self.problems["group"]):
            return self
        kept = self.rows["problem"].isin(groups.index).to_numpy()
        rows = self.rows[kept].assign(group=lambda rows: rows["problem"].map(groups))
        return replace(self, rows=rows, scores=self.scores[:, kept])


@dataclass(frozen=True, kw_only=True, eq=False)
class Search:
    """The search that chose a system's settings. In `validation`, each complete trial takes the place of a seed."""

    metric: str
    validation: System

    def trials(self, compared: str) -> Trials:
        return Trials(searched=self.validation.by_seed(self.metric), compared=self.validation.by_seed(compared))


PAIR_METRICS: dict[str, Callable[[System], Floats]] = {
    "pair_accuracy": lambda system: pair_credit(system.gaps),
    "scaled_nll": lambda system: pair_nll(system.scaled_gaps),
    "calibration_loss": lambda system: pair_nll(system.gaps) - pair_nll(system.scaled_gaps),
    "overconfidence": lambda system: confidence(system.gaps) - pair_credit(system.gaps),
}


def split_systems(clean: pd.DataFrame) -> list[System]:
    """The systems of a clean table, in order of appearance, without the problems whose grades all tie."""
    systems = []
    for name, rows in clean.groupby("system", sort=False):
        rows = rows[rows.groupby("problem")["grade"].transform("nunique") > 1]
        if rows.empty:
            raise ValueError(f"no problem of the system {name} has two different grades")
        seeds = sorted(rows["seed"].unique(), key=lambda seed: (len(seed), seed))
        rows = rows.assign(seed=rows["seed"].map({seed: rank for rank, seed in enumerate(seeds)}))
        rows = rows.sort_values(["seed", "problem", "hypothesis"])
        scores = rows["score"].to_numpy(float).reshape(len(seeds), -1)
        once = rows.iloc[: scores.shape[1]].drop(columns=["seed", "score"])
        system = System(
            name=str(name),
            seeds=seeds,
            rows=once,
            scores=scores,
            train_pair_accuracy=rows.groupby("seed")["train_pair_accuracy"].first().to_numpy(float),
            precisions=set(rows["precision"].unique()) - {""},
        )
        systems.append(system)
    return systems
