"""A sentence, a table and summary.json cannot tell one comparison in two ways."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis import tables
from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from analysis.record.schema import Phase
from analysis.tables.table import PValue, Table
from analysis.text.answers import describe_setting, find_answers
from analysis.text.comparisons import describe_size
from analysis.text.methods import describe_methods
from analysis.text.taking import describe_best_trials
from analysis.verdicts.comparison import Outcome
from tests.docs.records import evidence as recorded
from tests.simulated import begin_study, calibrated_gaps, simulate, store_fit, table, toy_plan

NUMBER = r"[-+]?\d+\.\d+"


def drawn(seed, path):
    """Two systems that are alike enough for any outcome to occur."""
    generator = np.random.default_rng(seed)
    shared = calibrated_gaps(generator, (4, 400))
    a, b = shared + generator.normal(generator.normal(0, 0.05, (2, 1, 1)), generator.uniform(0.02, 0.5), (2, 4, 400))
    pd.concat([table("a", a), table("b", b)]).assign(study="s").to_csv(path)
    return gather([path])


def test_the_sentence_and_the_table_have_the_word_and_the_figures_of_the_summary(tmp_path):
    seen = set()
    for seed in range(16):
        evidence = drawn(seed, tmp_path / "a.csv")
        found, sentence = to_json(evidence)["comparisons"][0], find_answers(evidence)[0].sentence
        shown = tables.verdicts(evidence)
        row = dict(zip(shown.columns, shown.cells()[0], strict=True))
        word = "equivalent" if found["equivalent"] and found["verdict"] == "inconclusive" else found["verdict"]
        seen.add(word)
        assert row["Verdict"] == word
        assert {"worse": "b is better than a", "better": "a is better than b"}.get(word, f" is {word}") in sentence

        in_table = list(map(float, re.findall(NUMBER, f"{row['Difference']} {row['95% interval']}")))
        in_sentence = re.findall(NUMBER, sentence)
        assert in_table == pytest.approx([100 * found[key] for key in ("difference", "low", "high")], abs=0.05)
        if word in ("better", "worse"):  # a lead has no sign that the table could contradict
            assert not any(number[0] in "+-" for number in in_sentence)
            assert sorted(map(float, in_sentence)) == sorted(map(abs, in_table))
        else:
            assert list(map(float, in_sentence)) == in_table
    assert seen == {"better", "worse", "equivalent", "inconclusive"}


@pytest.mark.parametrize(
    ("verdict", "interval", "shown"),
    [
        ("worse", (-0.064, -0.0003), "0.03 to 6.40"),
        ("inconclusive", (-0.064, 0.0003), "-6.40 to +0.03"),
        ("inconclusive", (-0.02004, 0.01), "-2.004 to +1.000"),
        ("inconclusive", (-0.031, 0.012), "-3.1 to +1.2"),
    ],
)
def test_rounding_never_puts_an_interval_on_the_other_side_of_its_verdict(verdict, interval, shown):
    comparison = replace(recorded("paper").comparisons[0], verdict=verdict, interval=interval)
    assert describe_size(comparison).endswith(f"interval {shown})")


def test_a_significant_p_is_never_shown_as_the_level():
    assert Table(name="t", title="T", note="", rows=[{"p": PValue(0.0499)}]).cells() == [["0.049"]]


def test_each_of_two_systems_has_the_others_outcome_reversed():
    [accuracy], [calibration], [confidence] = (
        recorded("heads").verdicts(metric) for metric in ("accuracy", "calibration_loss", "confidence")
    )
    outcomes = [
        [each.outcome_for(name) for name in ("margin", "cross_entropy")] for each in (accuracy, calibration, confidence)
    ]
    assert outcomes == [[Outcome.INCONCLUSIVE] * 2, [Outcome.BETTER, Outcome.WORSE], [Outcome.SOFTER, Outcome.SHARPER]]


def test_a_running_study_counts_the_seeds_that_its_figures_rest_on(tmp_path):
    plan = toy_plan(tmp_path, "search.trials=0", "final.seeds=6")
    state = begin_study(plan)
    for fits in state.begin_finals().values():
        for fit in fits[:3]:
            store_fit(plan, state.store, fit)
    evidence = gather([tmp_path])
    for text in (describe_setting(evidence, *evidence.studies), describe_methods(evidence, *evidence.studies)):
        assert re.findall(r"\d+ seeds", text) == ["3 seeds"]
    assert find_answers(evidence)[-1].sentence == "Let the study finish."


def test_an_exact_tie_never_did_best(tmp_path):
    simulate(toy_plan(tmp_path), lambda fit: {"skill": 99 if fit.phase is Phase.SEARCH else 1})
    evidence = gather([tmp_path])
    said = " ".join([*map(str, find_answers(evidence)), *describe_best_trials(evidence)])
    assert (said.count("tied"), "did best" in said) == (2, False)


def test_a_temperature_without_bound_is_not_shown_as_a_figure(tmp_path):
    table("backwards", -calibrated_gaps(np.random.default_rng(0), (2, 200))).to_csv(tmp_path / "a.csv")
    shown = tables.seeds(gather([tmp_path / "a.csv"]))
    assert [row[shown.columns.index("Temperature")] for row in shown.cells()] == [">1,000"] * 2
