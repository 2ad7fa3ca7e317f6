"""The pairs of a set of problems, from flat arrays with one entry per hypothesis. Problems are numbered from zero.

A pair's gap is its first score minus its second. Its target is the probability that the first deserves: 1 for the
better of two grades, or else its share of the two hypotheses' votes.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Target = Floats | float

# Beyond so many pairs, or one for each hypothesis if that is more, calibration takes a sample.
MOST_PAIRS = 500_000


class Pairs(NamedTuple):
    """The pairs that calibration is measured on, by the positions of their hypotheses."""

    first: Indices
    second: Indices
    target: Floats
    drawn_from: int  # how many there are in all

    def gaps(self, scores: Floats) -> Floats:
        return scores[..., self.first] - scores[..., self.second]


def _outranked(problem: Indices, grade: Floats) -> tuple[Indices, Indices, Indices]:
    """An order by problem and grade. In it, each hypothesis outranks so many from its problem's start."""
    order = np.lexsort((grade, problem))
    position = np.arange(len(order))
    new_problem = np.diff(problem[order], prepend=-1) != 0
    new_grade = new_problem | (np.diff(grade[order], prepend=0) != 0)
    start = np.maximum.accumulate(position * new_problem)
    return order, start, np.maximum.accumulate(position * new_grade) - start


def count_pairs(problem: Indices, grade: Floats) -> Floats:
    """Per problem, how many pairs of its hypotheses have different grades."""
    order, _, beaten = _outranked(problem, grade)
    return np.bincount(problem[order], beaten).astype(float)


def ordered_pairs(problem: Indices, grade: Floats, most: int | None = None) -> tuple[Indices, Indices]:
    """The positions of the better and the worse hypothesis of every pair, or of an even, seeded sample of `most`."""
    order, start, beaten = _outranked(problem, grade)
    ends, total = beaten.cumsum(), int(beaten.sum())
    if most is None or total <= most:
        chosen = np.arange(total)
    else:
        edges = np.linspace(0, total, most + 1).astype(np.intp)
        chosen = np.random.default_rng(0).integers(edges[:-1], edges[1:])
    better = np.searchsorted(ends, chosen, side="right")
    worse = start[better] + chosen - (ends - beaten)[better]
    return order[better], order[worse]


def calibration_pairs(problem: Indices, grade: Floats, votes: Floats | None) -> Pairs:
    """The ordered pairs; or with votes, every pair that got any, with the one that got more first."""
    if votes is not None:
        places = np.argsort(np.argsort(votes, kind="stable")) + 1.0
        grade = np.where(votes > 0, places, 0)
    first, second = ordered_pairs(problem, grade, max(MOST_PAIRS, len(problem)))
    target = np.ones(len(first)) if votes is None else votes[first] / (votes[first] + votes[second])
    return Pairs(first, second, target, drawn_from=int(count_pairs(problem, grade).sum()))


def pair_credit(gaps: Floats, target: Target = 1.0) -> Floats:
    """How right the higher score is: 1 or 0, or its share of the votes. A tie earns a half."""
    return np.asarray(0.5 + np.sign(gaps) * (target - 0.5))


def pair_nll(gaps: Floats, target: Target = 1.0) -> Floats:
    """The cross-entropy of the target and σ(gap). For a target of 1, that is minus the log of σ(gap)."""
    return np.asarray(np.logaddexp(0, -gaps) + (1 - target) * gaps)


def pair_brier(gaps: Floats, target: Target = 1.0) -> Floats:
    """The squared difference of the target and σ(gap)."""
    against = np.exp(-np.logaddexp(0, gaps))
    return np.asarray((against - (1 - target)) ** 2)
