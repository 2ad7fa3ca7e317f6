"""How many people chose each hypothesis."""

import math
from functools import partial
from typing import Any

from trainables.data.readers.cells import Cells, as_texts
from trainables.data.readers.faults import each_row
from trainables.errors import InputError


def read_votes(table: Cells) -> list[list[float]]:
    """Each row's votes: the cells of the columns that hold them, or the list in one. An empty cell holds none."""
    names = table.header.roles.get("votes", [])
    columns = [each_row(table.rows, partial(_numbers, column=name), table.cells(name)) for name in names]
    return [[count for column in columns for count in column[at]] for at in range(len(table.rows))]


def _numbers(cell: Any, column: str) -> list[float]:
    texts = as_texts(cell, column)
    if len(texts) == 1 and texts[0].startswith("["):  # a list, as a CSV file holds one
        texts = texts[0].strip("[]").replace(",", " ").split()
    try:
        numbers = [float(text.replace(",", ".")) for text in texts]
        if all(0 <= number < math.inf for number in numbers):
            return numbers
    except ValueError:
        pass
    raise InputError(f"{column} is {' '.join(texts)[:40]!r}, but votes are numbers, zero or more")


def shares(votes: list[float]) -> list[float]:
    """The votes as grades, for data that has no others."""
    return [count / sum(votes) for count in votes]
