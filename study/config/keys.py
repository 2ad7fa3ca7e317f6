"""The dotted keys that a config has, and what to say of one that it has not."""

import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from typing import Any

from study.config.schema import Config
from study.config.space import FIELD_TYPES
from trainables.shared.errors import InputError, blaming, did_you_mean

Settings = dict[str, Any]  # by dotted key
# The keys of these sections are the user's own names. A dot within one is written as DOT in a dotted key.
NAMED_SECTIONS = ("systems", "tests")
DOT = "\0"
NULLS = ("null", "~", "", None)
MAY_BE_NONE = ("tracker", "search.minutes")  # the word; elsewhere it could be a name
USUAL_NAMES = {"lr": "learning_rate", "xi": "margin", "model": "backbone"}


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value in a tree of dicts, with its dotted key. An empty system or test counts as a value."""
    for key, value in tree.items():
        key = str(key)
        if prefix.removesuffix(".") in NAMED_SECTIONS:
            key = key.replace(".", DOT)
        if value == {} and f"{prefix}{key}".startswith(tuple(f"{section}." for section in NAMED_SECTIONS)):
            yield f"{prefix}{key}", ""
        elif isinstance(value, Mapping):
            yield from flatten(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def unflatten(settings: Settings) -> dict[str, Any]:
    """The tree of dicts that the dotted keys stand for."""
    tree: dict[str, Any] = {}
    for key, value in settings.items():
        *sections, name = (part.replace(DOT, ".") for part in key.split("."))
        branch = tree
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[name] = branch.get(name, {}) if value == {} else value
    return tree


KEYS = [
    *dict(flatten(Config().to_json())),
    "recipe.loss",
    *NAMED_SECTIONS,
    *(f"search.space.{field}{part}" for field in FIELD_TYPES for part in ("", ".low", ".high", ".log")),
]
RANGE_PART = r"\.(low|high|log)$"
# These hold the names of the user's losses and of their options.
OWN_KEYS = re.compile(
    rf"loss_(files|sources)\.\w+|search\.space\.(?!({'|'.join(FIELD_TYPES)})\.)\w+(?!{RANGE_PART})\.\w+({RANGE_PART})?"
)


def check_keys(settings: Settings) -> Settings:
    """Refuses an unknown key. Returns the settings without empty sections, and with recipe.loss as `losses`."""
    checked: Settings = {}
    for key, value in settings.items():
        section, _, rest = key.partition(".")
        if section in NAMED_SECTIONS and rest:
            checked |= _check_named(section, rest, value)
        elif key == "tests" and value not in NULLS:  # a list of files or data sets
            checked["test"] = value
        elif key == "systems" and value not in NULLS:
            raise InputError("systems maps each name to its recipe fields, as in systems.short.epochs=1")
        elif key in MAY_BE_NONE and str(value).lower() == "none":
            checked[key] = None
        elif _is_setting(key, value):
            checked["losses" if key == "recipe.loss" else key] = value
    return checked


def _is_setting(key: str, value: Any) -> bool:
    """Whether the key is a setting, and not an empty section."""
    if key in KEYS or OWN_KEYS.fullmatch(key):
        return True
    inside = [known for known in KEYS if known.startswith(f"{key}.")]
    if not inside:
        raise InputError(f"unknown key {key}. {_advice(key)}")
    if value != "":  # a section is empty if its keys are all commented out
        raise InputError(f"{key} is a section; set a key in it, such as {inside[0]}")
    return False


def _check_named(section: str, rest: str, value: Any) -> Settings:
    """Checks a key within a system or a test. An empty dict marks where it stands among the others."""
    words = (*FIELD_TYPES, "loss_options", "space") if section == "systems" else ("data", "columns")
    found = re.fullmatch(rf"(.*?)\.((?:{'|'.join(words)})(?:\..*)?)", rest)
    name, inner = found.groups() if found else (rest, "")
    entry = f"{section}.{name.replace('.', DOT)}"
    shown = f"{section}.{rest}".replace(DOT, ".")
    if section == "systems" and (inner or value in NULLS) and re.search(r"\.\D", name):  # xi-0.5 is a name
        raise InputError(f"unknown key {shown}. A system's fields come right after its name, as in systems.a.epochs")
    if not inner and value in NULLS:
        return {entry: {} if value == "" else None}
    if not inner and section == "tests" and ("." not in name or name.rpartition(".")[2].isdigit()):
        return {entry: {}, f"{entry}.data": value}
    if not inner:
        last = shown.rpartition(".")[2]
        hint = did_you_mean(USUAL_NAMES.get(last, last), words)
        raise InputError(f"unknown key {shown}. Each of {section} can set {', '.join(words)}.{hint}")
    with blaming(entry.replace(DOT, ".")):
        if inner == "loss_options" and value in NULLS:
            return {entry: {}}
        is_setting = inner in ("data", "loss") or re.fullmatch(r"loss_options\.\w+", inner)
        if not is_setting and not _is_setting(_as_for_the_study(inner), value):
            return {entry: {}, f"{entry}.{inner}": {}}
    return {entry: {}, f"{entry}.{inner}": value}


def _as_for_the_study(inner: str) -> str:
    """The key that a study has for what a system or a test sets."""
    if inner.startswith("columns"):
        return inner
    return f"search.{inner}" if inner.startswith("space") else f"recipe.{inner}"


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
