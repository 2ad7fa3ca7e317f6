"""Calibration of pairs. σ(gap) is the probability that the scores give to the first, and `target` the right one."""

import hashlib
from collections.abc import Iterable

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from analysis.measures.pairs import Floats, Indices, Target, pair_brier, pair_credit, pair_nll

BINS = 5
FOLDS = 5
SATURATED = 0.99


def confidence(gaps: Floats) -> Floats:
    return expit(np.abs(gaps))


def overconfidence(gaps: Floats, target: Target) -> Floats:
    """Each pair's confidence minus its credit. The mean is zero for a calibrated scorer."""
    return confidence(gaps) - pair_credit(gaps, target)


def confidence_bin(gaps: Floats) -> Indices:
    """Equal bins on [0.5, 1]; the last includes 1."""
    return np.minimum((confidence(gaps) - 0.5) * 2 * BINS, BINS - 1).astype(np.intp)


def measure_calibration(gaps: Floats, target: Target = 1.0) -> dict[str, float]:
    """The measures of calibration. `ece_floor` is what perfect calibration would show, with one label a pair."""
    sure, bins = confidence(gaps), confidence_bin(gaps)
    return {
        "nll": float(pair_nll(gaps, target).mean()),
        "brier": float(pair_brier(gaps, target).mean()),
        "ece": float(np.abs(np.bincount(bins, pair_credit(gaps, target) - sure)).sum() / len(gaps)),
        "ece_floor": float(np.sqrt(2 / np.pi * np.bincount(bins, sure * (1 - sure))).sum() / len(gaps)),
        "confidence": float(sure.mean()),
        "saturated": float((sure > SATURATED).mean()),
    }


def fit_temperature(gaps: Floats, target: Target = 1.0) -> float:
    """The T that minimises the NLL of gaps / T. It is finite and positive, and its NLL is never above that of T = 1.

    Below chance the best T is infinite, so there is a bound. Without a wrong pair it is zero, which would make any
    later mistake ruinous; then, as in Platt scaling, each of N pairs counts as wrong by 1 / (N + 2).
    """
    gaps, against = gaps[gaps != 0], np.broadcast_to(1 - target, gaps.shape)[gaps != 0]
    if not len(gaps):
        return 1.0
    doubt = 1 / (len(gaps) + 2) if gaps.min() > 0 and not against.any() else 0
    low = np.log(min(1, np.median(np.abs(gaps)) / 100))
    high = 0 if doubt else np.log(max(1, np.abs(gaps).max() * 1e6))

    def slope(log_t: float) -> float:
        """Has the sign of the NLL's slope in T. It changes at most once, since the NLL is convex in 1 / T."""
        return float((gaps * (expit(-gaps / np.exp(log_t)) - against - doubt)).sum())

    if slope(low) >= 0:
        return float(np.exp(low))
    return float(np.exp(high if slope(high) <= 0 else brentq(slope, low, high)))


def deal_folds(groups: Iterable[str]) -> Indices:
    """A fold for each of some distinct groups, by the order of their hashes, so the order of rows plays no part."""
    hashes = [hashlib.sha256(group.encode(errors="replace")).hexdigest() for group in groups]
    return np.argsort(np.argsort(hashes)) % FOLDS


def cross_fit_temperatures(gaps: Floats, fold: Indices, target: Target = 1.0) -> Floats:
    """For each fold, the temperature of the other folds."""
    target = np.broadcast_to(target, gaps.shape)
    return np.array([fit_temperature(gaps[fold != own], target[fold != own]) for own in range(FOLDS)])


def reliability(gaps: Floats, group: Indices, target: Target = 1.0) -> Floats:
    """Per occupied bin of (seeds, pairs) gaps: mean confidence, the share right, and that share's 95% Wilson interval.

    Seeds share their problems and a group's pairs share their premise, so neither counts as more evidence.
    """
    bins, credit = confidence_bin(gaps), pair_credit(gaps, target)
    rows = []
    for number in np.unique(bins):
        inside = bins == number
        pairs_per_seed = inside.sum() / len(gaps)
        groups = len(np.unique(group[inside.any(axis=0)]))
        right = credit[inside].mean()
        rows.append([confidence(gaps[inside]).mean(), right, *_wilson_interval(right, min(pairs_per_seed, groups))])
    return np.array(rows)


def _wilson_interval(share: float, n: float) -> tuple[float, float]:
    z = ndtri(0.975)
    centre = share + z**2 / (2 * n)
    half = z * np.sqrt(share * (1 - share) / n + z**2 / (4 * n**2))
    return (centre - half) / (1 + z**2 / n), (centre + half) / (1 + z**2 / n)
