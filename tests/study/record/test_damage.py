"""Damage to a study's folder is found by the command before any fit, and by the report."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

import analysis
from analysis import report
from analysis.record.folder import exported_fit
from study import search
from study.planning.identity import check_continues
from tests.simulated import begin_study, simulate, store_fit, toy_plan

SAVED = Path(__file__).parents[2] / "released" / "version-1"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAVED / "sample", tmp_path / "study")


@pytest.fixture
def run(folder, monkeypatch, capsys):
    monkeypatch.setattr("study.search.interrupt_on_signals", lambda: None)
    words = [*shlex.split(analysis.load(folder).info.command)[3:], f"recipe.backbone={SAVED / 'backbone'}", "--out"]

    def run(command, *more):
        monkeypatch.setattr(sys, "argv", ["command", *words * (command is search), str(folder), *more])
        return command.main(), "".join(capsys.readouterr())

    return run


def a_final(folder):
    return folder / "fits" / f"{analysis.load(folder).info.finals['margin'][-1]}.parquet"


@pytest.mark.parametrize("file", ["study.json", "trials/0001.json", "a final"])
@pytest.mark.parametrize("damage", ["empty", "copied"])
def test_a_damaged_file_is_named_with_the_remedy(folder, run, file, damage):
    path = a_final(folder) if file == "a final" else folder / file
    if damage == "empty":
        path.write_bytes(b"")
    elif file == "study.json":
        path.write_text("{}")
    else:
        path = shutil.copy(path, path.with_stem(f"{path.stem} 2"))
    for status, text in (run(search, "--dry-run"), run(report)):
        assert (status, str(path) in text, "damaged" in text, "delete it" in text) == (2, True, True, True), text


def test_missing_problems_are_written_again(folder, run):
    (folder / "problems.parquet").unlink()
    said = "problems.parquet is missing or damaged; the study's command writes it again"
    assert [(status, said in text) for status, text in (run(report), run(search), run(report))] == [
        (2, True),
        (0, True),
        (0, False),
    ]


def test_a_finished_study_that_lacks_a_final_or_a_trial_says_so(folder, run):
    (final := a_final(folder)).unlink()
    (folder / "trials" / "0000.json").unlink()
    _, text = run(report)
    assert f"missing 1 fit of margin's finals, such as fits/{final.name}" in text
    assert "A file in trials/ is missing, so the search leaves out 2 stored fits." in text


def test_a_study_that_lost_its_manifest_keeps_its_fits_and_no_other_takes_them(tmp_path):
    plan = toy_plan(tmp_path)
    simulate(plan)
    (tmp_path / "study.json").unlink()
    for other in ("recipe.epochs=1", "losses=margin"):
        with pytest.raises(ValueError, match=r"study\.json is missing, and trial \d has other settings"):
            check_continues(toy_plan(tmp_path, other).protocol, tmp_path)
    check_continues(plan.protocol, tmp_path)
    assert begin_study(plan).fits_left() == 0


def test_a_running_study_says_how_far_it_has_come(tmp_path):
    state = begin_study(plan := toy_plan(tmp_path))
    state.trials.add("margin", {"learning_rate": 1e-4, "margin": 1.0})
    store_fit(plan, state.store, state.trials.fits[0][0])
    assert "unfinished, with 1 of up to 12 fits done" in analysis.load(tmp_path).warnings[0].text


@pytest.mark.parametrize(
    ("broken", "kept"),
    [("analysis.gathering.gather.gather", "models/margin"), ("study.record.export.Model", "report.html")],
)
def test_neither_the_report_nor_the_export_can_cost_the_other(folder, run, monkeypatch, broken, kept):
    (folder / "weights").mkdir()
    model = folder / "models" / "margin"
    model.rename(folder / "weights" / exported_fit(model))
    monkeypatch.setattr(broken, lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(search)
    assert (folder / kept).exists()
