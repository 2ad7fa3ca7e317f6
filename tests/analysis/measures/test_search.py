from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import analysis
from analysis.measures.search import luck_of
from analysis.measures.tuning import expected_best, importances
from tests.simulated import calibrated_gaps, search_of, simulate, toy_plan
from trainables.system import Range

SPACE = {"learning_rate": Range(low=1e-5, high=1e-3, log=True), "margin": Range(low=0.05, high=5, log=True)}
RATES = "search.space.learning_rate={low: 1e-5, high: 1e-4, log: true}"


def test_a_trials_measures_are_those_of_its_folds_together(tmp_path):
    state = simulate(toy_plan(tmp_path, "search.folds=3"))
    results = analysis.load(tmp_path)
    assert results.trials["pair_accuracy"].tolist() == [
        trial.measure("pair_accuracy") for trial in state.trials.search.trials
    ]
    folds = results.scores.query("phase == 'search' and trial == 1").assign(phase="final", seed=0)
    pooled = analysis.summarize(folds)["systems"]["cross_entropy"]
    for measure in ("pair_accuracy", "calibration_loss", "scaled_nll"):
        assert results.trials[measure][1] == pytest.approx(pooled[measure])


def test_expected_best_is_the_mean_over_all_subsets():
    values = np.random.default_rng(0).random(7).round(1)
    plain = [np.mean([max(subset) for subset in combinations(values, k)]) for k in range(1, 8)]
    np.testing.assert_allclose(expected_best(values), plain)


def search_where_only_the_rate_matters(trials, seed=0):
    rates, margins = 10 ** np.random.default_rng(seed).uniform([-5, -1], [-3, 0.5], (trials, 2)).T
    params = [{"learning_rate": rate, "margin": margin} for rate, margin in zip(rates, margins, strict=True)]
    return pd.DataFrame({"params": params, "value": 0.7 - 0.1 * (np.log10(rates) + 4) ** 2})


@pytest.mark.parametrize("trials", [8, 60])
def test_importance_finds_the_setting_that_matters(trials):
    found = [importances(search_where_only_the_rate_matters(trials, seed), SPACE) for seed in range(20)]
    assert np.mean([shares["learning_rate"] for shares in found]) > 0.7


def test_two_trials_give_no_importance():
    assert importances(search_where_only_the_rate_matters(2), SPACE) == {}


@pytest.mark.parametrize(("rate", "warned"), [(1.1e-5, ["edge"]), (3e-5, []), (9.5e-5, ["edge"])])
def test_a_winner_at_the_edge_of_its_range_is_flagged(tmp_path, rate, warned):
    simulate(toy_plan(tmp_path, "losses=margin", "search.trials=1", f"recipe.learning_rate={rate}", RATES))
    assert [notice.kind for notice in analysis.load(tmp_path).warnings] == warned


def right_so_often(*counts):
    """A search whose trials get so many of ten problems right. Each has larger gaps than the one before."""
    return search_of([np.where(np.arange(10) < right, 1.0, -1.0) * (1 + at) for at, right in enumerate(counts)])


def test_the_earlier_trial_wins_a_tie():
    assert right_so_often(6, 7, 7, 5).winners["a"].number == 1


def test_scaled_nll_ignores_the_scale_of_the_scores_and_tells_equal_accuracies_apart():
    gaps = calibrated_gaps(np.random.default_rng(0), 300)
    search = search_of([np.sign(gaps), 50 * gaps, gaps], "scaled_nll")
    coarse, sharp, calibrated = map(search.value, search.trials)
    assert coarse > sharp == pytest.approx(calibrated)
    assert search.winners["a"].number in (1, 2)


def test_the_luck_of_a_search_by_hand():
    # The better half is trials 1 and 2, whose mean confidences are σ(2) and σ(3). Four draws miss trial 1 in (3/4)⁴.
    a, missed = right_so_often(6, 8, 7, 5), 0.75**4
    variance = missed * (1 - missed) * (expit(3) - expit(2)) ** 2
    assert luck_of([a], "confidence") == pytest.approx((variance, 3), rel=0.05)
    assert luck_of([a, right_so_often(5)], "confidence") == luck_of([a], "confidence")
    assert luck_of([a, a], "confidence").variance == 0  # two searches of one size draw the same positions
    assert luck_of([right_so_often(5)], "confidence") is luck_of([], "confidence") is None


def test_a_bad_trial_that_could_not_have_won_adds_no_luck():
    good = calibrated_gaps(np.random.default_rng(0), (3, 300))
    mild, wild = (search_of([*good, scale * (good[0] - 1)], "scaled_nll") for scale in (1, 100))
    assert luck_of([wild], "calibration_loss") == luck_of([mild], "calibration_loss")


@pytest.mark.parametrize("measure", ["accuracy", "pair_accuracy"])
def test_the_luck_in_accuracy_goes_by_what_the_scaled_scores_expect(measure):
    gaps = calibrated_gaps(np.random.default_rng(0), 5000)
    [trial] = search_of([7 * gaps]).trials
    assert trial.scored.expected(measure) == pytest.approx(expit(np.abs(gaps)).mean(), abs=0.01)
