from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from sklearn.metrics import ndcg_score

import analysis
from analysis.measures.agreement import ndcg, reciprocal_rank, spearman_across, spearman_within
from tests.simulated import simulate, table, toy_plan
from tests.tiny import toy_problems
from trainables.data.catalog import Dataset


@pytest.fixture
def shuffled():
    """Problems of two to five hypotheses, with many ties among grades and scores, in no order."""
    generator = np.random.default_rng(0)
    grades = [[1, 5, *generator.integers(1, 6, size)] for size in generator.integers(0, 4, 60)]
    problem, grade = np.repeat(range(60), list(map(len, grades))), np.concatenate(grades).astype(float)
    order = generator.permutation(len(problem))
    return problem[order], grade[order], generator.integers(0, 3, len(problem)).astype(float)


def each(measure, problem, grade, score):
    return [measure(grade[problem == number], score[problem == number]) for number in range(problem.max() + 1)]


def test_rank_correlation_is_scipys(shuffled):
    expected = each(lambda grade, score: spearmanr(grade, score).statistic if np.ptp(score) else 0, *shuffled)
    np.testing.assert_allclose(spearman_within(*shuffled), expected, atol=1e-12)
    _, grade, score = shuffled
    counts = np.random.default_rng(1).integers(0, 3, len(grade))
    resampled = spearmanr(np.repeat(grade, counts), np.repeat(score, counts)).statistic
    assert spearman_across(np.arange(len(grade)), grade, score)(counts.astype(float)) == pytest.approx(resampled)


def test_ndcg_is_scikit_learns_and_negative_grades_start_at_zero(shuffled):
    problem, grade, score = shuffled
    np.testing.assert_allclose(ndcg(*shuffled), each(lambda grade, score: ndcg_score([grade], [score]), *shuffled))
    np.testing.assert_allclose(ndcg(problem, grade - 9, score), ndcg(problem, grade - 1, score))


def test_reciprocal_rank_is_the_mean_over_all_ways_to_break_ties(shuffled):
    def plain(grade, score):
        orders = [order for order in permutations(range(len(grade))) if (np.diff(score[list(order)]) <= 0).all()]
        return np.mean([1 / (1 + grade[list(order)].argmax()) for order in orders])

    np.testing.assert_allclose(reciprocal_rank(*shuffled), each(plain, *shuffled))


def graded(system, generator, *, drift):
    """Scores that rank alike within a premise, but lie `drift` apart from one premise to the next."""
    seed, problem, grade = np.indices((3, 100, 4)).reshape(3, -1)
    score = grade + generator.normal(size=len(grade)) + drift * generator.normal(size=100)[problem]
    columns = {"system": system, "seed": seed, "problem": problem, "hypothesis": grade, "grade": grade, "score": score}
    return pd.DataFrame(columns)


def test_only_the_correlation_across_premises_sees_scores_that_drift():
    generator = np.random.default_rng(0)
    summary = analysis.summarize(pd.concat([graded("a", generator, drift=0), graded("b", generator, drift=2)]))
    verdicts = {c["metric"]: c["verdict"] for c in summary["comparisons"]}
    assert [verdicts[m] for m in ("spearman_across", "spearman", "ndcg", "mrr")] == ["better", *["inconclusive"] * 3]
    means = [band["mean"] for band in summary["systems"]["a"]["by_grade"]]
    assert means == pytest.approx([-1.5, -0.5, 0.5, 1.5], abs=0.15)


def test_two_way_problems_get_no_graded_measures():
    assert "ndcg" not in analysis.summarize(table("a", [[1, -1, 2]]))["systems"]["a"]


@pytest.mark.parametrize("metric", ["accuracy", "spearman", "ndcg", "mrr"])
def test_the_search_maximises_its_metric(tmp_path, metric):
    data = Dataset(name="toy", train=toy_problems(40, graded=True), test=toy_problems(10, seed=1, graded=True))
    state = simulate(
        toy_plan(tmp_path, f"search.metric={metric}", "search.folds=1", data=data), lambda _: {"skill": 0.2}
    )
    results = analysis.load(tmp_path)
    search = state.trials.search
    for trial, value in enumerate(map(search.value, search.trials)):
        rows = results.scores.query(f"phase == 'search' and trial == {trial}").assign(phase="final")
        [measured] = analysis.summarize(rows)["systems"].values()
        assert (measured["problems"], measured[metric]) == (8, pytest.approx(value))
    assert set(results.trials["trial"][results.trials["best"]]) == {winner.trial for winner in state.trials.winners()}
