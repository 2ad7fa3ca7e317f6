import re
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, log_loss

from analysis import summarize
from analysis.measures.calibration import cross_fit_temperatures, fit_temperature, measure_calibration, reliability
from analysis.measures.pairs import ordered_pairs, pair_nll
from tests.simulated import calibrated_gaps, table


def measure(scores):
    return summarize(scores)["systems"]["a"]


def graded(*problems):
    rows = [("a", 0, p, h, *pair) for p, problem in enumerate(problems) for h, pair in enumerate(problem)]
    return pd.DataFrame(rows, columns=["system", "seed", "problem", "hypothesis", "grade", "score"])


def test_accuracies_of_graded_problems_with_ties():
    # The first top is shared by a best and a worse hypothesis; its pairs earn 1/2, 1 and 1. The second's earn 1 and 0.
    test = measure(graded([(5, 2.0), (3, 2.0), (1, 0.0)], [(2, 3.0), (2, 0.0), (1, 1.0)]))
    assert test["accuracy"] == (0.5 + 1) / 2
    assert test["pair_accuracy"] == pytest.approx(3.5 / 5)
    assert test["chance"] == pytest.approx((1 / 3 + 2 / 3) / 2)


def test_ordered_pairs_are_those_of_a_plain_loop():
    generator = np.random.default_rng(0)
    for _ in range(50):
        problem, grade = generator.integers(4, size=20), generator.integers(-1, 3, size=20).astype(float)
        plain = [(i, j) for i, j in permutations(range(20), 2) if problem[i] == problem[j] and grade[i] > grade[j]]
        assert sorted(zip(*ordered_pairs(problem, grade), strict=True)) == plain


def test_a_constant_scorer_is_at_chance_whichever_answer_comes_first():
    for order in (1, -1):
        test = measure(graded(*[[(1, 7.0), (0, 7.0)][::order]] * 10))
        assert (test["accuracy"], test["pair_accuracy"], test["ece"], test["brier"]) == (0.5, 0.5, 0, 0.25)
        assert (test["nll"], test["calibration_loss"], test["temperature"]) == (pytest.approx(np.log(2)), 0, 1)


def test_seeds_ensemble_and_slices():
    scores = table("a", [[3, -1, 1, -1], [-1, 3, 1, 1]]).assign(tag_kind=lambda t: np.where(t["problem"] < 3, "x", "y"))
    test = measure(scores)
    assert [seed["accuracy"] for seed in test["per_seed"]] == [0.5, 0.75]
    assert (test["seeds"], test["accuracy"], test["ensemble_accuracy"]) == (2, 0.625, 3.5 / 4)
    assert test["sd"]["accuracy"] == pytest.approx(0.25 / np.sqrt(2))
    assert {name: (part["problems"], part["accuracy"]) for name, part in test["slices"]["kind"].items()} == {
        "x": (3, pytest.approx(2 / 3)),
        "y": (1, 0.5),
    }


def test_nll_brier_and_ece_agree_with_scikit_learn():
    gaps = np.random.default_rng(0).normal(1, 2.5, 500)
    test, sure, right = measure(table("a", gaps)), expit(np.abs(gaps)), gaps > 0
    assert test["nll"] == pytest.approx(log_loss(right, sure))
    assert test["brier"] == pytest.approx(brier_score_loss(right, sure))
    accuracy, confidence = calibration_curve(right, sure, n_bins=10)  # its upper five bins
    counts = np.histogram(sure, np.linspace(0.5, 1, 6))[0]
    assert test["ece"] == pytest.approx(np.average(np.abs(accuracy - confidence), weights=counts))
    ours = reliability(gaps[None], np.arange(500))
    wilson = binomtest(round(accuracy[0] * counts[0]), counts[0]).proportion_ci(method="wilson")
    np.testing.assert_allclose(ours[0], [confidence[0], accuracy[0], wilson.low, wilson.high])


def test_the_floor_is_the_ece_of_a_calibrated_scorer():
    runs = pd.DataFrame(map(measure_calibration, calibrated_gaps(np.random.default_rng(0), (400, 500))))
    assert runs["ece"].mean() == pytest.approx(runs["ece_floor"].mean(), rel=0.05)


def test_equal_confidences():
    test = measure(table("a", np.log(3) * np.array([1] * 6 + [-1] * 4)))  # 0.75 sure, 0.6 right
    assert test["ece"] == pytest.approx(0.15)
    assert test["ece_floor"] == pytest.approx(np.sqrt(2 / np.pi * 10 * 0.75 * 0.25) / 10)
    assert test["temperature"] == pytest.approx(np.log(3) / np.log(1.5))


def test_huge_scores_and_a_confidence_of_one():
    test = measure(table("a", [2e4] * 15 + [-2e4] * 5))
    assert (test["nll"], test["brier"], test["ece"], test["ece_floor"], test["saturated"]) == (5e3, 0.25, 0.25, 0, 1)
    assert test["temperature"] == pytest.approx(2e4 / np.log(3))
    assert test["scaled_nll"] < 1


