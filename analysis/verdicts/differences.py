"""Comparing pairs of systems on each measure, on the problems that the two share."""

from collections.abc import Iterator

from analysis.measures.metrics import METRICS
from analysis.measures.search import luck_of
from analysis.verdicts.comparison import Comparison, judge
from analysis.verdicts.intervals import Estimate, estimate_difference
from analysis.verdicts.matching import Family, have_same_votes, on_shared_problems
from analysis.verdicts.systems import SystemScores


def compare(family: Family, tolerance: float) -> list[Comparison]:
    """A verdict per pair of systems and measure. The tolerance is in points."""
    found = [comparison for a, b in family.pairs for comparison in differences(a, b, tolerance)]
    judged = []
    for metric in METRICS:
        on_metric = [comparison for comparison in found if comparison.metric == metric]
        judged += judge(on_metric, family.passed_over)
    return judged


def differences(a: SystemScores, b: SystemScores, tolerance: float) -> Iterator[Comparison]:
    """Two systems' difference on each measure that suits both, as yet without a verdict."""
    shared = on_shared_problems(a, b)
    if not shared:
        return
    a, b = shared
    searches = [system.search for system in (a, b) if system.search]
    for metric in METRICS:
        if _are_judged_on(metric, a, b):
            of_a, of_b = (float(system.sample(metric).seeds.mean()) for system in (a, b))
            yield Comparison(
                a=a.name,
                b=b.name,
                metric=metric,
                means=(of_a, of_b),
                difference=of_a - of_b,
                estimate=_estimate(a, b, metric),
                search_luck=luck_of(searches, metric),
                problems=len(a.measured_by(metric).problems),
                paired=a.shares_seeds_with(b),
                limited_by="problems" if a.sample(metric).groups < 2 else "seeds",
                tolerance=tolerance / 100,
                looks=max(a.looks, b.looks),
                collapsed=float(max(a.collapsed.mean(), b.collapsed.mean())),
            )


def _are_judged_on(metric: str, a: SystemScores, b: SystemScores) -> bool:
    if METRICS[metric].only_if_searched and not any(each.search and each.search.metric == metric for each in (a, b)):
        return False
    if METRICS[metric].of_calibration and not have_same_votes(a, b):
        return False
    if (a.outcomes_only or b.outcomes_only) and (a.has_many_hypotheses or b.has_many_hypotheses):
        return metric == "accuracy"
    return a.is_judged_on(metric) and b.is_judged_on(metric)


def _estimate(a: SystemScores, b: SystemScores, metric: str) -> Estimate | None:
    if a.has_one_seed or b.has_one_seed or a.sample(metric).groups < 2:
        return None
    return estimate_difference(
        a.sample(metric),
        b.sample(metric),
        paired=a.shares_seeds_with(b),
        widest=METRICS[metric].widest,
    )
