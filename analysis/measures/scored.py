"""Scores as arrays, and every measure of them. Trials and finals are both measured here."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from analysis.measures.calibration import cross_fit_temperatures, deal_folds
from analysis.measures.kinds import Judgments, Kind, Mean, Overall, Parts, PerPair, Scaled
from analysis.measures.metrics import METRICS
from analysis.measures.pairs import Floats, Indices, Pairs, calibration_pairs, count_pairs
from analysis.measures.samples import Sample, sample_by_resampling, sample_of_mean

Mask = NDArray[np.bool_]


class Grouping(NamedTuple):
    """Which problems belong together, and so count as one piece of evidence."""

    of_problem: Indices  # positions in `names`
    names: NDArray[np.object_]
    folds: Indices  # for each group, which of a seed's models scored it; all are 0 unless it is cross-validated

    def only(self, problems: Mask) -> "Grouping":
        used, of_problem = np.unique(self.of_problem[problems], return_inverse=True)
        return Grouping(of_problem, self.names[used], self.folds[used])


@dataclass(frozen=True, kw_only=True, eq=False)
class Scored:
    """Graded hypotheses, with their scores under one seed or more."""

    judgments: Judgments
    grouping: Grouping
    scores: Floats  # (seeds, hypotheses)
    _samples: dict[str, Sample] = field(default_factory=dict, init=False)

    @property
    def groups(self) -> int:
        return len(self.grouping.names)

    @property
    def has_votes(self) -> bool:
        return self.judgments.votes is not None

    @cached_property
    def pair_counts(self) -> Floats:
        """Each problem's number of ordered pairs."""
        return count_pairs(self.judgments.problem, self.judgments.grade)

    @cached_property
    def pairs(self) -> Pairs:
        """The pairs that calibration is measured on."""
        return calibration_pairs(*self.judgments)

    @property
    def pair_group(self) -> Indices:
        return self.grouping.of_problem[self.judgments.problem[self.pairs.first]]

    def only(self, problems: Mask) -> Self:
        """The scores of the problems that the mask keeps."""
        problem, grade, votes = self.judgments
        kept = problems[problem]
        renumbered = (problems.cumsum() - 1)[problem[kept]]
        judgments = Judgments(renumbered, grade[kept], None if votes is None else votes[kept])
        return replace(self, judgments=judgments, grouping=self.grouping.only(problems), scores=self.scores[:, kept])

    @property
    def ranked(self) -> Self:
        """The scores of the problems that have two different grades."""
        return self._ranked or self

    @property
    def compared(self) -> Self:
        """The scores of the problems that say how their hypotheses compare, as an even split of votes does too."""
        return (self._voted or self) if self.has_votes else self.ranked

    # These two are None where they would be the object itself, so that it holds no reference to itself.
    @cached_property
    def _ranked(self) -> Self | None:
        is_ranked = self.pair_counts > 0
        return None if is_ranked.all() else self.only(is_ranked)

    @cached_property
    def _voted(self) -> Self | None:
        has_rivals = np.bincount(self.judgments.problem) > 1
        return None if has_rivals.all() else self.only(has_rivals)

    @property
    def scaled_scores(self) -> Floats:
        """The scores, each over a temperature that was fitted on other groups."""
        temperatures, fold = self._scaling
        return np.asarray(self.scores / temperatures[:, fold])

    @cached_property
    def _scaling(self) -> tuple[Floats, Indices]:
        """Each seed's temperature for each fold of the groups, and each hypothesis's fold."""
        fold_of_problem = deal_folds(self.grouping.names)[self.grouping.of_problem]
        fold, pairs = fold_of_problem[self.judgments.problem], self.pairs
        by_seed = [cross_fit_temperatures(pairs.gaps(score), fold[pairs.first], pairs.target) for score in self.scores]
        return np.array(by_seed), fold

    def can_measure(self, metric: str) -> bool:
        return bool(self.pair_counts.any()) and (self.has_votes or METRICS[metric].needs != "votes")

    def measured_by(self, metric: str) -> Self:
        """The scores of the problems that a measure takes."""
        if isinstance(METRICS[metric].kind, Overall):
            return self
        return self.compared if METRICS[metric].of_calibration else self.ranked

    def by_seed(self, metric: str) -> Floats:
        """A measure's value under each seed."""
        kind = METRICS[metric].kind
        if isinstance(kind, Overall):  # spares the resampling
            return self._by_group_weights(kind)(np.ones(self.groups))
        return self.sample(metric).seeds

    def expected(self, metric: str) -> Floats:
        """What the scaled scores expect of a measure under each seed, or else its value."""
        kind = METRICS[metric].expected
        return self.measured_by(metric).measure(kind).seeds if kind else self.by_seed(metric)

    def sample(self, metric: str) -> Sample:
        """A measure's value under each seed, and how that depends on the groups."""
        if metric not in self._samples:
            self._samples[metric] = self.measured_by(metric).measure(METRICS[metric].kind)
        return self._samples[metric]

    def measure(self, kind: Kind) -> Sample:
        """As `sample`, on all the problems, for a measure that need not be in the table."""
        if isinstance(kind, Overall):
            sample = sample_by_resampling(self._by_group_weights(kind), self.groups)
            return sample._replace(is_cross_validated=bool(self.grouping.folds.any()))
        if not isinstance(kind, Scaled):
            return sample_of_mean(*self._totals(kind, self.scores))
        counts, scaled_sums, folds = self._totals(kind.mean, self.scaled_scores)
        if not kind.gain:
            return sample_of_mean(counts, scaled_sums, folds)
        _, raw_sums, _ = self._totals(kind.mean, self.scores)
        gain = sample_of_mean(counts, raw_sums - scaled_sums, folds)
        # Where the scale is right already, the gain is a χ² over twice the groups, and the deviations all but vanish.
        return gain._replace(hidden_variance=2 / (2 * gain.groups) ** 2)

    def _totals(self, kind: Mean, scores: Floats) -> tuple[Floats, Floats, Indices]:
        """For each group that a mean draws on: how many values it has, their sum under each seed, and its fold."""
        sums = []
        for score in scores:
            parts = self._parts(kind, score)
            group = self.grouping.of_problem[parts.problem]
            sums.append(np.bincount(group, parts.sums))
        counts = np.bincount(group, parts.counts).astype(float)
        used = np.flatnonzero(counts)
        return counts[used], np.array(sums, dtype=float)[:, used], self.grouping.folds[used]

    def _parts(self, kind: Mean, score: Floats) -> Parts:
        if isinstance(kind, PerPair):  # spares finding the pairs again
            return kind.of_pairs(self.pairs, self.judgments.problem, score)
        return kind.parts(self.judgments, score)

    def _by_group_weights(self, kind: Overall) -> Callable[[Floats], Floats]:
        """Each seed's value, as a function of how often each group counts."""
        group = self.grouping.of_problem[self.judgments.problem]
        seeds = [kind.function(group, self.judgments.grade, score) for score in self.scores]
        return lambda weights: np.array([seed(weights) for seed in seeds])
