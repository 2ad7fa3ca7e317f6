"""The ordered pairs of a set of problems, from flat arrays with one entry per hypothesis."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def ordered_pairs(problem: Indices, grade: Floats) -> tuple[Indices, Indices]:
    """The positions of the better and the worse hypothesis of every pair. Problems are numbered from zero."""
    order = np.lexsort((grade, problem))
    problem, grade = problem[order], grade[order]
    position = np.arange(len(order))
    new_problem = np.diff(problem, prepend=-1) != 0
    new_grade = new_problem | (np.diff(grade, prepend=0) != 0)
    # In this order a hypothesis outranks all from its problem's start to its grade's start.
    start = np.maximum.accumulate(position * new_problem)
    beaten = np.maximum.accumulate(position * new_grade) - start
    better = np.repeat(position, beaten)
    worse = start[better] + np.arange(len(better)) - np.repeat(beaten.cumsum() - beaten, beaten)
    return order[better], order[worse]


def pair_gaps(problem: Indices, grade: Floats, score: Floats) -> Floats:
    """The better score minus the worse, for every ordered pair."""
    better, worse = ordered_pairs(problem, grade)
    return score[better] - score[worse]


def pair_credit(gaps: Floats) -> Floats:
    """1 for a pair ranked right, 0 for one ranked wrong, and a half for a tie."""
    return np.heaviside(gaps, 0.5)


def pair_nll(gaps: Floats) -> Floats:
    """Minus the log of σ(gap), the probability that the scores give to the right order."""
    return np.logaddexp(0, -gaps)
