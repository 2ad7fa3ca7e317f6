import random
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from tests.tiny import FAMILIES, save_steady, toy_problems
from trainables import Problem, Recipe, Scorer, fit
from trainables.losses import LOSSES
from trainables.problem import digest, draw_hypotheses
from trainables.shared.hardware import choose_precision
from trainables.training.loop import rate_factor
from trainables.training.vocabulary import only_tokens_in_use


def recipe(backbone, **changes):
    plain = {"learning_rate": 5e-3, "batch_size": 8, "precision": "fp32", "margin": 0.37, "head": "random"}
    return Recipe(backbone=backbone, **plain | changes)


def accuracy(scorer, problems):
    return np.mean([s.argmax() == np.argmax(p.grades) for p, s in zip(problems, scorer.score(problems), strict=True)])


@pytest.mark.parametrize(
    ("family", "loss"), [("bert", loss) for loss in LOSSES] + [(family, "margin") for family in FAMILIES[1:]]
)
def test_it_learns_graded_problems(backbones, family, loss):
    scorer = fit(recipe(backbones(family), loss=loss, epochs=6), toy_problems(64, graded=True), seed=0)
    assert accuracy(scorer, toy_problems(40, seed=1, graded=True)) >= 0.9
    assert len(scorer.history.curve) == 6 * 8
    assert scorer.history.train_pair_accuracy > 0.8


def test_a_seed_gives_the_same_scores_whatever_ran_before(bert, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    problems = toy_problems(16)
    first, other, again = (np.concatenate(fit(recipe(bert), problems, seed).score(problems)) for seed in (0, 1, 0))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.fixture
def steady(bert, tmp_path):
    return save_steady(bert, tmp_path)


def test_training_follows_a_plain_loop_of_stock_parts(steady):
    problems = [replace(problem, asks_for="effect") for problem in toy_problems(8)]
    ours = fit(recipe(steady, loss="cross_entropy", epochs=8, warmup=0, weight_decay=0.5), problems)

    model, tokenizer = AutoModelForSequenceClassification.from_pretrained(steady), AutoTokenizer.from_pretrained(steady)
    inputs = tokenizer([(p.premise, h) for p in problems for h in p.hypotheses], padding=True, return_tensors="pt")
    answers = torch.tensor([problem.grades.index(1) for problem in problems])
    groups = [{"params": parameter, "weight_decay": 0.5 * (parameter.ndim > 1)} for parameter in model.parameters()]
    optimizer = torch.optim.AdamW(groups, lr=5e-3)
    schedule, plain = get_linear_schedule_with_warmup(optimizer, 0, 8), []
    for _ in range(8):
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(**inputs).logits.view(-1, 2), answers)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        schedule.step()
        plain.append(loss.item())
    assert plain[-1] < plain[0] - 0.01
    np.testing.assert_allclose(ours.history.curve, plain, atol=1e-3)
    # The rows of words that never occur have decayed too.
    embeddings = (m.get_input_embeddings().weight.cpu() for m in (ours.model, model))
    torch.testing.assert_close(*embeddings, atol=1e-3, rtol=0)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_step_that_runs_out_of_memory_is_split_with_the_same_update(steady, monkeypatch, loss):
    problems = toy_problems(3, graded=True) + toy_problems(3, seed=1)
    settings = recipe(steady, loss=loss, learning_rate=1e-3)
    whole, forward = fit(settings, problems), Scorer.forward

    def small_memory(scorer, pairs):
        if len(pairs) > 2:  # fewer than a problem has
            raise torch.OutOfMemoryError
        return forward(scorer, pairs)

    monkeypatch.setattr(Scorer, "forward", small_memory)
    pieces = fit(settings, problems)
    np.testing.assert_allclose(pieces.history.curve, whole.history.curve, rtol=1e-4)
    for a, b in zip(pieces.score(problems), whole.score(problems), strict=True):
        np.testing.assert_allclose(np.diff(a), np.diff(b), atol=1e-4)


def test_a_step_encodes_each_pair_once_and_samples_only_in_training(bert, monkeypatch):
    seen, forward = [], Scorer.forward
    monkeypatch.setattr(Scorer, "forward", lambda scorer, pairs: seen.append(len(pairs)) or forward(scorer, pairs))
    upper = Problem(id="1", premise="the cat", hypotheses=("good", "fair"), grades=(2, 1))
    fit(recipe(bert, epochs=1), [upper, replace(upper, hypotheses=("fair", "bad"), grades=(1, 0))])
    many = replace(upper, hypotheses=tuple("cat " * n for n in range(1, 41)), grades=(1, *[0] * 39))
    scorer = fit(recipe(bert, epochs=2, max_hypotheses=5), [many])
    assert seen == [3, 5, 5]
    assert len(scorer.score([many])[0]) == 40


