"""What a table of scores says beyond its final scores: paired seeds, the search, and how training went."""

import json
import shlex
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from analysis import report, summarize
from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from analysis.verdicts.searches import read_searches
from tests.simulated import calibrated_gaps, simulate, table, toy_plan


def first(*tables, metric="pair_accuracy", **options):
    return next(c for c in summarize(pd.concat(tables), **options)["comparisons"] if c["metric"] == metric)


def with_accuracy(*percents, problems=100):
    """Each row is right on so many problems in a hundred."""
    return np.array([np.where(np.arange(problems) % 100 < percent, 1.0, -1.0) for percent in percents])


def searched(system, *percents):
    rows = table(system, with_accuracy(*percents))
    return rows.assign(phase="search", trial=2 * rows["seed"], seed=7)


def twins(seeds=10, problems=2000, edge=0.0):
    """Two systems that share each seed's luck and most of its answers."""
    generator = np.random.default_rng(0)
    shared = generator.normal(0.6, 1, (seeds, problems)) + generator.normal(0, 0.3, (seeds, 1))
    a, b = shared + generator.normal(0, 0.1, (2, seeds, problems))
    return table("a", a + edge).assign(study="s"), table("b", b).assign(study="s")


def test_seeds_are_paired_only_within_a_study_and_when_they_are_the_same():
    a, b = twins(edge=0.05)
    found = first(a, b)
    assert (found["paired"], found["verdict"]) == (True, "better")
    for x, y in [(a.assign(study=""), b.assign(study="")), (a, b.assign(study="t")), (a, b[b["seed"] > 0])]:
        found = first(x, y, baseline="b")
        assert (found["paired"], found["verdict"]) == (False, "inconclusive")


def test_the_interval_of_paired_seeds_by_hand():
    gaps_a, gaps_b = calibrated_gaps(np.random.default_rng(0), (2, 4, 60))
    differences = (gaps_a > 0).astype(float) - (gaps_b > 0)
    rest = differences - differences.mean(axis=0) - differences.mean(axis=1, keepdims=True) + differences.mean()
    noise = (rest**2).sum() / (3 * 59) / differences.size
    of_problems = max(0, stats.sem(differences.mean(axis=0)) ** 2 - noise)
    of_seeds = max(noise, stats.sem(differences.mean(axis=1)) ** 2)
    freedom = (of_problems + of_seeds) ** 2 / (of_problems**2 / 59 + of_seeds**2 / 3)
    found = first(table("a", gaps_a).assign(study="s"), table("b", gaps_b).assign(study="s"))
    expected = stats.t.interval(0.95, freedom, differences.mean(), np.sqrt(of_problems + of_seeds))
    assert (found["low"], found["high"]) == pytest.approx(expected)


def test_a_win_that_hangs_on_one_lucky_trial_is_one_between_recipes():
    a, b = twins(edge=0.1)
    fixed = first(a, b)
    assert (fixed["verdict"], fixed["as_tuned"]) == ("better", None)
    steady = first(a, b, searched("a", 70, 70, 65), searched("b", 67, 67, 62))
    lucky = first(a, b, searched("a", 55, 70, 55), searched("b", 66, 67, 66))
    assert steady["as_tuned"] == lucky["as_tuned"] == {key: fixed[key] for key in lucky["as_tuned"]}
    assert list(lucky["as_tuned"]) == ["low", "high", "p", "verdict", "equivalent", "gain_ruled_out"]
    assert (steady["verdict"], lucky["verdict"], lucky["limited_by"]) == ("better", "inconclusive", "search")
    assert steady["sentence"].startswith("On pair accuracy, a is better than b")
    assert lucky["sentence"].startswith("On pair accuracy, the a recipe is better than the b recipe")
    assert "another could reverse" in lucky["sentence"]


@pytest.mark.parametrize("seed", range(6))
def test_the_searchs_luck_never_shows_more_than_the_recipes_do(seed):
    generator = np.random.default_rng(seed)
    tables = [table(name, calibrated_gaps(generator, (2, 80), generator.uniform(0.5, 2))) for name in "abc"]
    tables += [searched(name, *generator.integers(60, 64, 9)) for name in "abc"]
    for found in summarize(pd.concat(tables))["comparisons"]:
        tuned = found["as_tuned"]
        assert found["low"] <= tuned["low"] <= tuned["high"] <= found["high"]
        assert found["verdict"] in ("inconclusive", tuned["verdict"])
        assert (found["verdict"] != "inconclusive") == (found["p"] < 0.05) == (found["low"] * found["high"] > 0)


def test_whether_training_helped_is_one_test_of_the_winner_in_validation():
    a, b = twins(seeds=4, problems=200)
    untrained = table("untrained", with_accuracy(60, problems=200), seeds=[""]).assign(study="s")
    summary = summarize(pd.concat([a, b, a.assign(system="c"), untrained, searched("a", 60), searched("b", 70)]))
    levels = {each["a"]: each["level"] for each in summary["comparisons"][:6] if each["b"] == "untrained"}
    assert (levels["b"], min(levels["a"], levels["c"])) == (0.05, 0.025)