def test_a_scorer_below_chance_is_scaled_to_no_opinion_and_a_perfect_one_to_certainty():
    gaps = calibrated_gaps(np.random.default_rng(0), 200)
    assert measure(table("a", -gaps))["scaled_nll"] == pytest.approx(np.log(2), abs=1e-5)
    assert measure(table("a", 1 + np.abs(gaps)))["scaled_nll"] < 0.02


def test_a_lone_mistake_does_not_ruin_the_scaled_scores():
    # The other folds' 80 pairs are all right, which is worth odds of 81 to 1 and no more.
    test = measure(table("a", [-1] + [1] * 99))
    others = 80 * np.log(80 / 79)
    assert test["scaled_nll"] == pytest.approx((np.log(82) + 19 * np.log(82 / 81) + others) / 100)


def test_the_temperature_is_that_of_logistic_regression():
    gaps = 3 * calibrated_gaps(np.random.default_rng(0), 500)
    model = LogisticRegression(C=np.inf, fit_intercept=False, tol=1e-10).fit(
        np.r_[gaps, -gaps][:, None], [1] * 500 + [0] * 500
    )
    assert fit_temperature(gaps) == pytest.approx(1 / model.coef_[0, 0], rel=1e-5)


def test_a_temperature_is_positive_finite_and_never_worse_than_one():
    generator = np.random.default_rng(0)
    for _ in range(300):
        size = generator.integers(1, 30)
        gaps = generator.normal(generator.normal(0, 2), 1, size).round(1) * 10 ** generator.uniform(
            -9, 9, generator.choice([1, size])
        )
        temperature = fit_temperature(gaps)
        assert 0 < temperature < np.inf
        assert pair_nll(gaps / temperature).mean() <= pair_nll(gaps).mean() + 1e-12


def test_each_fold_is_scaled_by_the_others_temperature():
    gaps, fold = 2 * calibrated_gaps(np.random.default_rng(0), 200), np.arange(200) % 5
    others = minimize_scalar(lambda t: -np.log(expit(gaps[fold != 3] / t)).mean(), bounds=(0.5, 9)).x
    assert cross_fit_temperatures(gaps, fold)[3] == pytest.approx(others, rel=1e-4)


@pytest.mark.parametrize(
    ("scale", "tendency"), [(4, "over-confident"), (0.25, "under-confident"), (1, "no clear bias")]
)
def test_tendency(scale, tendency):
    test = measure(table("a", scale * calibrated_gaps(np.random.default_rng(0), (3, 1000))))
    assert test["tendency"] == tendency
    assert test["temperature"] == pytest.approx(scale, rel=0.15)
    assert test["calibration_loss"] == pytest.approx(test["nll"] - test["scaled_nll"])


@pytest.mark.parametrize(("last_seed_learned", "tendency"), [(0.5, "over-confident"), (0.9, "no clear bias")])
def test_a_collapsed_seed_does_not_hide_the_others_tendency(last_seed_learned, tendency):
    scales = np.array([[4], [4], [4], [0.001]])
    scores = table("a", scales * calibrated_gaps(np.random.default_rng(0), (4, 1000)))
    test = measure(scores.assign(train_pair_accuracy=np.where(scores["seed"] == 3, last_seed_learned, 0.9)))
    assert (test["tendency"], test["overconfident_seeds"]) == (tendency, 3)


def test_the_order_of_rows_and_a_shift_of_each_problem_change_nothing():
    scores = table("a", calibrated_gaps(np.random.default_rng(0), (2, 50)))
    other = scores.assign(score=scores["score"] + scores["problem"]).sample(frac=1, random_state=0)
    for name in ("accuracy", "nll", "scaled_nll", "ece"):
        assert measure(other)[name] == pytest.approx(measure(scores)[name])


def test_problems_without_an_order_are_left_out_and_counted():
    summary = summarize(graded([(1, 1.0), (0, 0.0)], [(1, 1.0), (1, 0.0)], [(1, 0.0)]))
    assert summary["systems"]["a"]["problems"] == 1
    assert summary["warnings"] == ["a: 2 problems without two different grades left out."]


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        (
            "score",
            np.nan,
            "the score is NaN, empty or not a number ('nan'): row 5 (system a, seed 1, problem 0, hypothesis 1)",
        ),
        ("score", np.inf, "the score is infinite"),
        ("grade", 2, "different grades under different seeds"),
        ("hypothesis", 0, "scored twice"),
        ("hypothesis", 7, "seeds lack this hypothesis"),
        ("seed", np.nan, "both empty and given seeds"),
        ("problem", np.nan, "the problem is empty"),
    ],
)
def test_a_faulty_table_is_refused_by_row(column, value, message):
    scores = table("a", np.ones((2, 2))).astype({column: float})
    scores.loc[5, column] = value
    with pytest.raises(ValueError, match=re.escape(message)):
        summarize(scores)
