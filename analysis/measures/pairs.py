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
