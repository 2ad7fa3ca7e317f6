"""From files to problems."""

from os import PathLike
from pathlib import Path

from trainables.problem import Problem
from trainables.readers.copa import parse_copa
from trainables.readers.text import read_text


def read_problems(path: str | PathLike[str]) -> list[Problem]:
    """Reads a file in COPA's XML format. A fault in it is a ValueError that names the file and the item."""
    text = read_text(Path(path))
    try:
        return parse_copa(text)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
