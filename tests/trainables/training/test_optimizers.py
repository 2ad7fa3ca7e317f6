import socket

import pytest
import torch
from torch import distributed, multiprocessing
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tests.tiny import save_steady, toy_problems
from trainables import Recipe, fit
from trainables.training.optimizers import OPTIMIZERS

STEPS, RATE, DECAY, LIMIT = 6, 2e-4, 50.0, 0.05
PROBLEMS = toy_problems(8)


def bert_adam_recipe(backbone):
    """Every step takes all the problems. The decay and the limit are such that a mistake in either would show."""
    return Recipe(
        head="random",
        backbone=backbone,
        loss="cross_entropy",
        optimizer="bert_adam",
        learning_rate=RATE,
        weight_decay=DECAY,
        max_grad_norm=LIMIT,
        epochs=STEPS,
        warmup=0,
        precision="fp32",
    )


def update_by_hand(weight, gradient, moments, rate):
    gradient = gradient * min(1, LIMIT / (gradient.norm() + 1e-6))
    mean, square = moments
    mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
    decay = DECAY if weight.ndim > 1 else 0
    weight.data -= rate * (mean / (square.sqrt() + 1e-6) + decay * weight.data)
    return mean, square


def train_by_hand(backbone):
    model = AutoModelForSequenceClassification.from_pretrained(backbone)
    pairs = [(p.premise, h) if p.asks_for == "effect" else (h, p.premise) for p in PROBLEMS for h in p.hypotheses]
    inputs = AutoTokenizer.from_pretrained(backbone)(pairs, padding=True, return_tensors="pt")
    answers = torch.tensor([problem.grades.index(1) for problem in PROBLEMS])
    moments = dict.fromkeys(model.parameters(), (0, 0))
    for step in range(STEPS):
        model.zero_grad()
        torch.nn.functional.cross_entropy(model(**inputs).logits.view(-1, 2), answers).backward()
        for weight in model.parameters():
            moments[weight] = update_by_hand(weight, weight.grad, moments[weight], RATE * (1 - step / STEPS))
    return model.state_dict()


def assert_same_weights(ours, by_hand):
    # A step moves a weight by about 1e-3.
    torch.testing.assert_close(ours, by_hand, atol=3e-5, rtol=0, check_device=False)


@pytest.fixture
def steady(bert, tmp_path):
    return save_steady(bert, tmp_path / "steady")


def test_the_first_step_is_the_root_of_ten_times_adamws():
    """Without the correction, m / √v is 0.1 g / √(0.001 g²)."""
    moved = {}
    for name, optimizer in OPTIMIZERS.items():
        model = torch.nn.Linear(1, 1, bias=False)
        model.weight.data.zero_()
        model.weight.grad = torch.ones(1, 1)
        optimizer(model, Recipe()).step(0.01)
        moved[name] = model.weight.item()
    assert moved == pytest.approx({"adamw": -0.01, "bert_adam": -0.0316228}, rel=1e-4)


@pytest.mark.parametrize("scale", [1e-7, 1e-3, 10], ids=["where ε counts", "unclipped", "clipped"])
def test_bert_adam_makes_the_update_written_out_by_hand(scale):
    torch.manual_seed(0)
    model = torch.nn.Linear(4, 3).double()
    copies = [weight.detach().clone() for weight in model.parameters()]
    optimizer, moments = OPTIMIZERS["bert_adam"](model, bert_adam_recipe("unused")), [(0, 0), (0, 0)]
    for rate in torch.linspace(RATE, 0, 40).tolist():
        for at, weight in enumerate(model.parameters()):
            weight.grad = scale * torch.randn_like(weight)
            moments[at] = update_by_hand(copies[at], weight.grad, moments[at], rate)
        optimizer.clip()
        optimizer.step(rate)
    torch.testing.assert_close(list(model.parameters()), copies, atol=1e-12, rtol=0)


def test_a_fit_that_trains_only_the_embeddings_in_use_makes_the_same_update(steady):
    assert_same_weights(fit(bert_adam_recipe(steady), PROBLEMS).model.state_dict(), train_by_hand(steady))


def fit_in_group(rank, backbone, folder):
    distributed.init_process_group("gloo", init_method=f"file://{folder}/group", rank=rank, world_size=2)
    scorer = fit(bert_adam_recipe(backbone), PROBLEMS, ddp=torch.nn.parallel.DistributedDataParallel)
    torch.save(scorer.model.state_dict(), folder / f"{rank}.pt")
    distributed.destroy_process_group()


def test_two_processes_make_the_same_update(steady, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", socket.if_indextoname(1))  # loopback
    multiprocessing.spawn(fit_in_group, (steady, tmp_path), nprocs=2)
    by_hand = train_by_hand(steady)
    for rank in range(2):
        assert_same_weights(torch.load(tmp_path / f"{rank}.pt"), by_hand)
