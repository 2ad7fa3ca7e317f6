"""From a table of scores to the dict that summary.json holds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from analysis.measures.calibration import fit_temperature, measure_calibration, overconfidence
from analysis.measures.kinds import PerPair
from analysis.measures.metrics import METRICS
from analysis.record.scores import TAG, clean_scores
from analysis.verdicts.comparison import Comparison, compare
from analysis.verdicts.intervals import ALPHA, ROUNDING, estimate_mean
from analysis.verdicts.searches import search_rows, with_searches
from analysis.verdicts.sentences import describe_comparison
from analysis.verdicts.systems import System, split_systems
from analysis.verdicts.tolerance import TOLERANCE
from analysis.verdicts.warnings import pair_warnings, system_warnings

# A tag with more values than this names problems; it does not slice them.
MOST_SLICES = 30


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The systems of a table of scores, how they compare, and what qualifies that."""

    systems: list[System]
    comparisons: list[Comparison]
    warnings: list[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "systems": {system.name: _measure(system) for system in self.systems},
            "comparisons": [_comparison_to_json(comparison) for comparison in self.comparisons],
            "warnings": self.warnings,
        }


def summarize(scores: pd.DataFrame, *, baseline: str | None = None, tolerance: float = TOLERANCE) -> dict[str, Any]:
    """Measures each system's final rows, and compares each pair of systems, or each system with the baseline.

    Two systems are equivalent if the interval of their difference lies within `tolerance` points of zero.
    """
    return examine(clean_scores(scores), search_rows(scores), baseline, tolerance).to_json()


def examine(finals: pd.DataFrame, searched: pd.DataFrame, baseline: str | None, tolerance: float) -> Findings:
    """Compares the systems of a clean table. `searched` holds the rows of their searches."""
    systems, of_searches = with_searches(split_systems(finals), searched)
    comparisons = compare(systems, baseline, tolerance)
    warnings = [*system_warnings(systems, finals), *of_searches, *pair_warnings(systems, comparisons, baseline)]
    return Findings(systems=systems, comparisons=comparisons, warnings=list(dict.fromkeys(warnings)))


def _comparison_to_json(comparison: Comparison) -> dict[str, Any]:
    low, high = comparison.interval or (None, None)
    return {
        "a": comparison.a,
        "b": comparison.b,
        "metric": comparison.metric,
        "difference": comparison.difference,
        "low": low,
        "high": high,
        "p": comparison.p,
        "verdict": comparison.verdict,
        "detectable": comparison.detectable,
        "problems": comparison.problems,
        "paired": comparison.paired,
        "equivalent": comparison.equivalent,
        "limited_by": comparison.limited_by,
        "sentence": describe_comparison(comparison),
    }


def _measure(system: System) -> dict[str, Any]:
    seeds = pd.DataFrame({metric: system.sample(metric).seeds for metric in system.metrics})
    raw = pd.DataFrame(map(measure_calibration, system.gaps))
    scaled = pd.DataFrame(map(measure_calibration, system.scaled_gaps)).add_prefix("scaled_")
    seeds = seeds.assign(**raw, **scaled)
    temperatures = [fit_temperature(gaps) for gaps in system.gaps]
    return {
        "seeds": len(system.seeds),
        "problems": len(system.problems),
        "pairs": system.gaps.shape[1],
        **{str(name): float(column.mean()) for name, column in seeds.items()},
        "temperature": float(np.median(temperatures)),  # a collapsed seed's would swamp a mean
        "tendency": _tendency(system),
        "choices_only": system.choices_only,
        "chance": float(system.accuracy_of(np.zeros_like(system.grade)).mean()),
        "ensemble_accuracy": float(system.accuracy_of(system.scores.mean(axis=0)).mean()),
        "sd": {name: float(column.std()) if len(seeds) > 1 else None for name, column in seeds.items()},
        "interval": {metric: _interval(system, metric) for metric in system.metrics},
        "slices": _slices(system),
        "by_grade": _by_grade(system),
        "per_seed": [
            {"seed": int(seed) if seed.isdecimal() else seed or None, **row, "temperature": temperature}
            for seed, row, temperature in zip(system.seeds, seeds.to_dict("records"), temperatures, strict=True)
        ],
    }


def _interval(system: System, metric: str) -> list[float] | None:
    """The 95% interval of a mean over seeds, or None where the data cannot show how much the measure varies."""
    estimate = estimate_mean(system.sample(metric))
    if system.has_one_seed or system.groups < 2 or estimate.error < ROUNDING:
        return None
    return list(estimate.interval(METRICS[metric].lowest, METRICS[metric].highest))


def _tendency(system: System) -> str:
    """Whether mean confidence differs from pair accuracy by more than noise."""
    excess = estimate_mean(system.measure(PerPair(overconfidence)))
    if system.groups < 2 or excess.p >= ALPHA:
        return "no clear bias"
    return "over-confident" if excess.value > 0 else "under-confident"


def _by_grade(system: System) -> list[dict[str, Any]]:
    return [
        {"grades": name, "hypotheses": scores.shape[1], "mean": float(scores.mean()), "sd": float(scores.std())}
        for name, scores in system.by_grade()
    ]


def _slices(system: System) -> dict[str, dict[str, dict[str, float]]]:
    slices: dict[str, dict[str, dict[str, float]]] = {}
    for column in system.problems.filter(regex=f"^{TAG}"):
        tags = system.problems[column]
        if tags.nunique() <= MOST_SLICES:
            for value in sorted(set(tags) - {""}):
                part = system.on(system.problems["group"][tags == value])
                accuracies = {metric: float(part.by_seed(metric).mean()) for metric in ("accuracy", "pair_accuracy")}
                slices.setdefault(str(column)[len(TAG) :], {})[value] = {"problems": len(part.problems), **accuracies}
    return slices
