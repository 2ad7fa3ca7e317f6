"""Whether a command continues the study that a folder holds."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from analysis.record.folder import read_trials, stored_fits
from analysis.record.schema import Manifest
from study.config.schema import Config
from study.config.sources import saved_config
from study.planning.protocol import Protocol, Setting
from study.record.store import Store
from trainables.errors import InputError
from trainables.losses import applies
from trainables.recipe import BORROWING, NONE

# These recipe fields name a folder or a file, which may move. A study knows each by its content.
MOVABLE = ("backbone", *BORROWING)


def check_continues(protocol: Protocol, folder: Path) -> None:
    """Refuses any change but more trials, seeds or losses, since it would mix results that do not belong together."""
    store = Store(folder)
    saved = store.manifest()
    if saved:
        differences = [
            *_changed_settings(protocol, saved),
            *_edited_losses(protocol, saved, store),
            *_hidden_results(protocol.config, saved, store),
        ]
    else:
        differences = list(_foreign_fits(protocol, store))[:1]
    if differences:
        lines = "".join(f"  {difference}\n" for difference in differences)
        raise InputError(
            f"{folder} holds a different study:\n{lines}Use its settings to continue it, or --out to start a new one."
        )


def relocate(params: Mapping[str, Any], saved: Manifest, config: Config) -> dict[str, Any]:
    """A stored trial's settings, with each searched model or data set at the place that the config now gives."""
    moved = dict(params)
    for name in MOVABLE:
        earlier_places = saved.config.search.space.get(name)
        if isinstance(earlier_places, list) and params[name] in earlier_places:
            moved[name] = config.choices(name)[earlier_places.index(params[name])]
    return moved


def _changed_settings(protocol: Protocol, saved: Manifest) -> Iterator[str]:
    old, new = saved_config(saved), protocol.config
    before = _settings(old, saved.revisions, saved.data.checksums, old.losses)
    after = _settings(new, protocol.revisions, protocol.checksums, old.losses)
    for key in sorted(before | after):
        there, here = before.get(key, "not set"), after.get(key, "not set")
        if there != here:
            if key == "recipe.backbone":
                there, here = f"{old.recipe.backbone} ({there})", f"{new.recipe.backbone} ({here})"
            yield f"{key} is {there} there, and {here} here"
    for split in ("train", "test"):
        if saved.data.checksums[split] != protocol.checksums[split]:
            yield f"the data differs: its {split} split has other problems"


def _settings(
    config: Config, revisions: Mapping[str, str], checksums: Mapping[str, str], losses: list[str]
) -> dict[str, object]:
    """What must stay the same, by dotted key. A setting with no effect under any of `losses` is free to change."""

    def content(field: str, name: str) -> str:
        if field == "backbone":
            return f"revision {revisions[name][:12]}"
        return NONE if name == NONE else f"data with checksum {checksums[f'{field}={name}']}"

    search = config.search
    settings: dict[str, object] = {
        "search.folds": search.folds,
        "search.metric": search.metric,
        "search.seed": search.seed,
    }
    for section, values in (("recipe", asdict(config.recipe)), ("search.space", search.space)):
        for name, value in values.items():
            if any(applies(name, loss) for loss in losses):
                settings[f"{section}.{name}"] = value
    for field in MOVABLE:
        key = f"search.space.{field}" if field in search.space else f"recipe.{field}"
        del settings[f"recipe.{field}"]  # if the field is searched, its value only picks the first trial
        settings[key] = " or ".join(content(field, name) for name in config.choices(field))
    return settings


def _foreign_fits(protocol: Protocol, store: Store) -> Iterator[str]:
    """In a folder that has lost its study.json, the trials and fits that this study would not have made."""
    losses = protocol.config.losses
    for trial in read_trials(store.folder):
        setting = Setting(loss=trial.loss, trial=trial.trial, params=trial.params)
        if trial.loss not in losses or trial.fits != [fit.id for fit in protocol.search_fits(setting)]:
            yield f"study.json is missing, and trial {trial.trial} has other settings or data"
    for fit in sorted(stored_fits(store.folder)):
        if store.record(fit).loss not in losses:
            yield f"study.json is missing, and the fit {fit} is of {store.record(fit).loss}"


def _edited_losses(protocol: Protocol, saved: Manifest, store: Store) -> Iterator[str]:
    """The user's own losses whose source is not that of their stored fits."""
    for loss, recipe in protocol.own_losses.items():
        searched = [fit for trial in read_trials(store.folder) if trial.loss == loss for fit in trial.fits]
        stored = next(filter(store.has, searched + saved.finals.get(loss, [])), None)
        if stored and store.record(stored).recipe["loss_source"] != recipe.loss_source:
            yield f"{protocol.config.loss_files[loss]} has been edited since {loss} was trained there"


def _hidden_results(config: Config, saved: Manifest, store: Store) -> Iterator[str]:
    """The ways in which the study would shrink, and so hide results that have been seen."""
    for loss in saved.config.losses:
        if loss not in config.losses:
            yield f"losses has {loss} there, but not here"
    trials = max(Counter(trial.loss for trial in read_trials(store.folder)).values(), default=0)
    if config.search.trials < trials:
        yield f"search.trials has reached {trials} there, so it cannot be lowered to {config.search.trials}"
    seeds = max(map(len, saved.finals.values()), default=0)
    if config.final.seeds < seeds:
        yield f"final.seeds has reached {seeds} there, so it cannot be lowered to {config.final.seeds}"
