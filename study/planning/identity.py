"""Whether a command continues the study that a folder holds. What has begun goes by the stored fits."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from analysis.record.folder import by_place, read_fit, read_records, read_trials
from analysis.record.schema import FitRecord, Manifest, Phase
from study.record.looks import count_seeds
from study.record.protocol import Protocol, Setting
from study.record.store import Store
from study.record.trials import MOVABLE
from trainables.losses import applies
from trainables.recipe import NONE
from trainables.shared.errors import InputError
from trainables.system import System


def check_continues(protocol: Protocol, folder: Path) -> None:
    """Refuses a change that would hide a stored fit, or mix it with fits that do not belong with it."""
    saved, fits = Store(folder).begun(), read_records(folder)
    if not fits:
        return
    if saved:
        differences = [
            *_changed_settings(protocol, saved, fits),
            *_changed_data(protocol, saved, _scored_tests(folder, fits)),
            *_changed_layout(protocol, saved, fits),
            *_hidden_results(protocol, saved, fits, folder),
        ]
    else:
        differences = list(_foreign_fits(protocol, fits, folder))[:1]
    if differences:
        lines = "".join(f"  {difference}\n" for difference in dict.fromkeys(differences))
        raise InputError(
            f"{folder} holds a different study:\n{lines}Use its settings to continue it, or --out to start a new one."
        )


def begun_precision(folder: Path) -> str:
    """What `auto` has meant for the stored fits, and so goes on meaning. It is `auto` if they do not agree."""
    used = {fit.precision for fit in read_records(folder) if fit.precision and fit.recipe["precision"] == "auto"}
    return used.pop() if len(used) == 1 else "auto"


def _changed_settings(protocol: Protocol, saved: Manifest, fits: Sequence[FitRecord]) -> Iterator[str]:
    searched = {fit.system for fit in fits if fit.phase is Phase.SEARCH}
    old, new = saved.config.search, protocol.config.search
    for key in ("folds", "metric", "seed") if searched else ():
        if getattr(old, key) != getattr(new, key):
            yield f"search.{key} is {getattr(old, key)} there, and {getattr(new, key)} here"
    before, after = saved.config.final.folds, protocol.config.final.folds
    if before != after:
        yield f"final.folds is {before} there, and {after} here"
    has_finals = any(fit.phase is Phase.FINAL for fit in fits)
    if has_finals and saved.config.final.average != protocol.config.final.average:
        yield f"final.average is {saved.config.final.average} there, and {protocol.config.final.average} here"
    begun = {fit.system for fit in fits}
    for name in saved.systems:
        if name in begun and name in protocol.systems:
            yield from _changed_system(name, protocol, saved, with_space=name in searched)


def _changed_system(name: str, protocol: Protocol, saved: Manifest, *, with_space: bool) -> Iterator[str]:
    earlier, system = saved.systems[name], protocol.systems[name]
    if earlier.loss == system.loss and earlier.recipe.loss_source != system.recipe.loss_source:
        yield f"the loss {system.loss} has been edited since {name} was trained there"
    before = _settings(earlier, saved.revisions, saved.data.checksums, with_space=with_space)
    after = _settings(system, protocol.revisions, protocol.checksums, with_space=with_space)
    whose = f"for {name}, " if saved.config.systems or protocol.config.systems else ""
    for key in sorted(before | after):
        there, here = before.get(key, "not set"), after.get(key, "not set")
        if there == here:
            continue
        if key == "recipe.backbone":
            there, here = f"{earlier.recipe.backbone} ({there})", f"{system.recipe.backbone} ({here})"
        yield f"{whose}{key} is {there} there, and {here} here"


def _settings(
    system: System, revisions: Mapping[str, str], checksums: Mapping[str, str], *, with_space: bool
) -> dict[str, object]:
    """What must stay the same, by dotted key. A setting with no effect under the system's loss is free to change."""

    def content(field: str, name: str) -> str:
        if field == "backbone":
            return f"revision {revisions[name][:12]}"
        return NONE if name == NONE else f"data with checksum {checksums[f'{field}={name}']}"

    fields = {name: value for name, value in system.recipe.to_json().items() if applies(name, system.loss)}
    del fields["loss_source"]
    for option, value in fields.pop("loss_options").items():
        name = f"{system.loss}.{option}"
        if name not in system.space:
            fields[name] = value
    settings: dict[str, object] = {f"recipe.{name}": value for name, value in fields.items()}
    if with_space:
        settings |= {f"search.space.{name}": values for name, values in system.space.items()}
    for field in MOVABLE:
        key = f"search.space.{field}" if field in system.space else f"recipe.{field}"
        del settings[f"recipe.{field}"]  # if the field is searched, its value only picks the first trial
        settings[key] = " or ".join(content(field, name) for name in system.choices(field))
    return settings


