import os
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from analysis import tables
from analysis.notebook import open_study, verdict
from tests.simulated import simulate, toy_plan

ROOT = Path(__file__).parents[2]
STALE = "the committed output is stale; docs/development.md says how to refresh it"


def words(output):
    return output.get("text") or output["data"].get("text/markdown")


def outputs(notebook):
    """Printed text is joined, since timing decides where the kernel splits it."""
    joined = []
    for output in (output for cell in notebook.cells for output in cell.get("outputs", [])):
        if joined and output.output_type == "stream" and joined[-1].get("name") == output.name:
            joined[-1] = nbformat.v4.new_output("stream", name=output.name, text=joined[-1].text + output.text)
        else:
            joined.append(output)
    return joined


@pytest.mark.parametrize("name", ["accuracy", "calibration", "grades", "search"])
def test_a_notebook_runs_and_is_committed_with_its_output(name, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "analysis" / "notebooks" / f"{name}.ipynb", as_version=4)
    committed = outputs(notebook)
    (tmp_path / "runs").mkdir()  # or a study in a folder further up would be opened
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    for shown in (committed, outputs(notebook)):
        assert shown[0].text.startswith("Opened the project's recorded study")
        assert any("image/png" in output.get("data", {}) for output in shown)
        assert not any(output.get("name") == "stderr" for output in shown)
    for then, now in zip(committed, outputs(notebook), strict=True):
        assert words(then) == words(now), STALE
        assert then.get("data", {}).keys() == now.get("data", {}).keys(), STALE


def test_the_latest_study_is_opened_unless_one_is_named(tmp_path, monkeypatch, capsys):
    for time, name in enumerate(["z-old", "a-new"]):
        simulate(toy_plan(tmp_path / "runs" / name, "search.trials=0"))
        os.utime(tmp_path / "runs" / name / "study.json", (time, time))
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    assert open_study().studies[0].name == "a-new"
    assert "your latest study, runs/a-new" in capsys.readouterr().out
    assert open_study("runs/z-old").studies[0].name == "z-old"
    with pytest.raises(ValueError, match="no study at runs/none"):
        open_study("runs/none")


def test_an_empty_result_says_why_and_the_grades_notebook_passes_over_a_study_without_grades(tmp_path, monkeypatch):
    simulate(toy_plan(tmp_path / "runs" / "lone", "search.trials=0", "losses=margin"))
    monkeypatch.chdir(tmp_path)
    study = open_study()
    assert "this study has one loss" in verdict(study, "pair_accuracy")._repr_markdown_()
    assert "the study has no search" in tables.trials(study)._repr_markdown_()
    assert "only right and wrong answers" in tables.agreement(study)._repr_markdown_()
    assert open_study(recorded="joci1", graded=True).studies[0].name == "joci1"
