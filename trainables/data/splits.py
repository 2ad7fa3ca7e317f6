"""Splitting problems without splitting a group."""

import math
from collections import Counter
from collections.abc import Sequence

from trainables.problem import Problem, digest
from trainables.shared.errors import InputError


def parts(folds: int) -> int:
    """How many parts the groups are dealt into for so many `folds`. A single fold is a validation split of a fifth."""
    return folds if folds > 1 else 5


def split(problems: Sequence[Problem], *, fold: int, folds: int) -> tuple[list[Problem], list[Problem]]:
    """The `problems` outside a `fold`, from 0 and of so many `folds`, and those in it. Groups are dealt by hash."""
    folds = parts(folds)
    groups = sorted({problem.group for problem in problems}, key=digest)
    if len(groups) < folds:
        raise InputError(f"{folds} folds need at least {folds} groups of problems, but there are {len(groups)}")
    held_out = set(groups[fold::folds])
    return [p for p in problems if p.group not in held_out], [p for p in problems if p.group in held_out]


def take_groups(problems: list[Problem], most: int | None) -> list[Problem]:
    """Whole groups, in the order of their hashes, until there are about `most` of the `problems`. None takes all."""
    if most is None:
        return problems
    sizes, kept = Counter(problem.group for problem in problems), set()
    for group in sorted(sizes, key=digest):
        if most <= 0:
            break
        kept.add(group)
        most -= sizes[group]
    return [problem for problem in problems if problem.group in kept]


def take_share(problems: Sequence[Problem], share: float) -> list[Problem]:
    """That `share` of the groups, rounded up, in the order of their hashes. A larger share holds each smaller one."""
    groups = sorted({problem.group for problem in problems}, key=digest)
    kept = set(groups[: math.ceil(round(share * len(groups), 6))])
    return [problem for problem in problems if problem.group in kept]
