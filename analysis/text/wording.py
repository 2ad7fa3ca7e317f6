"""Settings, times and users' text in words, the same in the terminal and the report."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from trainables.shared.text import printable
from trainables.system import Range, Space

NAMES = {"margin": "ξ", "learning_rate": "learning rate", "batch_size": "batch size"}


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def listed(names: Sequence[str], most: int | None = None) -> str:
    """The names as "a, b and c". Those beyond the `most` are only counted."""
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def describe_settings(settings: Mapping[str, object]) -> str:
    described = (f"{NAMES.get(name, name)} {describe_value(value)}" for name, value in settings.items())
    return ", ".join(described) or "the fixed recipe"


def describe_value(value: object) -> str:
    """A number as it was typed, or else to three digits. A path is cut to its name, since reports are passed on."""
    if isinstance(value, float):
        return format(value, "g" if float(format(value, "g")) == value else ".3g")
    return Path(value).name if isinstance(value, str) and Path(value).is_absolute() else str(value)


def describe_space(space: Space) -> str:
    def describe(values: Range | list[object]) -> str:
        return str(values) if isinstance(values, Range) else " or ".join(map(describe_value, values))

    return describe_settings({name: describe(values) for name, values in space.items()})


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} h"


def joined(sentences: Iterable[str]) -> str:
    """As one paragraph, without those that are empty."""
    return " ".join(filter(None, sentences))


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def points(fraction: float) -> str:
    number = f"{100 * fraction:.3g}"
    return "1 point" if number == "1" else f"{number} points"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def escape_markdown(text: str) -> str:
    # An underscore within a word is safe, and the losses' names have them.
    return re.sub(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", one_line(text))
