"""What only a GPU can show. `make test-gpu` runs these with only torch, transformers, numpy and pytest installed."""

import numpy as np
import pytest
import torch

from tests.tiny import UNUSUAL, save_steady, toy_problems
from trainables import Recipe, Scorer, fit
from trainables.losses import LOSSES
from trainables.shared.hardware import check_gpu

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


def recipe(backbone, **changes):
    return Recipe(**{"backbone": backbone, "learning_rate": 5e-3, "batch_size": 8, "head": "random"} | changes)


@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert"])
def test_it_learns(backbones, family):
    check_gpu()
    scorer, test = fit(recipe(backbones(family), epochs=10), toy_problems(64)), toy_problems(40, seed=1)
    assert scorer.model.device.type == "cuda"
    assert np.mean([p.grades[s.argmax()] for p, s in zip(test, scorer.score(test), strict=True)]) >= 0.9


@pytest.mark.parametrize("optimizer", ["adamw", "bert_adam"])
def test_it_trains_as_a_cpu_does(bert, tmp_path, monkeypatch, optimizer):
    settings = recipe(save_steady(bert, tmp_path), precision="fp32", learning_rate=1e-4, optimizer=optimizer)
    on_gpu = fit(settings, toy_problems(16)).history.curve
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    np.testing.assert_allclose(on_gpu, fit(settings, toy_problems(16)).history.curve, atol=1e-2)


@pytest.mark.parametrize("input_format", ["pair", "cloze"])
@pytest.mark.parametrize("loss", LOSSES)
def test_no_step_within_an_epoch_waits_for_the_gpu(backbones, loss, input_format):
    def forbid_waiting(done, steps):
        torch.cuda.set_sync_debug_mode("error" if done < steps - 1 else "default")

    settings = recipe(backbones("bert", masked=True), loss=loss, epochs=1, input_format=input_format)
    try:
        assert len(fit(settings, toy_problems(48), on_step=forbid_waiting).history.curve) == 6
    finally:
        torch.cuda.set_sync_debug_mode("default")


def test_divergence_names_its_step(bert):
    with pytest.raises(FloatingPointError, match=r"diverged at step [23] of 24"):
        fit(recipe(bert, learning_rate=1e30), toy_problems(64))


def test_a_loss_that_makes_cpu_tensors_works(bert, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import torch\ndef mine(scores, grades):\n    return -(torch.tensor([2.0, 2.0]) * grades * scores).sum()"
    )
    curve = fit(recipe(bert, loss=f"{tmp_path / 'mine.py'}:mine"), toy_problems(32)).history.curve
    assert curve[-1] < curve[0]


def test_a_step_in_pieces_trains(bert, monkeypatch):
    forward = Scorer.forward

    def small_memory(scorer, pairs):
        if len(pairs) > 4:
            raise torch.OutOfMemoryError
        return forward(scorer, pairs)

    monkeypatch.setattr(Scorer, "forward", small_memory)
    assert fit(recipe(bert, epochs=10), toy_problems(64)).history.train_pair_accuracy > 0.8


def test_a_head_is_fitted_on_the_gpu(bert):
    scorer = fit(Recipe(backbone=bert, epochs=1, learning_rate=1e-12), toy_problems(200))
    test = toy_problems(50, seed=1)
    assert np.mean([p.grades[s.argmax()] for p, s in zip(test, scorer.score(test), strict=True)]) > 0.8


def test_scores_in_bf16_rank_as_those_in_fp32(bert):
    scorer, test = fit(recipe(bert, epochs=10), toy_problems(64)), toy_problems(40, seed=1)
    exact, quick = (np.concatenate(scorer.score(test, precision=each)) for each in ("fp32", "bf16"))
    assert np.corrcoef(exact, quick)[0, 1] > 0.99


@pytest.mark.parametrize("family", UNUSUAL)
def test_auto_finds_a_precision_that_a_family_trains_in(backbones, family):
    assert np.isfinite(fit(recipe(backbones(family), epochs=1), toy_problems(16)).history.curve).all()
