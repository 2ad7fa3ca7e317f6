"""Building a config from its sources: the defaults, then a preset or file, then KEY=VALUE overrides."""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from study.config.schema import Config, explain
from study.config.space import FIELD_TYPES
from trainables.data.readers.text import read_text
from trainables.recipe import BORROWING

PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}
DEFAULT_SPACE = {
    "learning_rate": {"low": 1e-5, "high": 1e-4, "log": True},
    "margin": {"low": 0.05, "high": 5, "log": True},
}

USUAL_NAMES = {"lr": "learning_rate", "xi": "margin", "model": "backbone"}

Settings = dict[str, Any]  # by dotted key


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


KEYS = [
    *dict(flatten(Config().to_json())),
    "recipe.loss",
    *(f"search.space.{field}{part}" for field in FIELD_TYPES for part in ("", ".low", ".high", ".log")),
]
RANGE_PART = r"\.(low|high|log)$"
# These hold the names of the user's losses and of their options.
OWN_KEYS = re.compile(
    rf"loss_files\.\w+|search\.space\.(?!({'|'.join(FIELD_TYPES)})\.)\w+(?!{RANGE_PART})\.\w+({RANGE_PART})?"
)


def load_config(
    source: str | None, overrides: Sequence[str] = (), earlier: Settings | None = None, **flags: str | None
) -> Config:
    """`source` is a preset's name or a file, and `earlier` turns a preset back into what it once was.

    `flags` are top-level keys, which come last.
    """
    settings = dict(flatten(DEFAULT_SPACE, "search.space."))
    if source:
        settings = _overlay(settings, _read(source))
    if earlier:
        settings = _overlay(settings, earlier, fixing=False)
    settings = _overlay(settings, parse_overrides(overrides))
    settings |= {key: value for key, value in flags.items() if value}
    tree: dict[str, Any] = {}
    for key, value in settings.items():
        *sections, name = key.split(".")
        branch = tree
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[name] = None if value in ("null", "~", "") else value
    try:
        config = Config.model_validate(tree)
    except ValueError as error:
        raise ValueError(explain(error)) from error
    if not config.search.trials and not config.final.seeds:
        raise ValueError("there is nothing to run: search.trials and final.seeds are both 0")
    for name in ("backbone", "input_format", *BORROWING):
        if not config.search.trials and name in config.search.space:
            raise ValueError(f"search.space.{name} needs a search, but search.trials is 0; set recipe.{name}")
    return config


def own_data(source: str) -> str:
    """The data that a preset or file runs on unless it is overridden."""
    return str(_read(source).get("data", Config().data))


def parse_overrides(overrides: Sequence[str]) -> Settings:
    settings: Settings = {}
    for override in overrides:
        key, equals, value = (part.strip() for part in override.partition("="))
        if not equals:
            raise ValueError(f"{override!r} is not of the form KEY=VALUE, such as search.trials=8")
        settings |= flatten({key: _parse(value, key) if value.startswith(("[", "{")) else value})
    return _checked(settings, "")


def _read(source: str) -> Settings:
    path = PRESETS.get(source, Path(source))
    if not path.exists():
        hint = "".join(f" Did you mean {name}?" for name in get_close_matches(source, PRESETS, n=1))
        raise ValueError(f"{source} is neither a file nor a preset ({', '.join(PRESETS)}).{hint}")
    tree = _parse(read_text(path), source)
    if not isinstance(tree, dict):
        raise ValueError(f"{source} must hold YAML keys and values, such as `data: copa`")
    return _checked(dict(flatten(tree)), f"{source}: ")


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, for the config to type: YAML itself would read 3e-5 as text and `no` as false."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"the key {repeated[0]} is given twice")
        return super().construct_mapping(node, deep)


def _parse(text: str, where: str) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.YAMLError as error:
        raise ValueError(f"{where} is not valid YAML: {error}") from error


def _checked(settings: Settings, where: str) -> Settings:
    for key, value in list(settings.items()):
        if key in KEYS or OWN_KEYS.fullmatch(key):
            continue
        if inside := [known for known in KEYS if known.startswith(f"{key}.")]:
            if value == "":  # a section whose keys are all commented out
                del settings[key]
                continue
            raise ValueError(f"{where}{key} is a section; set a key in it, such as {inside[0]}")
        name = key.rpartition(".")[2]
        same_name = [known for known in KEYS if known.endswith(f".{USUAL_NAMES.get(name, name)}")]
        nearest = (
            get_close_matches(key, KEYS, n=1, cutoff=0.9) or same_name or get_close_matches(key, KEYS, n=1, cutoff=0)
        )
        raise ValueError(f"{where}unknown key {key}. Did you mean {nearest[0]}?")
    return {"losses" if key == "recipe.loss" else key: value for key, value in settings.items()}


def _overlay(base: Settings, layer: Settings, *, fixing: bool = True) -> Settings:
    """With `fixing`, setting a recipe field takes it out of the search, unless the same layer searches it too."""

    def dimension(key: str) -> str:
        return re.sub(RANGE_PART, "", key)

    def replaces(new: str, old: str) -> bool:
        if new.startswith("recipe."):
            fixed = new.replace("recipe.", "search.space.")
            return fixing and dimension(old) == fixed and fixed not in map(dimension, layer)
        if new.endswith(".low") and new.removesuffix("low") + "high" in layer:  # a whole range, with its own scale
            return dimension(old) == dimension(new)
        return old.startswith(f"{new}.") or new.startswith(f"{old}.")  # choices for a range, or the reverse

    if clash := [old for old in layer for new in layer if new.startswith(f"{old}.")]:
        raise ValueError(f"{clash[0]} is given both whole and in parts")
    return {old: value for old, value in base.items() if not any(replaces(new, old) for new in layer)} | layer
