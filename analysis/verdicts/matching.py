"""Which systems are compared, and on which problems."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.measures.search import Search
from analysis.record.scores import OUTCOMES
from analysis.verdicts.systems import SystemScores
from trainables.shared.errors import InputError, did_you_mean

Grades = dict[str, float]  # of one problem, by hypothesis


class Family(NamedTuple):
    """Pairs of systems whose p-values are corrected together."""

    pairs: list[tuple[SystemScores, SystemScores]]
    passed_over: int = 0  # the pairs that another leader would have given, which the correction counts too


def pair_up(systems: Sequence[SystemScores], baseline: str | None, *, leader_by: str | None = None) -> list[Family]:
    """The pairs within each study, and then all the others. Those with an untrained system cost the rest no power.

    Whether training helped is a test of its own, of the system that won in validation.
    With a baseline, each system is paired with it alone. Otherwise one without a study is paired with every other, or
    only with the leader by some measure.
    """
    if baseline is None:
        pairs = [(a, b) for a, b in combinations(systems, 2) if a.study == b.study or not (a.study and b.study)]
    else:
        pairs = [(a, b) for a in systems for b in systems if b.name == baseline != a.name]
    favourites = {study: validation_favourite(systems, study) for study in {system.trained_in for system in systems}}
    by_study: dict[tuple[str, bool, bool], list[tuple[SystemScores, SystemScores]]] = {}
    others = []
    for a, b in pairs:
        if not a.trained_in or (a.study, a.trained_in) != (b.study, b.trained_in):
            others.append((a, b))
            continue
        has_untrained = a.is_untrained or b.is_untrained
        # Under cross-validation the test problems chose the favourite, so its test is one of several.
        tests_training = has_untrained and favourites[a.trained_in] in (a, b) and not a.is_cross_validated
        by_study.setdefault((a.trained_in, has_untrained, tests_training), []).append((a, b))
    kept = _with_leaders(others, systems, leader_by) if leader_by and baseline is None else Family(others)
    return [*map(Family, by_study.values()), kept]


def validation_favourite(systems: Sequence[SystemScores], study: str) -> SystemScores | None:
    """Of a study's trained systems, the one that did best in validation, or without a search the first."""
    trained = [system for system in systems if system.trained_in == study and not system.is_untrained]
    searches = [system.search for system in trained if system.search]
    if not searches:
        return trained[0] if trained else None
    trials = sorted((trial for search in searches for trial in search.trials), key=lambda trial: trial.number)
    best = next(iter(Search(searches[0].metric, trials).winners))
    return next(system for system in trained if system.name == best)


def check_baseline(baseline: str | None, names: Sequence[str]) -> None:
    if baseline is not None and baseline not in names:
        hint = did_you_mean(baseline, names)
        raise InputError(f"the baseline {baseline} is not among the systems ({', '.join(names)}).{hint}")


def _with_leaders(
    pairs: list[tuple[SystemScores, SystemScores]], systems: Sequence[SystemScores], metric: str
) -> Family:
    """Pairs each given system, and the studies' best, with the best other that shares its problems.

    One with a single seed leads only if no other can, since no comparison with it gets a verdict.
    """
    best_first = sorted(systems, key=lambda system: (system.has_one_seed, -system.merit(metric)))
    place = {system: rank for rank, system in enumerate(best_first)}
    best_of_studies = next((system for system in best_first if system.study), None)
    sharing = [(a, b) for a, b in pairs if len(_shared_problems(a, b))]
    kept = set()
    for system in systems:
        own = [pair for pair in sharing if system in pair]
        if not system.study:  # one that shares no problems keeps a pair too, which gets a warning
            own = own or [pair for pair in pairs if system in pair]
        if own and (not system.study or system is best_of_studies):
            kept.add(min(own, key=lambda pair: place[pair[0]] + place[pair[1]]))
    return Family([pair for pair in pairs if pair in kept], passed_over=len(set(sharing) - kept))