def _scored_tests(folder: Path, fits: Sequence[FitRecord]) -> set[str]:
    """The checksums of the test sets that these have scored, besides the primary one."""
    tables = (read_fit(folder, fit.id).scores for fit in fits if fit.phase is Phase.FINAL)
    return {test for table in tables if "test" in table.column_names for test in table["test"].unique().to_pylist()}


def _changed_data(protocol: Protocol, saved: Manifest, scored: set[str]) -> Iterator[str]:
    primary, *others = saved.data.test_checksums.items()
    changed = [part for part in ("train", "test") if saved.data.checksums[part] != protocol.checksums[part]]
    for part in changed:
        yield f"the data differs: its {part} split has other problems"
    if changed and protocol.config.test_sources and not (saved.config.test or saved.config.tests):
        yield f"to add a test set, keep the data's own as the first: 'tests.{primary[0]}={{}}' tests.NAME=FILE"
    elif changed:
        yield "if no file has changed, this release reads one differently; the study still reports and scores"
    for name, checksum in others:
        if checksum in scored and checksum not in protocol.checksums.values():
            yield f"the test set {name} is there, but not here, or it has other problems"


def _changed_layout(protocol: Protocol, saved: Manifest, fits: Sequence[FitRecord]) -> Iterator[str]:
    before, now = saved.data.layouts, protocol.layouts
    has_read_it = any(fit.recipe["input_format"] == "chat" for fit in fits)
    if has_read_it and any(before[part] != now[part] for part in before.keys() & now.keys()):
        yield "the data differs in its turns, line breaks or indentation, which a chat template reads"


def _hidden_results(protocol: Protocol, saved: Manifest, fits: Sequence[FitRecord], folder: Path) -> Iterator[str]:
    """The ways in which the study would shrink, and so hide results that have been seen."""
    config = protocol.config
    for system in sorted({fit.system for fit in fits} - protocol.systems.keys()):
        if config.systems and not saved.config.systems:
            yield f"{system} is there, and systems takes the place of losses; add systems.{system}.loss={system}"
        else:
            yield f"{'systems' if saved.config.systems else 'losses'} has {system} there, but not here"
    run = {fit.trial for fit in fits if fit.phase is Phase.SEARCH}
    trials = max((place for place, trial in by_place(read_trials(folder)) if trial.trial in run), default=0)
    if config.search.trials < trials:
        yield f"search.trials has reached {trials} there, so it cannot be lowered to {config.search.trials}"
    seeds = count_seeds(fits)
    if config.final.seeds < seeds:
        yield f"final.seeds has reached {seeds} there, so it cannot be lowered to {config.final.seeds}"


def _foreign_fits(protocol: Protocol, fits: Sequence[FitRecord], folder: Path) -> Iterator[str]:
    """In a folder that has lost its study.json, the trials and fits that this study would not have made."""
    for trial in read_trials(folder):
        setting = Setting(system=trial.system, trial=trial.trial, params=trial.params)
        if trial.system not in protocol.systems or trial.fits != [fit.id for fit in protocol.search_fits(setting)]:
            yield f"study.json is missing, and trial {trial.trial} has other settings or data"
    for fit in fits:
        if fit.system not in protocol.systems:
            yield f"study.json is missing, and the fit {fit.id} is of {fit.system}"
