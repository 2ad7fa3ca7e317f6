"""Settings, times and users' text in words, the same in the terminal and the report."""

from collections.abc import Mapping, Sequence

from trainables.text import printable

NAMES = {"margin": "ξ", "learning_rate": "learning rate", "batch_size": "batch size"}


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def listed(names: Sequence[str], most: int | None = None) -> str:
    """The names as "a, b and c". Those beyond the `most` are only counted."""
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def describe_settings(settings: Mapping[str, object]) -> str:
    def describe(name: str, value: object) -> str:
        return f"{NAMES.get(name, name)} {format(value, '.3g') if isinstance(value, float) else value}"

    return ", ".join(describe(name, value) for name, value in settings.items()) or "the fixed recipe"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} h"


def describe_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
