"""Building a config from its sources: the defaults, then a preset or file, then KEY=VALUE overrides."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from analysis.record.folder import read_manifest
from analysis.record.schema import Manifest
from study.config.faults import explain
from study.config.keys import DOT, NAMED_SECTIONS, NULLS, RANGE_PART, Settings, check_keys, flatten, unflatten
from study.config.schema import Config
from trainables.recipe import BORROWING
from trainables.shared import upgrade
from trainables.shared.errors import InputError, blaming, did_you_mean
from trainables.shared.text import read_text

Source = str | Mapping[str, Any] | None  # a preset's name, a file's or a study's, or the settings themselves

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}
DEEPEST, MOST_VALUES = 20, 10_000  # of a config's YAML
DEFAULT_SPACE = {
    "learning_rate": {"low": 1e-5, "high": 2e-4, "log": True},
    "margin": {"low": 0.1, "high": 1.5, "log": True},
}


def load_config(source: Source, changes: Settings, *, saved: Manifest | None = None) -> Config:
    """Lays the user's changes over a preset, a file or a mapping, and that over the defaults or a saved study.

    A preset shapes only a new study, so a saved one takes nothing from the preset that it began with.
    """
    settings = _under_the_changes(source, saved)
    _check_dropped(changes, _read(source) | settings, may_be_gone=saved is not None)
    settings = _overlay(settings, changes)
    has_own_folds = "search.folds" in changes or (not preset_of(source) and mentions(source, "search.folds"))
    if str(settings.get("final.folds", 1)) != "1" and not has_own_folds:
        settings["search.folds"] = settings["final.folds"]
    settings = {key: None if value in NULLS else value for key, value in settings.items()}
    try:
        config = Config.model_validate(unflatten(settings))
    except ValidationError as error:
        raise InputError(explain(error)) from error
    _check_runs(config)
    return config


def _under_the_changes(source: Source, saved: Manifest | None) -> Settings:
    preset = preset_of(source)
    if saved and preset and preset == saved.preset:
        return _saved(saved)
    given = _read(source)
    if preset or not saved:
        return _overlay(dict(flatten(DEFAULT_SPACE, "search.space.")), given)
    listed = set(map(_section, given)).intersection(NAMED_SECTIONS)  # a file that lists systems or tests lists all
    kept = {key: value for key, value in _saved(saved).items() if _section(key) not in listed}
    return _overlay(kept, given)


def _section(key: str) -> str:
    return key.partition(".")[0]


def _check_runs(config: Config) -> None:
    """Refuses a study with no fit, or with a choice that only a search could make and no search."""
    systems = config.contenders.values()
    searches = config.search.trials and any(system.is_trained for system in systems)
    if not config.final.seeds and not searches:
        raise InputError("there is nothing to run: final.seeds is 0, and so is search.trials or recipe.epochs")
    for name in ("backbone", "input_format", *BORROWING):
        if not config.search.trials and any(name in system.space for system in systems):
            raise InputError(f"search.space.{name} needs a search, but search.trials is 0; set recipe.{name}")


def preset_of(source: Source) -> str | None:
    return source if isinstance(source, str) and source in PRESETS else None


def mentions(source: Source, key: str) -> bool:
    return key in _read(source)


def own_data(source: Source) -> str:
    """The data that a preset or file runs on unless it is overridden."""
    return str(_read(source).get("data", Config().data))


def parse_overrides(overrides: Sequence[str]) -> dict[str, Any]:
    """KEY=VALUE words as a mapping. A value stays text, unless it is a list or a mapping in YAML."""
    parsed: dict[str, Any] = {}
    for override in overrides:
        key, equals, value = (part.strip() for part in override.partition("="))
        if not equals:
            raise InputError(f"{override!r} is not of the form KEY=VALUE, such as search.trials=8")
        parsed |= flatten({key: _parse(value, key) if value.startswith(("[", "{")) else value})
    return parsed


def as_settings(tree: Mapping[str, Any]) -> Settings:
    """Checks a mapping whose keys may be dotted, or nested, or both."""
    return check_keys(dict(flatten(tree)))


def _saved(manifest: Manifest) -> Settings:
    """A study's settings. Its workers are sized anew, since it may be on another machine."""
    return as_settings({key: value for key, value in manifest.config.to_json().items() if key != "workers"})