def test_a_failed_trial_is_left_out_of_the_search():
    a, b = twins(edge=0.1)
    whole = searched("a", 60, 70, 65)
    one_fold = searched("a", 100).assign(trial=1).query("problem < 50")
    assert first(a, b, whole, one_fold, searched("b", 55, 70, 60)) == first(a, b, whole, searched("b", 55, 70, 60))


def test_the_searchs_own_metric_picks_its_winner():
    rankings = {0: [9, 0, 1, 2], 1: [2, 3, 1, 0], 2: [0, 1, 2, 3]}  # their pair accuracies are 1/2, 5/6 and 0
    rows = [(trial, at, 3 - at, score) for trial, scores in rankings.items() for at, score in enumerate(scores)]
    trials = pd.DataFrame(rows, columns=["trial", "hypothesis", "grade", "score"])
    trials = trials.assign(system="a", seed=0, problem="p", phase="search")
    for metric, winner in (("accuracy", 0), ("", 1)):
        searches, _ = read_searches(trials.assign(search_metric=metric), ["a"])
        assert searches["a"].winners["a"].number == winner


def test_search_rows_that_cannot_be_read_cost_only_the_search_term():
    a, b = twins(seeds=2, problems=50)
    summary = summarize(pd.concat([a, b, searched("a", 60, 70), searched("a", 60, 70)]))
    assert summary["comparisons"] == summarize(pd.concat([a, b]))["comparisons"]
    assert "leave out the luck of its search, in whose rows a hypothesis is scored twice" in summary["warnings"][0]


def test_close_systems_are_equivalent_within_the_tolerance():
    found = first(*twins())
    assert (found["verdict"], found["equivalent"]) == ("inconclusive", True)
    assert found["sentence"].startswith("On pair accuracy, a is equivalent to b, with a difference of ")
    assert first(*twins(), tolerance=0.1)["equivalent"] is False
    assert first(*twins(), metric="calibration_loss")["equivalent"] is None
    assert first(*twins(edge=0.03))["sentence"].endswith("which lies within 2 points.")
    with pytest.raises(ValueError, match="the tolerance must be above 0"):
        first(*twins(), tolerance=float("nan"))


def test_equivalence_goes_by_the_share_of_collapsed_seeds():
    a, b = twins()
    one, two = (first(a.assign(train_pair_accuracy=np.where(a["seed"] < n, 0.5, 0.9)), b) for n in (1, 2))
    assert (one["equivalent"], two["equivalent"]) == (True, None)
    assert "collapsed seeds" in two["sentence"]


@pytest.mark.parametrize(("problems", "equivalent"), [(100, False), (500, True)])
def test_the_number_of_problems_bounds_the_difference_of_systems_that_choose_alike(problems, equivalent):
    a, _ = twins(problems=problems)
    found, bound = first(a, a.assign(system="b")), stats.binomtest(0, problems).proportion_ci().high
    assert (found["low"], found["high"], found["equivalent"]) == (
        pytest.approx(-bound),
        pytest.approx(bound),
        equivalent,
    )


def test_a_gain_that_the_interval_excludes_is_ruled_out_first():
    # a is right on 20 problems that b fails, and b on 30 that a fails: -2.0, from -4.8 to +0.8.
    a = table("a", np.repeat([1, -1, 1], [20, 30, 450]), seeds=[""])
    b = table("b", np.repeat([-1, 1, 1], [20, 30, 450]), seeds=[""])
    assert (first(a, b)["gain_ruled_out"], first(b, a)["gain_ruled_out"]) == ("a", "a")
    assert "which rules out a lead of 2 points for a." in first(b, a)["sentence"]
    assert [first(a, b, tolerance=points)["gain_ruled_out"] for points in (0.5, 5)] == [None, None]


def test_scores_are_called_sharper_or_softer_and_never_better_for_it():
    a, b = table("a", np.full(50, np.log(9)), seeds=[""]), table("b", np.log([3, 4] * 25), seeds=[""])
    summary = summarize(pd.concat([a, b]))
    [found] = summary["confidence"]
    assert (found["direction"], found["difference"]) == ("sharper", pytest.approx(0.9 - (0.75 + 0.8) / 2))
    assert summarize(pd.concat([b, a]))["confidence"][0]["direction"] == "softer"
    assert "confidence" not in {each["metric"] for each in summary["comparisons"]}


def test_looks_share_the_level():
    a, b = twins(edge=0.02)
    once, four = first(a, b), first(a.assign(looks=4), b.assign(looks=4))
    assert (four["p"], four["level"]) == pytest.approx((4 * once["p"], 0.05 / 4))
    assert four["low"] < once["low"]


