from math import e, log, nan

import pytest
import torch
from torch.nn import functional

from trainables import Recipe
from trainables.losses import LOSSES, Loss
from trainables.losses import builtin as losses
from trainables.training.objective import choose_loss

# Gaps: 1, 3 and 2 in the first problem, and -0.5 in the second, whose last score is padding.
SCORES = torch.tensor([[2.0, 1.0, -1.0], [0.5, 0.0, 99.0]])
GRADES = torch.tensor([[5.0, 3.0, 1.0], [1.0, 5.0, nan]])


def test_margin_is_the_mean_over_pairs():
    assert losses.margin(SCORES, GRADES, margin=1.5) == pytest.approx((0.5 + 0 + 0 + 2) / 4)


def test_ranknet_is_the_mean_over_pairs():
    assert losses.ranknet(SCORES, GRADES) == pytest.approx(sum(log(1 + e**-gap) for gap in (1, 3, 2, -0.5)) / 4)


def test_cross_entropy_sets_each_hypothesis_against_those_it_outranks():
    terms = [log(e**2 + e + e**-1) - 2, log(e + e**-1) - 1, log(1 + e**0.5)]
    assert losses.cross_entropy(SCORES, GRADES) == pytest.approx(sum(terms) / 3)


def test_pointwise_scales_grades_by_the_training_range():
    terms = [log(1 + e**score) - target * score for score, target in [(2, 1), (1, 0.5), (-1, 0), (0.5, 0), (0, 1)]]
    assert losses.pointwise(SCORES, GRADES, lowest=1, highest=5) == pytest.approx(sum(terms) / 5)


@pytest.mark.parametrize("choices", [2, 5])
def test_with_one_right_answer_cross_entropy_is_the_usual_one(choices):
    torch.manual_seed(0)
    scores, answers = torch.randn(20, choices), torch.randint(choices, (20,))
    grades = functional.one_hot(answers, choices).float()
    torch.testing.assert_close(losses.cross_entropy(scores, grades), functional.cross_entropy(scores, answers))
    assert torch.isclose(losses.ranknet(scores, grades), losses.cross_entropy(scores, grades)) == (choices == 2)


@pytest.mark.parametrize("name", LOSSES)
def test_order_and_padding_change_nothing_and_huge_scores_stay_finite(name):
    loss = choose_loss(Recipe(loss=name), lowest=1, highest=5)
    scores = (1e4 * SCORES).requires_grad_()
    value = loss(scores, GRADES)
    value.backward()
    assert scores.grad.isfinite().all()
    assert scores.grad[1, 2] == 0
    torch.testing.assert_close(value, loss(scores.flip(0, 1), GRADES.flip(0, 1)))


def test_a_second_loss_with_a_margin_gets_it_and_keeps_it_in_its_fit_id(monkeypatch):
    monkeypatch.setitem(LOSSES, "hinge", Loss(settings=("margin",)))
    monkeypatch.setattr(losses, "hinge", losses.margin, raising=False)
    recipe = Recipe(loss="hinge", margin=1.5)
    assert recipe.in_effect()["margin"] == 1.5
    assert choose_loss(recipe, lowest=1, highest=5)(SCORES, GRADES) == pytest.approx((0.5 + 2) / 4)
    assert "margin" not in Recipe(loss="ranknet", margin=1.5).in_effect()
