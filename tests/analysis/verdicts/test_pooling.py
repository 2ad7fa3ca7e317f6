import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import summarize, tables
from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from analysis.verdicts.pooling import random_effects
from tests.simulated import calibrated_gaps, simulate, table, toy_plan
from tests.tiny import toy_problems
from trainables.data.catalog import Dataset


def test_test_sets_that_agree_are_weighed_by_their_precision():
    estimate, spread, _ = random_effects(np.array([1.0, 2.0]), np.array([1.0, 2.0]))
    assert (estimate.value, estimate.error, estimate.freedom, spread) == pytest.approx((1.2, 0.8**0.5, 1, 0))


def test_with_equal_errors_and_much_disagreement_it_is_the_t_test_over_test_sets():
    values = np.array([1.0, 5.0, 3.0, 9.0])
    estimate, spread, _ = random_effects(values, np.ones(4))
    assert estimate.interval() == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert spread**2 == pytest.approx(values.var(ddof=1) - 1)


def test_a_tables_test_sets_are_pooled_though_their_ids_are_alike():
    generator = np.random.default_rng(0)
    parts = [
        table(name, calibrated_gaps(generator, 300, mean), seeds=[""]).assign(test=test)
        for test in "wxyz"
        for name, mean in (("a", 3), ("b", 0.5))
    ]
    summary = summarize(pd.concat(parts))
    pooled, own = summary["pooled"][0], [test["comparisons"][0]["difference"] for test in summary["tests"].values()]
    assert (pooled["a"], pooled["verdict"], pooled["problems"]) == ("a", "better", 1200)
    assert [part["difference"] for part in pooled["test_sets"].values()] == pytest.approx(own)
    assert summary["comparisons"][0].keys() <= pooled.keys()


def test_studies_on_one_test_set_count_once_and_no_two_test_sets_are_ranked(tmp_path):
    for name, seed in (("x", 1), ("again", 1), ("y", 2)):
        data = Dataset(name=f"toy{seed}", train=toy_problems(40), test=toy_problems(30, seed=seed))
        simulate(toy_plan(tmp_path / name, "search.trials=0", data=data, revision=name))
    assert to_json(gather([tmp_path / "x", tmp_path / "again"]))["pooled"] == []

    evidence = gather([tmp_path / name for name in ("x", "again", "y")])
    summary = to_json(evidence)
    x, again, y = (each["difference"] for each in summary["comparisons"] if each["metric"] == "pair_accuracy")
    parts = {name: part["difference"] for name, part in summary["pooled"][0]["test_sets"].items()}
    assert parts == pytest.approx({"toy1": (x + again) / 2, "toy2": y})
    assert tables.headline(evidence).columns == ["System", "toy1", "toy2"]
