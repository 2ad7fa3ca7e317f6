"""How well scores agree with graded judgments. Tied scores earn their expected share.

Arrays have one entry per hypothesis, and problems are numbered from zero.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from analysis.measures.pairs import Floats, Indices


def _standing(problem: Indices, values: Floats) -> tuple[Indices, Indices]:
    """How many of its problem's hypotheses lie above each one, and how many level with it, itself included."""
    order = np.lexsort((-values, problem))
    new_problem = np.diff(problem[order], prepend=-1) != 0
    new_level = new_problem | (np.diff(values[order], prepend=0) != 0)
    position, level = np.arange(len(order)), new_level.cumsum() - 1
    above, tied = np.empty_like(position), np.empty_like(position)
    above[order] = np.maximum.accumulate(position * new_level) - np.maximum.accumulate(position * new_problem)
    tied[order] = np.bincount(level)[level]
    return above, tied


def spearman_within(problem: Indices, grade: Floats, score: Floats) -> Floats:
    """Per problem, the correlation of the two mid-ranks. Scores that all tie get 0."""

    def centred_ranks(values: Floats) -> Floats:
        above, tied = _standing(problem, values)
        return np.asarray(above + (tied - np.bincount(problem)[problem]) / 2, dtype=float)

    x, y = centred_ranks(grade), centred_ranks(score)
    spread = np.sqrt(np.bincount(problem, x * x) * np.bincount(problem, y * y))
    return np.asarray(np.bincount(problem, x * y) / np.where(spread > 0, spread, 1))


def ndcg(problem: Indices, grade: Floats, score: Floats) -> Floats:
    """Per problem, with the grade as gain. A problem with negative grades is shifted up to start at zero."""
    lowest = np.zeros(problem.max() + 1)
    np.minimum.at(lowest, problem, grade)
    gain = grade - lowest[problem]
    discounts = np.cumsum([0, *1 / np.log2(np.arange(np.bincount(problem).max()) + 2)])

    def dcg(values: Floats) -> Floats:
        above, tied = _standing(problem, values)
        return np.asarray(np.bincount(problem, gain * (discounts[above + tied] - discounts[above]) / tied))

    return dcg(score) / dcg(grade)


def reciprocal_rank(problem: Indices, grade: Floats, score: Floats) -> Floats:
    """Per problem, one over the rank of the first hypothesis that has the top grade."""
    is_best, above = _standing(problem, grade)[0] == 0, _standing(problem, score)[0]
    ahead = np.full(problem.max() + 1, len(problem))
    np.minimum.at(ahead, problem[is_best], above[is_best])
    level = above == ahead[problem]
    counts = (np.bincount(problem, among).astype(int).tolist() for among in (level, level & is_best))
    return np.array(list(map(_expected_reciprocal, ahead.tolist(), *counts)))


@cache
def _expected_reciprocal(ahead: int, tied: int, best: int) -> float:
    """The mean reciprocal rank, if `tied` hypotheses follow so many in random order, and `best` have the top grade."""
    hazard = best / np.arange(tied, best - 1, -1)
    first = hazard * np.cumprod([1, *(1 - hazard[:-1])])
    return float(first @ (1 / (ahead + 1 + np.arange(len(first)))))


def spearman_across(group: Indices, grade: Floats, score: Floats) -> Callable[[Floats], float]:
    """The rank correlation over all hypotheses, as a function of how often a resample holds each group."""
    order = np.argsort(score)  # in this order, a resample needs no sorting and few jumps in memory
    group, grade_level = group[order], np.unique(grade[order], return_inverse=True)[1]
    score_level = np.unique(score[order], return_inverse=True)[1]

    def correlation(of_groups: Floats) -> float:
        weights = of_groups[group]
        sizes = [np.bincount(level, weights) for level in (grade_level, score_level)]
        by_grade, by_score = (size.cumsum() - (size + size.sum()) / 2 for size in sizes)
        spread = np.sqrt((sizes[0] @ by_grade**2) * (sizes[1] @ by_score**2))
        return float((weights * by_grade[grade_level]) @ by_score[score_level] / spread) if spread else 0.0

    return correlation


def pearson_across(group: Indices, grade: Floats, score: Floats) -> Callable[[Floats], float]:
    """The linear correlation over all hypotheses, as a function of how often a resample holds each group."""
    x, y = (_standardized(values) for values in (grade, score))
    sums = np.array([np.bincount(group, values) for values in (x, y, x * x, y * y, x * y)])
    sizes = np.bincount(group)

    def correlation(of_groups: Floats) -> float:
        mean_x, mean_y, xx, yy, xy = sums @ of_groups / (sizes @ of_groups)
        variances = xx - mean_x**2, yy - mean_y**2
        return float((xy - mean_x * mean_y) / np.sqrt(np.prod(variances))) if min(variances) > 1e-14 else 0.0

    return correlation


def _standardized(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (np.ptp(values) or 1))


def js_distance(problem: Indices, votes: Floats, score: Floats) -> Floats:
    """Per problem, the Jensen-Shannon distance of the softmax of the scores from the shares of the votes."""
    theirs, ours = votes / np.bincount(problem, votes)[problem], softmax_within(problem, score)
    both = theirs + ours

    def divergence(shares: Floats) -> Floats:
        ratio = np.divide(2 * shares, both, out=np.ones_like(both), where=shares > 0)
        return np.asarray(np.bincount(problem, shares * np.log(ratio)))

    return np.sqrt(np.maximum(0, divergence(theirs) + divergence(ours)) / 2)


def softmax_within(problem: Indices, score: Floats) -> Floats:
    """Each hypothesis's probability among those of its problem."""
    top = np.full(problem.max() + 1, -np.inf)
    np.maximum.at(top, problem, score)
    weights = np.exp(score - top[problem])
    return np.asarray(weights / np.bincount(problem, weights)[problem])


def top_probability(problem: Indices, grade: Floats, score: Floats) -> Floats:
    """Per problem, the probability of its top-scored hypothesis: the accuracy that calibrated scores expect."""
    top = np.zeros(problem.max() + 1)
    np.maximum.at(top, problem, softmax_within(problem, score))
    return top
