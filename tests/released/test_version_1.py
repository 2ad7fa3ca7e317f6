"""Folders and models of format version 1, which the first release wrote and which must never be written again.

That release ran `--config sample` on version-1/backbone, and again as a cloze. Its Ranker gave ranked.json.
"""

import json
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import analysis
from study import search
from study.ranking import Ranker

SAVED = Path(__file__).with_name("version-1")
RANKED = json.loads((SAVED / "ranked.json").read_text())


@pytest.mark.parametrize("name", ["sample", "cloze"])
def test_a_folder_gives_the_measures_and_the_keys_that_it_gave(name):
    results = analysis.load(SAVED / name)
    assert results.manifest == json.loads((SAVED / name / "study.json").read_text())
    then, now = json.loads((SAVED / name / "summary.json").read_text()), analysis.summarize(results.scores)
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


@pytest.mark.parametrize("model", RANKED["answers"])
def test_a_model_gives_the_scores_that_it_gave(model):
    ranked, expected = Ranker(SAVED / model).rank(**RANKED["question"]), RANKED["answers"][model]
    assert np.ptp(expected["score"]) > 1e-6
    np.testing.assert_allclose(ranked["score"], expected["score"], atol=np.ptp(expected["score"]) / 100)
    np.testing.assert_allclose(ranked["probability"], expected["probability"], atol=1e-3)


@pytest.mark.parametrize("name", ["sample", "cloze"])
def test_a_folder_continues_under_its_command_though_its_preset_has_changed(name, tmp_path, monkeypatch, capsys):
    folder = shutil.copytree(SAVED / name, tmp_path / name)
    before = analysis.load(folder)
    words = shlex.split(before.info.command)[3:]
    monkeypatch.setattr("study.search.interrupt_on_signals", lambda: None)
    monkeypatch.setattr(sys, "argv", ["search", *words, f"recipe.backbone={SAVED / 'backbone'}", "--out", str(folder)])
    assert search.main() == 0
    out = capsys.readouterr().out
    assert "This study keeps the preset sample as it was" in out
    assert f"0 to run (0 search, 0 final), {len(before.fits)} already stored" in out
    after = analysis.load(folder)
    assert (after.fits.equals(before.fits), after.trials.equals(before.trials)) == (True, True)
    assert (after.models, after.info.versions) == (before.models, before.info.versions)
