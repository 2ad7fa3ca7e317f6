"""Families that are not packed, and the step that is tried before a fit."""

import pytest
import torch

from tests.tiny import UNUSUAL, toy_problems
from trainables import Recipe, Scorer, fit
from trainables.scorers.speed import kernels
from trainables.training.rehearsal import try_step


@pytest.fixture(autouse=True)
def every_quick_path(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    monkeypatch.setattr(kernels, "USES_ONEDNN", torch.backends.mkldnn.is_available())


@pytest.mark.parametrize("precision", ["auto", "fp32"])
@pytest.mark.parametrize("family", UNUSUAL)
def test_it_trains_in_a_precision_that_it_can(backbones, family, precision):
    history = fit(Recipe(backbone=backbones(family), precision=precision, epochs=1), toy_problems(8)).history
    in_bf16 = precision == "auto" and family != "deberta"
    assert (len(history.curve), history.precision) == (1, "bf16" if in_bf16 else "fp32")


def test_bf16_is_refused_where_it_is_asked_for_and_fails(backbones):
    with pytest.raises(ValueError, match=r"deberta fails in a training step in bf16: .* to auto or fp32"):
        fit(Recipe(backbone=backbones("deberta"), precision="bf16"), toy_problems(8))


def test_embeddings_that_several_tables_share_keep_their_training(backbones):
    scorer = fit(Recipe(backbone=backbones("t5"), epochs=1, weight_decay=0, head="random"), toy_problems(8))
    before, after = (each.model.get_input_embeddings().weight for each in (Scorer(backbones("t5")), scorer))
    assert not torch.equal(before, after)


def test_a_tried_step_leaves_no_trace(backbones):
    scorer, generator = Scorer(backbones("longformer")), torch.get_rng_state()
    try_step(scorer, "bf16")
    assert torch.equal(generator, torch.get_rng_state())
    assert all(parameter.grad is None for parameter in scorer.model.parameters())
