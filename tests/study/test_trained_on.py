"""A model knows which problems it was trained on, and no measure counts those."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import analysis
from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from study.execution.fitting import run_fit
from study.planning.borrowing import problems_of
from study.ranking import Ranker
from study.record.export import export_models
from tests.simulated import begin_study, toy_plan
from tests.tiny import toy_problems
from trainables import Problem, Recipe, Scorer, fit
from trainables.data.catalog import Dataset, load_dataset
from trainables.data.relatives import occur_in
from trainables.scorers.trained_on import hashes_of

RELEASED = Path(__file__).parents[1] / "released" / "version-1"
LONG = Problem(id="long", premise="The cat sat.", hypotheses=("good", "fair", "bad"), grades=(2, 1, 0))


def set_aside(model, problems):
    frame = Ranker(model).rank_file(problems)
    return set(frame["problem"][frame["phase"] == "trained_on"]) if "phase" in frame else set()


def test_the_hashes_are_those_that_saved_models_hold():
    # By sha256sum, of ["a", "b", "c", "the whole problem "], ["a", "b"] and ["ab"].
    assert list(hashes_of("A.", ["b", "c"], [1, 0])) == [0x75B4A76E534A7B8C, 0x3554D2B8A1E34099, 0xF9CA6D378ADAFBA7]


def test_a_model_knows_its_problems_and_its_starts_by_the_rule_of_a_study(bert, tmp_path):
    earlier = toy_problems(1)
    fit(Recipe(backbone=bert, epochs=1), earlier).save(tmp_path / "start")
    fit(Recipe(backbone=tmp_path / "start", epochs=1), [LONG]).save(tmp_path / "model")
    asked = [
        *earlier,
        replace(LONG, id="case", premise="the  CAT sat"),
        replace(LONG, id="relabelled", hypotheses=("bad", "fair", "good")),
        replace(LONG, id="pair", hypotheses=("bad", "good"), grades=(0, 1)),
        replace(LONG, id="swapped", premise="good", hypotheses=("the cat sat", "a"), grades=(1, 0)),
        replace(LONG, id="divided", premise="The cat", hypotheses=("sat good", "a"), grades=(1, 0)),
        replace(LONG, id="other premise", premise="The dog sat."),
        replace(LONG, id="other hypotheses", hypotheses=("ran", "slept", "a")),
    ]
    assert set_aside(tmp_path / "model", asked) == {"0-0", "case", "relabelled", "pair", "swapped", "divided"}
    assert occur_in(asked, [*earlier, LONG]) == [True] * 6 + [False] * 2
    assert (tmp_path / "model" / "trained_on.npy").stat().st_size == 128 + 6 * 8  # a header, and no text

    (tmp_path / "model" / "trained_on.npy").write_bytes(b"cut off")
    with pytest.raises(ValueError, match=r"trained_on\.npy is damaged"):
        Scorer.load(tmp_path / "model")


def test_a_report_counts_none_of_a_models_training_problems(bert, tmp_path):
    data = Dataset(name="toy", train=toy_problems(24), test=toy_problems(10, seed=1))
    settings = "losses=margin", "search.trials=0", "final.seeds=1", "final.refit=true", f"recipe.backbone={bert}"
    state = begin_study(plan := toy_plan(tmp_path / "study", *settings, data=data))
    [final] = state.begin_finals()["margin"]
    for each in (final, plan.protocol.refit(state.trials.winners()[0])):
        state.store.save_fit(run_fit(each, *problems_of(each, data)))
    export_models(state, data)

    def score(model):
        frame = Ranker(plan.folder / "models" / model, name="mine").rank_file(data.train + data.test)
        frame.to_csv(tmp_path / "scores.csv")
        assert frame["score"].notna().sum() == 68
        return frame.attrs["notes"][-1]

    assert score("margin") == "mine was trained on 24 of 34 problems, which no measure counts."
    summary = to_json(gather([plan.folder, tmp_path / "scores.csv"]))
    ours, theirs = summary["systems"]["margin"], summary["systems"]["mine"]
    assert (theirs["problems"], theirs["accuracy"]) == (10, ours["accuracy"])
    assert "mine was trained on 24 of 34 problems" in str(summary["warnings"])

    assert score("refit") == "mine was trained on all 34 labelled problems, so a report has none to measure."
    with pytest.raises(ValueError, match=r"scores\.csv: it holds no final scores"):
        gather([plan.folder, tmp_path / "scores.csv"])


def test_an_earlier_releases_model_is_checked_against_its_study_or_says_that_it_cannot_be(tmp_path):
    study = shutil.copytree(RELEASED / "sample", tmp_path / "study")
    data, stored = load_dataset("sample"), analysis.load(study).problems
    train, test = (set(stored["problem"][stored["split"] == split]) for split in ("train", "test"))
    problems = [*data.train, *data.test, LONG]
    assert set_aside(study / "models" / "margin", problems) == train != set()
    assert set_aside((study / "models" / "margin").rename(study / "models" / "refit"), problems) == train | test
    moved = Ranker((study / "models" / "refit").rename(tmp_path / "moved")).rank_file([LONG])
    assert "has no record of its training problems" in moved["warning"][0]
