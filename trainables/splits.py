"""Splitting problems without splitting a group."""

from collections.abc import Sequence

from trainables.problem import Problem, digest


def split(problems: Sequence[Problem], *, fold: int, folds: int) -> tuple[list[Problem], list[Problem]]:
    """The problems outside a fold and those in it. Groups are dealt out in the order of their hashes."""
    groups = sorted({problem.group for problem in problems}, key=digest)
    if len(groups) < folds:
        raise ValueError(f"{folds} folds need at least {folds} groups of problems, but there are {len(groups)}")
    held_out = set(groups[fold::folds])
    return [p for p in problems if p.group not in held_out], [p for p in problems if p.group in held_out]
