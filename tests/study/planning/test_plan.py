"""The command up to the point where Ray would start."""

import re
import subprocess
import sys

import pytest
import torch

import analysis
from analysis import tables
from study.cluster.connect import Cluster
from study.cluster.nodes import Node
from tests.tiny import FILLER, toy_problems, write_xml
from trainables.data.catalog import public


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
    assert re.search(r"^Time +about \d+ (s|min)", out, re.MULTILINE)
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
    assert "[mine], 50 problems, each tested by cross-validation on 3 folds" in out
    assert "runs/quick-[mine]\n" in out


def test_the_plan_shows_how_a_file_was_understood(command, tmp_path):
    rows = [
        f"premise {n};hypothesis {rank}{' dog' * rank}{' cat' * 70 * (n == 0)};{rank}"
        for n in range(50)
        for rank in (2, 1, 3)
    ]
    (tmp_path / "a.csv").write_text("\n".join(["Query;Answer;Rank", *rows]))
    _, out, _ = command("--data", "a.csv", "--dry-run")
    assert "(premise = Query, hypothesis = Answer, grade = Rank); ranks from 1 to 3, the lowest is best" in out
    assert "3 of 150 premise-hypothesis pairs are truncated to 64 tokens" in out
    assert out.index("hypothesis 1") < out.index("hypothesis 2") < out.index("hypothesis 3")
    # The variance is 10 * (2 * 0.12² + 1.31² / 2), with 3.2 degrees of freedom: (3.07 + 0.97) * 2.98.
    assert "with 2 seeds, a test on 50 groups can detect a gap of roughly 12 points" in out
    assert "3 folds" in out


def test_large_data_gets_one_validation_split_unless_the_user_says_otherwise(command, tmp_path):
    rows = [f"p{n},{FILLER[grade // 10]} {FILLER[grade % 10]},{grade}" for n in range(130) for grade in range(100)]
    (tmp_path / "a.csv").write_text("\n".join(["premise,hypothesis,grade", *rows]))
    _, out, _ = command("--data", "a.csv", "--dry-run", "final.folds=1")
    assert "one validation split" in out
    assert "training draws 32 hypotheses a step from 104 premises" in out
    assert "3 folds" in command("--data", "a.csv", "--dry-run", "final.folds=1", "search.folds=3")[1]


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


def test_the_plan_shows_a_cut_pair(command, tmp_path):
    rows = [f"{'the cat sat ' * 30}{n // 2},a dog ran {n},good {n},bad {n},0" for n in range(40)]
    (tmp_path / "a.csv").write_text("\n".join(["passage,question,choice1,choice2,label", *rows]))
    words = "--data", "a.csv", "columns.premise=[passage,question]"
    [cut] = re.findall("^Cut .*", command(*words, "--dry-run")[1], re.MULTILINE)
    assert re.search(r"a dog ran .* \[SEP\] good", cut)


def test_data_that_is_given_twice_or_tested_on_itself_is_refused(command, tmp_path, capsys):
    write_xml(tmp_path / "a.xml", problems := toy_problems(40))
    write_xml(tmp_path / "b.xml", problems[:6] + toy_problems(4, seed=1))
    with pytest.raises(SystemExit):
        command("--data", "a.xml", "--data", "b.xml")
    assert "--data is given twice" in capsys.readouterr().err
    for test, message in {"a.xml": "40 of the 40 problems", "b.xml": "6 of the 10 problems"}.items():
        status, _, err = command("--data", "a.xml", "--test", test)
        assert (status, message in err) == (2, True)


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        ("ฝนตก", "แดดออก", "try a multilingual backbone"),
        ("the cat " * 40 + "good", "the cat " * 40 + "bad", "they differ only past 64 tokens"),
        ("the cat", "the cat", "one text has two grades"),
    ],
)
def test_problems_that_must_tie_are_counted_and_refused_if_they_are_most(command, tmp_path, right, wrong, cause):
    def plan(tied):
        rows = [f"the dog {n},{right},{wrong},1" if n < tied else f"the dog {n},bad,good,2" for n in range(41)]
        (tmp_path / "a.csv").write_text("\n".join(["premise,choice1,choice2,label", *rows]))
        return command("--data", "a.csv", "--dry-run")

    status, out, _ = plan(20)
    assert (status, "cannot tell the rivals apart in 20 of 41 problems" in out) == (0, True)
    status, _, err = plan(21)
    assert (status, cause in err) == (2, True)


@pytest.mark.parametrize("key", ["columns.premise=story", "columns.sheet=one"])
def test_a_columns_key_is_refused_for_a_named_data_set(command, key):
    status, _, err = command("--config", "sample", key, "--dry-run")
    assert (status, "would have no effect" in err) == (2, True)


def test_the_plan_and_the_report_say_how_far_length_alone_goes(simulated, tmp_path):
    rows = [f"What is twice {n}?,It comes to {2 * n} in all.,{n}.,0" for n in range(1, 40)] + ["Why?,No.,Because.,0"]
    (tmp_path / "mine.csv").write_text("\n".join(["premise,choice1,choice2,label", *rows]))
    _, out, _ = simulated("--data", "mine.csv", "--out", "s", "search.trials=0", "columns.labels=0-based")
    assert "guessing gets 20 of 40 problems right, and always the longest gets 39" in out
    results = analysis.load("s")
    tested = results.problems.query("split == 'test'")["premise"]
    assert tables.accuracy(results.evidence).rows[0]["Always the longest %"] == 100 * (tested != "Why?").mean()
    assert "length" in [notice.kind for notice in results.warnings]


def test_a_run_says_which_of_the_last_runs_workers_it_does_not_keep(simulated):
    assert simulated("--config", "sample", "--out", "s", "workers.count=1", fits=1)[0] == 130
    assert "To keep those of the last one, add workers.count=1." in simulated("--out", "s", "--dry-run")[1]
    assert "To keep those" not in simulated("--out", "s", "--dry-run", "workers.count=2")[1]


def test_a_model_that_the_machine_cannot_hold_is_refused(command, monkeypatch):
    monkeypatch.setattr(Cluster, "nodes", lambda *_: [Node(cpus=2, total_memory=2**29, driver=True)])
    status, _, err = command("--config", "sample", "--dry-run")
    assert (status, "GB of RAM" in err) == (2, True)


def test_the_plan_tries_a_step_and_finds_what_cannot_train(command, backbones, monkeypatch):
    words, deberta = ("--config", "sample", "--dry-run"), backbones("deberta")
    status, out, _ = command(*words, backbone=deberta)
    assert (status, "deberta cannot train in bf16" in out) == (0, True)
    assert re.search("^Device .*, fp32$", out, re.MULTILINE)
    status, _, err = command(*words, "recipe.precision=bf16", backbone=deberta)
    assert (status, "fails in a training step in bf16" in err) == (2, True)

    def changes_its_output(_, states):  # which only a backward pass minds
        return states[:, 0].tanh().add_(1)

    monkeypatch.setattr("transformers.models.bert.modeling_bert.BertPooler.forward", changes_its_output)
    status, _, err = command(*words)
    assert (status, "fails in a training step in fp32" in err) == (2, True)
