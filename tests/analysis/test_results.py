import re

import pytest

import analysis
from analysis.gathering.summary import to_json
from analysis.record.schema import Phase
from study.record.export import export_models
from tests.simulated import simulate, toy_plan


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Cross-entropy is right on every problem, and the margin loss guesses."""

    def behave(fit):
        weights = {"w": fit.id.encode()} if fit.phase is Phase.FINAL else {}
        return {"skill": 99 if fit.system == "cross_entropy" else 0, "weights": weights}

    plan = toy_plan(tmp_path_factory.mktemp("study"), "tolerance=90", "final.seeds=4")
    export_models(simulate(plan, behave), plan.data)
    return analysis.load(plan.folder)


def test_the_verdicts_go_by_the_studys_own_tolerance(results):
    first = results.verdicts.iloc[0]
    assert (first["a"], first["metric"], first["verdict"], first["equivalent"]) == (
        "margin",
        "pair_accuracy",
        "worse",
        True,
    )
    assert list(results.verdicts) == list(to_json(results.evidence)["comparisons"][0])


def test_the_table_has_a_row_for_each_system_and_the_model_is_the_recommended_one(results):
    table = results.table
    assert list(table.index) == ["margin", "cross_entropy"]
    assert table.loc["cross_entropy", ["seeds", "accuracy"]].tolist() == [4, 1]
    assert table.loc["margin", "low"] < table.loc["margin", "pair_accuracy"] < table.loc["margin", "high"]
    assert table.loc["margin", "params"] == results.trials.query("best and system == 'margin'")["params"].item()
    assert results.model == table.loc["cross_entropy", "model"] == results.folder / "models" / "cross_entropy"


def test_jupyter_shows_the_reports_first_screen_without_links_to_its_files(results):
    shown = results._repr_html_()
    assert [answer.question for answer in results.answers] == re.findall('class="question">(.*?)<', shown)
    assert "cross_entropy is better than margin" in results.answers[0].sentence
    assert results.answers[0].sentence in shown
    assert ("<table>" in shown, "<img" in shown, "href" in shown) == (True, True, False)


def test_a_study_without_finals_has_no_verdict_and_no_model(tmp_path):
    simulate(toy_plan(tmp_path, "final.seeds=0"))
    results = analysis.load(tmp_path)
    assert (len(results.verdicts["verdict"]), len(results.table), results.model) == (0, 2, None)
