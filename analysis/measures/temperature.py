"""The temperature to ship with a model, from all that was held out. A small test split alone gives a wild one.

What carries over from one fit of a recipe to another is not the scale of its scores, but the *slope*: the log-odds of
being right at a gap of typical size. So the validation of the search can stand beside the test split.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from analysis.measures.pairs import Floats, pair_nll

LOG_SLOPES = np.arange(-5, 5, 0.02)
# In logarithms. The prior's middle is the slope of a calibrated scorer that is right three times in four.
USUAL_SLOPE, USUAL_SPREAD = np.log(1.3), 0.55
# A final fit has more data than a fold, so its slope is a little higher, give or take the luck of its seed.
GAIN_OVER_FOLDS, GAIN_SPREAD = 0.15, 0.3
# The mean of several fits' weights gives smaller gaps than they do, and better ones. Its temperature over theirs:
OF_AN_AVERAGE = 0.73
MOST_PAIRS = 20_000


class HeldOut(NamedTuple):
    """One fit's pairs. Those of a group are not independent, so they count as one."""

    gaps: Floats
    target: Floats
    groups: int

    @property
    def typical_gap(self) -> float:
        return float(np.abs(self.gaps).mean()) or 1.0


def shipped_temperature(tested: HeldOut, folds: Sequence[HeldOut] = ()) -> float:
    """The temperature of the fit that scored `tested`, by the mean of its log slope's posterior."""
    log_posterior = -0.5 * ((LOG_SLOPES - USUAL_SLOPE) / USUAL_SPREAD) ** 2 + _log_likelihood(tested)
    if folds:
        of_folds = np.sum([_log_likelihood(fold) for fold in folds], axis=0)
        gains = LOG_SLOPES[:, None] - LOG_SLOPES
        log_posterior += logsumexp(of_folds - 0.5 * ((gains - GAIN_OVER_FOLDS) / GAIN_SPREAD) ** 2, axis=1)
    return tested.typical_gap / float(np.exp(softmax(log_posterior) @ LOG_SLOPES))


def _log_likelihood(pairs: HeldOut) -> Floats:
    some = slice(None, None, 1 + len(pairs.gaps) // MOST_PAIRS)
    gaps, target = pairs.gaps[some] / pairs.typical_gap, pairs.target[some]
    return np.array([-pairs.groups * pair_nll(np.exp(slope) * gaps, target).mean() for slope in LOG_SLOPES])
