"""Calibration of ordered pairs. A gap is the better score minus the worse, and σ(gap) the probability given to it."""

import hashlib
from collections.abc import Iterable

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtri

from analysis.measures.accuracy import pair_credit
from analysis.measures.pairs import Floats, Indices

BINS = 5
FOLDS = 5
SATURATED = 0.99


def pair_nll(gaps: Floats) -> Floats:
    return np.logaddexp(0, -gaps)


def confidence(gaps: Floats) -> Floats:
    return expit(np.abs(gaps))


def confidence_bin(gaps: Floats) -> Indices:
    """Equal bins on [0.5, 1]; the last includes 1."""
    return np.minimum((confidence(gaps) - 0.5) * 2 * BINS, BINS - 1).astype(np.intp)


def measure_calibration(gaps: Floats) -> dict[str, float]:
    """`ece_floor` is the ECE that a perfectly calibrated scorer with these confidences would show by chance."""
    sure, bins = confidence(gaps), confidence_bin(gaps)
    return {
        "nll": float(pair_nll(gaps).mean()),
        "brier": float((expit(-gaps) ** 2).mean()),
        "ece": float(np.abs(np.bincount(bins, pair_credit(gaps) - sure)).sum() / len(gaps)),
        "ece_floor": float(np.sqrt(2 / np.pi * np.bincount(bins, sure * (1 - sure))).sum() / len(gaps)),
        "confidence": float(sure.mean()),
        "saturated": float((sure > SATURATED).mean()),
    }


def fit_temperature(gaps: Floats) -> float:
    """The T that minimises the NLL of gaps / T. It is finite and positive, and its NLL is never above that of T = 1.

    Below chance the best T is infinite, so there is a bound. Without a wrong pair it is zero, which would make any
    later mistake ruinous; then, as in Platt scaling, each of N pairs counts as wrong by 1 / (N + 2).
    """
    gaps = gaps[gaps != 0]
    if not len(gaps):
        return 1.0
    doubt = 1 / (len(gaps) + 2) if gaps.min() > 0 else 0
    low, high = np.log(min(1, np.median(np.abs(gaps)) / 100)), np.log(max(1, np.abs(gaps).max() * 1e6))
    if doubt:
        high = 0

    def slope(log_t: float) -> float:
        """Has the sign of the NLL's slope in T. It changes at most once, since the NLL is convex in 1 / T."""
        return float((gaps * (expit(-gaps / np.exp(log_t)) - doubt)).sum())

    if slope(low) >= 0:
        return float(np.exp(low))
    return float(np.exp(high if slope(high) <= 0 else brentq(slope, low, high)))


def deal_folds(groups: Iterable[str]) -> Indices:
    """A fold for each of some distinct groups, by the order of their hashes, so the order of rows plays no part."""
    hashes = [hashlib.sha256(group.encode(errors="replace")).hexdigest() for group in groups]
    return np.argsort(np.argsort(hashes)) % FOLDS


def cross_fit(gaps: Floats, fold: Indices) -> Floats:
    """Scales each fold's gaps by the temperature of the other folds."""
    temperatures = np.array([fit_temperature(gaps[fold != held_out]) for held_out in range(FOLDS)])
    return np.asarray(gaps / temperatures[fold])


def reliability(gaps: Floats, group: Indices) -> Floats:
    """Per occupied bin of (seeds, pairs) gaps: mean confidence, the share right, and that share's 95% Wilson interval.

    Seeds share their problems and a group's pairs share their premise, so neither counts as more evidence.
    """
    bins, rows = confidence_bin(gaps), []
    for inside in (bins == number for number in np.unique(bins)):
        n = min(inside.sum() / len(gaps), len(np.unique(group[inside.any(axis=0)])))
        right, z = pair_credit(gaps[inside]).mean(), ndtri(0.975)
        centre, half = right + z**2 / (2 * n), z * np.sqrt(right * (1 - right) / n + z**2 / (4 * n**2))
        rows.append(
            [confidence(gaps[inside]).mean(), right, *(np.array([centre - half, centre + half]) / (1 + z**2 / n))]
        )
    return np.array(rows)
