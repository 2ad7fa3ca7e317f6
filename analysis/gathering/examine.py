"""From a table of scores to evidence: which systems were tested on what, how they compare, and what qualifies that."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from analysis.measures.metrics import METRICS
from analysis.record.notice import Notice
from analysis.record.schema import Phase
from analysis.record.scores import clean_scores, in_phase
from analysis.text import warnings
from analysis.verdicts.differences import compare
from analysis.verdicts.evidence import Evidence, Findings
from analysis.verdicts.grouping import group_by_test_set
from analysis.verdicts.matching import check_baseline, pair_up
from analysis.verdicts.measured import Measured, measure_system
from analysis.verdicts.pooling import pool
from analysis.verdicts.question import Question
from analysis.verdicts.searches import read_searches
from analysis.verdicts.systems import SystemScores, split_systems


def examine(finals: pd.DataFrame, others: pd.DataFrame, question: Question, *, with_leader: bool = False) -> Evidence:
    """Compares the systems of the clean table `finals`, on each of its test sets.

    `others` has the rows of their searches and averages. `with_leader` compares a system that has no study with the
    best other only, and not with all.
    """
    names = list(finals["system"].unique())
    check_baseline(question.baseline, names)
    searches, unread_searches = read_searches(in_phase(others, Phase.SEARCH), names)
    systems = [replace(system, search=searches.get(system.name)) for system in _on_each_test(finals)]
    test_sets = group_by_test_set(_independent(systems, finals))
    metric = question.choose_metric([system for test_set in test_sets for system in test_set.systems])
    leader_by = metric if with_leader else None

    on_primary_test = sorted(_on_primary_tests(systems, finals), key=lambda system: names.index(system.name))
    primary, of_primary = _judge(on_primary_test, question, leader_by)
    notices = _given_warnings(finals)
    notices += [warnings.unread_search_warning(name, fault) for name, fault in unread_searches.items()]
    notices += warnings.training_warnings(primary.systems)
    notices += of_primary
    notices += warnings.precision_warnings(primary.systems, primary.comparisons)
    notices += warnings.absence_warnings(systems, primary.systems)

    tests = {}
    for test in filter(None, finals["test"].unique()):
        tested = [system for system in systems if system.test == test]
        if tested == primary.systems:
            tests[test] = primary
        else:
            tests[test], of_test = _judge(tested, question, leader_by)
            notices += [replace(notice, test=test) for notice in of_test if notice not in of_primary]
    return Evidence(
        systems=primary.systems,
        comparisons=primary.comparisons,
        tests=tests,
        test_sets=test_sets,
        pooled=pool(test_sets, question.baseline, question.tolerance),
        averages=_measure_averages(in_phase(others, Phase.AVERAGE), primary.systems),
        studies=[],
        score_warnings=warnings.distinct(notices),
        baseline=question.baseline,
        metric=metric,
        asked_metric=question.metric,
        tolerance=question.tolerance,
    )


def _judge(systems: list[SystemScores], question: Question, leader_by: str | None) -> tuple[Findings, list[Notice]]:
    """Compares the systems of one test set."""
    comparisons, notices = [], list(warnings.system_warnings(systems))
    for family in pair_up(systems, question.baseline, leader_by=leader_by):
        of_family = compare(family, question.tolerance)
        comparisons += of_family
        notices += warnings.pair_warnings(family, of_family)
    comparisons.sort(key=lambda comparison: list(METRICS).index(comparison.metric))
    return Findings(systems=systems, comparisons=comparisons), notices


def _measure_averages(rows: pd.DataFrame, systems: Sequence[SystemScores]) -> dict[str, Measured]:
    """Each is one fixed model, and takes no part in a verdict."""
    if rows.empty:
        return {}
    tested = {(system.name, system.test) for system in systems}
    averages = _on_each_test(clean_scores(rows.assign(phase=Phase.FINAL.value, seed="")))
    return {average.name: measure_system(average) for average in averages if (average.name, average.test) in tested}


def _on_each_test(finals: pd.DataFrame) -> list[SystemScores]:
    tests = finals["test"].unique()
    if len(tests) == 1:  # spares a copy
        return split_systems(finals)
    return [system for test in tests for system in split_systems(finals[finals["test"] == test])]


def _given_warnings(finals: pd.DataFrame) -> list[Notice]:
    """Those that came with a table, whose column has one to a line."""
    return [Notice("given", line) for cell in finals["warning"].unique() for line in cell.splitlines() if line]


def _independent(systems: Sequence[SystemScores], finals: pd.DataFrame) -> list[SystemScores]:
    """Leaves out a study's later test sets, since the models of its first have scored them too."""
    first_tests = dict(finals[["trained_in", "test"]].drop_duplicates("trained_in").to_numpy())
    return [system for system in systems if not system.trained_in or system.test == first_tests[system.trained_in]]


def _on_primary_tests(systems: Sequence[SystemScores], finals: pd.DataFrame) -> list[SystemScores]:
    """Each system on its study's first test set. One without a study has a study's first, or else the first of all."""
    first_of_study = dict(finals[["study", "test"]].drop_duplicates("study").to_numpy())
    of_studies = {system.test for system in systems if system.study}
    for_outsiders = {"", *(test for study, test in first_of_study.items() if study or test not in of_studies)}
    primary: dict[str, SystemScores] = {}
    for system in systems:
        allowed = {first_of_study[system.study]} if system.study else for_outsiders
        if system.test in allowed:
            primary.setdefault(system.name, system)
    return list(primary.values())
