"""The problems that a fit trains on and scores, with what its recipe borrows from other data sets."""

from dataclasses import replace
from pathlib import Path

from analysis.record.schema import Phase
from study.config.schema import Config
from study.record.protocol import Fit
from trainables.data.catalog import Dataset, load_training_split
from trainables.data.caveat import Caveat
from trainables.data.relatives import extend, occur_in, without_overlap
from trainables.data.splits import split, take_groups, take_share
from trainables.losses import describe_loss
from trainables.problem import Problem
from trainables.recipe import BORROWING, NONE
from trainables.shared.errors import InputError, blaming


def borrow(data: Dataset, config: Config, data_dir: Path | None) -> Dataset:
    """Adds all the other data that a trial may ask for."""
    for field in BORROWING:
        for name in config.choices(field):
            if name != NONE:
                with blaming(f"recipe.{field}"):
                    whole = load_training_split(name, data_dir=data_dir, columns=config.columns)
                    data = _add(data, field, name, whole, config)
    return data


def _add(data: Dataset, field: str, name: str, whole: list[Problem], config: Config) -> Dataset:
    borrowers = [system for system in config.contenders.values() if name in system.choices(field)]
    for loss in (system.loss for system in borrowers):
        if field == "extra_data" and describe_loss(loss).needs_scale and _scale(whole) != _scale(data.train):
            raise InputError(
                f"{name} has grades {_scale(whole)} and {data.name} {_scale(data.train)}; {loss} needs one scale"
            )
    # One intermediate model serves every fold, so it must not see the training split either.
    kept = without_overlap(whole, data.test + (data.train if field == "intermediate" else []))
    new = len(extend(data.train, kept, held_out=[])) - len(data.train)
    if not new:
        raise InputError(f"every problem of {name} overlaps {data.name}, so none is left to use")
    use, scored = f"training adds {new:,}", "the test split"
    if field == "intermediate":
        sizes = sorted({size for system in borrowers for size in system.choices("intermediate_size")})
        counts = " or ".join(f"{len(take_groups(kept, size)):,}" for size in sizes)
        use, scored = f"intermediate training takes {counts}", data.name
    note = f"{use} of the {len(whole):,} problems of {Path(name).name}"
    note += f"; {len(whole) - len(kept):,} that overlap {scored} are left out"
    data = replace(data, borrowed={**data.borrowed, f"{field}={name}": kept}).noting(note)
    if field == "extra_data" and config.subsample.train:  # whose caveat alone would understate what is trained on
        data = data.noting(Caveat("EXTRA DATA", f"{Path(name).name} adds {new:,}."))
    # A test set that joins later must not change what was trained on, so these are only counted.
    for test, problems in data.other_tests.items():
        leaked = sum(occur_in(problems, kept))
        if leaked:
            of_all = f"of {len(problems):,} test problems of {test}"
            leak = f"{leaked:,} {of_all} also occur in {Path(name).name}, which is borrowed."
            data = data.noting(Caveat("LEAK", leak))
    return data


def _scale(problems: list[Problem]) -> str:
    return f"from {min(min(p.grades) for p in problems):g} to {max(max(p.grades) for p in problems):g}"


def problems_of(fit: Fit, data: Dataset) -> tuple[list[Problem], dict[str, list[Problem]]]:
    """The problems that a fit trains on, and those that it scores.

    Those go by the checksum of their test set, which is empty for a fold and for the primary test set.
    """
    borrowed = {field: data.borrowed[f"{field}={name}"] for field, name in fit.recipe.borrows.items()}
    if fit.phase is Phase.INTERMEDIATE:
        return take_groups(borrowed["intermediate"], fit.recipe.intermediate_size), {}
    if fit.phase is Phase.REFIT:
        train, held_out = data.labelled, []
    elif fit.phase is Phase.AVERAGE:  # under cross-validation, its parents have trained on every problem
        train, held_out = [], [] if data.is_cross_validated else data.test
    elif fit.split.fold is None:
        train, held_out = data.train, data.test
    else:
        train, held_out = split(data.train, fold=fit.split.fold, folds=fit.split.folds)
    others = {}
    if fit.phase in (Phase.FINAL, Phase.AVERAGE):
        others = {data.test_checksums[name]: problems for name, problems in data.other_tests.items()}

    if not fit.recipe.epochs:  # it takes its head's direction from these, and may be tested on its own training file
        train = _without(train, [problem for test in (held_out, *others.values()) for problem in test])
    elif data.is_cross_validated:  # another group may hold the same problem, with cause and effect swapped
        train = _without(train, held_out)
    train = take_share(train, fit.recipe.train_share)
    if "extra_data" in borrowed and fit.phase is not Phase.AVERAGE:
        train = extend(train, borrowed["extra_data"], held_out=held_out)
    return train, {"": held_out, **others}


def _without(train: list[Problem], scored: list[Problem]) -> list[Problem]:
    return [problem for problem, is_scored in zip(train, occur_in(train, scored), strict=True) if not is_scored]
