"""A study is what its folder holds, and an extension can be taken back until one of its fits is stored."""

import json
import shutil
from pathlib import Path

import pytest

import analysis
from study.config.sources import PRESETS
from tests.tiny import LISTNET, save_chat_model, toy_problems, write_xml

STUDY = "--config", "sample", "--out", "s", "search.trials=2", "final.seeds=2"
SYSTEMS = *STUDY, "systems.a.loss=margin"


def summary():
    return json.loads(Path("s/summary.json").read_text())


def test_a_study_takes_nothing_from_its_preset_once_it_has_begun(simulated, tmp_path, monkeypatch):
    monkeypatch.setitem(PRESETS, "changing", preset := tmp_path / "changing.yaml")
    preset.write_text("data: sample\nrecipe: {epochs: 2, margin: 1}\nsearch: {trials: 2, space: {margin: [1, 2]}}")
    simulated("--config", "changing", fits=1)
    begun = analysis.load("runs/changing").info.systems
    preset.write_text("data: sample\nlosses: [ranknet]\nrecipe: {optimizer: bert_adam}\nsearch: {trials: 4}")
    assert simulated("--config", "changing", "final.seeds=3")[0] == 0
    info = analysis.load("runs/changing").info
    assert (info.systems, info.finished, info.config.final.seeds) == (begun, True, 3)
    assert "recipe.optimizer is adamw there" in simulated("--config", "changing", "recipe.optimizer=bert_adam")[2]
    assert "bert_adam" in simulated("--config", "changing", "--out", "new", "--dry-run")[1]


def test_the_folder_alone_continues_a_study_though_its_loss_file_is_gone(simulated, tmp_path):
    (tmp_path / "mine.py").write_text(LISTNET)
    simulated(*STUDY, "losses=[margin,mine.py:listnet]", "search.space.listnet.heat=[1,3]", fits=3)
    (tmp_path / "mine.py").unlink()
    status, out, _ = simulated("--out", "s", backbone=None)
    assert (status, "3 already stored" in out, set(summary()["systems"])) == (0, True, {"margin", "listnet"})


@pytest.mark.parametrize(
    "extension",
    [
        ["final.seeds=300"],
        ["search.trials=50"],
        ["systems.b.epochs=30"],
        ["tests={sample: {}, more: more.xml}"],
    ],
)
def test_an_extension_without_a_stored_fit_is_taken_back_and_never_hides_the_results(simulated, tmp_path, extension):
    write_xml(tmp_path / "more.xml", toy_problems(9))
    simulated(*SYSTEMS)
    before, trials = summary(), analysis.load("s").trials
    assert simulated(*SYSTEMS, *extension, fits=0)[0] == 130
    meanwhile = analysis.load("s")
    assert analysis.summarize(meanwhile.scores)["systems"] == before["systems"]
    assert ("unfinished" in [notice.kind for notice in meanwhile.warnings], list(meanwhile.models)) == (True, ["a"])

    status, out, _ = simulated(*SYSTEMS)
    assert (status, "0 to run" in out, summary()) == (0, True, before)
    assert analysis.load("s").trials.equals(trials)


def test_a_mistyped_system_is_mended_until_it_has_a_fit(simulated):
    simulated(*SYSTEMS)
    simulated(*SYSTEMS, "systems.b.epochs=30", fits=0)
    assert simulated(*SYSTEMS, "systems.b.epochs=2", fits=1)[0] == 130
    assert list(analysis.load("s").info.systems) == ["a"]
    assert "for b, recipe.epochs is 2 there, and 4 here" in simulated(*SYSTEMS, "systems.b.epochs=4")[2]
    assert "systems has b there" in simulated(*SYSTEMS, "systems.b=null")[2]
    assert simulated(*SYSTEMS)[0] == 0
    results = analysis.load("s")
    assert {recipe["epochs"] for recipe in results.fits.query("system == 'b'")["recipe"]} == {2}
    assert (list(summary()["systems"]), results.manifest["earlier"]) == (["a", "b"], None)


