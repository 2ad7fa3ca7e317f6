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
