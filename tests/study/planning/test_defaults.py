"""What a new study does unasked: it scores its backbone untrained, and leaves the test set out of training."""

import json
from pathlib import Path

import pytest
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import analysis
from study.cluster.connect import Cluster
from study.cluster.nodes import Node
from tests.tiny import LISTNET, toy_problems, write_xml

STUDY = "--config", "sample", "--out", "s", "search.trials=2", "final.seeds=3"


@pytest.fixture(scope="module")
def ranker(bert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranker")
    model = AutoModelForSequenceClassification.from_pretrained(bert, num_labels=1)
    for part in (model, AutoTokenizer.from_pretrained(bert)):
        part.save_pretrained(folder)
    return folder


def test_only_a_backbone_with_a_trained_head_is_scored_untrained(command, ranker):
    def has_it(*words, **options):
        return "also scored as it is" in command(*STUDY, "--dry-run", *words, **options)[1]

    assert (has_it(backbone=ranker), has_it(), has_it("untrained=false", backbone=ranker)) == (True, False, False)
    assert not has_it("systems={a: {}, mine: {epochs: 0}}", backbone=ranker)
    assert "no trained classification head" in command(*STUDY, "untrained=true")[2]


@pytest.mark.parametrize(
    ("skill", "answer", "model"),
    [
        (-3, "Training helped: ", ", which did best in validation"),
        (99, "Training did harm: ", "models/untrained, since no trained system beat it in validation"),
    ],
)
def test_the_answer_says_whether_training_helped(simulated, ranker, skill, answer, model):
    _, out, _ = simulated(*STUDY, backbone=ranker, behave=lambda fit: {} if fit.recipe.epochs else {"skill": skill})
    assert (answer in out, model in out) == (True, True)
    results = analysis.load("s")
    assert results.fits.query("system == 'untrained'")["phase"].tolist() == ["search", "search", "final"]
    assert "0 to run" in simulated(*STUDY, backbone=ranker)[1]


def test_the_untrained_system_costs_the_losses_no_power(simulated, ranker):
    def losses(folder, *words):
        simulated(*STUDY, "--out", folder, *words, backbone=ranker)
        comparisons = json.loads(Path(folder, "summary.json").read_text())["comparisons"]
        return [each for each in comparisons if "untrained" not in (each["a"], each["b"])]

    assert losses("with") == losses("without", "untrained=false") != []


def test_training_problems_that_occur_in_the_test_set_are_left_out(command, tmp_path):
    write_xml(tmp_path / "a.xml", problems := toy_problems(40))
    write_xml(tmp_path / "b.xml", problems[:3] + toy_problems(7, seed=1))
    words = "--data", "a.xml", "--test", "b.xml", "--dry-run"
    dropped, kept = command(*words)[1], command(*words, "overlap=keep")[1]
    assert ("37 training and" in dropped, "3 training problems occur" in dropped, "LEAK" in dropped) == (
        True,
        True,
        False,
    )
    assert ("40 training and" in kept, "LEAK: 3 of 10" in kept) == (True, True)


def test_a_number_of_the_users_loss_that_is_not_tuned_is_named_with_a_setting_that_tunes_it(command, tmp_path):
    (tmp_path / "mine.py").write_text(LISTNET)
    words = *STUDY, "losses=[margin,mine.py:listnet]", "--dry-run"
    [remark] = [line for line in command(*words)[1].splitlines() if "stays at" in line]
    assert remark.startswith("listnet.heat stays at 2.")
    out = command(*words, remark.split("'")[1])[1]
    assert ("stays at" in out, "listnet.heat 0.2 to 20 (log)" in out) == (False, True)


def test_with_gpus_the_users_data_gets_the_large_scorer(command, tmp_path, monkeypatch):
    monkeypatch.setattr(Cluster, "nodes", lambda *_: [Node(cpus=4, gpus=1)])
    monkeypatch.setattr("study.planning.plan._describe_device", lambda *_: "a GPU")
    write_xml(tmp_path / "mine.xml", toy_problems(50))
    assert "runs/large-mine" in command("--data", "mine.xml", "--dry-run")[1]
