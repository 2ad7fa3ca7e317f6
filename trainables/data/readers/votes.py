"""How many people chose each hypothesis."""

import math
from collections.abc import Mapping, Sequence
from functools import partial

from trainables.data.readers.cells import Cells, as_list
from trainables.data.readers.faults import each_row
from trainables.data.readers.grades import NUMBER, unclear_separators
from trainables.shared.errors import InputError


def read_votes(table: Cells) -> list[list[float]]:
    """Each row's votes: the cells of the columns that hold them, or the list in one. An empty cell holds none."""
    names = table.header.roles.get("votes", [])
    texts = {name: each_row(table.rows, partial(as_list, column=name), table.column(name)) for name in names}
    _check_separators(texts, table.rows)
    columns = [each_row(table.rows, partial(_numbers, column=name), texts[name]) for name in names]
    return [[count for column in columns for count in column[at]] for at in range(len(table.rows))]


def _check_separators(texts: Mapping[str, list[list[str]]], rows: Sequence[int]) -> None:
    """Refuses "1,200" beside "300". `texts` go by column, and then by row."""
    numbers = {text for column in texts.values() for cell in column for text in cell if NUMBER.fullmatch(text)}
    unclear, fault = unclear_separators(numbers)
    for name, column in texts.items():
        for row, cell in zip(rows, column, strict=True):
            if unclear.intersection(cell):
                raise InputError(f"row {row}: {name} holds {min(unclear.intersection(cell))!r}, {fault}")


def _numbers(texts: list[str], column: str) -> list[float]:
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
