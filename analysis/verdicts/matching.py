"""Which systems are compared, and on which problems."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import combinations

import pandas as pd

from analysis.verdicts.systems import System


def pair_up(systems: Sequence[System], baseline: str | None) -> Iterator[tuple[System, System]]:
    """Each system against the baseline; without one, every pair but those from two different studies."""
    if baseline is None:
        yield from ((a, b) for a, b in combinations(systems, 2) if a.study == b.study or not (a.study and b.study))
        return
    named = {system.name: system for system in systems}
    if baseline not in named:
        hint = "".join(f" Did you mean {name}?" for name in get_close_matches(baseline, named, n=1))
        raise ValueError(f"the baseline {baseline} is not among the systems ({', '.join(named)}).{hint}")
    yield from ((system, named[baseline]) for system in systems if system.name != baseline)


def on_shared_problems(a: System, b: System) -> tuple[System, System] | None:
    """Problems with one id are the same, unless their fingerprints show two different texts."""
    both = a.problems[["fingerprint", "group"]].join(b.problems.add_suffix("_b"), how="inner")
    unknown = (both["fingerprint"] == "") | (both["fingerprint_b"] == "")
    both = both[unknown | (both["fingerprint"] == both["fingerprint_b"])]
    if both.empty:
        return None
    groups = min(both["group"], both["group_b"], key=lambda column: column.nunique())  # the more cautious
    a, b = a.on(groups), b.on(groups)
    if clashes := grade_clashes(a.rows, b.rows):
        raise ValueError(f"problem {clashes[0]} has different grades for {a.name} and for {b.name}")
    return a, b


def grade_clashes(a: pd.DataFrame, b: pd.DataFrame) -> list[str]:
    """The shared problems that two tables grade differently. They need not name the hypotheses alike."""

    def grades(rows: pd.DataFrame) -> dict[str, dict[str, float]]:
        problems: dict[str, dict[str, float]] = {}
        for problem, hypothesis, grade in zip(
            *(rows[c].tolist() for c in ("problem", "hypothesis", "grade")), strict=True
        ):
            problems.setdefault(problem, {})[hypothesis] = grade
        return problems

    def by_position(grades: dict[str, float]) -> list[float]:
        """Empty unless the hypotheses are numbered from 0 or from 1."""
        numbers = [str(position + ("0" not in grades)) for position in range(len(grades))]
        return [grades[number] for number in numbers] if grades.keys() == set(numbers) else []

    def agree(x: dict[str, float], y: dict[str, float]) -> bool:
        if x.keys() == y.keys():
            return x == y
        if (first := by_position(x)) and (second := by_position(y)):
            return first == second
        return sorted(x.values()) == sorted(y.values())

    other = grades(b)
    return [problem for problem, own in grades(a).items() if problem in other and not agree(own, other[problem])]
