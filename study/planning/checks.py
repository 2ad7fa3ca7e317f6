"""Trying the folds, the user's losses and the backbones once, so that their faults show before any fit."""

from dataclasses import replace
from typing import NamedTuple

from study.config.schema import Config
from study.config.space import Range, first_point, space_of
from trainables.data.catalog import Dataset
from trainables.data.splits import split
from trainables.errors import InputError
from trainables.recipe import Recipe
from trainables.scorers import INPUT_FORMATS


class Backbone(NamedTuple):
    """What loading a backbone has shown."""

    revision: str
    parameters: int
    operations: float  # to read a pair of the data's mean length
    truncation: str  # a note on the texts that are too long for it, if any are


def check_folds(data: Dataset, folds: int) -> None:
    try:
        split(data.train, fold=0, folds=folds)
    except InputError as error:
        raise InputError(f"search.folds: {error} in the training split of {data.name}") from error


def load_own_loss(loss: str, config: Config) -> Recipe:
    """The recipe with the loss's source, and its options at their defaults, moved into the search space."""
    from trainables.losses.own import check_own_loss, default_options

    recipe = replace(config.recipe, loss=f"{config.loss_files[loss]}:{loss}")
    searched = {name: values for name, values in space_of(loss, config.search.space).items() if "." in name}
    at_defaults = replace(recipe, loss_options=default_options(recipe))
    recipe = recipe.with_settings(first_point(at_defaults, searched))
    check_own_loss(recipe)
    return recipe


def inspect_backbone(name: str, revision: str | None, config: Config, data: Dataset) -> Backbone:
    """Loads a backbone for each input format that it will read. That also leaves it in the cache."""
    from trainables.scorers.backbone import find_revision

    problems = data.train + data.test
    parameters = cut = length = 0
    operations = 0.0
    for input_format in config.choices("input_format"):
        reader = INPUT_FORMATS[input_format].reader(name, max_length=_shortest_length(config), revision=revision)
        parameters = max(parameters, reader.model.num_parameters())
        operations = max(operations, reader.count_operations(problems[:: 1 + len(problems) // 100]))
        cut = max(cut, reader.count_cut(problems))
        length = reader.max_length
    pairs = sum(len(problem.hypotheses) for problem in problems)
    note = f"{cut:,} of {pairs:,} premise-hypothesis pairs are truncated to {length} tokens (recipe.max_length)"
    return Backbone(find_revision(name, revision), parameters, operations, note if cut else "")


def _shortest_length(config: Config) -> int:
    """The least max_length that any fit can have."""
    searched = config.search.space.get("max_length")
    if not config.search.trials or not searched:
        return config.recipe.max_length
    return int(searched.low if isinstance(searched, Range) else min(searched))
