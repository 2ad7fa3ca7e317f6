"""Which way round an untrained model ranks."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.stats import binomtest
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tests.tiny import save_with_head, toy_problems
from trainables import Recipe, Scorer, fit

TEST = [replace(problem, asks_for=None) for problem in toy_problems(40, seed=1)]
# Each head's classes, and how much of the right score each one's logit holds. As they are read, all point backwards.
BACKWARDS = [
    {"implausibility": -1.0},
    {"plausible": 1.0, "implausible": -1.0},
    {"contradiction": 1.0, "neutral": 0.0, "entailment": -1.0},
]


@pytest.fixture(scope="module")
def stock(bert, tmp_path_factory):
    """Saves a model that knows the toy task under a given head."""
    expert = fit(Recipe(backbone=bert, learning_rate=5e-3, batch_size=8, epochs=8), toy_problems(64)).model

    def save(classes):
        last_layer = torch.tensor([*classes.values()])[:, None] * expert.classifier.weight.data
        return save_with_head(bert, tmp_path_factory.mktemp("stock"), classes, (expert.bert.state_dict(), last_layer))

    return save


def accuracy(scores):
    return np.mean([problem.grades[np.argmax(own)] for problem, own in zip(TEST, scores, strict=True)])


def flipped(problem):
    return replace(problem, grades=problem.grades[::-1])


@pytest.mark.parametrize("classes", BACKWARDS, ids=len)
def test_a_head_that_points_backwards_is_turned_for_stock_tools_too(stock, classes, tmp_path):
    folder = stock(classes)
    before = Scorer.load(folder).score(TEST)
    scorer = fit(Recipe(backbone=folder, epochs=0), toy_problems(30, seed=2))
    assert (accuracy(before), accuracy(scorer.score(TEST)), scorer.history.turned) == (0, 1, True)

    scorer.save(tmp_path)
    pairs = [(problem.premise, hypothesis) for problem in TEST for hypothesis in problem.hypotheses]
    inputs = AutoTokenizer.from_pretrained(tmp_path)(pairs, padding=True, return_tensors="pt")
    logits = AutoModelForSequenceClassification.from_pretrained(tmp_path)(**inputs).logits.detach()
    np.testing.assert_allclose(logits[:, 0], -np.concatenate(before), rtol=1e-4)
    assert "Its head was turned" in (tmp_path / "README.md").read_text()
    assert not fit(Recipe(backbone=tmp_path, epochs=0), TEST).history.turned


@pytest.mark.parametrize("classes", BACKWARDS, ids=len)
def test_a_fitted_head_starts_the_right_way_round(stock, classes):
    scorer = fit(Recipe(backbone=stock(classes), epochs=1, learning_rate=1e-12), toy_problems(30, seed=2))
    assert accuracy(scorer.score(TEST)) == 1


def test_only_clear_evidence_turns_a_head(stock):
    recipe = Recipe(backbone=stock({"plausibility": 1.0}), epochs=0)
    problems = list({problem.premise: problem for problem in TEST}.values())[:30]
    assert binomtest(22, 30, alternative="greater").pvalue < 0.01 < binomtest(21, 30, alternative="greater").pvalue
    for wrong, is_turned in [(0, False), (21, False), (22, True)]:
        assert fit(recipe, [*map(flipped, problems[:wrong]), *problems[wrong:]]).history.turned == is_turned
    assert not fit(recipe, [flipped(problems[0])] * 30).history.turned


def test_a_language_model_that_ranks_backwards_is_left_as_it_is_and_says_so(backbones):
    recipe = Recipe(backbone=backbones("llama"), input_format="likelihood", epochs=0)
    longer_is_better = [replace(p, hypotheses=("good " * 9, "bad"), grades=(1, 0)) for p in TEST]
    scorer = fit(recipe, longer_is_better)
    assert (scorer.history.turned, scorer.history.ranks_backwards) == (False, True)
    assert all(long < short < 0 for long, short in scorer.score(longer_is_better))
    assert not fit(recipe, map(flipped, longer_is_better)).history.ranks_backwards


def test_the_plan_does_not_promise_a_direction(stock):
    assert Scorer.load(stock(BACKWARDS[1])).reader.remark == (
        "its class implausible counts as better than its class plausible, "
        "unless the training problems clearly show the opposite"
    )
