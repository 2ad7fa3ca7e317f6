"""The GPU's path, as nearly as a CPU allows. tests/gpu has the rest."""

from contextlib import nullcontext

import pytest
import torch
from torch import distributed

from tests.tiny import toy_problems
from trainables import Recipe, Scorer, fit
from trainables.losses import LOSSES
from trainables.scorers.history import History, StepFigures
from trainables.scorers.speed.memory import shrink_to_fit
from trainables.scorers.speed.packing import PACKED_LOGITS
from trainables.shared.hardware import check_gpu, device_name, is_out_of_memory
from trainables.training.parallel import shared_forward


# A family differs only in its forward pass, which a loss or an optimiser does not touch.
@pytest.mark.parametrize(
    ("family", "changes"),
    [
        *((family, {"input_format": name}) for family in PACKED_LOGITS for name in ("pair", "cloze")),
        *(("bert", {"loss": loss}) for loss in LOSSES if loss != Recipe().loss),
        ("bert", {"optimizer": "bert_adam"}),
    ],
    ids=str,
)
def test_nothing_is_read_from_the_device_until_an_epoch_ends(backbones, monkeypatch, family, changes):
    # The meta device holds no values, so whatever would wait for a GPU fails on it.
    monkeypatch.setattr("trainables.scorers.scorer.choose_device", lambda: torch.device("meta"))
    monkeypatch.setattr("trainables.training.loop.only_tokens_in_use", lambda *_, **__: nullcontext())
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    monkeypatch.setattr(torch.optim.AdamW, "step", lambda _: None)  # it has no fused kernel there
    backbone, done = backbones(family, masked=True), []
    recipe = Recipe(backbone=backbone, batch_size=2, precision="fp32", head="random", **changes)
    with pytest.raises(NotImplementedError, match="meta tensor"):
        fit(recipe, toy_problems(6), on_step=lambda step, _: done.append(step))
    assert done == [1, 2]


def test_of_an_epochs_steps_the_first_that_diverged_is_named():
    steps = [StepFigures(*torch.tensor(figures)) for figures in [(0.5, 1.0), (0.25, torch.inf), (torch.nan, torch.nan)]]
    with pytest.raises(FloatingPointError, match=r"diverged at step 3 of 9: loss 0\.25, gradient norm inf"):
        History(curve=[0.7]).add(steps, of=9)


def test_processes_that_share_a_fit_draw_different_dropout(bert, monkeypatch):
    scorer, draws = Scorer(str(bert), max_length=16), set()
    monkeypatch.setattr(distributed, "get_world_size", lambda: 3)
    for rank in range(3):
        monkeypatch.setattr(distributed, "get_rank", lambda rank=rank: rank)
        torch.manual_seed(0)
        shared_forward(scorer, lambda module: module)
        draws.add(torch.rand(1).item())
    assert len(draws) == 3


@pytest.mark.parametrize(
    ("cuda", "fault", "remedy"),
    [
        (None, "Torch not compiled with CUDA enabled", "torch's CPU build"),
        ("13.0", "The NVIDIA driver on your system is too old (found version 12040).", "driver 580 or later"),
        ("13.0", "CUDA error: no kernel image is available for execution on the device\nMore", "an older CUDA"),
        ("13.0", "CUDA error: CUDA-capable device(s) is/are busy or unavailable", "workers.gpus=1"),
    ],
)
@pytest.mark.parametrize("use", [check_gpu, lambda: device_name(torch.device("cuda"))])
def test_a_gpu_that_torch_cannot_use_gets_one_message_with_the_remedy(monkeypatch, use, cuda, fault, remedy):
    def fail(*_, **__):
        raise RuntimeError(fault)

    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch.cuda, "_lazy_init", fail)
    with pytest.raises(ValueError, match="cannot use the GPU") as raised:
        use()
    cause, advice = str(raised.value).splitlines()
    assert (fault.splitlines()[0] in cause, remedy in advice, "workers.gpus=0" in advice) == (True, True, True)


def test_a_full_gpu_is_known_whoever_says_so():
    full = (
        torch.OutOfMemoryError(),
        RuntimeError("CUDA error: out of memory"),
        RuntimeError("CUBLAS_STATUS_ALLOC_FAILED"),
        RuntimeError("CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`"),
    )
    assert all(map(is_out_of_memory, full))
    assert not is_out_of_memory(RuntimeError("CUDA error: an illegal memory access was encountered"))


def test_work_is_split_for_any_lack_of_memory_and_for_nothing_else():
    def work(size, fault="CUBLAS_STATUS_ALLOC_FAILED"):
        if size > 2:
            raise RuntimeError(fault)
        return "done"

    assert shrink_to_fit(work, 8) == ("done", 2)
    with pytest.raises(RuntimeError, match="illegal"):
        shrink_to_fit(lambda size: work(size, "an illegal memory access"), 8)
