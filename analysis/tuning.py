"""What the search found."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from analysis.accuracy import pair_credit
from analysis.pairs import ordered_pairs


def pooled_pair_accuracy(fits: Sequence[pa.Table]) -> float:
    """The pair accuracy of several fits' scores together. Over a trial's folds, this is the trial's value."""
    credits = []
    for fit in fits:
        problem = fit["problem"].combine_chunks().dictionary_encode().indices.to_numpy().astype(np.intp)
        better, worse = ordered_pairs(problem, fit["grade"].to_numpy())
        score = fit["score"].to_numpy()
        credits.append(pair_credit(score[better].astype(float) - score[worse]))
    return float(np.concatenate(credits).mean())
