"""Uncertainty from the problems, the seeds and the search, as pure functions over arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from analysis.measures.pairs import Floats
from analysis.measures.samples import Sample, Term

ALPHA = 0.05
POWER = 0.8
ROUNDING = 1e-9  # a smaller difference is arithmetic, not evidence
# Under cross-validation, each problem trains the models that score the others, so their outcomes are not independent.
# What one problem does to another is at most mirrored by what the other does to it, which doubles that variance.
SHARED_TRAINING = 2

NO_LUCK = Term(0.0, 1)


class SeedSpread(NamedTuple):
    """The variance of a mean over seeds. `noise` is the part that the problems' term holds too."""

    variance: float
    noise: float
    seeds: int
    folds: int = 1  # each has models of its own, and so shows the spread once more

    @property
    def freedom(self) -> int:
        return self.folds * (self.seeds - 1)

    @property
    def at_least_noise(self) -> float:
        """A few seeds may by luck differ less than their answers' noise alone would make them."""
        return max(self.variance, self.noise)


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A measure or a difference, with the parts of its variance."""

    value: float
    groups: int
    problem_variance: float
    seed_spreads: Sequence[SeedSpread]  # one per system, or one for both if their seeds are paired
    search: Term = NO_LUCK
    widest: float = np.inf  # the largest that it can be, either way

    @property
    def lasting_variance(self) -> float:
        """The problems' term as it would be with endless seeds."""
        return max(0.0, self.problem_variance - sum(spread.noise for spread in self.seed_spreads))

    @property
    def seed_variance(self) -> float:
        """All that more seeds would average out."""
        return sum(spread.at_least_noise for spread in self.seed_spreads)

    @property
    def terms(self) -> list[Term]:
        """Each answer's own noise shows among the problems and among the seeds, and counts once, with the seeds."""
        of_seeds = [Term(spread.at_least_noise, spread.freedom) for spread in self.seed_spreads]
        return [Term(self.lasting_variance, self.groups - 1), *of_seeds, self.search]

    @property
    def error(self) -> float:
        return float(np.sqrt(sum(term.variance for term in self.terms)))

    @property
    def freedom(self) -> float:
        """The degrees of freedom, by Welch and Satterthwaite."""
        if self.error < ROUNDING:
            return self.groups - 1
        return self.error**4 / sum(term.variance**2 / term.freedom for term in self.terms)

    def interval(self, alpha: float = ALPHA) -> tuple[float, float]:
        """The interval that excludes zero just when p is below `alpha`."""
        if self.error < ROUNDING:
            unseen = 1 - (alpha / 2) ** (1 / self.groups)
            middle, half = (1 - unseen) * self.value, unseen * self._worst_case
        else:
            middle, half = self.value, float(stdtrit(self.freedom, 1 - alpha / 2)) * self.error
        return max(middle - half, -self.widest), min(middle + half, self.widest)

    @property
    def p(self) -> float:
        """The two-sided p-value against zero."""
        if abs(self.value) < ROUNDING:
            return 1.0
        if self.error < ROUNDING:
            return min(1.0, 2 * (1 + abs(self.value) / self._worst_case) ** -self.groups)
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error))

    @property
    def _worst_case(self) -> float:
        """If all groups differ alike, only groups of a kind too rare to be drawn could change that, by up to so much.

        For a measure without bounds, this gives the sign test.
        """
        return self.widest if np.isfinite(self.widest) else abs(self.value)

    def detectable(self, alpha: float = ALPHA) -> float:
        """The true difference that a test at this level would find four times in five."""
        return float(stdtrit(self.freedom, 1 - alpha / 2) + stdtrit(self.freedom, POWER)) * self.error


def estimate_mean(sample: Sample) -> Estimate:
    """One system's mean over seeds. It needs two groups. One seed is taken as deterministic."""
    estimate = Estimate(
        value=float(sample.seeds.mean()),
        groups=sample.groups,
        problem_variance=_sum_of_squares(sample.deviations.mean(axis=0)) + sample.hidden_variance,
        seed_spreads=_seed_spreads(sample),
    )
    return _with_shared_training(estimate, sample)


def estimate_difference(a: Sample, b: Sample, *, paired: bool = False, widest: float = np.inf) -> Estimate:
    """The mean of a minus that of b. `paired` says that their seeds are the same, row by row."""
    if paired:
        spreads = _seed_spreads(Sample(a.seeds - b.seeds, a.deviations - b.deviations, a.groups, a.by_fold - b.by_fold))
    else:
        spreads = _seed_spreads(a, b)
    shown = _sum_of_squares(a.deviations.mean(axis=0) - b.deviations.mean(axis=0))
    estimate = Estimate(
        value=float(a.seeds.mean() - b.seeds.mean()),
        groups=a.groups,
        problem_variance=shown + a.hidden_variance + b.hidden_variance,
        seed_spreads=spreads,
        widest=widest,
    )
    return _with_shared_training(estimate, a, b)


def _with_shared_training(estimate: Estimate, *samples: Sample) -> Estimate:
    """Widens the problems' term if any sample is of cross-validated training. An untrained system has one seed."""
    if not any(sample.is_cross_validated and len(sample.seeds) > 1 for sample in samples):
        return estimate
    unseen = (SHARED_TRAINING - 1) * estimate.lasting_variance
    return replace(estimate, problem_variance=estimate.problem_variance + unseen)


def _sum_of_squares(values: Floats) -> float:
    return float(values @ values)


def _seed_spreads(*samples: Sample) -> list[SeedSpread]:
    spreads = []
    for sample in samples:
        seeds, folds = sample.by_fold.shape
        if seeds > 1:
            variance, noise = (parts.var(axis=0, ddof=1).sum() for parts in (sample.by_fold, sample.deviations))
            spreads.append(SeedSpread(float(variance / seeds), float(noise / seeds), seeds, folds))
    return spreads


def holm(p: Sequence[float]) -> list[float]:
    """The p-values with Holm's correction, in their own order."""
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return [min(1.0, float(value)) for value in corrected]


def holm_levels(p: Sequence[float], alpha: float) -> list[float]:
    """The level at which Holm's method tests each p-value. All that it does not reject share the last."""
    levels, left = [alpha] * len(p), len(p)
    for position in np.argsort(p):
        levels[position] = alpha / left
        if p[position] < levels[position]:
            left -= 1
    return levels