def _read(source: Source) -> Settings:
    if not isinstance(source, str):
        return as_settings(source or {})
    path = PRESETS.get(source, Path(source).expanduser())
    if not path.exists():
        hint = did_you_mean(source, PRESETS)
        raise InputError(f"{source} is neither a file nor a preset ({', '.join(PRESETS)}).{hint}")
    tree = read_manifest(path).to_config() if path.is_dir() else _parse(read_text(path), source)
    if not isinstance(tree, dict):
        raise InputError(f"{source} must hold YAML keys and values, such as `data: copa`")
    if "format_version" in tree:  # a report wrote it, and its space is whole
        tree = upgrade.config(tree, source)
        search = tree.setdefault("search", {})
        search["space"] = dict.fromkeys(DEFAULT_SPACE) | search.get("space", {})
    with blaming(source):
        return as_settings(tree)


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, for the config to type: YAML itself would read 3e-5 as text and `no` as false."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        repeated = [key for key in keys if keys.count(key) > 1]
        if repeated:
            raise yaml.YAMLError(f"the key {repeated[0]} is given twice")
        mapping = super().construct_mapping(node, deep=True)
        merged = mapping.pop("<<", {})
        if not isinstance(merged, dict):
            raise yaml.YAMLError("<< takes one alias of keys and values")
        return merged | mapping


def _parse(text: str, where: str) -> Any:
    try:
        _check_size(text)
        return yaml.load(text, _Loader)
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{where} is not valid YAML: {error}") from error


def _check_size(text: str) -> None:
    """Refuses runaway nesting, and aliases of aliases, which a few lines can make billions of values."""
    values = 0
    anchors: dict[str | None, int] = {}  # how many values each stands for
    opened: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, yaml.BaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, values))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            anchors[anchor] = values - before + 1
        values += anchors.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > DEEPEST:
            raise yaml.YAMLError(f"it is nested more than {DEEPEST} deep")
        if values > MOST_VALUES:
            raise yaml.YAMLError(f"it has more than {MOST_VALUES:,} values, counting what its aliases repeat")


def _check_dropped(changes: Settings, settings: Settings, *, may_be_gone: bool) -> None:
    """Refuses to drop a system that is not there, since the one that was meant would run."""
    systems = [key for key in settings if re.fullmatch(r"systems\.[^.]+", key)]
    for key, value in changes.items():
        if value is None and key.startswith("systems.") and key not in systems:
            hint = did_you_mean(key.removeprefix("systems."), (name.removeprefix("systems.") for name in systems))
            if hint or not may_be_gone:
                raise InputError(f"there is no {key} to drop.{hint}".replace(DOT, "."))


def _key_in_the_space(key: str) -> str | None:
    """For a key that fixes a recipe field, the key that would search it."""
    if key.startswith("recipe."):
        return key.replace("recipe.", "search.space.", 1)
    of_a_system = re.fullmatch(r"(systems\.[^.]+)\.(\w+)", key)
    return f"{of_a_system[1]}.space.{of_a_system[2]}" if of_a_system else None


def _overlay(base: Settings, layer: Settings) -> Settings:
    """Lays settings over earlier ones. Setting a recipe field takes it out of the search, unless they search it too."""

    def dimension(key: str) -> str:
        return re.sub(RANGE_PART, "", key)

    def replaces(new: str, old: str) -> bool:
        if layer[new] == {} or (base[old] == {} and new.startswith(f"{old}.")):  # it only marks a place
            return False
        if {new, old} == {"final.seeds", "final.looks"}:
            return layer[new] not in NULLS
        if searched := _key_in_the_space(new):
            return dimension(old) == searched and searched not in map(dimension, layer)
        if new.endswith(".low") and new.removesuffix("low") + "high" in layer:  # a whole range, with its own scale
            return dimension(old) == dimension(new)
        return old.startswith(f"{new}.") or new.startswith(f"{old}.")  # choices for a range, or the reverse

    for key in layer:
        if layer[key] != {} and any(other.startswith(f"{key}.") for other in layer):
            raise InputError(f"{key.replace(DOT, '.')} is given both whole and in parts")
    kept = {old: value for old, value in base.items() if not any(replaces(new, old) for new in layer)}
    return kept | layer
