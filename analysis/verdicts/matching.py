"""Which systems are compared, and on which problems."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import combinations

import pandas as pd

from analysis.errors import ResultsError
from analysis.verdicts.systems import System

Grades = dict[str, float]  # of one problem, by hypothesis


def pair_up(systems: Sequence[System], baseline: str | None) -> Iterator[tuple[System, System]]:
    """Each system against the baseline; without one, every pair but those from two different studies."""
    if baseline is None:
        yield from ((a, b) for a, b in combinations(systems, 2) if a.study == b.study or not (a.study and b.study))
        return
    named = {system.name: system for system in systems}
    if baseline not in named:
        close = get_close_matches(baseline, named, n=1)
        hint = f" Did you mean {close[0]}?" if close else ""
        raise ResultsError(f"the baseline {baseline} is not among the systems ({', '.join(named)}).{hint}")
    yield from ((system, named[baseline]) for system in systems if system.name != baseline)


def on_shared_problems(a: System, b: System) -> tuple[System, System] | None:
    """Both systems on the problems that they share: those with one id, unless their fingerprints differ."""
    both = a.problems[["fingerprint", "group"]].join(b.problems.add_suffix("_b"), how="inner")
    unknown = (both["fingerprint"] == "") | (both["fingerprint_b"] == "")
    both = both[unknown | (both["fingerprint"] == both["fingerprint_b"])]
    if both.empty:
        return None
    groups = min(both["group"], both["group_b"], key=lambda column: column.nunique())  # the more cautious
    a, b = a.on(groups), b.on(groups)
    clashes = grade_clashes(a.rows, b.rows)
    if clashes:
        raise ResultsError(f"problem {clashes[0]} has different grades for {a.name} and for {b.name}")
    return a, b


def grade_clashes(a: pd.DataFrame, b: pd.DataFrame) -> list[str]:
    """The shared problems that two tables grade differently. They need not name the hypotheses alike."""
    of_a, of_b = _grades_by_problem(a), _grades_by_problem(b)
    return [problem for problem in of_a if problem in of_b and not _agree(of_a[problem], of_b[problem])]


def _grades_by_problem(rows: pd.DataFrame) -> dict[str, Grades]:
    problems: dict[str, Grades] = {}
    for problem, hypothesis, grade in rows[["problem", "hypothesis", "grade"]].to_numpy():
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
