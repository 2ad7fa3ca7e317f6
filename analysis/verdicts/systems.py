"""One system's scores of one test set as arrays, and every measure of them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.measures.accuracy import best_is_tied, is_top, top_credit
from analysis.measures.calibration import cross_fit_temperatures, deal_folds
from analysis.measures.kinds import Judgments, Kind, Mean, Overall, Parts, PerPair, Scaled
from analysis.measures.metrics import METRICS
from analysis.measures.pairs import Floats, Indices, Pairs, calibration_pairs, count_pairs
from analysis.published.copa import TEST_PROBLEMS
from analysis.record.schema import COLLAPSED_BELOW
from analysis.record.scores import FALSE, NUMBERS, OUTCOMES
from analysis.verdicts.intervals import Sample, Trials, sample_by_resampling, sample_of_mean
from trainables.shared.errors import InputError

MOST_GRADES = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class SystemScores:
    """One way of scoring, with each seed's scores of the same hypotheses."""

    name: str
    seeds: list[str]  # [""] for a deterministic system
    rows: pd.DataFrame  # one per graded hypothesis, sorted by problem
    scores: Floats  # (seeds, rows)
    train_pair_accuracy: Floats  # per seed; NaN where it is not known
    precisions: set[str]  # those that its seeds are known to have been trained in
    search: "Validation | None" = None
    _samples: dict[str, Sample] = field(default_factory=dict, init=False)

    @cached_property
    def problems(self) -> pd.DataFrame:
        """One row per problem, by its id."""
        first = self.rows.drop(columns=["hypothesis", *NUMBERS], errors="ignore").drop_duplicates("problem")
        return first.astype(str).set_index("problem")

    @cached_property
    def judgments(self) -> Judgments:
        votes = self.rows["votes"].to_numpy(float) if self.rows["votes"].notna().all() else None
        return Judgments(pd.factorize(self.rows["problem"])[0], self.rows["grade"].to_numpy(float), votes)

    @cached_property
    def pair_counts(self) -> Floats:
        """Each problem's number of ordered pairs."""
        return count_pairs(self.judgments.problem, self.judgments.grade)

    @property
    def ranked(self) -> "SystemScores":
        """The system on the problems that have two different grades."""
        return self._ranked or self

    @property
    def compared(self) -> "SystemScores":
        """The system on the problems that say how their hypotheses compare, as an even split of votes does."""
        return (self._voted or self) if self.has_votes else self.ranked

    @cached_property
    def _ranked(self) -> "SystemScores | None":
        return self._only(self.pair_counts > 0)

    @cached_property
    def _voted(self) -> "SystemScores | None":
        return self._only(np.bincount(self.judgments.problem) > 1)

    def _only(self, problems: NDArray[np.bool_]) -> "SystemScores | None":
        """The system on some of its problems; or None for all, so that it holds no reference to itself."""
        return None if problems.all() else self.on(self.problems["group"][problems])

    @cached_property
    def _groups(self) -> "tuple[Indices, pd.Index[str]]":
        return pd.factorize(self.problems["group"], sort=True)

    @property
    def groups(self) -> int:
        return len(self._groups[1])

    @cached_property
    def pairs(self) -> Pairs:
        """The pairs that calibration is measured on."""
        return calibration_pairs(*self.judgments)

    @property
    def pair_group(self) -> Indices:
        return self._groups[0][self.judgments.problem[self.pairs.first]]

    @cached_property
    def _scaling(self) -> tuple[Floats, Indices]:
        """Each seed's temperature for each fold of the groups, and each hypothesis's fold."""
        fold = deal_folds(self._groups[1])[self._groups[0]][self.judgments.problem]
        pairs = self.pairs
        by_seed = [cross_fit_temperatures(pairs.gaps(score), fold[pairs.first], pairs.target) for score in self.scores]
        return np.array(by_seed), fold

    @property
    def scaled_scores(self) -> Floats:
        """The scores, each over a temperature that was fitted on other groups."""
        temperatures, fold = self._scaling
        return np.asarray(self.scores / temperatures[:, fold])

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
    def has_votes(self) -> bool:
        return self.judgments.votes is not None

    @property
    def has_log_odds(self) -> bool:
        """Whether the difference of two of its scores is meant as log-odds."""
        return str(self.rows["log_odds"].iloc[0]).lower() not in FALSE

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
        seeds = list(compress(self.seeds, kept))
        return replace(self, seeds=seeds, scores=self.scores[kept], train_pair_accuracy=self.train_pair_accuracy[kept])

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

    def is_judged_on(self, metric: str) -> bool:
        return metric in self.metrics and (self.has_confidence or not METRICS[metric].of_calibration)

    def measured_by(self, metric: str) -> "SystemScores":
        """The system on the problems that a measure takes."""
        if isinstance(METRICS[metric].kind, Overall):
            return self
        return self.compared if METRICS[metric].of_calibration else self.ranked

    def by_seed(self, metric: str) -> Floats:
        """A measure's value under each seed."""
        kind = METRICS[metric].kind
        if isinstance(kind, Overall):  # spares the resampling
            return self._by_group_weights(kind)(np.ones(self.groups))
        return self.sample(metric).seeds

    def merit(self, metric: str) -> float:
        """What ranks it by a measure: higher is better, and lowest if the measure does not suit it."""
        return METRICS[metric].sign * float(self.by_seed(metric).mean()) if self.is_judged_on(metric) else -np.inf

    def sample(self, metric: str) -> Sample:
        """A measure's value under each seed, and how that depends on the test groups."""
        if metric not in self._samples:
            self._samples[metric] = self.measured_by(metric).measure(METRICS[metric].kind)
        return self._samples[metric]

    def measure(self, kind: Kind) -> Sample:
        """As `sample`, on all its problems, for a measure that need not be in the table."""
        if isinstance(kind, Overall):
            return sample_by_resampling(self._by_group_weights(kind), self.groups)
        if not isinstance(kind, Scaled):
            return sample_of_mean(*self._totals(kind, self.scores))
        counts, sums = self._totals(kind.mean, self.scaled_scores)
        if not kind.gain:
            return sample_of_mean(counts, sums)
        # Where the scale is right already, the gain is a χ² over twice the groups, and the deviations all but vanish.
        gain = sample_of_mean(counts, self._totals(kind.mean, self.scores)[1] - sums)
        return gain._replace(hidden_variance=2 / (2 * gain.groups) ** 2)

    def _totals(self, kind: Mean, scores: Floats) -> tuple[Floats, Floats]:
        """For each group that a mean draws on: how many values it has, and their sum under each seed."""
        sums = []
        for score in scores:
            parts = self._parts(kind, score)
            group = self._groups[0][parts.problem]
            sums.append(np.bincount(group, parts.sums))
        counts = np.bincount(group, parts.counts).astype(float)
        return counts[counts > 0], np.array(sums, dtype=float)[:, counts > 0]

    def _parts(self, kind: Mean, score: Floats) -> Parts:
        if isinstance(kind, PerPair):  # spares finding the pairs again
            return kind.of_pairs(self.pairs, self.judgments.problem, score)
        return kind.parts(self.judgments, score)

    def _by_group_weights(self, kind: Overall) -> Callable[[Floats], Floats]:
        """Each seed's value, as a function of how often each group counts."""
        group = self._groups[0][self.judgments.problem]
        seeds = [kind.function(group, self.judgments.grade, score) for score in self.scores]
        return lambda weights: np.array([seed(weights) for seed in seeds])

    def by_grade(self) -> list[tuple[str, Floats]]:
        """The scores, each seed's centred on its own mean, by grade or band of grades from the lowest."""
        centred, grade = self.scores - self.scores.mean(axis=1, keepdims=True), self.judgments.grade
        grades = np.unique(grade)
        bands = []
        for band in np.array_split(grades, min(len(grades), MOST_GRADES)):
            name = f"{band[0]:.4g} to {band[-1]:.4g}" if len(band) > 1 else f"{band[0]:.4g}"
            bands.append((name, centred[:, (band[0] <= grade) & (grade <= band[-1])]))
        return bands

    def on(self, groups: "pd.Series[str]") -> "SystemScores":
        """The system on some of its problems, given as each one's group by its id."""
        if groups.equals(self.problems["group"]):
            return self
        group = pd.Categorical(groups.reindex(self.problems.index)).take(self.judgments.problem)
        kept = ~group.isna()
        return replace(self, rows=self.rows.assign(group=group)[kept], scores=self.scores[:, kept])


