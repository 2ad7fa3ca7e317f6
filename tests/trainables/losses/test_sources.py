import functools
import math

import pytest
import torch
from torch.nn import functional
from torch.nn.functional import softplus

from tests.tiny import toy_problems
from trainables import Recipe, fit
from trainables.losses.sources import source_of

SCALE = 2.0
TABLE = torch.ones(3)


def gap(scores, grades):
    return scores[grades.argmax()] - scores[grades.argmin()]


def smooth(scores: torch.Tensor, grades, *, floor=SCALE / 2) -> torch.Tensor:
    return softplus(-SCALE * gap(scores, grades)) + functional.relu(torch.tensor(floor))


def test_the_source_stands_alone_with_all_that_the_function_uses():
    exec(source_of(smooth), names := {})
    value = names["smooth"](torch.tensor([0.5, 1.0]), torch.tensor([1.0, 0.0]))
    assert value.item() == pytest.approx(math.log(1 + math.e) + 1)


def test_an_enclosing_variable_is_part_of_the_source():
    def with_weight(weight):
        def weighted(scores, grades):
            return weight * scores.sum()

        return weighted

    assert source_of(with_weight(1)) == source_of(with_weight(1)) != source_of(with_weight(2))


def test_what_cannot_be_recorded_is_named():
    def tabled(scores, grades):
        return scores @ TABLE

    with pytest.raises(ValueError, match="uses TABLE, a Tensor"):
        source_of(tabled)
    with pytest.raises(ValueError, match="with def"):
        source_of(lambda scores, grades: scores.sum())


def test_any_function_trains_as_the_built_in_loss_that_it_equals(bert):
    losses = "ranknet", lambda scores, grades: softplus(-gap(scores, grades))
    ours, theirs = (fit(Recipe(backbone=bert, loss=loss, precision="fp32"), toy_problems(8)) for loss in losses)
    assert theirs.history.curve == pytest.approx(ours.history.curve)


def test_a_function_is_refused_if_its_source_would_be_that_of_another_loss():
    def scaled(weight):
        def part(scores):
            return weight * scores.sum()

        return part

    up, down = scaled(1.0), scaled(-3.0)

    def both(scores, grades):
        return up(scores) + down(scores)

    with pytest.raises(ValueError, match="two things called weight"):
        source_of(both)
    with pytest.raises(ValueError, match="has a decorator"):
        source_of(functools.wraps(smooth)(lambda scores, grades: smooth(scores, grades) / 2))
