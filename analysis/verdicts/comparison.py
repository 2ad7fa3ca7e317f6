"""Whether one system is better than another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from analysis.measures.metrics import METRICS
from analysis.verdicts.intervals import ALPHA, ROUNDING, Estimate, estimate_difference, holm, search_term
from analysis.verdicts.matching import Family, have_same_votes, on_shared_problems
from analysis.verdicts.needs import Luck, Needs, find_needs, largest_source
from analysis.verdicts.systems import SystemScores

Verdict = Literal["better", "worse", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """System a against system b on one measure. docs/formats.md describes the fields that summary.json holds."""

    a: str
    b: str
    metric: str
    means: tuple[float, float]  # on the problems that they share
    difference: float
    problems: int
    paired: bool
    limited_by: Luck
    tolerance: float  # as a fraction, like the difference
    verdict: Verdict = "inconclusive"
    # One seed or one group gives none of the rest.
    interval: tuple[float, float] | None = None
    p: float | None = None
    tests: int = 1  # how many p was corrected over
    detectable: float | None = None
    equivalent: bool | None = None
    needs: Needs | None = None

    @property
    def loser(self) -> str | None:
        return {"better": self.b, "worse": self.a}.get(self.verdict)


def compare(family: Family, tolerance: float) -> list[Comparison]:
    """A verdict per pair of systems and measure, on the problems that the two share. The tolerance is in points."""
    shared = list(filter(None, (on_shared_problems(a, b) for a, b in family.pairs)))
    comparisons = []
    for metric in METRICS:
        pairs = [(a, b) for a, b in shared if _are_judged_on(metric, a, b)]
        comparisons += _compare_on(metric, pairs, family.passed_over, tolerance / 100)
    return comparisons


def _are_judged_on(metric: str, a: SystemScores, b: SystemScores) -> bool:
    if METRICS[metric].only_if_searched and not any(each.search and each.search.metric == metric for each in (a, b)):
        return False
    if METRICS[metric].of_calibration and not have_same_votes(a, b):
        return False
    return a.is_judged_on(metric) and b.is_judged_on(metric)


def _compare_on(
    metric: str, pairs: Sequence[tuple[SystemScores, SystemScores]], passed_over: int, tolerance: float
) -> list[Comparison]:
    """The comparisons on one measure, whose p-values are corrected together."""
    estimates = [_estimate(a, b, metric) for a, b in pairs]
    raw = [estimate.p for estimate in estimates if estimate] + [1.0] * passed_over
    corrected = iter(holm(raw))
    comparisons = []
    for (a, b), estimate in zip(pairs, estimates, strict=True):
        of_a, of_b = (float(system.sample(metric).seeds.mean()) for system in (a, b))
        comparison = Comparison(
            a=a.name,
            b=b.name,
            metric=metric,
            means=(of_a, of_b),
            difference=of_a - of_b,
            problems=len(a.measured_by(metric).problems),
            paired=a.shares_seeds_with(b),
            limited_by="problems" if a.sample(metric).groups < 2 else "seeds",
            tolerance=tolerance,
        )
        if estimate:
            comparison = replace(comparison, tests=len(raw))
            comparison = _judge(comparison, estimate, next(corrected), a.has_collapsed or b.has_collapsed)
        comparisons.append(comparison)
    return comparisons


def _estimate(a: SystemScores, b: SystemScores, metric: str) -> Estimate | None:
    if a.has_one_seed or b.has_one_seed or a.sample(metric).groups < 2:
        return None
    searches = [system.search.trials(metric) for system in (a, b) if system.search]
    search = search_term(*filter(None, searches))
    return estimate_difference(a.sample(metric), b.sample(metric), paired=a.shares_seeds_with(b), search=search)


def _judge(comparison: Comparison, estimate: Estimate, p: float, collapsed: bool) -> Comparison:
    """The comparison with its interval and verdict, and with what would settle it if it is still open."""
    measure, tolerance, tests = METRICS[comparison.metric], comparison.tolerance, comparison.tests
    widest = measure.highest - measure.lowest
    low, high = estimate.interval(-widest, widest)

    verdict: Verdict = "inconclusive"
    if p < ALPHA:
        verdict = "better" if (estimate.value > 0) == measure.higher_is_better else "worse"

    equivalent, needs = None, None
    if measure.in_points and estimate.error >= ROUNDING:
        is_close = -tolerance <= low and high <= tolerance
        if not collapsed:  # two scorers that learned nothing are alike, whatever their losses
            equivalent = is_close
        if verdict == "inconclusive" and not is_close:
            needs = find_needs(estimate, tolerance=tolerance, tests=tests, problems=comparison.problems)
    return replace(
        comparison,
        verdict=verdict,
        interval=(low, high),
        p=p,
        detectable=min(estimate.detectable(tests), widest),
        limited_by=largest_source(estimate),
        equivalent=equivalent,
        needs=needs,
    )
