"""Accuracy. Tied scores earn their expected share."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from analysis.pairs import Floats, Indices, ordered_pairs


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


def pooled_pair_accuracy(fits: Sequence[pa.Table]) -> float:
    """The pair accuracy of several fits' scores together. Over a trial's folds, this is the trial's value."""
    credits = []
    for fit in fits:
        problem = fit["problem"].combine_chunks().dictionary_encode().indices.to_numpy().astype(np.intp)
        better, worse = ordered_pairs(problem, fit["grade"].to_numpy())
        score = fit["score"].to_numpy()
        credits.append(pair_credit(score[better].astype(float) - score[worse]))
    return float(np.concatenate(credits).mean())
