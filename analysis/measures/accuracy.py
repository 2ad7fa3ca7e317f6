"""Accuracy. Tied scores earn their expected share."""

import numpy as np

from analysis.measures.pairs import Floats, Indices


def top_credit(problem: Indices, grade: Floats, score: Floats) -> Floats:
    """Per problem, the share of its top-scored hypotheses that have its top grade."""

    def is_top(values: Floats) -> Floats:
        top = np.full(problem.max() + 1, -np.inf)
        np.maximum.at(top, problem, values)
        return np.asarray(values == top[problem], dtype=float)

    chosen = is_top(score)
    return np.bincount(problem, chosen * is_top(grade)) / np.bincount(problem, chosen)


def pairs_right(problem: Indices, grade: Floats, score: Floats) -> Floats:
    """Per problem, how many of its ordered pairs are ranked right. No pair is listed, since there may be billions.

    Two grades' ranks first differ in one bit. For each bit, such pairs are counted by sorting their scores.
    """
    level, place = (np.unique(values, return_inverse=True)[1] for values in (grade, score))
    places = place.max() + 1
    right = np.zeros(problem.max() + 1)
    for bit in range(int(level.max()).bit_length()):
        # Rivals share their problem, and the higher bits of their grade's rank.
        rivals = np.unique(problem * (level.max() + 1) + (level >> bit + 1), return_inverse=True)[1]
        keys, is_better = rivals * places + place, (level >> bit & 1).astype(bool)
        better, worse = np.sort(keys[is_better]), np.sort(keys[~is_better])
        below, not_above = np.searchsorted(worse, better), np.searchsorted(worse, better, side="right")
        credit = (below + not_above) / 2 - np.searchsorted(worse, better - better % places)
        problem_of = np.empty(rivals.max() + 1, dtype=np.intp)
        problem_of[rivals] = problem
        right += np.bincount(problem_of[better // places], credit, minlength=len(right))
    return right
