"""How many people chose each hypothesis."""

import math
from typing import Any

import numpy as np

from trainables.data.readers.cells import Cells, as_text
from trainables.errors import InputError


def read_votes(table: Cells) -> list[list[float]]:
    """Each row's votes: the cells of the columns that hold them, or the list in one. An empty cell holds none."""
    names = table.header.roles.get("votes", [])
    votes: list[list[float]] = [[] for _ in table.rows]
    for name in names:
        for of_row, row, cell in zip(votes, table.rows, table.cells(name), strict=True):
            of_row += _numbers(cell, row, name)
    return votes


def _numbers(cell: Any, row: int, column: str) -> list[float]:
    parts = cell if isinstance(cell, list | np.ndarray) else [cell]
    texts = [as_text(part, row, column) for part in parts]
    if len(texts) == 1 and texts[0].startswith("["):  # a list, as a CSV file holds one
        texts = texts[0].strip("[]").replace(",", " ").split()
    try:
        numbers = [float(text.replace(",", ".")) for text in texts if text]
        if all(0 <= number < math.inf for number in numbers):
            return numbers
    except ValueError:
        pass
    raise InputError(f"row {row}: {column} is {' '.join(texts)[:40]!r}, but votes are numbers, zero or more")


def shares(votes: list[float]) -> list[float]:
    """The votes as grades, for data that has no others."""
    return [count / sum(votes) for count in votes]
