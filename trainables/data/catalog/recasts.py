"""The paper's recasts of MultiNLI and JOCI as ranking. docs/data.md defines them."""

import hashlib
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import product

from trainables.data.readers.items import Item
from trainables.problem import Problem
from trainables.shared.text import letters_and_digits

Splits = tuple[list[Problem], list[Problem]]


def by_premise(items: Iterable[Item], grades: Collection[float]) -> list[Problem]:
    """A problem for each premise of `items` that has two of these `grades`. Its id and group are from its hash."""
    premises: dict[str, Item] = {}
    judged: dict[str, dict[str, tuple[str, float]]] = {}
    for item in items:
        key = letters_and_digits(item.premise)
        premises.setdefault(key, item)
        for hypothesis, grade in zip(item.hypotheses, item.grades, strict=False):
            judged.setdefault(key, {}).setdefault(letters_and_digits(hypothesis), (hypothesis, grade))
    problems = []
    for key, judgments in judged.items():
        kept = [(hypothesis, grade) for hypothesis, grade in judgments.values() if grade in grades]
        if len({grade for _, grade in kept}) > 1:
            hypotheses, marks = zip(*kept, strict=True)
            group, first = hashlib.sha256(key.encode()).hexdigest(), premises[key]
            problems.append(
                Problem(
                    id=group[:16],
                    premise=first.premise,
                    hypotheses=hypotheses,
                    grades=marks,
                    group=group,
                    tags=first.tags,
                )
            )
    return problems


def split_premises(problems: list[Problem]) -> Splits:
    """Holds out the fifth of the premises whose hash is a multiple of five."""
    train = [problem for problem in problems if int(problem.group, 16) % 5 != 0]
    test = [problem for problem in problems if int(problem.group, 16) % 5 == 0]
    return train, test


def split_pairs(problems: list[Problem]) -> Splits:
    """Splits each premise's pairs, so that its middle grade wins in one split and loses in the other.

    Memorising a hypothesis then fails. Only premises with three grades are used.
    """
    train: list[Problem] = []
    test: list[Problem] = []
    for problem in problems:
        grades = sorted(set(problem.grades), reverse=True)
        if len(grades) == 3:
            high, middle, low = ([i for i, mark in enumerate(problem.grades) if mark == grade] for grade in grades)
            upper = [_pair(problem, pair, "upper") for pair in product(high, middle)]
            lower = [_pair(problem, pair, "lower") for pair in product(middle, low)]
            trains_on_upper = int(problem.group, 16) // 5 % 2 == 0
            train += upper if trains_on_upper else lower
            test += lower if trains_on_upper else upper
    return train, test


def _pair(problem: Problem, pair: tuple[int, int], name: str) -> Problem:
    return replace(
        problem,
        id=f"{problem.id}-{pair[0]}-{pair[1]}",
        hypotheses=tuple(problem.hypotheses[index] for index in pair),
        grades=tuple(problem.grades[index] for index in pair),
        tags={**problem.tags, "pair": name},
    )
