from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.measures.search import luck_of
from analysis.measures.tuning import expected_best, importances
from tests.simulated import search_of, simulate, toy_plan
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
    """A search whose trials get so many of ten problems right."""
    return search_of([np.where(np.arange(10) < right, 1.0, -1.0) * (1 + at) for at, right in enumerate(counts)])


def test_the_earlier_trial_wins_a_tie():
    assert right_so_often(6, 7, 7, 5).winners["a"].number == 1


def every_redraw(search):
    """The winner's mean confidence, in each of the nⁿ searches that can be drawn from n trials."""
    draws = product(search.trials, repeat=len(search.trials))
    winners = [max(drawn, key=lambda trial: (trial.measure("accuracy"), -trial.number)) for drawn in draws]
    return np.array([winner.measure("confidence") for winner in winners])


def test_the_luck_of_a_few_trials_is_half_the_variance_over_all_redraws():
    a, b, short, lone = (
        right_so_often(6, 7, 7, 5),
        right_so_often(7, 5, 6, 8),
        right_so_often(5, 7, 6),
        right_so_often(5),
    )
    of_a, of_b, of_short = map(every_redraw, (a, b, short))

    def luck(*searches):
        return luck_of(searches, "confidence")

    assert luck(a, b) == pytest.approx((np.var(of_a - of_b) / 2, 3), rel=0.1)
    assert luck(a, short) == pytest.approx(((np.var(of_a) + np.var(of_short)) / 2, 2), rel=0.1)
    assert luck(a, lone) == luck(a) == pytest.approx((np.var(of_a) / 2, 3), rel=0.1)
    assert luck(a, a).variance == luck(lone, lone).variance == luck().variance == 0
