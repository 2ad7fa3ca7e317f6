"""Trying the folder, the data, the user's losses and the backbones once, so that faults show before any fit."""

import importlib.util
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from analysis.measures.metrics import METRICS
from analysis.record.folder import read_problems, read_records, read_trials
from analysis.text.warnings import damaged_models
from study.config.schema import UNTRAINED, Config
from study.config.space import first_point
from study.planning.cost import sample
from trainables.data.catalog import Dataset
from trainables.data.relatives import occur_in
from trainables.data.splits import split
from trainables.losses import LOSSES
from trainables.recipe import Recipe
from trainables.scorers import INPUT_FORMATS
from trainables.shared.errors import InputError, blaming
from trainables.shared.files import OwnFiles, Writer
from trainables.system import Range, System

MOST_TRIED = 5000  # problems, in the search for ties
REPORT_FILES = ("report.html", "summary.json", "methods.md", "config.yaml")


class Backbone(NamedTuple):
    """What loading a backbone has shown."""

    revision: str
    parameters: int
    operations: float  # to read a pair of the data's mean length
    notes: list[str]  # on the texts that are too long for it, and on how its score is read
    refusals: list[str]  # why a study with it would say nothing
    cut_example: str
    works_in_bf16: bool


def check_folds(data: Dataset, folds: int) -> None:
    try:
        split(data.train, fold=0, folds=folds)
    except InputError as error:
        key = "final.folds" if data.is_cross_validated else "search.folds"
        raise InputError(f"{key}: {error} in the training split of {data.name}") from error


def check_leaks(data: Dataset, config: Config, begun: Collection[str]) -> None:
    """Refuses a test set of which most occurs in training, unless its checksum is among those that have `begun`."""
    trains = any(system.is_trained for system in config.contenders.values())
    seen = [*(data.train if trains else []), *(problem for part in data.borrowed.values() for problem in part)]
    for name, problems in data.held_out_tests.items():
        leaked = sum(occur_in(problems, seen))
        if 2 * leaked > len(problems) and data.test_checksums[name] not in begun:
            raise InputError(
                f"{leaked:,} of the {len(problems):,} problems of the test set {name} occur in training, so its "
                "scores would mean nothing; give another, or give none, and a fifth of a file is held out"
            )


def check_metrics(config: Config, data: Dataset) -> None:
    """Refuses a measure that the data cannot give: the search's on the training split, or the answer's on the test."""
    has_votes = all(problem.votes for problem in data.train)
    if config.search.trials and METRICS[config.search.metric].needs == "votes" and not has_votes:
        lacks = f"people's votes, which {data.name} lacks; see columns.votes"
        raise InputError(f"search.metric: {config.search.metric} needs {lacks}")
    test_has = {
        None: True,
        "votes": all(problem.votes for problem in data.test),
        "many hypotheses": any(len(problem.grades) > 2 and problem.is_ordered for problem in data.test),
        "many grades": len({grade for problem in data.test for grade in problem.grades}) > 2,
    }
    needs = METRICS[config.metric].needs if config.metric else None
    if not test_has[needs]:
        raise InputError(f"metric: {config.metric} needs {needs}, which the test problems of {data.name} lack")


def with_untrained(config: Config, known: Mapping[str, str]) -> Config:
    """Decides whether the study also scores its backbone untrained, unless the user has."""
    if config.untrained is not None:
        return config
    recipe, systems = config.untrained_recipe, config.contenders.values()
    has_one = any(system.recipe.is_used_as_it_is or system.name.casefold() == UNTRAINED for system in systems)
    is_wanted = not has_one and config.sees_premise and recipe.backbone in config.backbones
    return config.model_copy(update={"untrained": is_wanted and _has_trained_head(recipe, known)})


def _has_trained_head(recipe: Recipe, known: Mapping[str, str]) -> bool:
    reader = INPUT_FORMATS[recipe.input_format].reader
    try:
        reader(recipe.backbone, max_length=recipe.max_length, revision=known.get(recipe.backbone), trained=True)
    except InputError:  # any other fault shows when it is loaded for training
        return False
    return True


def unsearched_options(system: System) -> Iterator[str]:
    """A remark on each number that a loss of the user's could have tuned, as the margin loss has ξ."""
    if not system.is_trained or system.loss in LOSSES:
        return
    from trainables.training.own_loss import default_options

    for option, value in default_options(system.recipe).items():
        name = f"{system.loss}.{option}"
        is_decided = option in system.recipe.loss_options or name in system.space
        if type(value) in (int, float) and not is_decided:
            yield f"{name} stays at {value:g}. To tune it too, add 'search.space.{name}={_values_around(value)}'."


def _values_around(value: float) -> str:
    if isinstance(value, int):
        return f"[{value}, {value + 1}]"
    return f"{{low: {value / 10:g}, high: {value * 10:g}, log: true}}" if value > 0 else "{low: A, high: B}"


