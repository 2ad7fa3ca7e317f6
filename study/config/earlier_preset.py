"""A preset may improve, but a study keeps the one that it began with."""

import shlex
from typing import Any

from analysis.record.schema import Manifest
from study.config.keys import DOT, Settings, flatten
from study.config.schema import Config
from study.config.sources import PRESETS, load_config, parse_overrides, saved_config

SECTIONS = ("losses", "recipe", "search", "final")  # what a preset may change; its data names the folder


def earlier_settings(preset: str, manifest: Manifest) -> Settings:
    """Where the preset that a saved study began from differs from today's: the values that it had then.

    They are what the saved config holds, and its command would not give today. A config file is the user's, and gets
    no such care.
    """
    words = shlex.split(manifest.command)
    if preset not in PRESETS or words[3:5] != ["--config", preset]:
        return {}
    overrides = _overrides(words[3:])
    then = _settings(saved_config(manifest))
    today = _settings(load_config(preset, overrides))
    overridden = parse_overrides(overrides)
    changed = [key for key in then | today if then.get(key) != today.get(key) and key not in overridden]
    earlier = dict(flatten({key: then.get(key) for key in changed}))
    # A system that the preset had then is put back whole, and one that it has gained is taken out.
    for key in changed:
        if key.startswith("systems.") and key in then:
            gained = dict.fromkeys(dict(flatten(today.get(key, {}), f"{key}.")))
            earlier = gained | earlier | {key: {}}
    return earlier


def _overrides(arguments: list[str]) -> list[str]:
    """The KEY=VALUE words of a saved command. Its flags come first, each with one value."""
    while arguments and arguments[0].startswith("--"):
        arguments = arguments[2:]
    return arguments


def _settings(config: Config) -> dict[str, Any]:
    """The settings that a preset may change, by dotted key, with each range and each system as one value."""
    tree = config.to_json()
    space = {f"search.space.{name}": values for name, values in tree["search"].pop("space").items()}
    systems = {f"systems.{name.replace('.', DOT)}": system for name, system in tree["systems"].items()}
    return dict(flatten({section: tree[section] for section in SECTIONS})) | space | systems
