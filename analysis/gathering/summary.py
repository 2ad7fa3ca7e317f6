"""From a table of scores to evidence, and to the dict that summary.json holds."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from analysis.measures.metrics import METRICS
from analysis.record.scores import clean_scores, search_rows
from analysis.text.comparisons import describe_comparison
from analysis.text.score_warnings import (
    absence_warnings,
    on_test_set,
    pair_warnings,
    precision_warnings,
    search_warnings,
    system_warnings,
    training_warnings,
)
from analysis.verdicts.comparison import Comparison, compare
from analysis.verdicts.evidence import Evidence, Findings
from analysis.verdicts.matching import check_baseline, pair_up
from analysis.verdicts.measured import Measured
from analysis.verdicts.searches import with_searches
from analysis.verdicts.systems import SystemScores, split_systems
from analysis.verdicts.tolerance import TOLERANCE, check_tolerance


def summarize(scores: pd.DataFrame, *, baseline: str | None = None, tolerance: float = TOLERANCE) -> dict[str, Any]:
    """Measures each system's final rows, and compares each pair of systems, or each system with the baseline.

    Two systems are equivalent if the interval of their difference lies within `tolerance` points of zero.
    """
    return to_json(examine(clean_scores(scores), search_rows(scores), baseline, tolerance))


def examine(
    finals: pd.DataFrame, searched: pd.DataFrame, baseline: str | None, tolerance: float, *, with_leader: bool = False
) -> Evidence:
    """Compares the systems of a clean table, on each of its test sets. `searched` holds the rows of their searches."""
    check_tolerance(tolerance)
    check_baseline(baseline, list(finals["system"].unique()))

    def judge(systems: list[SystemScores]) -> tuple[Findings, list[str]]:
        families = pair_up(systems, baseline, with_leader=with_leader)
        comparisons = [comparison for family in families for comparison in compare(family, tolerance)]
        comparisons.sort(key=lambda comparison: list(METRICS).index(comparison.metric))
        warnings = [warning for system in systems for warning in system_warnings(system)]
        warnings += [warning for family in families for warning in pair_warnings(family, comparisons)]
        return Findings(systems=systems, comparisons=comparisons), warnings

    names = list(finals["test"].unique())
    by_test = [split_systems(finals if len(names) == 1 else finals[finals["test"] == name]) for name in names]
    systems, unread_searches = with_searches([system for systems in by_test for system in systems], searched)
    order = list(finals["system"].unique())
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
        studies=[],
        score_warnings=list(dict.fromkeys(warnings)),
        baseline=baseline,
        tolerance=tolerance,
    )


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
    return _findings_to_json(evidence) | {"tests": tests, "warnings": evidence.score_warnings}


def _findings_to_json(findings: Findings) -> dict[str, Any]:
    systems = {name: _measured_to_json(measured) for name, measured in findings.measured.items()}
    return {"systems": systems, "comparisons": list(map(_comparison_to_json, findings.comparisons))}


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
        "limited_by": comparison.limited_by,
        "sentence": describe_comparison(comparison),
    }
