"""From a recipe to the function that training minimises."""

from collections.abc import Callable
from functools import partial

from torch import Tensor

from trainables.losses import LOSSES, builtin
from trainables.recipe import Recipe
from trainables.training.own_loss import own_loss

Objective = Callable[[Tensor, Tensor], Tensor]  # of a batch's scores and grades


def choose_loss(recipe: Recipe, *, lowest: float, highest: float) -> Objective:
    """The recipe's loss, for a training set whose grades span lowest to highest."""
    if recipe.loss not in LOSSES:
        return partial(own_loss, recipe)
    loss = LOSSES[recipe.loss]
    arguments = {name: getattr(recipe, name) for name in loss.settings}
    if loss.needs_scale:
        arguments |= {"lowest": lowest, "highest": highest}
    return partial(getattr(builtin, recipe.loss), **arguments)
