"""Testing by cross-validation, checked by real training that is cheap: logistic regression on made-up features.

A problem is the difference of two hypotheses' features. Two systems see the same features, and each some of its own
that are equally telling. So their recipes are equally good, and a model's true accuracy has a closed form.
"""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from analysis.measures.samples import sample_of_mean
from analysis.verdicts.intervals import ALPHA, estimate_difference, estimate_mean
from tests.simulated import search_of

FOLDS, SEEDS = 3, 2
SHARED, RATES = 20, (0.03, 0.3, 1.5)


def train(generator, features, rate):
    """Three epochs of stochastic gradient descent, in batches of 16."""
    weights = np.zeros(features.shape[1])
    for _ in range(3):
        for batch in np.array_split(generator.permutation(features), len(features) // 16):
            weights += rate * expit(-batch @ weights) @ batch / len(batch)
    return weights


def cross_validate(generator, features, truth):
    """A system's search and finals. Returns its sample, and the mean true accuracy of the models that it tested."""
    fold = np.arange(len(features)) % FOLDS
    validation = np.zeros((len(RATES), len(features)))
    for trial, rate in enumerate(RATES):
        for part in range(FOLDS):
            validation[trial, fold == part] = features[fold == part] @ train(generator, features[fold != part], rate)
    search = search_of(validation, "scaled_nll", folds=fold)

    right, accuracies = np.zeros((SEEDS, len(features))), []
    for part in range(FOLDS):
        rate = RATES[search.winner_without("a", part).number]
        for seed in range(SEEDS):
            weights = train(generator, features[fold != part], rate)
            right[seed, fold == part] = features[fold == part] @ weights > 0
            accuracies.append(1 - np.arccos(weights @ truth / np.linalg.norm(weights)) / np.pi)
    return sample_of_mean(np.ones(len(features)), right, fold), np.mean(accuracies)


def run_studies(runs, problems, own):
    """The share that call the two recipes different, and that cover the true difference and the first's accuracy."""
    generator, outcomes = np.random.default_rng(0), []
    truth = np.full(SHARED + 2 * own, 0.8 / np.sqrt(SHARED + 2 * own))
    seen = [np.r_[:SHARED, start : start + own] for start in (SHARED, SHARED + own)]
    for _ in range(runs):
        features = generator.normal(size=(problems, len(truth)))
        features *= np.sign(features @ truth + generator.normal(0, 0.6, problems))[:, None]  # the right one is first
        (a, of_a), (b, of_b) = (cross_validate(generator, features[:, columns], truth[columns]) for columns in seen)
        difference = estimate_difference(a, b, paired=True)
        (low, high), (least, most) = difference.interval(), estimate_mean(a).interval()
        outcomes.append((difference.p < ALPHA, low <= of_a - of_b <= high, least <= of_a <= most))
    return np.mean(outcomes, axis=0)


@pytest.mark.simulation
@pytest.mark.parametrize(("problems", "own"), [(300, 0), (300, 5), (100, 5), (1000, 5)])
def test_false_alarms_and_coverage_over_many_draws_of_the_data(problems, own):
    runs = 400
    false_alarms, covers_difference, covers_accuracy = run_studies(runs, problems, own)
    allowed = ALPHA + 2 * np.sqrt(ALPHA * (1 - ALPHA) / runs)
    assert max(false_alarms, 1 - covers_difference, 1 - covers_accuracy) <= allowed


def test_the_seeds_term_comes_from_the_spread_within_each_fold():
    # Each model is right on all of its fold or on none of it. The two seeds have the same mean.
    fold = np.arange(300) % 3
    right = np.array([[1, 0, 1], [0, 1, 1]], dtype=float)[:, fold]
    [spread] = estimate_mean(sample_of_mean(np.ones(300), right, fold)).seed_spreads
    assert (spread.variance, spread.freedom) == (pytest.approx(2 * stats.tvar([1 / 3, 0]) / 2), 3)


def test_cross_validated_training_doubles_the_variance_of_the_problems():
    right, fold = np.tile(np.arange(300.0) % 2, (2, 1)), np.arange(300) % 3
    trained, untrained = (estimate_mean(sample_of_mean(np.ones(300), rows, fold)) for rows in (right, right[:1]))
    assert (trained.error**2, untrained.error**2) == pytest.approx((2 * 0.25 / 299, 0.25 / 299))
