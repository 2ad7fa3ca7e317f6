"""Accuracy. Tied scores earn their expected share."""

import numpy as np

from analysis.measures.pairs import Floats, Indices


def pair_credit(gaps: Floats) -> Floats:
    """1 for a pair ranked right, 0 for one ranked wrong, a half for a tie. A gap is better minus worse."""
    return np.heaviside(gaps, 0.5)


def top_credit(problem: Indices, grade: Floats, score: Floats) -> Floats:
    """Per problem, the share of its top-scored hypotheses that have its top grade."""

    def is_top(values: Floats) -> Floats:
        top = np.full(problem.max() + 1, -np.inf)
        np.maximum.at(top, problem, values)
        return np.asarray(values == top[problem], dtype=float)

    chosen = is_top(score)
    return np.bincount(problem, chosen * is_top(grade)) / np.bincount(problem, chosen)
