"""From a table of scores to the dict that summary.json holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.measures.metrics import METRICS
from analysis.record.scores import clean_scores
from analysis.verdicts.comparison import Comparison, compare
from analysis.verdicts.matching import check_baseline, pair_up
from analysis.verdicts.measured import measure_system
from analysis.verdicts.searches import search_rows, with_searches
from analysis.verdicts.sentences import describe_comparison
from analysis.verdicts.systems import System, split_systems
from analysis.verdicts.tolerance import TOLERANCE, check_tolerance
from analysis.verdicts.warnings import pair_warnings, precision_warnings, system_warnings, training_warnings


@dataclass(frozen=True, kw_only=True)
class Findings:
    """Some systems, how they compare, and what qualifies that."""

    systems: list[System]
    comparisons: list[Comparison]
    warnings: list[str]

    @cached_property
    def measured(self) -> dict[str, dict[str, Any]]:
        return {system.name: measure_system(system) for system in self.systems}

    def to_json(self) -> dict[str, Any]:
        return {"systems": self.measured, "comparisons": list(map(_comparison_to_json, self.comparisons))}


@dataclass(frozen=True, kw_only=True)
class Summary:
    """The findings on the primary test set, and those on each test set that has a name."""

    primary: Findings
    tests: dict[str, Findings]
    warnings: list[str]

    def to_json(self) -> dict[str, Any]:
        tests = {name: findings.to_json() for name, findings in self.tests.items()}
        return self.primary.to_json() | {"tests": tests, "warnings": self.warnings}


def summarize(scores: pd.DataFrame, *, baseline: str | None = None, tolerance: float = TOLERANCE) -> dict[str, Any]:
    """Measures each system's final rows, and compares each pair of systems, or each system with the baseline.

    Two systems are equivalent if the interval of their difference lies within `tolerance` points of zero.
    """
    return examine(clean_scores(scores), search_rows(scores), baseline, tolerance).to_json()


def examine(
    finals: pd.DataFrame, searched: pd.DataFrame, baseline: str | None, tolerance: float, *, with_leader: bool = False
) -> Summary:
    """Compares the systems of a clean table, on each of its test sets. `searched` holds the rows of their searches."""
    check_tolerance(tolerance)
    check_baseline(baseline, list(finals["system"].unique()))

    def judge(systems: list[System]) -> Findings:
        families = pair_up(systems, baseline, with_leader=with_leader)
        comparisons = [comparison for family in families for comparison in compare(family, tolerance)]
        comparisons.sort(key=lambda comparison: list(METRICS).index(comparison.metric))
        warnings = [warning for system in systems for warning in system_warnings(system)]
        warnings += [warning for family in families for warning in pair_warnings(family, comparisons)]
        return Findings(systems=systems, comparisons=comparisons, warnings=warnings)

    names = list(finals["test"].unique())
    by_test = [split_systems(finals if len(names) == 1 else finals[finals["test"] == name]) for name in names]
    systems, of_searches = with_searches([system for systems in by_test for system in systems], searched)
    order = list(finals["system"].unique())
    primary = judge(sorted(_on_primary_tests(systems, finals), key=lambda system: order.index(system.name)))
    warnings = [line for warning in finals["warning"].unique() for line in warning.splitlines() if line]
    warnings += [*of_searches, *training_warnings(primary.systems), *primary.warnings]
    warnings += precision_warnings(primary.systems, primary.comparisons)
    warnings += _warn_of_absent(systems, primary)
    tests = {}
    for name in filter(None, names):
        tested = [system for system in systems if system.test == name]
        tests[name] = primary if tested == primary.systems else judge(tested)
        warnings += [f"On {name}, {warning}" for warning in tests[name].warnings if warning not in primary.warnings]
    return Summary(primary=primary, tests=tests, warnings=list(dict.fromkeys(warnings)))


def _on_primary_tests(systems: Sequence[System], finals: pd.DataFrame) -> list[System]:
    """Each system on its study's first test set. One without a study has a study's first, or else the first of all."""
    first_of_study = dict(finals[["study", "test"]].drop_duplicates("study").to_numpy())
    of_studies = {system.test for system in systems if system.study}
    allowed = {"", *(test for study, test in first_of_study.items() if study or test not in of_studies)}
    primary: dict[str, System] = {}
    for system in systems:
        if system.test in ({first_of_study[system.study]} if system.study else allowed):
            primary.setdefault(system.name, system)
    return list(primary.values())


def _warn_of_absent(systems: Sequence[System], primary: Findings) -> list[str]:
    present = {system.name for system in primary.systems}
    return [
        f"{system.name} has scores on {system.test} and none on the primary test set, so only the table of test sets "
        "shows it."
        for system in systems
        if system.name not in present
    ]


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
