"""The error for a user's mistake. Any other exception is a fault of ours, and keeps its traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """A mistake in a command, a setting, a file or a model. The message names it."""


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Puts the name of a file or a key before the message of any mistake found meanwhile."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to end a message with, if the word is close to a known one."""
    matches = get_close_matches(word, list(known), n=1)
    return f" Did you mean {matches[0]}?" if matches else ""
