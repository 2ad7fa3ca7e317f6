"""A study that tests every problem, with drawn scores in place of training."""

import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

import analysis
from analysis.record.schema import Phase
from study.planning.borrowing import problems_of
from tests.simulated import simulate, toy_plan
from tests.tiny import toy_problems, write_xml
from trainables.data.catalog import Dataset
from trainables.data.catalog.dataset import cross_validated

MINE = "--data", "mine.xml", "--out", "s"


@pytest.fixture(autouse=True)
def mine(simulated, monkeypatch):
    monkeypatch.setattr("analysis.render.page.write_report", lambda evidence, out: out)
    write_xml(Path("mine.xml"), toy_problems(300))


def plan_of(folder, problems, *settings):
    data = cross_validated(Dataset(name="toy", train=problems, test=[]), "toy", {})
    return toy_plan(folder, "final.folds=3", "search.folds=3", *settings, data=data)


def test_small_data_of_ones_own_is_all_tested_with_no_more_fits(simulated):
    _, out, _ = simulated(*MINE, "untrained=false")
    assert "36 to run (24 search, 12 final)" in out
    results = analysis.load("s")
    assert (results.verdicts["problems"][0], results.table["seeds"].tolist()) == (300, [2, 2])
    _, out, _ = simulated("--data", "mine.xml", "--out", "held", "untrained=false", "final.folds=1", "--dry-run")
    assert "at most 40" in out


@pytest.mark.parametrize(
    ("words", "folds"),
    [
        (["--config", "large"], 3),
        (["search.folds=5"], 5),
        (["final.folds=1"], 1),
        (["--test", "other.xml"], 1),
        (["--data", "large.xml"], 1),
        (["--data", "sample"], 1),
    ],
)
def test_it_is_the_default_only_where_a_held_out_fifth_would_be_small(simulated, words, folds):
    write_xml(Path("other.xml"), toy_problems(20, seed=1))
    write_xml(Path("large.xml"), toy_problems(2600))
    simulated(*([] if "--data" in words else ["--data", "mine.xml"]), "--out", "s", *words, fits=0)
    assert analysis.load("s").info.config.final.folds == folds


def test_each_fold_takes_the_trial_that_did_best_on_the_others(tmp_path):
    def behave(fit):
        """Trial 1 is the best on all folds together, but only through fold 0."""
        by_fold = [9, 1, 1] if fit.trial == 1 else [0, 2.5, 2.5] if fit.trial == 0 else [0, 0, 0]
        return {"skill": by_fold[fit.split.fold] if fit.phase is Phase.SEARCH else 1}

    simulate(plan_of(tmp_path, toy_problems(600), "losses=margin", "search.trials=3"), behave)
    finals = analysis.load(tmp_path).fits.query("phase == 'final'")
    assert dict(zip(finals["fold"], finals["trial"], strict=True)) == {0: 0, 1: 1, 2: 1}


def test_no_final_trains_on_what_it_scores_and_a_seed_scores_every_problem_once(tmp_path):
    problems = toy_problems(30)
    twins = [replace(problem, id=f"twin {problem.id}", group=f"twin {problem.id}") for problem in problems[:10]]
    related = [replace(problem, group="one") for problem in toy_problems(6, seed=1)]
    plan = plan_of(tmp_path, problems + twins + related, "losses=margin", "search.trials=0")
    state = simulate(plan)
    fits, scored = state.final_fits(*state.trials.winners()), Counter()
    for fit in fits:
        train, held_out = problems_of(fit, plan.data)
        scored.update(problem.id for problem in held_out[""])
        for key in ("group", "fingerprint"):
            assert {getattr(each, key) for each in train}.isdisjoint(getattr(each, key) for each in held_out[""])
    assert (len(scored), set(scored.values()), len({fit.draw for fit in fits})) == (46, {2}, 6)


@pytest.mark.parametrize("fits", [5, 13, 20])
def test_stopped_at_any_point_it_reports_whole_seeds_and_comes_to_the_same_answer(simulated, fits):
    words = *MINE, "search.trials=2", "untrained=false", "final.looks=[2,3]"
    simulated(*words)
    whole = analysis.load("s").verdicts
    shutil.rmtree("s")
    assert simulated(*words, fits=fits)[0] == 130
    assert {measured.problems for measured in analysis.load("s").evidence.measured.values()} <= {300}
    simulated("--out", "s")
    assert analysis.load("s").verdicts.equals(whole)


def test_it_is_extended_by_seeds_and_a_test_set_but_keeps_its_folds(simulated):
    write_xml(Path("other.xml"), toy_problems(20, seed=1))
    write_xml(Path("extra.xml"), toy_problems(20, seed=2))
    simulated(*MINE, "systems={a: {extra_data: extra.xml}, b: {}}", "search.trials=0")
    assert "6 to run" in simulated("--out", "s", "final.seeds=3")[1]
    simulated("--out", "s", "tests.other=other.xml")
    tests = analysis.load("s").evidence.tests
    assert {name: (found.measured["a"].seeds, found.measured["a"].problems) for name, found in tests.items()} == {
        "mine": (3, 300),
        "other": (9, 20),
    }
    status, _, err = simulated("--out", "s", "final.folds=4")
    assert (status, "final.folds is 3 there" in err) == (2, True)


def test_a_failed_fold_costs_its_seed(tmp_path):
    plan = plan_of(tmp_path, toy_problems(60), "search.trials=0", "final.seeds=3")
    simulate(plan, lambda fit: {"error": "diverged"} if (fit.system, fit.draw) == ("margin", 4) else {})
    results = analysis.load(tmp_path)
    assert (results.table["seeds"].tolist(), "failed" in [notice.kind for notice in results.warnings]) == ([2, 3], True)