def resolve_systems(config: Config) -> dict[str, System]:
    """The systems as a study records them. Each loss of the user's is tried, and without trials nothing is searched."""
    systems = {}
    for name, system in config.contenders.items():
        if system.loss not in LOSSES:
            system = _with_first_options(system)
        systems[name] = system if config.search.trials else replace(system, space={})
    return systems


def _with_first_options(system: System) -> System:
    """The system with the options of its loss at their defaults, moved into the search space."""
    from trainables.training.own_loss import check_own_loss, default_options

    recipe = system.recipe
    searched = {name: values for name, values in system.space.items() if "." in name}
    defaults = default_options(recipe)
    # An option that is set to its default must not change a fit's id.
    given = {name: value for name, value in recipe.loss_options.items() if (name, value) not in defaults.items()}
    recipe = replace(recipe, loss_options=given)
    recipe = recipe.with_settings(first_point(replace(recipe, loss_options=defaults | given), searched))
    check_own_loss(recipe)
    return replace(system, recipe=recipe)


def inspect_backbone(name: str, config: Config, data: Dataset, known: Mapping[str, str]) -> Backbone:
    """Loads and tries a backbone in each way that a system will, at any revision that is `known`. That caches it."""
    from trainables.scorers.backbone import find_revision
    from trainables.scorers.scorer import Scorer
    from trainables.scorers.ties import find_ties
    from trainables.training.rehearsal import rehearse

    problems = [*data.train, *(problem for test in data.held_out_tests.values() for problem in test)]
    pairs = sum(len(problem.hypotheses) for problem in problems)
    parameters, operations, example, works_in_bf16 = 0, 0.0, "", True
    notes, refusals, revision = [], [], known.get(name)
    load = partial(Scorer, name, revision=revision, device="cpu")  # a GPU's memory is for the workers
    for use, precisions in sorted(_uses(name, config).items()):
        with blaming("untrained" if config.untrained else "epochs is 0") if use.as_it_is else nullcontext():
            scorer = load(input_format=use.input_format, max_length=use.max_length, trained=use.as_it_is)
        reader = scorer.reader
        parameters = max(parameters, reader.model.num_parameters())
        operations = max(operations, reader.count_operations(sample(problems)))
        cut = reader.count_cut(problems)
        if cut:
            limit = f"{reader.max_length} tokens (recipe.max_length)"
            notes.append(f"{cut:,} of {pairs:,} premise-hypothesis pairs are truncated to {limit}")
            example = example or reader.show_cut(problems)
        tried = sample(problems, MOST_TRIED)
        ties = find_ties(reader, tried, [problem.grades for problem in tried])
        if ties.tied:
            notes.append(ties.describe(Path(name).name, "problems" if tried == problems else "sampled problems"))
            refusals += notes[-1:] if ties.are_most else []
        if reader.remark:
            notes.append(f"where {Path(name).name} is not trained, {reader.remark}")
        if not use.as_it_is:
            works_in_bf16 &= rehearse(scorer, lora_rank=int(use.has_adapters), precisions=precisions)
        del scorer, reader  # before the next is loaded
    revision = find_revision(name, revision, known=known.values())
    return Backbone(revision, parameters, operations, notes, refusals, example, works_in_bf16)


class _Use(NamedTuple):
    input_format: str
    max_length: int  # the least that any fit can have
    as_it_is: bool  # it is scored without any training, so it needs a trained head
    has_adapters: bool


def _uses(backbone: str, config: Config) -> dict[_Use, set[str]]:
    """Each use, with the precisions that are asked for in it."""
    uses = defaultdict(set)
    for system in config.contenders.values():
        if backbone not in system.choices("backbone"):
            continue
        lengths = system.space.get("max_length") if config.search.trials else None
        shortest = lengths.low if isinstance(lengths, Range) else min(lengths or [system.recipe.max_length])
        has_adapters = system.recipe.lora_rank > 0 or "lora_rank" in system.space
        for input_format in system.choices("input_format"):
            use = _Use(input_format, int(shortest), system.recipe.is_used_as_it_is, has_adapters)
            uses[use].update(system.choices("precision"))
    return uses


def check_folder(folder: Path) -> list[str]:
    """Reads the whole record, and raises an InputError for damage that needs the user. Returns notes on any other."""
    report = OwnFiles(folder, Writer.REPORT)
    report.check(dict.fromkeys([*REPORT_FILES, *report.names()]))
    read_trials(folder)
    records = read_records(folder)
    notes = list(map(str, damaged_models(folder, records)))
    if (folder / "study.json").exists():
        try:
            read_problems(folder)
        except InputError as error:
            notes.append(f"{error}.")
    elif records:
        notes.append(f"{folder / 'study.json'} is missing; this command writes it again, and keeps the stored fits.")
    return notes


def check_installed(tracker: str | None) -> None:
    if tracker and not importlib.util.find_spec(tracker):
        raise InputError(f"tracker={tracker} needs that package: pip install {tracker}")
