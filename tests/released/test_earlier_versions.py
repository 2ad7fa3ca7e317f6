"""Folders and models that earlier releases wrote, and which must never be written again.

Version 1 ran `--config sample` on version-1/backbone, and again as a cloze. Versions 2 and 3 ran their YAML files
on the same backbone. Each release's Ranker gave its ranked.json.
"""

import json
import os
import shlex
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import analysis
from study.ranking import Ranker
from trainables import Scorer
from trainables.shared.upgrade import FORMAT_VERSION

HERE = Path(__file__).parent
BACKBONE = HERE / "version-1" / "backbone"
FOLDERS = ["version-1/sample", "version-1/cloze", "version-2/systems", "version-3/every-phase"]
RANKED = {path.parent: json.loads(path.read_text()) for path in sorted(HERE.glob("version-*/ranked.json"))}


def copy(name, tmp_path):
    """Copies the folder, with the files that its command names, into the working directory."""
    shutil.copytree((HERE / name).parent, tmp_path, dirs_exist_ok=True, copy_function=shutil.copy)
    folder = tmp_path / Path(name).name
    return folder, [
        *shlex.split(analysis.load(folder).info.command)[3:],
        f"recipe.backbone={BACKBONE}",
        "--out",
        folder,
    ]


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_gives_the_measures_and_the_keys_that_it_gave(name):
    results = analysis.load(HERE / name)
    assert results.manifest == json.loads((HERE / name / "study.json").read_text())
    then, now = json.loads((HERE / name / "summary.json").read_text()), analysis.summarize(results.scores)
    assert set(results.models) == set(then["systems"])
    for system, measures in then["systems"].items():
        numbers = {key: value for key, value in measures.items() if isinstance(value, float)}
        assert {key: now["systems"][system][key] for key in numbers} == pytest.approx(numbers)
        assert measures.keys() <= now["systems"][system].keys()
    by_metric = {comparison["metric"]: comparison for comparison in now["comparisons"]}
    for before in then["comparisons"]:
        after = by_metric[before["metric"]]
        assert before.keys() <= after.keys()
        assert after["difference"] == pytest.approx(before["difference"])


@pytest.mark.parametrize(("saved", "model"), [(saved, model) for saved in RANKED for model in RANKED[saved]["answers"]])
def test_a_model_gives_the_scores_that_it_gave(saved, model):
    ranked, expected = Ranker(saved / model).rank(**RANKED[saved]["question"]), RANKED[saved]["answers"][model]
    assert np.ptp(expected["score"]) > 1e-6
    np.testing.assert_allclose(ranked["score"], expected["score"], atol=np.ptp(expected["score"]) / 100)
    np.testing.assert_allclose(ranked["probability"], expected["probability"], atol=1e-3)


@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_continues_under_its_command_with_no_fit_run_again(name, tmp_path, command):
    folder, words = copy(name, tmp_path)
    before = analysis.load(folder)
    for arguments in (words, words, ["--out", folder]):
        status, out, err = command(*arguments, backbone=None)
        assert status == 0, err
        assert f"0 to run (0 search, 0 final), {before.fits['fit'].nunique()} already stored" in out
    after = analysis.load(folder)
    assert (after.fits.equals(before.fits), after.trials.equals(before.trials)) == (True, True)
    assert (after.models, after.info.versions, after.manifest["format_version"]) == (
        before.models,
        before.info.versions,
        FORMAT_VERSION,
    )


def test_an_older_study_replaces_its_own_models_and_report_when_it_is_extended(tmp_path, simulated):
    folder, words = copy("version-2/systems", tmp_path)
    (folder / "models" / "joined" / "model.onnx").write_text("mine")
    status, _, err = simulated(*words, "search.trials=3", behave=lambda fit: {"skill": 99}, backbone=None)
    assert status == 0, err
    assert sorted(path.name for path in folder.glob("models/joined/*")) == [
        ".plausibility-files",
        "README.md",
        "model.onnx",
        "scorer.json",
        "w",
    ]
    assert "3 trials" in (folder / "methods.md").read_text()
    assert not (folder / ".report-files").exists()


@pytest.mark.parametrize(("name", "later"), [("summary.json", 3600), ("methods.md", 0)])
def test_what_the_user_edited_in_an_older_folder_is_theirs(tmp_path, command, name, later):
    folder, words = copy("version-2/systems", tmp_path)
    (edited := folder / name).write_text("mine")
    os.utime(edited, (time := edited.stat().st_mtime + later, time))
    status, _, err = command(*words, backbone=None)
    assert (status, name in err, edited.read_text()) == (2, True, "mine")


def test_an_older_fit_gets_its_phase_and_its_parent():
    results = analysis.load(HERE / "version-3" / "every-phase")
    fits = results.fits
    assert Counter(fits["phase"]) == {"search": 8, "final": 4, "intermediate": 2, "refit": 1}
    assert set(fits["start"].dropna()) == set(fits.query("phase == 'intermediate'")["fit"])
    assert results.refit.system == "margin"


def test_an_older_model_loads_in_its_own_format():
    assert Scorer.load(HERE / "version-2" / "systems" / "models" / "joined").input_format == "joined"
