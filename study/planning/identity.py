"""Whether a command continues the study that a folder holds."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from analysis.record.folder import read_trials, stored_fits
from analysis.record.schema import Manifest
from study.config.sources import saved_config
from study.config.systems import System
from study.planning.protocol import Protocol, Setting
from study.record.store import Store
from trainables.errors import InputError
from trainables.losses import applies
from trainables.recipe import BORROWING, NONE

# These recipe fields name a folder or a file, which may move. A study knows each by its content.
MOVABLE = ("backbone", *BORROWING)


def check_continues(protocol: Protocol, folder: Path) -> None:
    """Refuses any change but more trials, seeds, systems or test sets. It would mix results that do not belong."""
    store = Store(folder)
    saved = store.manifest()
    if saved:
        differences = [
            *_changed_settings(protocol, saved),
            *_changed_data(protocol, saved),
            *_edited_losses(protocol, saved, store),
            *_hidden_results(protocol, saved, store),
        ]
    else:
        differences = list(_foreign_fits(protocol, store))[:1]
    if differences:
        lines = "".join(f"  {difference}\n" for difference in differences)
        raise InputError(
            f"{folder} holds a different study:\n{lines}Use its settings to continue it, or --out to start a new one."
        )


def begun_precision(folder: Path) -> str:
    """What `auto` has meant for the stored fits, and so goes on meaning. It is `auto` if they do not agree."""
    records = map(Store(folder).record, stored_fits(folder))
    used = {record.precision for record in records if record.precision and record.recipe["precision"] == "auto"}
    return used.pop() if len(used) == 1 else "auto"


def relocate(params: Mapping[str, Any], earlier: System, system: System) -> dict[str, Any]:
    """A stored trial's settings, with each searched model or data set at the place that the config now gives."""
    moved = dict(params)
    for name in MOVABLE:
        if params.get(name) in earlier.choices(name):
            moved[name] = system.choices(name)[earlier.choices(name).index(params[name])]
    return moved


def _changed_settings(protocol: Protocol, saved: Manifest) -> Iterator[str]:
    old, new = saved_config(saved), protocol.config
    for key in ("folds", "metric", "seed"):
        if getattr(old.search, key) != getattr(new.search, key):
            yield f"search.{key} is {getattr(old.search, key)} there, and {getattr(new.search, key)} here"
    differences = []
    for name, earlier in old.contenders.items():
        system = protocol.systems.get(name)
        if not system:
            continue
        before = _settings(earlier, saved.revisions, saved.data.checksums)
        after = _settings(system, protocol.revisions, protocol.checksums)
        for key in sorted(before | after):
            there, here = before.get(key, "not set"), after.get(key, "not set")
            if there != here:
                if key == "recipe.backbone":
                    there, here = f"{earlier.recipe.backbone} ({there})", f"{system.recipe.backbone} ({here})"
                whose = f"for {name}, " if old.systems or new.systems else ""
                differences.append(f"{whose}{key} is {there} there, and {here} here")
    yield from dict.fromkeys(differences)


def _settings(system: System, revisions: Mapping[str, str], checksums: Mapping[str, str]) -> dict[str, object]:
    """What must stay the same, by dotted key. A setting with no effect under the system's loss is free to change."""

    def content(field: str, name: str) -> str:
        if field == "backbone":
            return f"revision {revisions[name][:12]}"
        return NONE if name == NONE else f"data with checksum {checksums[f'{field}={name}']}"

    fields = asdict(system.recipe) | {"loss": system.loss}
    settings: dict[str, object] = {f"recipe.{name}": fields[name] for name in fields if applies(name, system.loss)}
    settings |= {f"search.space.{name}": values for name, values in system.space.items()}
    for field in MOVABLE:
        key = f"search.space.{field}" if field in system.space else f"recipe.{field}"
        del settings[f"recipe.{field}"]  # if the field is searched, its value only picks the first trial
        settings[key] = " or ".join(content(field, name) for name in system.choices(field))
    return settings


def _changed_data(protocol: Protocol, saved: Manifest) -> Iterator[str]:
    primary, *others = saved.data.test_checksums.items()
    if saved.data.train != protocol.checksums["train"]:
        yield "the data differs: its train split has other problems"
    if saved.data.test != protocol.checksums["test"]:
        yield "the data differs: its test split has other problems"
    has_other_splits = (saved.data.train, saved.data.test) != (protocol.checksums["train"], protocol.checksums["test"])
    if has_other_splits and protocol.config.test_sources and not saved_config(saved).test_sources:
        yield f"to add a test set, keep the data's own as the first: 'tests.{primary[0]}={{}}' tests.NAME=FILE"
    for name, checksum in others:
        if checksum not in protocol.checksums.values():
            yield f"the test set {name} is there, but not here, or it has other problems"


def _foreign_fits(protocol: Protocol, store: Store) -> Iterator[str]:
    """In a folder that has lost its study.json, the trials and fits that this study would not have made."""
    for trial in read_trials(store.folder):
        setting = Setting(system=trial.system, trial=trial.trial, params=trial.params)
        if trial.system not in protocol.systems or trial.fits != [fit.id for fit in protocol.search_fits(setting)]:
            yield f"study.json is missing, and trial {trial.trial} has other settings or data"
    for fit in sorted(stored_fits(store.folder)):
        if store.record(fit).system not in protocol.systems:
            yield f"study.json is missing, and the fit {fit} is of {store.record(fit).system}"


def _edited_losses(protocol: Protocol, saved: Manifest, store: Store) -> Iterator[str]:
    """The user's own losses whose source is not that of their stored fits."""
    for system, recipe in protocol.own_losses.items():
        searched = [fit for trial in read_trials(store.folder) if trial.system == system for fit in trial.fits]
        stored = next(filter(store.has, searched + saved.finals.get(system, [])), None)
        if stored and store.record(stored).recipe["loss_source"] != recipe.loss_source:
            yield f"{protocol.config.loss_files[recipe.loss]} has been edited since {system} was trained there"


def _hidden_results(protocol: Protocol, saved: Manifest, store: Store) -> Iterator[str]:
    """The ways in which the study would shrink, and so hide results that have been seen."""
    config = protocol.config
    for system in saved.config.names:
        if system in protocol.systems:
            continue
        if config.systems and not saved.config.systems:
            yield f"{system} is there, and systems takes the place of losses; add systems.{system}.loss={system}"
        else:
            yield f"{'systems' if saved.config.systems else 'losses'} has {system} there, but not here"
    trials = max(Counter(trial.system for trial in read_trials(store.folder)).values(), default=0)
    if config.search.trials < trials:
        yield f"search.trials has reached {trials} there, so it cannot be lowered to {config.search.trials}"
    seeds = max(map(len, saved.finals.values()), default=0)
    if config.final.seeds < seeds:
        yield f"final.seeds has reached {seeds} there, so it cannot be lowered to {config.final.seeds}"
