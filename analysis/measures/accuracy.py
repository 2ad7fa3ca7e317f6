"""Accuracy. Tied scores earn their expected share."""

import numpy as np

from analysis.measures.pairs import Floats, Indices


def is_top(problem: Indices, values: Floats) -> Floats:
    """1 for each hypothesis that has its problem's highest value, and else 0."""
    top = np.full(problem.max() + 1, -np.inf)
    np.maximum.at(top, problem, values)
    return np.asarray(values == top[problem], dtype=float)


def top_credit(problem: Indices, grade: Floats, score: Floats) -> Floats:
    """Per problem, the share of its top-scored hypotheses that have its top grade."""
    chosen = is_top(problem, score)
    return np.bincount(problem, chosen * is_top(problem, grade)) / np.bincount(problem, chosen)


def best_is_tied(problem: Indices, grade: Floats, score: Floats) -> Floats:
    """Per problem, whether a worse hypothesis has the very score of the top-scored one among the best."""
    is_best = is_top(problem, grade) > 0
    of_best = np.full(problem.max() + 1, -np.inf)
    np.maximum.at(of_best, problem[is_best], score[is_best])
    return np.asarray(np.bincount(problem, ~is_best & (score == of_best[problem])) > 0, dtype=float)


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
