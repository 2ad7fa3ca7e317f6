"""From a table of scores to evidence, and to the dict that summary.json holds."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from analysis.measures.metrics import METRICS
from analysis.record.scores import clean_scores, search_rows
from analysis.text.comparisons import describe_comparison, describe_pooled, verdict_word
from analysis.text.score_warnings import (
    absence_warnings,
    on_test_set,
    pair_warnings,
    precision_warnings,
    search_warnings,
    system_warnings,
    training_warnings,
)
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.differences import compare
from analysis.verdicts.evidence import Evidence, Findings
from analysis.verdicts.grouping import group_by_test_set
from analysis.verdicts.matching import check_baseline, pair_up
from analysis.verdicts.measured import Measured
from analysis.verdicts.pooling import Pooled, pool
from analysis.verdicts.primary import choose_metric
from analysis.verdicts.searches import with_searches
from analysis.verdicts.systems import SystemScores, split_systems
from analysis.verdicts.tolerance import TOLERANCE, check_tolerance


def summarize(
    scores: pd.DataFrame, *, baseline: str | None = None, tolerance: float = TOLERANCE, metric: str | None = None
) -> dict[str, Any]:
    """Measures each system's final rows, and compares each pair of systems, or each system with the baseline.

    Two systems are equivalent if the interval of their difference lies within `tolerance` points of zero.
    """
    return to_json(examine(clean_scores(scores), search_rows(scores), baseline, tolerance, metric))


def examine(
    finals: pd.DataFrame,
    searched: pd.DataFrame,
    baseline: str | None,
    tolerance: float,
    metric: str | None,
    *,
    with_leader: bool = False,
) -> Evidence:
    """Compares the systems of a clean table, on each of its test sets. `searched` holds the rows of their searches."""
    check_tolerance(tolerance)
    order = list(finals["system"].unique())
    check_baseline(baseline, order)
    names = list(finals["test"].unique())
    by_test = [split_systems(finals if len(names) == 1 else finals[finals["test"] == name]) for name in names]
    systems, unread_searches = with_searches([system for systems in by_test for system in systems], searched)
    test_sets = group_by_test_set(_independent(systems, finals))
    metric = choose_metric([system for test_set in test_sets for system in test_set.systems], metric)

    def judge(systems: list[SystemScores]) -> tuple[Findings, list[str]]:
        families = pair_up(systems, baseline, leader_by=metric if with_leader else None)
        comparisons = [comparison for family in families for comparison in compare(family, tolerance)]
        comparisons.sort(key=lambda comparison: list(METRICS).index(comparison.metric))
        of_pairs = [warning for family in families for warning in pair_warnings(family, comparisons)]
        return Findings(systems=systems, comparisons=comparisons), [*system_warnings(systems), *of_pairs]

    primary, of_primary = judge(sorted(_on_primary_tests(systems, finals), key=lambda system: order.index(system.name)))
    warnings = [line for warning in finals["warning"].unique() for line in warning.splitlines() if line]
    warnings += [*search_warnings(unread_searches), *training_warnings(primary.systems), *of_primary]
    warnings += precision_warnings(primary.systems, primary.comparisons)
    warnings += absence_warnings(systems, primary.systems)
    tests = {}
    for name in filter(None, names):
        tested = [system for system in systems if system.test == name]
        tests[name], of_test = (primary, []) if tested == primary.systems else judge(tested)
        warnings += [on_test_set(name, warning) for warning in of_test if warning not in of_primary]
    return Evidence(
        systems=primary.systems,
        comparisons=primary.comparisons,
        tests=tests,
        test_sets=test_sets,
        pooled=pool(test_sets, baseline, tolerance),
        studies=[],
        score_warnings=list(dict.fromkeys(warnings)),
        baseline=baseline,
        metric=metric,
        tolerance=tolerance,
    )


def _independent(systems: Sequence[SystemScores], finals: pd.DataFrame) -> list[SystemScores]:
    """Leaves out a study's later test sets, since the models of its first have scored them too."""
    first_tests = dict(finals[["trained_in", "test"]].drop_duplicates("trained_in").to_numpy())
    return [system for system in systems if not system.trained_in or system.test == first_tests[system.trained_in]]


def _on_primary_tests(systems: Sequence[SystemScores], finals: pd.DataFrame) -> list[SystemScores]:
    """Each system on its study's first test set. One without a study has a study's first, or else the first of all."""
    first_of_study = dict(finals[["study", "test"]].drop_duplicates("study").to_numpy())
    of_studies = {system.test for system in systems if system.study}
    allowed = {"", *(test for study, test in first_of_study.items() if study or test not in of_studies)}
    primary: dict[str, SystemScores] = {}
    for system in systems:
        if system.test in ({first_of_study[system.study]} if system.study else allowed):
            primary.setdefault(system.name, system)
    return list(primary.values())


def to_json(evidence: Evidence) -> dict[str, Any]:
    """What summary.json holds."""
    tests = {name: _findings_to_json(findings) for name, findings in evidence.tests.items()}
    pooled = [_pooled_to_json(each) for each in evidence.pooled if METRICS[each.comparison.metric].is_a_merit]
    asked = {"metric": evidence.metric, "tolerance": evidence.tolerance}
    return asked | _findings_to_json(evidence) | {"tests": tests, "pooled": pooled, "warnings": evidence.score_warnings}


def _findings_to_json(findings: Findings) -> dict[str, Any]:
    systems = {name: _measured_to_json(measured) for name, measured in findings.measured.items()}
    merits = [comparison for comparison in findings.comparisons if METRICS[comparison.metric].is_a_merit]
    of_confidence = [comparison for comparison in findings.comparisons if comparison.metric == "confidence"]
    return {
        "systems": systems,
        "comparisons": list(map(_comparison_to_json, merits)),
        "confidence": list(map(_confidence_to_json, of_confidence)),
    }


def _measured_to_json(measured: Measured) -> dict[str, Any]:
    entry = {key: value for key, value in asdict(measured).items() if key != "means"}
    intervals = {metric: ends and list(ends) for metric, ends in measured.interval.items()}
    per_seed = [{"seed": seed, **measures} for seed, measures in measured.per_seed]
    return measured.means | entry | {"interval": intervals, "per_seed": per_seed}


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
        "gain_ruled_out": comparison.gain_ruled_out,
        "looks": comparison.looks,
        "level": comparison.level,
        "limited_by": comparison.limited_by,
        "sentence": describe_comparison(comparison),
    }


def _confidence_to_json(comparison: Comparison) -> dict[str, Any]:
    """Neither sharper nor softer is better, so it has no verdict."""
    entry = _comparison_to_json(comparison)
    del entry["verdict"], entry["gain_ruled_out"]
    return entry | {"direction": verdict_word(comparison)}


def _pooled_to_json(pooled: Pooled) -> dict[str, Any]:
    parts = {part.test_set: {"difference": part.difference, "error": part.error} for part in pooled.parts}
    own = {"sentence": describe_pooled(pooled), "test_sets": parts, "spread": pooled.spread}
    return _comparison_to_json(pooled.comparison) | own
