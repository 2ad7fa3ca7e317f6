"""How far a system would get without reading: by guessing, or by always taking the longest hypothesis."""

from collections.abc import Callable, Sequence

import numpy as np

from analysis.measures.accuracy import top_credit
from trainables.problem import Problem


def by_chance(problems: Sequence[Problem]) -> float:
    return _accuracy(problems, lambda hypothesis: 0)


def by_length(problems: Sequence[Problem]) -> float:
    return _accuracy(problems, len)


def _accuracy(problems: Sequence[Problem], score: Callable[[str], float]) -> float:
    """On the problems that have two different grades. Tied scores earn their expected share."""
    ranked = [problem for problem in problems if problem.is_ordered]
    if not ranked:
        return 0.0
    numbers = np.repeat(np.arange(len(ranked)), [len(problem.grades) for problem in ranked])
    grades = np.array([grade for problem in ranked for grade in problem.grades], dtype=float)
    scores = np.array([score(text) for problem in ranked for text in problem.hypotheses], dtype=float)
    return float(top_credit(numbers, grades, scores).mean())
