"""Which systems were measured on the same test set. Figures from different ones are never ranked."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from analysis.verdicts.systems import SystemScores


class TestSet(NamedTuple):
    name: str
    systems: list[SystemScores]


def group_by_test_set(systems: Sequence[SystemScores]) -> list[TestSet]:
    groups: list[list[SystemScores]] = []
    for system in systems:
        group = next((group for group in groups if _share_problems(group[0], system)), None)
        if group:
            group.append(system)
        else:
            groups.append([system])
    return list(map(TestSet, _names([group[0] for group in groups]), groups))


def _share_problems(a: SystemScores, b: SystemScores) -> bool:
    """Goes by the problems' text if both know it. Ids are often mere numbers, so they count only under one name."""
    if a.trained_in == b.trained_in and a.test != b.test:
        return False
    ours, theirs = (set(system.problems["fingerprint"]) - {""} for system in (a, b))
    if ours and theirs:
        return not ours.isdisjoint(theirs)
    return a.test == b.test and not a.problems.index.intersection(b.problems.index).empty


def _names(firsts: Sequence[SystemScores]) -> list[str]:
    """Each test set's own name, or else a longer one that tells it from the others."""
    uses = Counter(system.test for system in firsts)
    names = []
    for system in firsts:
        is_telling = system.test and uses[system.test] == 1
        names.append(
            system.test if is_telling else f"{system.test or 'problems'} of {system.trained_in or system.name}"
        )
    return names
