"""The evidence as the dict that summary.json holds."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from analysis.gathering.examine import examine
from analysis.measures.metrics import METRICS
from analysis.record.scores import clean_scores, other_rows
from analysis.text.comparisons import describe_comparison, describe_pooled
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.evidence import Evidence, Findings
from analysis.verdicts.measured import Measured
from analysis.verdicts.pooling import Pooled
from analysis.verdicts.question import TOLERANCE, Question


def summarize(
    scores: pd.DataFrame, *, baseline: str | None = None, tolerance: float = TOLERANCE, metric: str | None = None
) -> dict[str, Any]:
    """Measures and compares the systems in a table of scores, such as `Results.scores`.

    Each pair of systems is compared, or each system with the one called `baseline`. Two are equivalent if the interval
    of their difference lies within `tolerance` points of zero. `metric` names the primary measure.
    """
    question = Question(metric=metric, tolerance=tolerance, baseline=baseline)
    return to_json(examine(clean_scores(scores), other_rows(scores), question))


def to_json(evidence: Evidence) -> dict[str, Any]:
    """What summary.json holds."""
    tests = {name: _findings_to_json(findings) for name, findings in evidence.tests.items()}
    pooled = [_pooled_to_json(each) for each in evidence.pooled if METRICS[each.comparison.metric].is_a_merit]
    asked = {"metric": evidence.metric, "tolerance": evidence.tolerance}
    warnings = list(map(str, evidence.score_warnings))
    averages = {name: _measured_to_json(measured) for name, measured in evidence.averages.items()}
    return (
        asked
        | _findings_to_json(evidence)
        | {"averages": averages, "tests": tests, "pooled": pooled, "warnings": warnings}
    )


def comparisons_to_json(comparisons: Sequence[Comparison]) -> list[dict[str, Any]]:
    """Those on a measure of which one end is better."""
    return [_comparison_to_json(each) for each in comparisons if METRICS[each.metric].is_a_merit]


def _findings_to_json(findings: Findings) -> dict[str, Any]:
    systems = {name: _measured_to_json(measured) for name, measured in findings.measured.items()}
    of_confidence = [comparison for comparison in findings.comparisons if comparison.metric == "confidence"]
    return {
        "systems": systems,
        "comparisons": comparisons_to_json(findings.comparisons),
        "confidence": list(map(_comparison_to_json, of_confidence)),
    }


def _measured_to_json(measured: Measured) -> dict[str, Any]:
    entry = {key: value for key, value in asdict(measured).items() if key != "means"}
    intervals = {metric: ends and list(ends) for metric, ends in measured.interval.items()}
    per_seed = [{"seed": seed, **measures} for seed, measures in measured.per_seed]
    return measured.means | entry | {"interval": intervals, "per_seed": per_seed}


def _comparison_to_json(comparison: Comparison) -> dict[str, Any]:
    """Its own keys have the search's luck, and `as_tuned` has not."""
    widest = comparison.whatever_the_search or comparison
    return {
        "a": comparison.a,
        "b": comparison.b,
        "metric": comparison.metric,
        "difference": comparison.difference,
        **_answer_to_json(widest),
        "as_tuned": _answer_to_json(comparison) if comparison.whatever_the_search else None,
        "detectable": widest.detectable,
        "problems": comparison.problems,
        "paired": comparison.paired,
        "looks": comparison.looks,
        "level": widest.level,
        "limited_by": widest.limited_by,
        "sentence": describe_comparison(comparison),
    }


def _answer_to_json(comparison: Comparison) -> dict[str, Any]:
    low, high = comparison.interval or (None, None)
    answer = {"low": low, "high": high, "p": comparison.p}
    if not METRICS[comparison.metric].is_a_merit:  # neither sharper nor softer is better
        direction = comparison.outcome.value if comparison.winner else comparison.verdict
        return answer | {"direction": direction, "equivalent": comparison.equivalent}
    verdict = {"verdict": comparison.verdict, "equivalent": comparison.equivalent}
    return answer | verdict | {"gain_ruled_out": comparison.gain_ruled_out}


def _pooled_to_json(pooled: Pooled) -> dict[str, Any]:
    parts = {part.test_set: {"difference": part.difference, "error": part.error} for part in pooled.parts}
    own = {"sentence": describe_pooled(pooled), "test_sets": parts, "spread": pooled.spread}
    return _comparison_to_json(pooled.comparison) | own
