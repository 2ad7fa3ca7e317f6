"""Where a head starts."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tests.tiny import FAMILIES, toy_problems
from trainables import Recipe, Scorer, fit
from trainables.training import head
from trainables.training.features import SharedFeatures


def gaps(scorer, problems):
    scored = zip(scorer.score(problems), problems, strict=True)
    return np.array([scores[np.argmax(p.grades)] - scores[np.argmin(p.grades)] for scores, p in scored])


def start(backbone, problems, seed=0, **settings):
    """A scorer whose training has moved nothing."""
    return fit(Recipe(backbone=backbone, epochs=1, learning_rate=1e-12, **settings), problems, seed)


@pytest.mark.parametrize("width", [5, 100])
def test_the_regression_is_scikit_learns(monkeypatch, width):
    monkeypatch.setattr(head, "PENALTIES", torch.tensor([0.5]))
    differences = np.random.default_rng(0).normal(0.2, 1, (60, width))
    differences /= np.sqrt((differences**2).sum(axis=1).mean())
    ours = head._regress(torch.tensor(differences), torch.zeros(60), torch.arange(60) % 5)
    # Each pair counts twice there, once each way round.
    theirs = LogisticRegression(C=1, fit_intercept=False, tol=1e-10).fit(
        [*differences, *-differences], [1] * 60 + [0] * 60
    )
    np.testing.assert_allclose(ours, theirs.coef_[0], atol=1e-5)


@pytest.mark.parametrize("family", [*FAMILIES, "xlm-roberta", "electra", "distilbert"])
def test_a_fitted_head_ranks_before_any_training(backbones, family):
    scorer = start(backbones(family), toy_problems(100, graded=True))
    assert np.mean(gaps(scorer, toy_problems(100, seed=1)) > 0) > 0.8


def test_every_loss_and_seed_get_the_same_start_unless_it_is_random(bert):
    problems = toy_problems(40)
    a, b = start(bert, problems, 0, loss="margin"), start(bert, problems, 1, loss="pointwise")
    np.testing.assert_allclose(gaps(a, problems), gaps(b, problems), atol=1e-3)
    a, b = (gaps(start(bert, problems, seed, head="random"), problems) for seed in (0, 1))
    assert np.corrcoef(a, b)[0, 1] < 0.9


def test_a_trained_head_of_three_classes_is_built_on(bert, tmp_path):
    trained = fit(Recipe(backbone=bert, learning_rate=5e-3, epochs=8, head="random"), toy_problems(64))
    labels = dict(enumerate(["contradiction", "neutral", "entailment"]))
    nli = AutoModelForSequenceClassification.from_pretrained(bert, id2label=labels)
    nli.bert.load_state_dict(trained.model.bert.state_dict())
    nli.classifier.weight.data = torch.tensor([[-1.0], [0], [1]]) * trained.model.classifier.weight.data
    for part in (nli, AutoTokenizer.from_pretrained(bert)):
        part.save_pretrained(tmp_path)
    scorer = start(tmp_path, toy_problems(10, seed=2))
    # A head that is fitted afresh comes to 0.96.
    assert torch.cosine_similarity(scorer.model.classifier.weight, trained.model.classifier.weight) > 0.99


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_shared_features_are_read_once_and_no_fit_depends_on_which_came_first(bert, monkeypatch, precision):
    problems, read, logits = toy_problems(60, graded=True), [], Scorer.logits
    monkeypatch.setattr(head, "MOST_HYPOTHESES", 2)
    monkeypatch.setattr(Scorer, "logits", lambda scorer, pairs: read.extend(pairs) or logits(scorer, pairs))
    recipe = Recipe(backbone=bert, epochs=1, learning_rate=1e-12, precision=precision)

    def heads(folds, features):
        return [fit(recipe, fold, features=features).model.classifier.weight for fold in folds]

    folds = [problems[:40], problems[20:], problems]
    in_order = heads(folds, SharedFeatures(problems))
    assert len(read) == len(set(read)) == 120
    assert all(map(torch.equal, in_order, reversed(heads(folds[::-1], SharedFeatures(problems)))))
    alone = heads(folds, None)
    assert torch.equal(in_order[-1], alone[-1])
    assert min(map(torch.cosine_similarity, in_order, alone)) > 0.99


def test_problems_beyond_the_shared_ones_are_read_too(bert):
    problems, recipe = toy_problems(40), Recipe(backbone=bert, epochs=1, learning_rate=1e-12, precision="fp32")
    partly_shared = fit(recipe, problems, features=SharedFeatures(problems[:10]))
    np.testing.assert_allclose(gaps(partly_shared, problems), gaps(fit(recipe, problems), problems), atol=1e-2)


def test_one_problem_is_enough_and_so_are_rivals_that_cannot_be_told_apart(bert):
    [problem] = toy_problems(1)
    for each in (problem, replace(problem, hypotheses=("cat", "cat"))):
        assert np.isfinite(gaps(start(bert, [each]), [problem])).all()


def test_long_pairs_go_through_a_cpu_a_few_at_a_time_with_the_same_scores(bert, monkeypatch):
    scorer, problems, sizes = Scorer(bert), toy_problems(20), []
    whole = np.concatenate(scorer.score(problems))
    monkeypatch.setattr("trainables.scorers.speed.memory.SCORING_TOKENS", 40)
    forward = scorer.forward
    scorer.forward = lambda pairs: sizes.append(sum(len(pair.tokens) for pair in pairs)) or forward(pairs)
    np.testing.assert_allclose(np.concatenate(scorer.score(problems)), whole, atol=1e-6)
    assert max(sizes) <= 40
