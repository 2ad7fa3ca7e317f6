"""Uncertainty from both the problems and the seeds, as pure functions over sums of shape (seeds, groups)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from analysis.pairs import Floats

ALPHA = 0.05
POWER = 0.8
RESAMPLES = 200
ROUNDING = 1e-9  # a smaller difference is arithmetic, not evidence


@dataclass(frozen=True, kw_only=True)
class Estimate:
    value: float
    error: float
    freedom: float
    groups: int

    @property
    def interval(self) -> tuple[float, float]:
        half = float(stdtrit(self.freedom, 1 - ALPHA / 2)) * self.error
        return self.value - half, self.value + half

    @property
    def p(self) -> float:
        """Two-sided, against zero."""
        if abs(self.value) < ROUNDING:
            return 1.0
        if self.error < ROUNDING:  # every group differs alike, which leaves the sign test
            return 2.0 ** (1 - self.groups)
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error))

    def detectable(self, tests: int) -> float:
        """The true difference that would be found four times in five, as the first of so many corrected tests."""
        return float(stdtrit(self.freedom, 1 - ALPHA / 2 / tests) + stdtrit(self.freedom, POWER)) * self.error


def estimate(counts: Floats, a: Floats, b: Floats | None = None) -> Estimate:
    """The mean of a measure for system a, or a minus b. `counts` holds how many items each group's sums cover.

    It needs two groups. A system with one row is taken as deterministic.
    """
    systems = [a] if b is None else [a, -b]
    sums = np.sum([system.mean(axis=0) for system in systems], axis=0)
    groups, generator = len(counts), np.random.default_rng(0)
    draws = (generator.integers(groups, size=groups) for _ in range(RESAMPLES))
    terms = [(np.var([sums[draw].sum() / counts[draw].sum() for draw in draws], ddof=1), groups - 1)]
    terms += [
        (np.var(system.sum(axis=1) / counts.sum(), ddof=1) / len(system), len(system) - 1)
        for system in systems
        if len(system) > 1
    ]
    variance = sum(term for term, _ in terms)
    spread = sum(term**2 / freedom for term, freedom in terms)
    return Estimate(
        value=float(sums.sum() / counts.sum()),
        error=float(np.sqrt(variance)),
        freedom=float(variance**2 / spread) if spread else groups - 1,  # Welch-Satterthwaite
        groups=groups,
    )


def holm(p: Sequence[float]) -> list[float]:
    order = np.argsort(p)
    corrected = np.empty(len(p))
    corrected[order] = np.maximum.accumulate(np.sort(p) * np.arange(len(p), 0, -1))
    return [min(1.0, float(value)) for value in corrected]
