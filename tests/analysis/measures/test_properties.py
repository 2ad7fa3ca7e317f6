"""Rules that hold for any table of scores."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import analysis
from analysis.measures.accuracy import pairs_right
from analysis.measures.metrics import METRICS
from analysis.measures.pairs import ordered_pairs

# Few values, so that ties are common.
HYPOTHESES = st.tuples(st.integers(0, 4), st.integers(-1, 2), st.sampled_from([-3, -0.5, 0, 0.25, 2]))


@given(st.lists(HYPOTHESES, min_size=1, max_size=20))
def test_the_ordered_pairs_are_all_those_within_a_problem_whose_grades_differ(rows):
    problem, grade, _ = np.array(rows).T
    places = range(len(rows))
    plain = [(i, j) for i in places for j in places if problem[i] == problem[j] and grade[i] > grade[j]]
    assert sorted(zip(*ordered_pairs(problem.astype(np.intp), grade), strict=True)) == plain


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-3, 9), st.integers(0, 4)), min_size=1, max_size=40))
def test_pairs_are_counted_right_without_listing_them(rows):
    problem, grade, score = np.array(rows).T
    better, worse = ordered_pairs(problem, grade)
    listed = np.bincount(problem[better], np.heaviside(score[better] - score[worse], 0.5), problem.max() + 1)
    assert pairs_right(problem, grade, score).tolist() == listed.tolist()


def test_of_very_many_pairs_calibration_takes_a_sample_and_says_so(monkeypatch):
    generator = np.random.default_rng(0)
    problem, grade = np.repeat([0, 1, 2], [400, 100, 2]), generator.random(502)
    rows = {"problem": problem, "hypothesis": range(502), "grade": grade, "score": generator.normal(4 * grade)}
    scores = pd.DataFrame(rows).assign(system="a", seed="")
    whole = analysis.summarize(scores)["systems"]["a"]
    monkeypatch.setattr("analysis.measures.pairs.MOST_PAIRS", 20_000)
    summary = analysis.summarize(scores)
    assert summary["systems"]["a"]["pair_accuracy"] == whole["pair_accuracy"]
    assert summary["systems"]["a"]["nll"] == pytest.approx(whole["nll"], abs=0.01)
    assert "a seeded sample of 20,000 of the 84,751 pairs" in summary["warnings"][0]


@given(st.lists(HYPOTHESES, max_size=20), st.integers(0, 99))
def test_no_measure_depends_on_the_order_of_the_rows_or_the_names_of_the_hypotheses(rows, seed):
    scores = pd.DataFrame([(0, 1, 0.5), (0, 0, 0.0), *rows], columns=["problem", "grade", "score"])
    scores = scores.assign(system="a", seed="", hypothesis=scores.index)
    shuffled = scores.sample(frac=1, random_state=seed).assign(hypothesis=range(len(scores)))
    before, after = (analysis.summarize(table)["systems"]["a"] for table in (scores, shuffled))
    for measure in {*METRICS, "nll", "brier", "ece", "temperature"}.intersection(before):
        assert after[measure] == pytest.approx(before[measure]), measure
