import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import summarize
from analysis.measures.calibration import cross_fit_temperatures
from analysis.measures.pairs import pair_credit, pair_nll
from analysis.measures.samples import sample_of_mean
from analysis.verdicts.intervals import estimate_difference
from tests.simulated import calibrated_gaps, table


def compare(*tables, metric="pair_accuracy", **options):
    return [c for c in summarize(pd.concat(tables), **options)["comparisons"] if c["metric"] == metric]


def trained(generator, shared, accuracy, seeds):
    """Gaps like a fine-tuned BERT's on COPA: problems differ in difficulty, for each system a little differently,
    and a seed's accuracy varies by about 2.5 points."""
    own = generator.normal(0, 0.3, len(shared))
    noise = generator.normal(0, np.sqrt(1 - 0.8**2 - 0.3**2), (seeds, len(shared)))
    return stats.norm.ppf(accuracy) + generator.normal(0, 0.07, (seeds, 1)) + 0.8 * shared + own + noise


def difference(a, b):
    """Of two systems' values, of shape (seeds, problems)."""
    return estimate_difference(*(sample_of_mean(np.ones(a.shape[1]), values) for values in (a, b)))


def rejections(runs, seeds, measure, accuracies):
    generator, found = np.random.default_rng(0), 0
    for _ in range(runs):
        shared = generator.normal(size=500)
        a, b = (measure(trained(generator, shared, accuracy, seeds)) for accuracy in accuracies)
        found += difference(a, b).p < 0.05
    return found / runs


def calibration_loss(gaps):
    fold = np.arange(500) % 5
    return pair_nll(gaps) - pair_nll(np.array([row / cross_fit_temperatures(row, fold)[fold] for row in gaps]))


@pytest.mark.parametrize(("seeds", "measure"), [(2, pair_credit), (5, pair_credit), (3, calibration_loss)])
def test_equal_systems_are_seldom_called_different(seeds, measure):
    assert rejections(400, seeds, measure, (0.73, 0.73)) <= 0.05 + 0.02  # two standard errors of 400 runs


def test_five_seeds_find_a_gap_of_ten_points():
    assert rejections(100, 5, pair_credit, (0.78, 0.68)) >= 0.95


def test_a_constant_scorer_is_not_called_better_calibrated():
    generator, constant = np.random.default_rng(0), table("constant", np.zeros((3, 500)))
    for _ in range(5):
        comparisons = summarize(pd.concat([constant, table("b", calibrated_gaps(generator, (3, 500)))]))["comparisons"]
        verdicts = {c["metric"]: c["verdict"] for c in comparisons}
        assert verdicts["calibration_loss"] != "better"
        assert verdicts["scaled_nll"] == "worse"


def test_nor_is_a_perfectly_calibrated_one_called_better_than_a_constant_one():
    generator, constant = np.random.default_rng(0), table("constant", np.zeros(500), seeds=[""])
    perfect = (table("b", calibrated_gaps(generator, 500), seeds=[""]) for _ in range(40))
    assert sum(compare(constant, each, metric="calibration_loss")[0]["p"] < 0.05 for each in perfect) <= 2


def test_a_verdict_is_said_of_the_first_system():
    generator = np.random.default_rng(0)
    strong, weak = (
        table("a", 9 * calibrated_gaps(generator, (3, 300), 2)),
        table("b", calibrated_gaps(generator, (3, 300), 0.2)),
    )
    [accuracy], [calibration] = compare(strong, weak), compare(strong, weak, metric="calibration_loss")
    assert 0 < accuracy["low"] < accuracy["difference"] < accuracy["high"]
    assert accuracy["sentence"].startswith("On pair accuracy, a is better than b, with a lead of ")
    assert (calibration["verdict"], calibration["difference"] > 0) == ("worse", True)
    assert compare(weak, strong)[0]["verdict"] == "worse"


def test_one_seed_is_inconclusive_but_a_deterministic_system_is_not():
    right, half = np.ones(100), np.arange(100) % 2 - 0.5
    [once] = compare(table("a", right), table("b", half))
    assert (once["verdict"], once["difference"], once["p"]) == ("inconclusive", 0.5, None)
    assert "rests on one seed" in once["sentence"]
    assert compare(table("a", right, seeds=[None]), table("b", half, seeds=[""]))[0]["verdict"] == "better"


def test_identical_systems_and_a_few_unanimous_problems_are_inconclusive():
    gaps = calibrated_gaps(np.random.default_rng(0), (1, 100))
    [same] = compare(table("a", gaps, seeds=[""]), table("b", 5 * gaps, seeds=[""]), metric="scaled_nll")
    assert (same["verdict"], same["p"]) == ("inconclusive", 1)
    [few] = compare(table("a", np.ones(3), seeds=[""]), table("b", -np.ones(3), seeds=[""]))
    assert (few["verdict"], few["p"]) == ("inconclusive", 0.25)


def test_an_inconclusive_verdict_says_what_could_have_been_found():
    a, b = calibrated_gaps(np.random.default_rng(0), (2, 10, 500))
    [found] = compare(table("a", a), table("b", b))
    assert found["detectable"] == pytest.approx((found["high"] - found["difference"]) * 2.8 / 1.96, rel=0.02)
    assert f"could have detected a difference of about {100 * found['detectable']:.1f} points" in found["sentence"]


def test_copies_of_a_problem_in_its_group_add_no_evidence():
    a, b = calibrated_gaps(np.random.default_rng(0), (2, 3, 40))
    [once] = compare(table("a", a), table("b", b))
    [copied] = compare(table("a", np.tile(a, 5)).assign(group=lambda t: t["problem"] % 40), table("b", np.tile(b, 5)))
    assert (copied["low"], copied["high"]) == pytest.approx((once["low"], once["high"]))


def test_pairs_are_corrected_together_and_a_baseline_makes_fewer():
    generator = np.random.default_rng(0)
    tables = [
        table(name, calibrated_gaps(generator, (3, 200), mean)) for name, mean in zip("abc", (3, 1, 0.9), strict=True)
    ]
    raw = [compare(tables[i], tables[j])[0]["p"] for i, j in [(0, 1), (0, 2), (1, 2)]]
    assert min(c["p"] for c in compare(*tables)) == pytest.approx(3 * min(raw))
    assert [(c["a"], c["b"]) for c in compare(*tables, baseline="b")] == [("a", "b"), ("c", "b")]
    with pytest.raises(ValueError, match="the baseline z is not among the systems"):
        compare(*tables, baseline="z")


def test_systems_are_compared_on_the_problems_they_share():
    a, b = table("a", [[1, 1, -1, -1]] * 2), table("b", [[1, -1]] * 2)
    [shared] = compare(a, b.assign(problem=b["problem"].astype(str), hypothesis=b["hypothesis"] + 1))
    assert (shared["problems"], shared["difference"]) == (2, 0.5)
    assert "share no problems" in summarize(pd.concat([a, b.assign(problem=b["problem"] + 9)]))["warnings"][0]
    for base in (0, 1):
        with pytest.raises(ValueError, match="problem 0 has different grades for a and for b"):
            compare(a, b.assign(grade=1 - b["grade"], hypothesis=b["hypothesis"] + base))
