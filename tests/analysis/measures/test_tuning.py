from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.measures.tuning import expected_best, importances
from analysis.record.winners import Contender
from analysis.text.warnings import edge_warnings
from tests.simulated import simulate, toy_plan
from trainables import Recipe
from trainables.system import Range, System

SPACE = {"learning_rate": Range(low=1e-5, high=1e-3, log=True), "margin": Range(low=0.05, high=5, log=True)}


def test_a_trials_measures_are_those_of_its_folds_together(tmp_path):
    state = simulate(toy_plan(tmp_path, "search.folds=3"))
    results = analysis.load(tmp_path)
    assert results.trials["pair_accuracy"].tolist() == list(state.values.values())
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


@pytest.mark.parametrize(("rate", "warned"), [(1.1e-5, True), (3e-5, False), (9e-4, True)])
def test_a_winner_at_the_edge_of_its_range_is_flagged(rate, warned):
    winner = Contender("margin", 0, {"learning_rate": rate, "margin": 0.5}, 0.7)
    systems = {"margin": System(name="margin", recipe=Recipe(), space=SPACE)}
    assert len(list(edge_warnings([winner], systems))) == warned