def _shared_problems(a: SystemScores, b: SystemScores) -> pd.DataFrame:
    """The problems with one id, unless their fingerprints differ, or only one system has two grades for them."""
    of_a, of_b = (each.problems[["fingerprint", "group"]].assign(ranked=each.pair_counts > 0) for each in (a, b))
    both = of_a.join(of_b.add_suffix("_b"), how="inner")
    unknown = (both["fingerprint"] == "") | (both["fingerprint_b"] == "")
    both = both[(unknown | (both["fingerprint"] == both["fingerprint_b"])) & (both["ranked"] == both["ranked_b"])]
    return both if both["ranked"].any() else both.iloc[:0]


def on_shared_problems(a: SystemScores, b: SystemScores) -> tuple[SystemScores, SystemScores] | None:
    """Both systems on the problems that they share, or None if there are none."""
    both = _shared_problems(a, b)
    if both.empty:
        return None
    groups = min(both["group"], both["group_b"], key=lambda column: column.nunique())  # the more cautious
    a, b = a.on(groups), b.on(groups)
    if not a.outcomes_only and not b.outcomes_only:
        _check_alike(a, b)
    return a, b


def _check_alike(a: SystemScores, b: SystemScores) -> None:
    """Refuses two systems that were not given the same hypotheses and grades, since one's task may be easier."""
    of_a, of_b = _differing_grades(a.rows, b.rows)
    # Names that never meet, or that are positions, may be two ways of naming the same hypotheses.
    share_names = any(of_a[problem].keys() & of_b[problem].keys() for problem in of_a)
    for problem, ours in of_a.items():
        theirs = of_b[problem]
        are_others = share_names and ours.keys() != theirs.keys() and not (_by_position(ours) and _by_position(theirs))
        if are_others or len(ours) != len(theirs):
            raise InputError(
                f"{a.name} and {b.name} scored different hypotheses for problem {problem}, so they cannot be "
                "compared; score the same candidates with both"
            )
        if not _agree(ours, theirs):
            raise InputError(f"problem {problem} has different grades for {a.name} and for {b.name}")


def have_same_votes(a: SystemScores, b: SystemScores) -> bool:
    """Whether two systems on the same problems are calibrated against the same targets."""
    if a.has_votes != b.has_votes:
        return False
    if not a.has_votes:
        return True
    ours, theirs = (np.sort(system.compared.pairs.target) for system in (a, b))
    return len(ours) == len(theirs) and np.allclose(ours, theirs, atol=0.01)  # shares may have been rounded


def grade_clashes(a: pd.DataFrame, b: pd.DataFrame) -> list[str]:
    """The shared problems that two tables grade differently. They need not name the hypotheses alike."""
    of_a, of_b = _differing_grades(*(rows[~rows["hypothesis"].isin(OUTCOMES)] for rows in (a, b)))
    return [problem for problem in of_a if problem in of_b and not _agree(of_a[problem], of_b[problem])]


def _differing_grades(a: pd.DataFrame, b: pd.DataFrame) -> tuple[dict[str, Grades], dict[str, Grades]]:
    """Both tables' grades by problem, or nothing if they are the same row by row, which is quick to see."""
    a, b = (rows[["problem", "hypothesis", "grade"]].drop_duplicates() for rows in (a, b))
    if len(a) == len(b) and all(np.array_equal(a[column], b[column]) for column in a):
        return {}, {}
    return _grades_by_problem(a), _grades_by_problem(b)


def _grades_by_problem(rows: pd.DataFrame) -> dict[str, Grades]:
    problems: dict[str, Grades] = {}
    for problem, hypothesis, grade in rows.to_numpy():
        problems.setdefault(problem, {})[hypothesis] = grade
    return problems


def _agree(a: Grades, b: Grades) -> bool:
    """Compares grades by the hypotheses' names, or else by their positions, or else in any order."""
    if a.keys() == b.keys():
        return a == b
    in_order = _by_position(a), _by_position(b)
    if all(in_order):
        return in_order[0] == in_order[1]
    return sorted(a.values()) == sorted(b.values())


def _by_position(grades: Grades) -> list[float]:
    """The grades in order, if the hypotheses are numbered from 0 or from 1. Otherwise it is empty."""
    first = 0 if "0" in grades else 1
    numbers = [str(first + position) for position in range(len(grades))]
    return [grades[number] for number in numbers] if grades.keys() == set(numbers) else []
