"""One verdict over several test sets, for systems that have the same name on each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from analysis.measures.metrics import METRICS
from analysis.measures.pairs import Floats
from analysis.verdicts.comparison import Comparison, judge
from analysis.verdicts.differences import differences
from analysis.verdicts.grouping import TestSet
from analysis.verdicts.intervals import ALPHA, ROUNDING, Estimate
from analysis.verdicts.systems import SystemScores

MOST_NAMES = 10  # beyond this, pooling every pair would be slow, and the correction would leave no power


class Part(NamedTuple):
    """What one test set says of a difference."""

    test_set: str
    difference: float
    error: float
    interval: tuple[float, float]  # at 95%, not corrected


@dataclass(frozen=True, kw_only=True)
class Pooled:
    """A comparison over test sets, each of which counts as a draw from such data."""

    comparison: Comparison
    parts: list[Part]
    spread: float  # the standard deviation of the true difference between test sets


def random_effects(values: Floats, errors: Floats) -> tuple[Estimate, float, Floats]:
    """The pooled estimate, the spread τ and the weights, by DerSimonian and Laird, with Hartung and Knapp's factor."""
    freedom, precisions = len(values) - 1, 1 / errors**2
    disagreement = precisions @ (values - np.average(values, weights=precisions)) ** 2
    between = max(0.0, (disagreement - freedom) / (precisions.sum() - precisions @ precisions / precisions.sum()))
    weights = 1 / (errors**2 + between)
    mean = float(np.average(values, weights=weights))
    widening = max(1.0, weights @ (values - mean) ** 2 / freedom)
    estimate = Estimate(value=mean, groups=len(values), problem_variance=widening / weights.sum(), seed_spreads=[])
    return estimate, float(np.sqrt(between)), weights


def pool(test_sets: Sequence[TestSet], baseline: str | None, tolerance: float) -> list[Pooled]:
    """A verdict for each measure and pair of names that at least two test sets have."""
    pooled = []
    for family in _families(test_sets, baseline):
        found = [each for a, b in family for each in _pool_pair(a, b, test_sets, tolerance)]
        for metric in METRICS:
            on_metric = [each for each in found if each.comparison.metric == metric]
            for each, judged in zip(on_metric, judge([each.comparison for each in on_metric]), strict=True):
                pooled.append(replace(each, comparison=replace(judged, limited_by="test sets", needs=None)))
    return pooled


def _families(test_sets: Sequence[TestSet], baseline: str | None) -> list[list[tuple[str, str]]]:
    """The pairs of names that are corrected together. As in a study, those with an untrained system stand apart."""
    uses: Counter[str] = Counter()
    for test_set in test_sets:
        uses.update(list(dict.fromkeys(system.short_name for system in test_set.systems)))
    names = [name for name in uses if uses[name] > 1]
    systems = [system for each in test_sets for system in each.systems]
    against = next((system.short_name for system in systems if system.name == baseline), None)
    if against:
        pairs = [(name, against) for name in names if name != against]
    else:
        pairs = list(combinations(names, 2)) if len(names) <= MOST_NAMES else []
    untrained = {system.short_name for system in systems if system.is_untrained}
    of_trained = [pair for pair in pairs if untrained.isdisjoint(pair)]
    return [of_trained, [pair for pair in pairs if pair not in of_trained]]


def _pool_pair(a: str, b: str, test_sets: Sequence[TestSet], tolerance: float) -> list[Pooled]:
    by_metric: dict[str, dict[str, list[Comparison]]] = {}
    for test_set in test_sets:
        for pair in _pairs_called(a, b, test_set.systems):
            for comparison in map(Comparison.with_search_luck, differences(*pair, tolerance)):
                if _error(comparison) >= ROUNDING:
                    by_metric.setdefault(comparison.metric, {}).setdefault(test_set.name, []).append(comparison)
    return [_pool(a, b, by_test_set) for by_test_set in by_metric.values() if len(by_test_set) > 1]


def _pairs_called(a: str, b: str, systems: Sequence[SystemScores]) -> list[tuple[SystemScores, SystemScores]]:
    """Each study's two systems of these names."""
    of_a, of_b = ([system for system in systems if system.short_name == name] for name in (a, b))
    return [(first, second) for first in of_a for second in of_b if first.trained_in == second.trained_in]


def _error(comparison: Comparison) -> float:
    """The standard error, or 0 if it is unknown. If all problems differ alike, the interval implies one."""
    if not comparison.estimate:
        return 0.0
    low, high = comparison.estimate.interval()
    implied = (high - low) / 2 / float(ndtri(1 - ALPHA / 2))
    return comparison.estimate.error if comparison.estimate.error >= ROUNDING else implied


def _part(test_set: str, comparisons: Sequence[Comparison]) -> Part:
    """Studies on one test set share its luck, so their errors are averaged too, and do not shrink."""
    low, high = np.mean([each.estimate.interval() for each in comparisons if each.estimate], axis=0)
    return Part(test_set, fmean(each.difference for each in comparisons), fmean(map(_error, comparisons)), (low, high))


def _pool(a: str, b: str, by_test_set: dict[str, list[Comparison]]) -> Pooled:
    parts = [_part(name, comparisons) for name, comparisons in by_test_set.items()]
    estimate, spread, weights = random_effects(*np.array([(part.difference, part.error) for part in parts]).T)
    means = [np.mean([each.means for each in comparisons], axis=0) for comparisons in by_test_set.values()]
    of_a, of_b = np.average(means, axis=0, weights=weights)
    every = [comparison for comparisons in by_test_set.values() for comparison in comparisons]
    comparison = replace(
        every[0],
        a=a,
        b=b,
        means=(of_a, of_b),
        difference=estimate.value,
        estimate=replace(estimate, widest=METRICS[every[0].metric].widest),
        problems=sum(max(each.problems for each in comparisons) for comparisons in by_test_set.values()),
        paired=all(each.paired for each in every),
        looks=max(each.looks for each in every),
        collapsed=fmean(each.collapsed for each in every),
    )
    return Pooled(comparison=comparison, parts=parts, spread=spread)
