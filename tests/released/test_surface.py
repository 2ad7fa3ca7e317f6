"""What the first release offered, which every later one must offer too. Add to this; never take from it."""

import inspect
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

import pytest

import analysis
from analysis.notebook import open_study
from study.config.keys import KEYS
from study.config.sources import PRESETS
from trainables import Recipe
from trainables.shared.upgrade import FROZEN_RECIPE

# Each function's arguments. Those after a star could only be given by name.
CALLS = {
    "trainables:fit": "recipe problems seed * revision on_step ddp",
    "trainables:read_problems": "path * columns",
    "trainables:Problem": "* id premise hypotheses grades asks_for group tags",
    "trainables:Scorer": "backbone * max_length revision trained input_format",
    "trainables:Scorer.score": "self problems",
    "trainables:Scorer.encode": "self problems",
    "trainables:Scorer.forward": "self pairs",
    "study.ranking:Ranker": "model",
    "study.ranking:Ranker.rank": "self premise hypotheses * asks_for",
    "study.ranking:Ranker.rank_file": "self path * columns asks_for",
    "study:run": "config * data tests out settings",
    "trainables:Scorer.load": "folder",
    "analysis:load": "folder * name",
    "analysis:summarize": "scores * baseline",
    "analysis.notebook:open_study": "name * recorded",
}
RECIPE = {
    "backbone": "google-bert/bert-base-uncased",
    "loss": "margin",
    "margin": 0.37,
    "learning_rate": 3e-5,
    "batch_size": 40,
    "epochs": 3,
    "weight_decay": 0.02,
    "warmup": 0.1,
    "max_grad_norm": 1.0,
    "max_length": 128,
    "precision": "auto",
    "max_hypotheses": 32,
    "input_format": "pair",
    "extra_data": "none",
    "intermediate": "none",
    "intermediate_size": 2000,
    "intermediate_epochs": 1,
    "loss_source": "",
    "loss_options": {},
}
FLAGS = {
    "study.search": "--config --data --test --data-dir --out --address --dry-run",
    "study.score": "--premise --hypothesis --asks-for --out",
    "study.counts": "--data --test --data-dir --window --forms --predicates --out",
    "study.aws": "address file",
    "analysis.report": "--baseline --out",
}
SECTIONS = {
    "": "data test losses tracker keep_text",
    "columns.": "premise choices label hypothesis grade rank asks_for id group tags labels "
    "best_to_worst unlabelled sheet",
    "subsample.": "train test",
    "search.": "trials folds metric minutes seed",
    "final.": "seeds",
    "workers.": "count cpus gpus per_fit retries wait_minutes",
}
FRAMES = {
    "trials": "trial loss learning_rate margin params state value pair_accuracy calibration_loss scaled_nll best",
    "fits": "fit phase loss trial fold seed recipe curve seconds device precision train_pair_accuracy collapsed failed "
    "error examples start",
    "scores": "system seed problem hypothesis grade score group fit phase trial fold study fingerprint tag_asks_for "
    "benchmark warning",
    "problems": "split problem group tags fingerprint premise hypotheses",
}
NOTEBOOK_CALLS = {
    "notebook": "recommendation verdict",
    "tables": "accuracy agreement by_grade calibration confidence examples published recasts results slices trials "
    "troubles",
    "plots": "curves distributions expected_best importance reliability seeds",
}
SAMPLE = Path(__file__).with_name("version-1") / "sample"


@pytest.mark.parametrize(("name", "arguments"), CALLS.items())
def test_a_call_takes_the_arguments_that_it_took(name, arguments):
    positional, _, by_name = (part.split() for part in arguments.partition("*"))
    signature = inspect.signature(resolve_name(name))
    bound = signature.bind(*positional, **{word: word for word in by_name})
    assert bound.arguments == {word: word for word in positional + by_name}


def test_the_values_that_a_fits_id_leaves_out_have_not_changed():
    assert (RECIPE | {"optimizer": "adamw"}).items() <= FROZEN_RECIPE.items()
    assert FROZEN_RECIPE.keys() == Recipe().to_json().keys()


@pytest.mark.parametrize(("command", "flags"), FLAGS.items())
def test_a_command_has_the_flags_that_it_had(command, flags, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [command, "--help"])
    with pytest.raises(SystemExit):
        import_module(command).main()
    assert set(flags.split()) <= set(capsys.readouterr().out.split())


def test_a_config_has_the_keys_and_the_presets_that_it_had():
    keys = {section + name for section, names in SECTIONS.items() for name in names.split()}
    fields = RECIPE.keys() - {"loss_source", "loss_options"}
    assert keys | {section + name for section in ("recipe.", "search.space.") for name in fields} <= set(KEYS)
    recasts = {"mnli1", "mnli2", "joci", "joci1", "joci2"}
    assert {"copa", "best", "ingredients", "paper", "quick", "sample", *recasts} <= PRESETS.keys()


def test_results_have_the_columns_that_they_had():
    results = analysis.load(SAMPLE)
    assert isinstance(results, analysis.Results)
    assert (results.name, results.metric, results.backbone) == ("sample", "pair_accuracy", "/models/tiny")
    for frame, columns in FRAMES.items():
        assert set(columns.split()) <= set(getattr(results, frame))


def test_the_calls_of_the_shipped_notebooks_can_be_shown():
    study = open_study(str(SAMPLE), recorded="joci1")
    shown = [
        resolve_name(f"analysis.{module}:{name}")(study)
        for module in NOTEBOOK_CALLS
        for name in NOTEBOOK_CALLS[module].split()
    ]
    shown += [resolve_name("analysis.plots:landscape")(study, measure) for measure in ("value", "calibration_loss")]
    assert all(hasattr(each, "_ipython_display_") or each._repr_markdown_() for each in shown)
