"""The averaged model, from real fits of a tiny transformer."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import analysis
from analysis.record.schema import Phase
from study.ranking import Ranker
from study.record.means import RunningMean
from study.record.store import Store
from tests.docs.toy_world import run_study
from tests.tiny import toy_problems, write_xml
from trainables import Recipe, Scorer, fit, read_problems

STUDY = "--config", "sample", "--data", "train.xml", "--out", "s", "losses=margin", "search.trials=0", "untrained=false"
LEARNS = "recipe.learning_rate=1e-2", "recipe.epochs=12", "recipe.precision=fp32"
HELD_OUT = *STUDY, *LEARNS, "--test", "test.xml"
MODEL = Path("s/models/margin")


@pytest.fixture
def trained(command, monkeypatch):
    monkeypatch.setattr("study.execution.run.run_study", run_study)
    monkeypatch.setattr("analysis.render.page.write_report", lambda evidence, out: out)
    write_xml(Path("train.xml"), toy_problems(30))
    write_xml(Path("test.xml"), toy_problems(20, seed=1))

    def run(*words, **options):
        status, out, err = command(*words, **options)
        assert status == 0, err
        return out

    return run


def mean_by_hand(seeds):
    """The scores of the test problems by the mean of the finals' weights, as torch takes it."""
    recipe = Recipe(**analysis.load("s").fits.query("phase == 'final'")["recipe"].iloc[0])
    scorers = [fit(recipe, read_problems("train.xml"), seed) for seed in seeds]
    states = [scorer.model.state_dict() for scorer in scorers]
    scorers[0].model.load_state_dict({name: torch.stack([each[name] for each in states]).mean(0) for name in states[0]})
    return np.concatenate(scorers[0].score(read_problems("test.xml")))


def stored_scores():
    return analysis.load("s").scores.query("phase == 'average'")["score"].to_numpy()


def assert_close(ours, expected):
    np.testing.assert_allclose(ours, expected, atol=1e-3 * np.ptp(expected))


@pytest.mark.parametrize("settings", [[], ["recipe.lora_rank=4", "recipe.epochs=30"]])
def test_the_model_is_the_mean_of_the_finals_and_has_scores_of_its_own(trained, settings):
    out = trained(*HELD_OUT, *settings)
    assert ("3 to run" in out, "It is the average of 3 fits" in out) == (True, True)
    assert_close(stored_scores(), mean_by_hand(range(3)))
    results = analysis.load("s")
    assert (results.table["seeds"].item(), results.evidence.averages["margin"].problems) == (3, 20)
    assert not Path("s/weights").exists()
    assert "0 to run" in trained("--out", "s")


def test_stock_tools_give_centred_log_odds(trained):
    trained(*HELD_OUT)
    raw, about = stored_scores(), json.loads((MODEL / "scorer.json").read_text())
    assert (about["temperature"], about["raw_centre"]) == (1, pytest.approx(raw.mean(), rel=1e-6, abs=1e-5))
    ranked = Ranker(MODEL).rank_file("test.xml")
    assert_close(ranked["score"], (raw - raw.mean()) / about["raw_temperature"])

    problem = next(problem for problem in read_problems("test.xml") if problem.asks_for == "effect")
    inputs = AutoTokenizer.from_pretrained(MODEL)(
        [problem.premise] * 2, problem.hypotheses, padding=True, return_tensors="pt"
    )
    stock = AutoModelForSequenceClassification.from_pretrained(MODEL)(**inputs).logits[:, 0].softmax(0)
    assert stock.tolist() == pytest.approx(ranked.query("problem == @problem.id")["probability"].tolist(), abs=1e-3)
    card = (MODEL / "README.md").read_text()
    assert all(words in card for words in ("95% interval", "90% or more", "needs transformers 5", "mean of 3 fits"))


def test_more_seeds_go_on_from_the_exported_model(trained):
    trained(*HELD_OUT, "final.seeds=2")
    assert "2 to run" in trained("--out", "s", "final.seeds=4")
    assert_close(stored_scores(), mean_by_hand(range(4)))


def test_without_the_exported_model_they_are_averaged_alone(trained):
    trained(*HELD_OUT, "final.seeds=2")
    shutil.rmtree("s/models")
    assert "It is the average of 1 fit" in trained("--out", "s", "final.seeds=3")
    assert_close(stored_scores(), mean_by_hand([2]))