@dataclass(frozen=True, kw_only=True, eq=False)
class Validation:
    """The search that chose a system's settings. In `scored`, each complete trial takes the place of a seed."""

    metric: str
    scored: SystemScores
    order: list[int]  # each trial's position in `scored`; those with the same settings have the same

    def trials(self, compared: str) -> Trials | None:
        """None for a measure that the validation data cannot give, such as one of votes that only a test set has."""
        if METRICS[compared].needs == "votes" and not self.scored.has_votes:
            return None
        searched = METRICS[self.metric].sign * self.scored.by_seed(self.metric)
        return Trials(searched[self.order], self.scored.by_seed(compared)[self.order])


def number_order(name: str) -> tuple[int, str]:
    """A key that sorts "9" before "10", and takes any text."""
    return len(name), name


def split_systems(clean: pd.DataFrame) -> list[SystemScores]:
    """The systems of a clean table of one test set each, in order of appearance."""
    systems = []
    for name in clean["system"].unique():
        own = np.flatnonzero(clean["system"] == name)
        seeds = sorted(clean["seed"].iloc[own].unique(), key=number_order)
        seed = clean["seed"].iloc[own].cat.set_categories(seeds).cat.codes
        problem, hypothesis = (clean[column].cat.codes.iloc[own] for column in ("problem", "hypothesis"))
        by_seed = own[np.lexsort((hypothesis, problem, seed))].reshape(len(seeds), -1)
        system = SystemScores(
            name=str(name),
            seeds=seeds,
            rows=clean.drop(columns=["seed", "score"]).iloc[by_seed[0]].reset_index(drop=True),
            scores=clean["score"].to_numpy(float)[by_seed],
            train_pair_accuracy=clean["train_pair_accuracy"].iloc[own].groupby(seed).first().to_numpy(float),
            precisions=set(clean["precision"].iloc[own].unique()) - {""},
        )
        if not system.pair_counts.any():
            raise InputError(f"no problem of the system {name} has two different grades")
        systems.append(system)
    return systems
