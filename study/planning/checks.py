"""Trying the folds, the user's losses and the backbones once, so that their faults show before any fit."""

from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from analysis.measures.metrics import METRICS
from study.config.schema import Config
from study.config.space import Range, first_point
from study.config.systems import System
from study.planning.cost import sample
from trainables.data.catalog import Dataset
from trainables.data.splits import split
from trainables.errors import InputError, blaming
from trainables.recipe import Recipe
from trainables.scorers import INPUT_FORMATS


class Backbone(NamedTuple):
    """What loading a backbone has shown."""

    revision: str
    parameters: int
    operations: float  # to read a pair of the data's mean length
    notes: list[str]  # on the texts that are too long for it, and on how its score is read
    cut_example: str


def check_folds(data: Dataset, folds: int) -> None:
    try:
        split(data.train, fold=0, folds=folds)
    except InputError as error:
        raise InputError(f"search.folds: {error} in the training split of {data.name}") from error


def check_metric(metric: str, data: Dataset) -> None:
    if METRICS[metric].needs == "votes" and not all(problem.votes for problem in data.train):
        raise InputError(f"search.metric: {metric} needs people's votes, which {data.name} lacks; see columns.votes")


def load_own_losses(config: Config) -> dict[str, Recipe]:
    """The recipe of each system whose loss is the user's own."""
    files, systems = config.loss_files, config.contenders.items()
    return {name: _load_own_loss(system, files[system.loss]) for name, system in systems if system.loss in files}


def _load_own_loss(system: System, file: str) -> Recipe:
    """The system's recipe with the loss's source, and its options at their defaults, moved into the search space."""
    from trainables.losses.own import check_own_loss, default_options

    recipe = replace(system.recipe, loss=f"{file}:{system.loss}")
    searched = {name: values for name, values in system.space.items() if "." in name}
    defaults = default_options(recipe)
    # An option that is set to its default must not change a fit's id.
    given = {name: value for name, value in recipe.loss_options.items() if (name, value) not in defaults.items()}
    recipe = replace(recipe, loss_options=given)
    recipe = recipe.with_settings(first_point(replace(recipe, loss_options=defaults | given), searched))
    check_own_loss(recipe)
    return recipe


def inspect_backbone(name: str, revision: str | None, config: Config, data: Dataset) -> Backbone:
    """Loads a backbone in each way that a system will. That also leaves it in the cache."""
    from trainables.scorers.backbone import find_revision

    problems = [*data.train, *(problem for test in data.tests.values() for problem in test)]
    pairs = sum(len(problem.hypotheses) for problem in problems)
    parameters, operations, example = 0, 0.0, ""
    notes = []
    for use in sorted(_uses(name, config)):
        with blaming("epochs is 0") if use.as_it_is else nullcontext():
            reader = INPUT_FORMATS[use.input_format].reader(
                name, max_length=use.max_length, revision=revision, trained=use.as_it_is
            )
        parameters = max(parameters, reader.model.num_parameters())
        operations = max(operations, reader.count_operations(sample(problems)))
        cut = reader.count_cut(problems)
        if cut:
            limit = f"{reader.max_length} tokens (recipe.max_length)"
            notes.append(f"{cut:,} of {pairs:,} premise-hypothesis pairs are truncated to {limit}")
            example = example or reader.show_cut(problems)
        if reader.remark:
            notes.append(f"where {Path(name).name} is not trained, {reader.remark}")
    return Backbone(find_revision(name, revision), parameters, operations, notes, example)


class _Use(NamedTuple):
    input_format: str
    max_length: int  # the least that any fit can have
    as_it_is: bool  # it is scored without any training, so it needs a trained head


def _uses(backbone: str, config: Config) -> set[_Use]:
    uses = set()
    for system in config.contenders.values():
        if backbone in system.choices("backbone"):
            lengths = system.space.get("max_length") if config.search.trials else None
            shortest = lengths.low if isinstance(lengths, Range) else min(lengths or [system.recipe.max_length])
            uses |= {_Use(name, int(shortest), system.is_used_as_it_is) for name in system.choices("input_format")}
    return uses
