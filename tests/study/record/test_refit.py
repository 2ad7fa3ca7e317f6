"""The model that trains on all the labels."""

import json
import shutil
from pathlib import Path

import pytest

import analysis
from analysis import plots
from analysis.gathering.gather import gather
from analysis.record.schema import Phase
from study.planning.borrowing import problems_of
from study.record.protocol import Setting
from tests.simulated import simulate, toy_plan
from tests.tiny import toy_problems, write_xml

STUDY = "--config", "sample", "--data", "mine.xml", "--out", "s", "search.trials=1", "final.seeds=2"


def validates_best(system):
    return lambda fit: {"skill": 9 * (fit.system == system) if fit.phase is Phase.SEARCH else 1}


def test_it_is_offered_for_own_data_and_changes_no_result(simulated, monkeypatch):
    monkeypatch.setattr("analysis.render.page.write_report", lambda evidence, out: out)
    write_xml(Path("mine.xml"), toy_problems(50))
    _, out, _ = simulated(*STUDY, "final.folds=1", behave=validates_best("cross_entropy"))
    assert "run the study again with final.refit=true" in out
    before = analysis.summarize(analysis.load("s").scores)

    assert simulated("--out", "s", "final.refit=true", fits=0)[0] == 130
    _, out, _ = simulated("--out", "s")
    assert ("1 to run" in out, "models/refit is cross_entropy trained once more" in out) == (True, True)
    assert analysis.summarize(analysis.load("s").scores) == before
    card = Path("s/models/refit/README.md").read_text()
    assert ("no test score of its own" in card, "on 50 problems" in card, "| Accuracy" in card) == (True, True, False)
    refit, tested = (
        json.loads(Path("s/models", name, "scorer.json").read_text()) for name in ("refit", "cross_entropy")
    )
    assert refit["temperature"] == tested["temperature"]

    assert "0 to run" in simulated("--out", "s")[1]
    shutil.rmtree("s/models")
    simulated("--out", "s")
    assert json.loads(Path("s/models/refit/scorer.json").read_text()) == refit


def test_a_settled_verdict_overrules_validation_for_the_model_and_the_refit(simulated, monkeypatch):
    def margin_wins_only_the_test(fit):
        return {"skill": 9 if (fit.system == "margin") == (fit.phase is Phase.FINAL) else 0}

    monkeypatch.setattr("analysis.render.page.write_report", lambda evidence, out: out)
    write_xml(Path("mine.xml"), toy_problems(300))
    simulated(*STUDY, "final.seeds=4", "final.refit=true", behave=margin_wins_only_the_test)
    results = analysis.load("s")
    assert next(iter(results.search.winners)) == "cross_entropy"
    assert (results.model.name, results.refit.system) == ("margin", "margin")
    assert "0 to run" in simulated("--out", "s")[1]


def test_it_trains_on_both_splits_and_scores_nothing(tmp_path):
    plan = toy_plan(tmp_path, "recipe.train_share=0.5")
    train, scored = problems_of(plan.protocol.refit(Setting(system="margin")), plan.data)
    assert (train, scored) == (plan.data.train + plan.data.test, {"": []})
    with pytest.raises(ValueError, match="no system can have that name"):
        toy_plan(tmp_path, "final.refit=true", "systems.Refit.loss=margin")


def test_systems_that_differ_in_their_share_get_a_learning_curve(tmp_path):
    systems = "systems={all: {}, other: {loss: ranknet}, quarter: {train_share: 0.25}}"
    simulate(toy_plan(tmp_path, systems, "search.trials=0"))
    evidence = gather([tmp_path])
    [figure] = plots.learning_curve(evidence).panels.values()
    expected = [[share, 100 * evidence.measured[name].accuracy] for share, name in ((25, "quarter"), (100, "all"))]
    assert figure.axes[0].lines[0].get_xydata().tolist() == expected
