"""One system's scores as arrays, and every measure of them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.errors import ResultsError
from analysis.measures.accuracy import top_credit
from analysis.measures.calibration import cross_fit, deal_folds
from analysis.measures.kinds import Kind, Overall, PerPair, PerProblem, PerScaledPair
from analysis.measures.metrics import METRICS
from analysis.measures.pairs import Floats, Indices, ordered_pairs
from analysis.record.schema import COLLAPSED_BELOW
from analysis.verdicts.intervals import Sample, Trials, sample_by_resampling, sample_of_mean

MOST_GRADES = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class System:
    """One way of scoring, with each seed's scores of the same hypotheses."""

    name: str
    seeds: list[str]  # [""] for a deterministic system
    rows: pd.DataFrame  # one per hypothesis, sorted by problem
    scores: Floats  # (seeds, rows)
    train_pair_accuracy: Floats  # per seed; NaN where it is not known
    precisions: set[str]  # those that its seeds are known to have been trained in
    search: "Validation | None" = None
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
        """The better score minus the worse, with a row per seed and a column per ordered pair."""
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
        """Whether it was trained once, so that how much it varies is unknown."""
        return len(self.seeds) == 1 and self.seeds != [""]

    @property
    def has_collapsed(self) -> bool:
        """Whether any seed learned next to nothing."""
        return bool((self.train_pair_accuracy < COLLAPSED_BELOW).any())

    def shares_seeds_with(self, other: "System") -> bool:
        """Whether their seeds pair up. Within a study, a seed gives every system the same head, order and dropout."""
        ours, theirs = (system.rows["trained_in"].iloc[0] for system in (self, other))
        return bool(ours) and ours == theirs and self.seeds == other.seeds != [""]

    @property
    def choices_only(self) -> bool:
        """Whether its scores mark a choice, and say nothing of confidence."""
        values = set(np.unique(self.scores))
        return self.seeds == [""] and {0, 1} <= values <= {0, 0.5, 1}

    @property
    def metrics(self) -> list[str]:
        """The measures that say something of their own on this data."""
        has_many = {"hypotheses": len(self.grade) > 2 * len(self.problems), "grades": len(np.unique(self.grade)) > 2}
        return [name for name, metric in METRICS.items() if not metric.needs_many or has_many[metric.needs_many]]

    def is_judged_on(self, metric: str) -> bool:
        return metric in self.metrics and not (self.choices_only and METRICS[metric].of_calibration)

    def accuracy_of(self, score: Floats) -> Floats:
        """The credit on each problem of one score per row."""
        return top_credit(self.problem, self.grade, score)

    def by_seed(self, metric: str) -> Floats:
        """A measure's value under each seed."""
        kind = METRICS[metric].kind
        if isinstance(kind, Overall):  # spares the resampling
            return self._by_group_weights(kind)(np.ones(self.groups))
        return self.sample(metric).seeds

    def sample(self, metric: str) -> Sample:
        """A measure's value under each seed, and how that depends on the test groups."""
        if metric not in self._samples:
            self._samples[metric] = self.measure(METRICS[metric].kind)
        return self._samples[metric]

    def measure(self, kind: Kind) -> Sample:
        """As `sample`, for a measure that need not be in the table."""
        match kind:
            case Overall():
                return sample_by_resampling(self._by_group_weights(kind), self.groups)
            case PerProblem():
                group = self._groups[0]
                values = np.array([kind.function(self.problem, self.grade, score) for score in self.scores])
            case PerPair():
                group, values = self.pair_group, kind.function(self.gaps)
            case PerScaledPair():
                group, values = self.pair_group, kind.function(self.gaps, self.scaled_gaps)
        sums = np.array([np.bincount(group, of_seed) for of_seed in values], dtype=float)
        return sample_of_mean(np.bincount(group).astype(float), sums)

    def _by_group_weights(self, kind: Overall) -> Callable[[Floats], Floats]:
        """Each seed's value, as a function of how often each group counts."""
        seeds = [kind.function(self.grade, score) for score in self.scores]
        group = self._groups[0][self.problem]
        return lambda weights: np.array([seed(weights[group]) for seed in seeds])

    def by_grade(self) -> list[tuple[str, Floats]]:
        """The scores, each seed's centred on its own mean, by grade or band of grades from the lowest."""
        centred = self.scores - self.scores.mean(axis=1, keepdims=True)
        grades = np.unique(self.grade)
        bands = []
        for band in np.array_split(grades, min(len(grades), MOST_GRADES)):
            name = f"{band[0]:.4g} to {band[-1]:.4g}" if len(band) > 1 else f"{band[0]:.4g}"
            bands.append((name, centred[:, np.isin(self.grade, band)]))
        return bands

    def on(self, groups: "pd.Series[str]") -> "System":
        """The system on some of its problems, given as each one's group by its id."""
        if groups.equals(self.problems["group"]):
            return self
        kept = self.rows["problem"].isin(groups.index).to_numpy()
        rows = self.rows[kept].assign(group=lambda rows: rows["problem"].map(groups))
        return replace(self, rows=rows, scores=self.scores[:, kept])


@dataclass(frozen=True, kw_only=True, eq=False)
class Validation:
    """The search that chose a system's settings. In `scored`, each complete trial takes the place of a seed."""

    metric: str
    scored: System
    order: list[int]  # each trial's position in `scored`; those with the same settings have the same

    def trials(self, compared: str) -> Trials:
        return Trials(self.scored.by_seed(self.metric)[self.order], self.scored.by_seed(compared)[self.order])


def number_order(name: str) -> tuple[int, str]:
    """A key that sorts "9" before "10", and takes any text."""
    return len(name), name


def split_systems(clean: pd.DataFrame) -> list[System]:
    """The systems of a clean table, in order of appearance, without the problems whose grades all tie."""
    systems = []
    for name, rows in clean.groupby("system", sort=False):
        rows = rows[rows.groupby("problem")["grade"].transform("nunique") > 1]
        if rows.empty:
            raise ResultsError(f"no problem of the system {name} has two different grades")
        seeds = sorted(rows["seed"].unique(), key=number_order)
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
