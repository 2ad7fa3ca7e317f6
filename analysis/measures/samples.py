"""A measure's value under each seed, with how much that value depends on the problems that were drawn."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from analysis.measures.pairs import Floats, Indices

GROUP_RESAMPLES = 200


class Sample(NamedTuple):
    """A system's measure under each seed, and how each of those values depends on the test groups.

    `deviations` has a row per seed, whose sum of squares is that value's variance over draws of the groups. Its columns
    mean the same for all systems on the same groups, so the rows of two can be averaged and subtracted.
    """

    seeds: Floats
    deviations: Floats
    groups: int
    by_fold: Floats  # each model's part of its seed's value, as (seeds, folds). Without cross-validation there is one
    hidden_variance: float = 0.0  # over draws of the groups too, but not shown by the deviations
    is_cross_validated: bool = False


class Term(NamedTuple):
    """A part of an estimate's variance, and its degrees of freedom."""

    variance: float
    freedom: float


def sample_of_mean(counts: Floats, sums: Floats, folds: Indices | None = None) -> Sample:
    """A mean, in closed form. `sums` has the shape (seeds, groups), and `counts` holds how many items they cover.

    Under cross-validation, `folds` has each group's.
    """
    groups, items = len(counts), counts.sum()
    means = sums.sum(axis=1) / items
    residuals = sums - np.outer(means, counts)
    by_fold = means[:, None]
    if folds is not None and folds.any():
        by_fold = np.column_stack([sums[:, folds == fold].sum(axis=1) / items for fold in np.unique(folds)])
    deviations = residuals / items * np.sqrt(groups / max(1, groups - 1))
    return Sample(means, deviations, groups, by_fold, is_cross_validated=by_fold.shape[1] > 1)


def sample_by_resampling(measure: Callable[[Floats], Floats], groups: int) -> Sample:
    """A measure that is no mean, by resampling. It takes how often each group counts, and gives a value per seed."""
    generator = np.random.default_rng(0)  # all systems get the same draws
    values = []
    for _ in range(GROUP_RESAMPLES):
        drawn = generator.integers(groups, size=groups)
        values.append(measure(np.bincount(drawn, minlength=groups).astype(float)))
    deviations = (values - np.mean(values, axis=0)).T / np.sqrt(GROUP_RESAMPLES - 1)
    seeds = measure(np.ones(groups))
    return Sample(seeds, deviations, groups, seeds[:, None])
