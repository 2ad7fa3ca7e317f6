"""Calibration against people's votes, correlations over every graded row, and scores that are no log-odds."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import jensenshannon
from scipy.special import softmax
from scipy.stats import pearsonr, spearmanr

from analysis import plots, summarize
from analysis.gathering.gather import gather
from tests.simulated import simulate, table, toy_plan
from trainables import read_problems
from trainables.data.catalog import Dataset, load_dataset


def voted(votes, scores, system="a"):
    problem, hypothesis = np.indices(np.shape(votes)).reshape(2, -1)
    columns = {"problem": problem, "hypothesis": hypothesis, "grade": np.ravel(votes), "score": np.ravel(scores)}
    return pd.DataFrame({"system": system, "seed": "", **columns, "votes": np.ravel(votes)})


@pytest.mark.parametrize("choices", [2, 4])
def test_the_logarithms_of_the_votes_are_perfectly_calibrated(choices):
    votes = np.random.default_rng(0).integers(1, 9, (200, choices))
    summary = summarize(pd.concat([voted(votes, np.log(votes)), voted(votes, 5 * np.log(votes), "sharp")]))
    exact, sharp = summary["systems"].values()
    for name in ("brier", "ece", "calibration_loss", "js_distance", "scaled_js_distance"):
        assert exact[name] == pytest.approx(0, abs=1e-6), name
    assert (exact["temperature"], exact["tendency"], exact["ece_floor"]) == (pytest.approx(1), "no clear bias", None)
    assert (sharp["temperature"], sharp["tendency"]) == (pytest.approx(5), "over-confident")
    assert sharp["scaled_js_distance"] == pytest.approx(0, abs=1e-6)
    assert {c["metric"]: c["verdict"] for c in summary["comparisons"]}["js_distance"] == "better"


def test_an_even_split_counts_in_calibration_and_not_in_accuracy():
    # The scorer says 80% both times, where people said 50% and 100%.
    summary = summarize(voted([[5, 5], [10, 0]], [[np.log(4), 0]] * 2))
    test = summary["systems"]["a"]
    assert (test["problems"], test["pairs"], test["accuracy"], summary["warnings"]) == (2, 1, 1, [])
    assert test["brier"] == pytest.approx((0.3**2 + 0.2**2) / 2)
    assert test["nll"] == pytest.approx(-(1.5 * np.log(0.8) + 0.5 * np.log(0.2)) / 2)
    assert test["ece"] == pytest.approx(0.05)


def test_the_distance_is_scipys():
    generator = np.random.default_rng(0)
    votes, scores = generator.multinomial(4, [0.6, 0.3, 0.1], 50), generator.normal(0, 3, (50, 3))
    expected = jensenshannon(votes, softmax(scores, axis=1), axis=1).mean()
    assert summarize(voted(votes, scores))["systems"]["a"]["js_distance"] == pytest.approx(expected)


def test_systems_with_and_without_votes_are_not_compared_on_calibration():
    votes = np.random.default_rng(0).integers(1, 9, (20, 2))
    summary = summarize(pd.concat([voted(votes, votes), voted(votes, votes, "b").drop(columns="votes")]))
    assert "calibration_loss" not in {comparison["metric"] for comparison in summary["comparisons"]}
    assert "do not have the same votes" in summary["warnings"][-1]


@pytest.mark.parametrize(
    ("votes", "message"),
    [([-1, 2], "zero or more, not '-1'"), (["x", 2], "not 'x'"), ([1, None], "only some"), ([0, 0], "no votes at all")],
)
def test_impossible_votes_are_refused(votes, message):
    with pytest.raises(ValueError, match=message):
        summarize(table("a", [1]).assign(votes=votes))


def test_correlations_across_premises_use_every_graded_row():
    grade, noise = np.random.default_rng(0).random((2, 40))
    problem = np.r_[np.arange(30), np.arange(10)]  # twenty premises have one hypothesis
    rows = {
        "system": "a",
        "seed": "",
        "problem": problem,
        "hypothesis": range(40),
        "grade": grade,
        "score": grade + noise,
    }
    test = summarize(pd.DataFrame(rows))["systems"]["a"]
    assert test["problems"] == 10
    assert test["spearman_across"] == pytest.approx(spearmanr(grade, grade + noise).statistic)
    assert test["pearson_across"] == pytest.approx(pearsonr(grade, grade + noise).statistic)


def test_scores_that_are_no_log_odds_get_no_calibration():
    gaps = np.random.default_rng(0).normal(1, 1, (2, 50))
    summary = summarize(pd.concat([table("a", gaps), table("counts", gaps).assign(log_odds=False)]))
    plain, counts = summary["systems"].values()
    assert plain.keys() == counts.keys()
    assert {counts[key] for key in ("nll", "scaled_ece", "calibration_loss", "temperature", "tendency")} == {None}
    assert [comparison["metric"] for comparison in summary["comparisons"]] == ["pair_accuracy", "accuracy"]


@pytest.mark.parametrize(
    ("text", "votes"),
    [
        ("premise,choice1,choice2,v1,v2\np,a,b,3,1\nq,c,d,2,2", ["v1", "v2"]),
        ('premise,choice1,choice2,v\np,a,b,"[3, 1]"\nq,c,d,"[2, 2]"', "v"),
        ("premise,hypothesis,v\np,a,2\np,b,1\np,a,1\nq,c,2\nq,d,2", "v"),
    ],
)
def test_votes_are_read_in_either_layout_and_an_even_split_is_kept(tmp_path, text, votes):
    (tmp_path / "a.csv").write_text(text)
    problems = read_problems(tmp_path / "a.csv", columns={"votes": votes})
    assert [(p.votes, p.grades) for p in problems] == [((3, 1), (0.75, 0.25)), ((2, 2), (0.5, 0.5))]
    (tmp_path / "a.csv").write_text(text.replace("2,2", "2,-2").replace("2, 2", "2").replace("q,d,2", "q,d,x"))
    with pytest.raises(ValueError, match=r"a\.csv: row \d: .*votes"):
        read_problems(tmp_path / "a.csv", columns={"votes": votes})


def test_a_study_is_searched_and_judged_by_the_distance_from_the_votes(tmp_path):
    rows = [f"p{n},a{n},b{n},{n % 11},{10 - n % 11}" for n in range(60)]
    (tmp_path / "a.csv").write_text("\n".join(["premise,choice1,choice2,v1,v2", *rows]))
    problems = read_problems(tmp_path / "a.csv", columns={"votes": "v1,v2"})
    data = Dataset(name="voted", train=problems[:30], test=problems[30:])
    simulate(toy_plan(tmp_path / "study", "search.metric=js_distance", data=data))
    evidence = gather([tmp_path / "study"])
    [study] = evidence.studies
    first = study.scores.query("phase == 'search' and trial == 0")
    votes, scores = (first[column].to_numpy(float).reshape(-1, 2) for column in ("votes", "score"))
    expected = jensenshannon(votes, np.exp(scores), axis=1)
    assert study.trials["value"][0] == pytest.approx(expected.mean())
    assert [each.problems for each in evidence.verdicts("js_distance", "scaled_js_distance")] == [30, 30]
    assert list(plots.votes(evidence).panels) == ["margin", "cross_entropy"]


def test_chaosnli(real_data):
    data = load_dataset("chaosnli", data_dir=real_data)
    problems = data.train + data.test
    assert (len(problems), sum(not p.is_ordered for p in problems), {sum(p.votes) for p in problems}) == (
        1532,
        8,
        {100},
    )
    assert sum(0 in p.votes for p in problems) == 114
