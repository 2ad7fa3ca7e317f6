"""`study.run`, on real Ray."""

import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import datasets
import nbformat
import pandas as pd
import psutil
import pytest
from nbclient import NotebookClient

import analysis
import study as package
from tests.harness import wait_for
from tests.tiny import toy_problems

ROOT = Path(__file__).parents[2]


def rows(problems):
    return [
        {"story": p.premise, "hypothesis": text, "grade": grade}
        for p in problems
        for text, grade in zip(p.hypotheses, p.grades, strict=True)
    ]


def listwise(scores, grades):
    return -(grades.softmax(0) * scores.log_softmax(0)).sum()


def test_every_kind_of_data_and_a_function_make_a_study(simulated, bert):
    simulated("--config", "sample", "--dry-run")  # from here on, scores are drawn
    options = {"out": "s", "in_process": True, "data": pd.DataFrame(rows(toy_problems(30)))}
    tests = {
        "own": None,
        "listed": toy_problems(9, seed=1),
        "hub": datasets.Dataset.from_list(rows(toy_problems(8, seed=2))),
        "named": "sample",
    }
    config = {"recipe": {"backbone": bert}, "systems": {"mine": {"loss": listwise}}, "columns": {"premise": "story"}}
    results = package.run(config, tests=tests, settings={"search.trials": 0, "final.seeds": 2}, **options)
    assert isinstance(results, analysis.Results)
    assert results.problems["test"].value_counts().to_dict() == {"": 24, "own": 6, "listed": 9, "hub": 8, "named": 80}
    assert "log_softmax" in results.info.systems["mine"].recipe.loss_source
    assert "was given from Python" in simulated("--out", "s")[2]
    with pytest.raises(ValueError, match="the data differs"):
        package.run(config, tests=tests, **options | {"data": options["data"][2:]})


def test_a_mistake_is_a_value_error_from_the_child_too(tmp_path):
    with pytest.raises(ValueError, match=r"final\.seeds: Input should be greater"):
        package.run("sample", out=tmp_path, settings={"final.seeds": -1})
    twice = [problem := toy_problems(1)[0], replace(problem, premise="other")]
    with pytest.raises(ValueError, match="more than one problem has the id"):
        package.run(data=twice)


CALLER = """
import study
from tests.tiny import toy_problems
study.run("sample", data=toy_problems(5000), out="s", dry_run=True)
"""


def test_a_caller_that_is_killed_leaves_nothing_in_the_temporary_folder(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
    caller = psutil.Popen([sys.executable, "-c", CALLER], cwd=tmp_path, env=environment)
    wait_for(lambda: any("study.child" in child.cmdline() for child in caller.children()), 60)
    children = caller.children()
    for process in (caller, *children):  # so that neither can clean up
        process.kill()
    caller.wait()
    assert list(tmp_path.iterdir()) == []


CELL = """
import os, signal, sys, torch, study
from tests.tiny import toy_problems

def hinge(scores, grades):
    return torch.relu(1 - scores[grades.argmax()] + scores[grades.argmin()])

def state():
    return dict(os.environ), [signal.getsignal(number) for number in (2, 15)], sys.stdout, "ray" in sys.modules

before = state()
settings = {{"recipe.backbone": {bert!r}, "losses": [hinge], "search.trials": 0, "final.seeds": 1}}
settings["final.folds"] = 1
assert len(study.run(data=toy_problems(30), out="s", settings=settings).fits) == 1
study.run(data=toy_problems(30), out="s", settings=settings | {{"final.seeds": 2}}, dry_run=True)
assert state() == before
"""


def test_it_runs_twice_in_one_kernel_shows_progress_and_leaves_the_kernel_as_it_was(bert, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CELL.format(bert=str(bert)))])
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = "".join(output.get("text", "") for output in notebook.cells[0].outputs)
    assert ("1/1 fits" in shown, "1 already stored" in shown) == (True, True)
    assert ("\x1b" in shown, "Warning" in shown) == (False, False)


INTERRUPTED = """
import study
settings = {"recipe.backbone": "model", "losses": "gated.py:gated", "search.trials": 0, "final.seeds": 1}
settings["final.folds"] = 1
try:
    study.run(data="train.xml", out="s", settings=settings)
except KeyboardInterrupt:
    input()
    print(len(study.run(out="s").fits), "fit")
"""


@pytest.mark.cluster
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_study_stops_with_its_caller_and_goes_on_at_the_next_call(study, number):
    study.gate.mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    caller = subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED],
        cwd=study.home,
        env=study.environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        **pipes,
    )
    study.hold(caller)
    os.kill(caller.pid, number)
    wait_for(lambda: {process.pid for process in study.processes()} <= {caller.pid}, 90)
    study.release()
    assert caller.communicate("\n")[0].endswith("1 fit\n") == (number == signal.SIGINT)


@pytest.mark.cluster
def test_the_notebook_that_writes_a_loss_reaches_its_verdict(bert, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "analysis" / "notebooks" / "your-loss.ipynb", as_version=4)
    toy = {"recipe.backbone": str(bert), "search.trials": 1, "final.seeds": 2}
    for cell in notebook.cells:
        cell.source = cell.source.replace("settings=settings", f"settings=settings | {toy}")
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert "squared_hinge against cross_entropy" in notebook.cells[-2].outputs[-1]["data"]["text/markdown"]