def test_drawn_hypotheses_hold_an_ordered_pair_and_reach_them_all():
    generator = random.Random(0)
    for grades in ([1] + [0] * 19, [0] + [1] * 19, list(range(20))):
        draws = [draw_hypotheses(grades, 3, generator) for _ in range(200)]
        assert all(len(set(draw)) == 3 and len({grades[at] for at in draw}) > 1 for draw in draws)
        assert set().union(*draws) == set(range(20))


def test_divergence_names_its_step(bert):
    with pytest.raises(FloatingPointError, match=r"diverged at step \d of 6"):
        fit(recipe(bert, learning_rate=1e30), toy_problems(16))


def test_problems_without_an_order_are_not_trained_on(bert):
    tied = replace(toy_problems(1)[0], grades=(1, 1))
    assert len(fit(recipe(bert, batch_size=1, epochs=1), [tied, *toy_problems(2)]).history.curve) == 2
    with pytest.raises(ValueError, match="nothing to train on"):
        fit(recipe(bert), [tied])


def test_the_rate_rises_then_falls():
    assert [rate_factor(step, steps=6, warmup=1 / 3) for step in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]
    assert rate_factor(0, steps=1, warmup=0.1) == 1


def test_bf16_trains_fp32_weights_and_gives_fp32_scores(bert):
    problems = toy_problems(8)
    scorer = fit(recipe(bert, precision="bf16", epochs=1), problems)
    scores = torch.tensor(np.concatenate(scorer.score(problems)))
    assert {parameter.dtype for parameter in scorer.model.parameters()} == {torch.float32}
    assert not torch.equal(scores, scores.bfloat16().float())


@pytest.mark.parametrize(("native", "expected"), [(True, "bf16"), (False, "fp32")])
def test_precision_follows_the_hardware_unless_it_is_set(monkeypatch, native, expected):
    assert choose_precision("auto", torch.device("cpu")) in ("bf16", "fp32")
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert choose_precision("auto", torch.device("cpu")) == expected
    assert choose_precision("fp32", torch.device("cpu")) == "fp32"


def test_training_imports_on_a_bare_image():
    absent = ["ray", "pandas", "pydantic", "pooch", "pyarrow", "optuna", "scipy", "sklearn", "charset_normalizer"]
    code = f"import sys; sys.modules.update(dict.fromkeys({absent})); from trainables import Recipe, fit"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    "change",
    [
        {"loss": "hinge"},
        {"margin": 0},
        {"learning_rate": float("nan")},
        {"batch_size": 2.5},
        {"epochs": -1},
        {"warmup": 10},
    ],
)
def test_an_impossible_recipe_names_its_field(change):
    with pytest.raises(ValueError, match=f"{next(iter(change))} must be"):
        Recipe(**change)


@pytest.mark.parametrize(
    "change", [{"hypotheses": ("a",)}, {"grades": (1,)}, {"grades": (1, np.nan)}, {"asks_for": "x"}]
)
def test_an_impossible_problem_is_named(change):
    with pytest.raises(ValueError, match="problem 7"):
        Problem(**{"id": "7", "premise": "p", "hypotheses": ("a", "b"), "grades": (1, 0)} | change)


def test_frozen_embeddings_stay_as_they_are(bert):
    model = AutoModelForSequenceClassification.from_pretrained(bert)
    table = model.get_input_embeddings().requires_grad_(False)
    before = table.weight.clone()
    with only_tokens_in_use(model, [5, 6], decay=0.5):
        assert not table.weight.requires_grad
    assert torch.equal(table.weight, before)


def test_numpys_numbers_give_the_fit_of_pythons(bert):
    plain = recipe(bert, epochs=3, margin=0.5)
    from_numpy = recipe(bert, epochs=np.int64(3), margin=np.float32(0.5))
    assert digest(from_numpy.to_json()) == digest(plain.to_json())
    problems = toy_problems(4)
    assert fit(from_numpy, problems, seed=np.int64(1)).history.curve == fit(plain, problems, seed=1).history.curve
