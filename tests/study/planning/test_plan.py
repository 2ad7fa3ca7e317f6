"""The command up to the point where Ray would start."""

import json
import re
import socket
import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from study import search
from study.cluster.connect import Cluster
from study.cluster.nodes import Node
from study.config.sources import PRESETS
from tests.tiny import toy_problems, write_xml
from trainables.data.catalog import public
from trainables.data.readers.columns import Columns


@pytest.fixture
def command(monkeypatch, capsys, tmp_path, bert, empty_cache):
    """Runs the command in this process, where COPA cannot be downloaded."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("study.search.interrupt_on_signals", lambda: None)
    monkeypatch.setattr(Cluster, "nodes", lambda *_: [Node(cpus=2)])

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["search", f"recipe.backbone={bert}", *map(str, words)])
        return search.main(), *capsys.readouterr()

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/copa.tgz"
        monkeypatch.setattr(public, "COPA", replace(public.COPA, urls=(url,)))
        yield run


def test_the_default_is_copa_with_gpus_else_quick_else_sample(command, tmp_path, monkeypatch):
    status, out, _ = command("--dry-run")
    assert status == 0
    assert "Chose the preset sample because COPA cannot be downloaded. The full study is --config copa" in out
    assert "SAMPLE DATA" in out
    for seed, name in enumerate(public.COPA.files):
        write_xml(tmp_path / name, toy_problems(20, seed=seed))
    _, out, _ = command("--dry-run", "--data-dir", tmp_path)
    assert "Chose the preset quick because there is no GPU" in out
    assert "22 to run (16 search, 6 final)" in out
    assert re.search(r"^Time +about \d+ min", out, re.MULTILINE)
    monkeypatch.setattr(Cluster, "nodes", lambda *_: [Node(cpus=4, gpus=1)])
    monkeypatch.setattr("study.planning.plan._describe_device", lambda *_: "a GPU")
    _, out, _ = command("--dry-run", "--data-dir", tmp_path)
    assert ("Chose the preset copa" in out, "2 trials share each GPU" in out) == (True, True)
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--config", "quick"], "put the files in DIR/copa"),
        (["--data", "copa"], "put the files in DIR/copa"),
        (["data=copa"], "put the files in DIR/copa"),
        (["--config", "quik"], "Did you mean quick?"),
        (["--data", "missing.xml"], "missing.xml is neither a file nor a data set"),
        (["--config", "sample", "search.trails=1"], "Did you mean search.trials?"),
        (["--config", "sample", "search.folds=61"], "search.folds: 61 folds need at least 61 groups"),
        (["--config", "sample", "recipe.backbone=nobody/nothing"], "cannot load the backbone 'nobody/nothing'"),
        (["--config", "sample", "workers.gpus=1"], "0 GPUs cannot hold"),
        (["--config", "sample", "--out", "/"], "holds something other than a study"),
    ],
)
def test_a_mistake_is_one_message_with_status_2(command, tmp_path, words, message):
    status, out, err = command(*words)
    assert (status, out) == (2, "")
    assert message in err
    assert not (tmp_path / "runs").exists()


def test_the_users_file_names_its_folder(command, tmp_path):
    write_xml(tmp_path / "[mine].xml", toy_problems(50))
    _, out, _ = command("--data", "[mine].xml", "--dry-run")
    assert "[mine], 40 training and 10 test problems" in out
    assert "runs/quick-[mine]\n" in out


def test_the_plan_shows_how_a_file_was_understood(command, tmp_path):
    rows = [f"premise {n};hypothesis {rank}{' cat' * 70 * (n == 0)};{rank}" for n in range(50) for rank in (2, 1, 3)]
    (tmp_path / "a.csv").write_text("\n".join(["Query;Answer;Rank", *rows]))
    _, out, _ = command("--data", "a.csv", "--dry-run")
    assert "(premise = Query, hypothesis = Answer, grade = Rank); ranks from 1 to 3, the lowest is best" in out
    assert "3 of 150 premise-hypothesis pairs are truncated to 64 tokens" in out
    assert out.index("hypothesis 1") < out.index("hypothesis 2") < out.index("hypothesis 3")
    # The variance is 0.02 / 10 + 2 * 0.13 / 30, with 8.2 degrees of freedom: (2.30 + 0.89) * 0.103.
    assert "with 3 seeds, a test split of 10 groups can detect a gap of roughly 33 points" in out
    assert "assuming that two runs disagree on 15% of the groups" in out
    assert "2 folds" in out


def test_large_data_gets_one_validation_split_unless_the_user_says_otherwise(command, tmp_path):
    rows = [f"p{n},h{grade},{grade}" for n in range(130) for grade in range(100)]
    (tmp_path / "a.csv").write_text("\n".join(["premise,hypothesis,grade", *rows]))
    _, out, _ = command("--data", "a.csv", "--dry-run")
    assert "one validation split" in out
    assert "training draws 32 hypotheses a step from 104 premises" in out
    assert "3 folds" in command("--data", "a.csv", "--dry-run", "search.folds=3")[1]


def test_a_study_keeps_its_preset_when_the_preset_changes(command, tmp_path, monkeypatch):
    preset = tmp_path / "changing.yaml"
    monkeypatch.setitem(PRESETS, "changing", preset)
    preset.write_text("data: sample\nrecipe: {epochs: 2, margin: 1}\nsearch: {trials: 2, space: {margin: [1, 2]}}")
    monkeypatch.setattr("study.execution.run.run_study", lambda *_: None)  # the study is stopped before its first fit
    words = "--config", "changing", "final.seeds=3", "--data", "sample"
    command(*words)
    monkeypatch.setattr("study.planning.plan.worker_speed", lambda *_: 1e9)
    before = command(*words, "--dry-run")[1]

    preset.write_text(
        "data: sample\nlosses: [ranknet]\nrecipe: {optimizer: bert_adam, learning_rate: 1e-5}\n"
        "search: {trials: 4, space: {epochs: [1, 2], learning_rate: {low: 1e-6, high: 1e-5}}}"
    )
    kept = "This study keeps the preset changing as it was when the study began; a new --out gets today's.\n"
    for _ in range(2):
        assert command(*words, "--dry-run") == (0, kept + before, "")
        command(*words)
    assert "5 seeds per loss" in command(*words, "final.seeds=5", "--dry-run")[1]
    assert "recipe.optimizer is adamw there" in command(*words, "recipe.optimizer=bert_adam")[2]
    fresh = command(*words, "--out", "new", "--dry-run")[1]
    assert ("bert_adam" in fresh, "keeps" in fresh) == (True, False)


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a torch that cannot use a GPU")
def test_a_gpu_that_torch_counts_but_cannot_use_is_one_message(command, monkeypatch):
    monkeypatch.setattr(Cluster, "nodes", lambda *_: [Node(cpus=2, gpus=1)])
    status, _, err = command("--config", "sample", "--dry-run")
    assert (status, "cannot use the GPU" in err, "add workers.gpus=0" in err) == (2, True, True)
    assert command("--config", "sample", "--dry-run", "workers.gpus=0")[0] == 0


def test_help_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "study.search", "--help"], capture_output=True, text=True
    )
    assert "--dry-run" in done.stdout
    assert not {line.split()[-1] for line in done.stderr.splitlines()} & {"torch", "ray", "pandas", "transformers"}


def test_a_fault_of_ours_is_no_mistake_and_keeps_its_traceback(command, monkeypatch):
    monkeypatch.setattr("study.planning.plan.size_workers", lambda *_, **__: int("ours"))
    with pytest.raises(ValueError, match="invalid literal"):
        command("--config", "sample")


def test_the_plan_shows_a_cut_pair_and_a_study_of_the_first_release_keeps_its_rules(command, tmp_path, monkeypatch):
    rows = [f"{'the cat sat ' * 30}{n // 2},a dog ran {n},good {n},bad {n},0" for n in range(40)]
    (tmp_path / "a.csv").write_text("\n".join(["passage,question,choice1,choice2,label", *rows]))
    words = "--data", "a.csv", "columns.premise=[passage,question]"
    [cut] = re.findall("^Cut .*", command(*words, "--dry-run")[1], re.MULTILINE)
    assert re.search(r"a dog ran .* \[SEP\] good", cut)

    monkeypatch.setattr("study.execution.run.run_study", lambda *_: None)
    with monkeypatch.context() as first_release:
        first_release.setattr(Columns, "rules", 1)
        command(*words)
    manifest = json.loads((path := tmp_path / "runs" / "quick-a" / "study.json").read_text())
    del manifest["reading_rules"]
    path.write_text(json.dumps(manifest | {"format_version": 1}))
    _, out, err = command(*words)
    assert ("dog ran" in re.findall("^Cut .*", out, re.MULTILINE)[0], "different study" in err) == (False, False)
    assert [json.loads(path.read_text())[key] for key in ("format_version", "reading_rules")] == [1, 1]
