"""Whether one system is better than another, given an estimate of their difference."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from analysis.measures.metrics import METRICS
from analysis.verdicts.intervals import ALPHA, ROUNDING, Estimate, holm, holm_levels
from analysis.verdicts.needs import Luck, Needs, find_needs, largest_source, seeds_could_settle

Verdict = Literal["better", "worse", "inconclusive"]

# Two scorers that learned nothing are alike whatever their losses, so from this share on, likeness says little.
TOO_MANY_COLLAPSED = 0.2
MOSTLY_COLLAPSED = 0.5


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """System a against system b on one measure. docs/formats.md describes the fields that summary.json holds."""

    a: str
    b: str
    metric: str
    means: tuple[float, float]  # on the problems that they share
    difference: float
    estimate: Estimate | None  # one seed or one group gives none, and so nothing that `judge` fills in
    problems: int
    paired: bool
    limited_by: Luck
    tolerance: float  # as a fraction, like the difference
    looks: int = 1
    collapsed: float = 0.0  # the share of the seeds, for the system with more

    verdict: Verdict = "inconclusive"  # on a measure that is no merit, "better" only means higher
    interval: tuple[float, float] | None = None
    p: float | None = None
    level: float = ALPHA  # of its own test, after all corrections
    detectable: float | None = None
    equivalent: bool | None = None
    gain_ruled_out: str | None = None
    needs: Needs | None = None
    wants_seeds: bool = False  # it is open, and more seeds could settle it

    @property
    def loser(self) -> str | None:
        return {"better": self.b, "worse": self.a}.get(self.verdict)

    @property
    def is_settled(self) -> bool:
        return bool(self.loser or self.equivalent)

    @property
    def is_close(self) -> bool:
        """Whether the interval lies within the tolerance."""
        is_known = METRICS[self.metric].in_points and self.interval is not None
        return is_known and max(map(abs, self.interval or ())) <= self.tolerance

    def rival_of(self, system: str) -> str:
        return self.b if system == self.a else self.a


def judge(family: Sequence[Comparison], passed_over: int = 0) -> list[Comparison]:
    """Gives verdicts to comparisons on one measure. They are corrected for each other, and for the looks taken."""
    looks = max((comparison.looks for comparison in family), default=1)
    raw = [comparison.estimate.p for comparison in family if comparison.estimate] + [1.0] * passed_over
    corrected = zip(holm(raw), holm_levels(raw, ALPHA / looks), strict=True)
    judged = []
    for comparison in family:
        if comparison.estimate:
            p, level = next(corrected)
            comparison = replace(comparison, looks=looks, p=min(1.0, looks * p), level=level)
        judged.append(_decide(comparison))
    return judged


def _decide(comparison: Comparison) -> Comparison:
    estimate, measure = comparison.estimate, METRICS[comparison.metric]
    if not estimate:
        return replace(comparison, wants_seeds=comparison.limited_by == "seeds")
    verdict: Verdict = "inconclusive"
    if estimate.p < comparison.level:
        verdict = "better" if (estimate.value > 0) == measure.higher_is_better else "worse"
    comparison = replace(
        comparison,
        verdict=verdict,
        interval=estimate.interval(comparison.level),
        detectable=min(estimate.detectable(comparison.level), measure.widest),
        limited_by=largest_source(estimate),
    )
    if measure.in_points and comparison.collapsed < TOO_MANY_COLLAPSED:
        comparison = replace(comparison, equivalent=comparison.is_close)
    if not measure.is_a_merit or comparison.is_settled:
        return comparison
    if comparison.is_close:  # only the share of collapsed seeds stands in the way, and more seeds may lower it
        return replace(comparison, wants_seeds=comparison.collapsed < MOSTLY_COLLAPSED)
    return _with_outlook(comparison, estimate) if measure.in_points else comparison


def _with_outlook(comparison: Comparison, estimate: Estimate) -> Comparison:
    """An open comparison, with what it does rule out, and what would settle it."""
    tolerance, level = comparison.tolerance, comparison.level
    if comparison.interval and comparison.equivalent is not None:
        low, high = comparison.interval
        bounded = comparison.a if high <= tolerance else comparison.b if low >= -tolerance else None
        comparison = replace(comparison, gain_ruled_out=bounded)
    if estimate.error < ROUNDING:
        return comparison
    wants_seeds = bool(estimate.seed_spreads) and seeds_could_settle(estimate, tolerance=tolerance, alpha=level)
    at_one_more_look = level * comparison.looks / (comparison.looks + 1)
    needs = find_needs(estimate, tolerance=tolerance, alpha=at_one_more_look, problems=comparison.problems)
    is_in_vain = needs and needs.seeds_suffice and not wants_seeds
    return replace(comparison, wants_seeds=wants_seeds, needs=None if is_in_vain else needs)