@pytest.mark.parametrize("seed", range(8))
def test_an_interval_excludes_zero_just_when_there_is_a_verdict(seed):
    generator = np.random.default_rng(seed)
    tables = [table(name, calibrated_gaps(generator, (3, 80), generator.uniform(0.5, 2))) for name in "abcd"]
    for found in summarize(pd.concat(tables).assign(looks=1 + seed % 3))["comparisons"]:
        assert (found["verdict"] != "inconclusive") == (found["p"] < 0.05) == (found["low"] * found["high"] > 0)


def test_an_open_question_says_what_would_settle_it():
    a, b = calibrated_gaps(np.random.default_rng(0), (2, 3, 2000))
    found = first(table("a", a), table("b", b))
    assert (found["limited_by"], found["equivalent"]) == ("seeds", False)
    assert "To show a gap of 2 points, it needs about" in found["sentence"]
    found = first(table("a", a[:1, :500], seeds=[""]), table("b", b[:1, :500], seeds=[""]))
    # At a second look, n = (3.08 / 0.02)² times the variance of the differences and 1.063, to two digits.
    needed = 100 * np.ceil(
        1.063 * (3.084 / 0.02) ** 2 * np.var((a[0, :500] > 0) * 1.0 - (b[0, :500] > 0), ddof=1) / 100
    )
    assert found["limited_by"] == "problems"
    assert f"To show a gap of 2 points, it needs about {needed:,.0f} test" in found["sentence"]


@pytest.mark.parametrize("seed", range(20))
def test_no_interval_leaves_the_range_of_its_measure(seed):
    generator = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product(
        [["a", "b"], range(2), range(generator.integers(2, 5)), range(3)],
        names=["system", "seed", "problem", "hypothesis"],
    ).to_frame(index=False)
    summary = summarize(rows.assign(grade=rows["hypothesis"], score=generator.normal(size=len(rows))))
    ranges = {"calibration_loss": (-np.inf, np.inf), "scaled_nll": (0, np.inf)}
    ranges |= {"spearman": (-1, 1), "spearman_across": (-1, 1), "pearson_across": (-1, 1)}
    for comparison in summary["comparisons"]:
        lowest, highest = ranges.get(comparison["metric"], (0, 1))
        assert lowest - highest <= comparison["low"] <= comparison["high"] <= highest - lowest
        assert comparison["detectable"] <= highest - lowest
        low, high = summary["systems"]["a"]["interval"][comparison["metric"]] or (lowest, highest)
        assert lowest <= low <= high <= highest


def test_other_precisions_and_undertrained_systems_are_pointed_out():
    a, b = (rows.assign(precision="fp32", train_pair_accuracy=0.9) for rows in twins(seeds=2, problems=50))
    assert summarize(pd.concat([a, b]))["warnings"] == []
    undertrained, precision = summarize(
        pd.concat([a.assign(train_pair_accuracy=0.75 + 0.2 * a["seed"]), b.assign(precision="bf16")])
    )["warnings"]
    assert undertrained.startswith("Some seeds look undertrained: 1 of 2 for a.")
    assert precision.startswith("a ran in fp32, and b in bf16.")


def test_a_study_its_scores_and_their_file_give_the_same_verdicts(tmp_path):
    simulate(toy_plan(tmp_path / "study", "search.trials=4", "final.seeds=3"))
    scores = analysis.load(tmp_path / "study").scores
    scores.to_parquet(tmp_path / "scores.parquet")
    comparisons = summarize(scores)["comparisons"]
    assert comparisons[0]["paired"]
    assert comparisons != summarize(scores.query("phase == 'final'"))["comparisons"]
    for name in ("study", "scores.parquet"):
        assert to_json(gather([tmp_path / name]))["comparisons"] == comparisons


def test_the_report_takes_a_tolerance_and_gives_the_command_that_adds_seeds(tmp_path, monkeypatch, capsys):
    folder = tmp_path / "my  study"
    simulate(toy_plan(folder, "data=toy", "search.trials=0", "final.seeds=4"))
    monkeypatch.setattr(sys, "argv", ["report", str(folder), "--tolerance", "15"])
    assert report.main() == 0
    command = shlex.split(capsys.readouterr().out.partition("python -m study.search")[2].splitlines()[0])
    seeds = command[2].removeprefix("final.seeds=")
    assert command == ["--out", str(folder), f"final.seeds={seeds}", "tolerance=15"]
    assert str(tmp_path) not in (folder / "report.html").read_text()
    sentence = json.loads((folder / "summary.json").read_text())["comparisons"][0]["sentence"]
    assert sentence.endswith(f"To show a gap of 15 points, it needs about {seeds} seeds.")


def test_a_trial_that_repeats_another_counts_in_the_luck_of_the_search(tmp_path):
    simulate(toy_plan(tmp_path, "search.trials=5", "search.space.learning_rate=[2e-5, 5e-5]"))
    evidence = gather([tmp_path])
    trials = evidence.studies[0].trials
    assert trials.query("loss == 'cross_entropy'")["value"].nunique() == 2
    for system in evidence.systems:
        expected = trials["value"][trials["loss"] == system.name].tolist()
        assert list(map(system.search.value, system.search.trials)) == pytest.approx(expected)
