"""Uncertainty from the problems, the seeds and the search, as pure functions over arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from analysis.measures.pairs import Floats, Indices

ALPHA = 0.05
POWER = 0.8
GROUP_RESAMPLES = 200
TRIAL_RESAMPLES = 2000
ROUNDING = 1e-9  # a smaller difference is arithmetic, not evidence


class Sample(NamedTuple):
    """A system's measure under each seed, and how each of those values depends on the test groups.

    `deviations` has a row per seed, whose sum of squares is that value's variance over draws of the groups. Its columns
    mean the same for all systems on the same groups, so the rows of two can be averaged and subtracted.
    """

    seeds: Floats
    deviations: Floats
    groups: int
    hidden_variance: float = 0.0  # over draws of the groups too, but not shown by the deviations


def sample_of_mean(counts: Floats, sums: Floats) -> Sample:
    """A mean, in closed form. `sums` has the shape (seeds, groups), and `counts` holds how many items they cover."""
    groups, items = len(counts), counts.sum()
    means = sums.sum(axis=1) / items
    residuals = sums - np.outer(means, counts)
    return Sample(means, residuals / items * np.sqrt(groups / max(1, groups - 1)), groups)


def sample_by_resampling(measure: Callable[[Floats], Floats], groups: int) -> Sample:
    """A measure that is no mean, by resampling. It takes how often each group counts, and gives a value per seed."""
    generator = np.random.default_rng(0)  # all systems get the same draws
    draws = (generator.integers(groups, size=groups) for _ in range(GROUP_RESAMPLES))
    values = np.array([measure(np.bincount(draw, minlength=groups).astype(float)) for draw in draws])
    deviations = (values - values.mean(axis=0)).T / np.sqrt(GROUP_RESAMPLES - 1)
    return Sample(measure(np.ones(groups)), deviations, groups)


class Trials(NamedTuple):
    """Each trial's validation value of the search's metric, and of the measure being compared, in order."""

    searched: Floats
    compared: Floats


class Term(NamedTuple):
    """A part of an estimate's variance, and its degrees of freedom."""

    variance: float
    freedom: float


NO_SEARCH = Term(0.0, 1)


class SeedSpread(NamedTuple):
    """The variance of a mean over seeds. `noise` is the part that the problems' term holds too."""

    variance: float
    noise: float
    seeds: int


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A measure or a difference, with the parts of its variance."""

    value: float
    groups: int
    problem_variance: float
    seed_spreads: Sequence[SeedSpread]  # one per system, or one for both if their seeds are paired
    search: Term = NO_SEARCH
    widest: float = np.inf  # the largest that it can be, either way

    @property
    def terms(self) -> list[Term]:
        of_seeds = [Term(spread.variance, spread.seeds - 1) for spread in self.seed_spreads]
        return [Term(self.problem_variance, self.groups - 1), *of_seeds, self.search]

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
    return Estimate(
        value=float(sample.seeds.mean()),
        groups=sample.groups,
        problem_variance=_sum_of_squares(sample.deviations.mean(axis=0)) + sample.hidden_variance,
        seed_spreads=_seed_spreads(sample),
    )


def estimate_difference(
    a: Sample, b: Sample, *, paired: bool = False, search: Term = NO_SEARCH, widest: float = np.inf
) -> Estimate:
    """The mean of a minus that of b. `paired` says that their seeds are the same, row by row."""
    if paired:
        spreads = _seed_spreads(Sample(a.seeds - b.seeds, a.deviations - b.deviations, a.groups))
    else:
        spreads = _seed_spreads(a, b)
    shown = _sum_of_squares(a.deviations.mean(axis=0) - b.deviations.mean(axis=0))
    return Estimate(
        value=float(a.seeds.mean() - b.seeds.mean()),
        groups=a.groups,
        problem_variance=shown + a.hidden_variance + b.hidden_variance,
        seed_spreads=spreads,
        search=search,
        widest=widest,
    )


def _sum_of_squares(values: Floats) -> float:
    return float(values @ values)


def _seed_spreads(*samples: Sample) -> list[SeedSpread]:
    spreads = []
    for sample in samples:
        seeds = len(sample.seeds)
        if seeds > 1:
            noise = sample.deviations.var(axis=0, ddof=1).sum()
            spreads.append(SeedSpread(float(sample.seeds.var(ddof=1) / seeds), float(noise / seeds), seeds))
    return spreads


def search_term(*searches: Trials) -> Term:
    """How much the difference between two winners depends on which trials were drawn. A system may have no search."""
    winners = [trials.compared[_resampled_winners(trials.searched)] for trials in searches if len(trials.searched) > 1]
    counts = {len(trials.searched) for trials in searches if len(trials.searched) > 1}
    if not winners:
        return NO_SEARCH
    if len(winners) == 2 and len(counts) == 1:  # the same positions were drawn for both
        variance = np.var(winners[0] - winners[1], ddof=1)
    else:
        variance = np.var(winners, axis=1, ddof=1).sum()
    return Term(_real_share(max(counts)) * float(variance), min(counts) - 1)


def _real_share(trials: int) -> float:
    """How much of the resampled variance counts. About half is validation's noise, which the test does not inherit.

    But the best of many trials lie closer together than their true values do, so from ten on, all of it is needed.
    """
    return min(1.0, max(0.5, trials / 10))


def _resampled_winners(values: Floats) -> Indices:
    """The position of the best trial in each resample. As in the search, the earliest wins a tie."""
    best_first = np.argsort(-values, kind="stable")
    places = np.argsort(best_first)
    positions = np.random.default_rng(0).integers(len(values), size=(TRIAL_RESAMPLES, len(values)))
    return np.asarray(best_first[places[positions].min(axis=1)])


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
