"""The dotted keys that a config has, and what to say of one that it has not."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from study.config.schema import Config
from study.config.space import FIELD_TYPES
from trainables.errors import InputError

Settings = dict[str, Any]  # by dotted key
USUAL_NAMES = {"lr": "learning_rate", "xi": "margin", "model": "backbone"}


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in a tree of dicts, with its dotted key."""
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def unflatten(settings: Settings) -> dict[str, Any]:
    """The tree of dicts that the dotted keys stand for."""
    tree: dict[str, Any] = {}
    for key, value in settings.items():
        *sections, name = key.split(".")
        branch = tree
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[name] = value
    return tree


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


def check_keys(settings: Settings) -> Settings:
    """Refuses an unknown key. Returns the settings without empty sections, and with recipe.loss as `losses`."""
    checked = {}
    for key, value in settings.items():
        inside = [known for known in KEYS if known.startswith(f"{key}.")]
        if key in KEYS or OWN_KEYS.fullmatch(key):
            checked["losses" if key == "recipe.loss" else key] = value
        elif not inside:
            raise InputError(f"unknown key {key}. {_advice(key)}")
        elif value != "":  # a section is empty if its keys are all commented out
            raise InputError(f"{key} is a section; set a key in it, such as {inside[0]}")
    return checked


def _advice(key: str) -> str:
    """Names the key that was probably meant: one spelt almost the same, or else one with nearly the same last word."""
    section, _, name = key.rpartition(".")
    name = USUAL_NAMES.get(name, name)
    namesakes = [known for known in KEYS if not re.search(RANGE_PART, known) and _alike(name, known.rpartition(".")[2])]
    namesakes.sort(key=lambda known: (not known.endswith(f".{name}"), not known.startswith(section)))
    meant = get_close_matches(key, KEYS, n=1, cutoff=0.9) or namesakes
    return f"Did you mean {meant[0]}?" if meant else "docs/configuration.md lists the keys."


def _alike(a: str, b: str) -> bool:
    """Whether two names differ only by a slip, or by words at the end, as batch and batch_size do."""
    return bool(get_close_matches(a, [b], cutoff=0.8)) or a.startswith(f"{b}_") or b.startswith(f"{a}_")
