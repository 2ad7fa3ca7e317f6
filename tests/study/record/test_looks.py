"""The finals in rounds: when they stop, and how many looks the record remembers."""

import shutil
from pathlib import Path

import pytest

import analysis
from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from tests.simulated import config_of

STUDY = "--config", "sample", "--out", "s", "search.trials=0", "untrained=false"
LOOKS = "final.looks=[3,6,12]"


def far_apart(fit):
    return {"skill": 9 if fit.system == "margin" else 0}


@pytest.fixture(autouse=True)
def no_page(monkeypatch):
    """Drawing the figures would take most of these tests' time."""
    monkeypatch.setattr("analysis.render.page.write_report", lambda evidence, out: out)


def outcome():
    """The seeds, the looks and the first comparison."""
    summary = to_json(gather([Path("s")]))
    return summary["systems"]["margin"]["seeds"], summary["comparisons"][0]["looks"], summary["comparisons"][0]


def test_seeds_and_looks_replace_each_other():
    assert config_of("copa", ["final.seeds=7"]).final.rounds == [7]
    assert config_of("paper", ["final.looks=2,4"]).final.rounds == [2, 4]
    for words in (["final.looks=[4,4]"], ["final.looks=[1,4]"], ["final.looks=[]"], [LOOKS, "final.seeds=3"]):
        with pytest.raises(ValueError, match="final"):
            config_of("copa", words)


def test_a_settled_study_stops_and_stays_stopped(simulated):
    _, out, _ = simulated(*STUDY, LOOKS, behave=far_apart)
    assert ("6 to run" in out, "at most 24" in out, ": 3 seeds, with" in out) == (True, True, True)
    seeds, looks, found = outcome()
    assert (seeds, looks, found["verdict"], found["level"]) == (3, 3, "better", pytest.approx(0.05 / 3))
    _, out, _ = simulated("--out", "s", fits=0)
    assert ("0 to run" in out, "at most" in out, outcome()) == (True, False, (seeds, looks, found))
    assert len(analysis.load("s").models) == 2


@pytest.mark.parametrize("fits", [5, 6, 7, 12])
def test_killed_at_any_point_it_comes_to_the_same_decision(simulated, fits):
    simulated(*STUDY, LOOKS, "--tolerance", "10")
    whole = outcome()
    assert whole[0] > 6
    shutil.rmtree("s")
    assert simulated(*STUDY, LOOKS, "--tolerance", "10", fits=fits)[0] == 130
    simulated("--out", "s")
    assert outcome() == whole


@pytest.mark.parametrize(
    ("before", "extension", "seeds", "looks"),
    [
        ("final.seeds=3", ["final.seeds=5"], 5, 2),
        ("final.seeds=3", [LOOKS], 3, 3),
        ("final.seeds=3", ["losses=margin,cross_entropy,ranknet"], 3, 2),
        ("final.seeds=3", ["search.trials=1"], 3, 2),
        ("final.seeds=3", ["--tolerance", "5"], 3, 1),
        (LOOKS, ["final.seeds=6"], 6, 4),
        (LOOKS, ["final.seeds=3"], 3, 3),
    ],
)
def test_an_extension_after_an_answer_is_one_more_look_however_often_it_is_begun(
    simulated, before, extension, seeds, looks
):
    simulated(*STUDY, before, behave=far_apart)
    for fits in (0, 1, None, None):
        simulated("--out", "s", *extension, fits=fits, behave=far_apart)
    assert outcome()[:2] == (seeds, looks)


def test_a_new_budget_that_runs_no_trial_leaves_the_answer_as_it_was(simulated):
    simulated(*STUDY, "search.trials=2", "final.seeds=3")
    answer = outcome()
    for budget in (["search.minutes=30"], ["search.minutes=1e-9", "search.trials=4"]):
        _, out, _ = simulated("--out", "s", *budget)
        assert ("0 to run" in out, outcome()) == (True, answer)
    simulated("--out", "s", "search.minutes=30")
    assert outcome()[:2] == (3, 2)


def test_more_seeds_before_any_answer_cost_no_look(simulated):
    simulated(*STUDY, "final.seeds=3", fits=2)
    simulated(*STUDY, "final.seeds=4")
    assert outcome()[:2] == (4, 1)


def test_a_collapsed_study_does_not_run_on_in_vain(simulated):
    simulated(*STUDY, LOOKS, "--tolerance", "20", behave=lambda fit: {"skill": 99, "train_pair_accuracy": 0.5})
    assert outcome()[0] == 3


def test_one_collapsed_seed_costs_a_look_and_not_the_answer(simulated):
    simulated(
        *STUDY,
        LOOKS,
        "--tolerance",
        "20",
        behave=lambda fit: {"skill": 99, "train_pair_accuracy": 0.9 if fit.seed else 0.5},
    )
    seeds, _, found = outcome()
    assert (seeds, found["equivalent"]) == (6, True)


def test_looks_go_by_the_studys_own_measure(simulated):
    def same_choices(fit):
        """Both are always right, so accuracy could settle nothing. Only the margin loss is sure of it."""
        return {"skill": 99 if fit.system == "margin" else 6}

    simulated(*STUDY, LOOKS, "metric=scaled_nll", behave=same_choices)
    results = analysis.load("s")
    first = results.verdicts.iloc[0]
    assert (first["metric"], first["verdict"], results.info.seeds < 12) == ("scaled_nll", "better", True)
    status, _, err = simulated("--out", "s", "metric=js_distance")
    assert (status, "needs votes" in err) == (2, True)