def test_seeds_can_be_lowered_to_those_that_are_stored(simulated):
    simulated(*SYSTEMS)
    simulated(*SYSTEMS, "final.seeds=300", fits=2)
    assert "final.seeds has reached 4 there" in simulated(*SYSTEMS, "final.seeds=3")[2]
    assert simulated(*SYSTEMS, "final.seeds=4")[0] == 0
    assert summary()["systems"]["a"]["seeds"] == 4


def test_a_test_set_that_was_scored_cannot_be_dropped(simulated, tmp_path):
    write_xml(tmp_path / "more.xml", toy_problems(9))
    simulated(*STUDY, "tests={sample: {}, more: more.xml}")
    assert "the test set more is there, but not here" in simulated(*STUDY, "tests.more=null")[2]


def test_the_reports_config_gives_the_same_fits_whatever_the_defaults_become(simulated, monkeypatch):
    simulated(*STUDY, "recipe.learning_rate=1e-5", "systems={a: {}, b: {loss: ranknet, space: {epochs: [1, 2]}}}")
    monkeypatch.setattr("study.config.sources.DEFAULT_SPACE", {"warmup": {"low": 0, "high": 1}})
    assert simulated("--config", "s/config.yaml", "--out", "again", backbone=None)[0] == 0
    assert list(analysis.load("again").fits["fit"]) == list(analysis.load("s").fits["fit"])


def test_the_methods_name_what_each_system_set_and_searched(simulated):
    systems = "systems={a: {margin: 0.125, max_grad_norm: 5}, b: {loss: ranknet, space: {warmup: [0, 0.5]}}}"
    simulated(*STUDY, "recipe.max_hypotheses=7", systems)
    methods = Path("s/methods.md").read_text().replace("\\", "")
    assert "a (loss margin, ξ 0.125, warmup 0.1, max_grad_norm 5) and b (loss ranknet, max_grad_norm 1)" in methods
    assert "max_hypotheses 7" in methods
    rate = "learning rate 5e-05 to 0.0002 (log)"
    assert f"a searched {rate}; b searched {rate}, warmup 0 or 0.5." in methods


def test_a_backbones_revision_ignores_its_scorer_json(simulated, bert, tmp_path):
    model = shutil.copytree(bert, tmp_path / "model")
    simulated(*STUDY, backbone=model)
    (model / "scorer.json").write_text('{"format_version": 3, "temperature": 2}')
    assert "0 to run" in simulated(*STUDY, backbone=model)[1]


@pytest.mark.parametrize("key", ["tracker", "search.minutes"])
def test_none_turns_a_setting_off(command, key):
    assert command("--config", "sample", f"{key}=none", "--dry-run")[0] == 0


@pytest.mark.parametrize("extension", ["systems.b.epochs=30", "final.seeds=300"])
def test_an_extension_of_an_unfinished_study_is_taken_back_though_that_study_went_on(simulated, extension):
    simulated(*SYSTEMS, fits=1)
    simulated(*SYSTEMS, extension, fits=1)
    assert "4 to run (2 search, 2 final), 2 already stored" in simulated("--out", "s")[1]


def test_a_setting_changes_a_study_without_fits_and_a_config_replaces_it(simulated):
    simulated(*STUDY, "losses=ranknet", fits=0)
    assert "Losses    ranknet\n" in simulated("--out", "s", "workers.count=1", "--dry-run")[1]
    assert "Losses    margin, cross_entropy\n" in simulated(*STUDY, "--dry-run")[1]


@pytest.mark.parametrize(("input_format", "status"), [("chat", 2), ("likelihood", 0)])
def test_new_indentation_makes_other_data_only_for_a_chat_template(simulated, tmp_path, input_format, status):
    def run(indent, end=""):
        rows = [
            {"prompt": f"{p.premise} {p.id}", "chosen": f"a\n{indent}good", "rejected": "bad" + end} for p in problems
        ]
        Path("chats.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return simulated(*STUDY, "--data", "chats.jsonl", f"recipe.input_format={input_format}", backbone=model)

    problems, model = toy_problems(30), save_chat_model(tmp_path / "model", with_head=False)
    assert [run("  ")[0], run("  ", end="\n")[0]] == [0, 0]
    ended, _, err = run("    ")
    assert (ended, "line breaks or indentation" in err) == (status, bool(status))