@pytest.mark.parametrize("dies_at", [0, 1, 2, 3])
def test_a_fit_that_joined_the_mean_just_before_a_crash_counts_once(trained, command, monkeypatch, dies_at):
    write_table, written = Store._write_table, []

    def dying(path, table):
        written.extend([path] if path.parent.name == "fits" else [])
        if len(written) > dies_at:
            raise KeyboardInterrupt
        write_table(path, table)

    with monkeypatch.context() as patch:
        patch.setattr(Store, "_write_table", staticmethod(dying))
        assert command(*HELD_OUT)[0] == 130
    [mean] = RunningMean.all_in(Path("s"))
    assert len(mean.members()) == min(3, dies_at + 1)
    trained("--out", "s")
    assert_close(stored_scores(), mean_by_hand(range(3)))


def test_a_collapsed_seed_is_left_out(trained, monkeypatch):
    def second_collapses(recipe, problems, seed, **options):
        scorer = fit(recipe, problems, seed, **options)
        if seed == 1:
            scorer.history.train_pair_accuracy = 0.5
        return scorer

    monkeypatch.setattr("trainables.fit", second_collapses, raising=False)
    trained(*HELD_OUT)
    assert_close(stored_scores(), mean_by_hand([0, 2]))


@pytest.mark.parametrize("setting", ["recipe.head=random", "final.average=false"])
def test_without_a_shared_start_or_the_wish_the_first_seed_is_exported(trained, setting):
    trained(*HELD_OUT, setting)
    assert Phase.AVERAGE not in set(analysis.load("s").fits["phase"])
    assert json.loads((MODEL / "scorer.json").read_text())["seed"] == 0


def test_under_cross_validation_it_knows_that_it_has_seen_every_label(trained):
    trained(*STUDY, *LEARNS)
    card = (MODEL / "README.md").read_text()
    assert all(words in card for words in ("no test score of its own", "3-fold", "mean of 6 fits", "95% interval"))
    assert set(Ranker(MODEL).rank_file("train.xml")["phase"]) == {"trained_on"}
    evidence = analysis.load("s").evidence
    assert not evidence.averages
    assert not any("refit" in str(answer) for answer in analysis.load("s").answers)


@pytest.mark.parametrize("family", ["bert", "roberta", "deberta-v2", "distilbert"])
def test_a_fitted_head_has_one_start_for_all_seeds(backbones, family, tmp_path):
    recipe = Recipe(backbone=backbones(family), learning_rate=1e-30, epochs=1)
    for seed in (1, 2):
        fit(recipe, toy_problems(12), seed).save(tmp_path / str(seed))
    first, second = (load_file(tmp_path / seed / "model.safetensors") for seed in "12")
    assert all(np.allclose(first[name], second[name]) for name in first)
    assert Scorer.load(tmp_path / "1").last_layer + ".weight" in first


def test_one_seed_joins_the_average_of_an_extension(trained):
    trained(*HELD_OUT, "final.seeds=1")
    assert "1 to run" in trained("--out", "s", "final.seeds=2")
    assert_close(stored_scores(), mean_by_hand(range(2)))


def test_an_average_that_fails_costs_no_weights(trained, command, monkeypatch):
    def failing(recipe, problems, seed, **options):
        if not recipe.epochs:
            raise FloatingPointError("diverged")
        return fit(recipe, problems, seed, **options)

    with monkeypatch.context() as patch:
        patch.setattr("trainables.fit", failing, raising=False)
        assert "averaged model of margin failed" in command(*HELD_OUT, "final.seeds=2")[2]
    assert "It is the average of 2 fits" in trained("--out", "s")
    assert "final.average is True there" in command("--out", "s", "final.average=false")[2]


def test_a_new_winner_on_one_fold_still_gives_the_average_of_all(trained, monkeypatch):
    def last_trial_wins_the_first_fold(search, system, fold):
        return search.of(system).complete[-1 if fold == 0 else 0]

    monkeypatch.setattr("analysis.measures.search.Search.winner_without", last_trial_wins_the_first_fold)
    space = "search.space.margin=[0.3, 0.4]", "final.folds=2", "final.seeds=1"
    trained(*STUDY, *LEARNS, *space, "search.trials=1")
    assert "It is the average of 2 fits" in trained("--out", "s", "search.trials=2")
    finals = analysis.load("s").fits.query("phase == 'final'")
    assert len({recipe["margin"] for recipe in finals["recipe"]}) == 2
