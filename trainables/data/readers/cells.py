"""A table's cells as text, and what both layouts read in the same way."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from trainables.data.readers.columns import Columns, Header
from trainables.data.readers.items import MOST_CHARACTERS, check_length
from trainables.data.readers.text import letters_and_digits, tidy
from trainables.errors import InputError
from trainables.problem import ASKS_FOR, GROUP_PREFIX


class Cells:
    """A table, with the roles that its columns have been given so far."""

    def __init__(self, frame: pd.DataFrame, columns: Columns) -> None:
        if frame.empty:
            raise InputError("it has no rows of data")
        self.frame, self.columns = frame.rename(columns=str), columns
        self.rows: list[int] = frame.index.tolist()
        self.header = Header(list(self.frame.columns), columns)
        self.fills_blank = False  # its choices turned out to fill a blank in the premise

    def cells(self, column: str) -> list[Any]:
        if self.header.names.count(column) > 1:
            raise InputError(f"two columns are called {column!r}")
        return self.frame[column].tolist()

    def texts(self, column: str | None) -> list[str]:
        """A column's cells as text, or empty ones if there is no such column."""
        if column is None:
            return [""] * len(self.rows)
        return [as_text(cell, row, column) for row, cell in zip(self.rows, self.cells(column), strict=True)]

    def required(self, role: str, texts: Sequence[str]) -> Sequence[str]:
        if not all(texts):
            raise InputError(f"row {self.rows[texts.index('')]}: the {role} is empty (or in a merged cell)")
        return texts

    def premises(self) -> tuple[Sequence[str], list[str | None]]:
        """Each row's premise, and what it asks for."""
        # In SuperGLUE the question is "cause" or "effect". Elsewhere it is the premise.
        for name in self.header.free:
            is_question = letters_and_digits(name) == "question" and not self.header.take("asks_for")
            if is_question and 2 * sum(text.lower() in ASKS_FOR for text in self.texts(name)) >= len(self.rows):
                self.header.roles["asks_for"] = [name]
        asks_for = [text.lower() or None for text in self.texts(self.header.take("asks_for"))]
        for row, value in zip(self.rows, asks_for, strict=True):
            if value and value not in ASKS_FOR:
                raise InputError(f"row {row}: a problem asks for cause or effect, not {value[:40]!r}")
        self.header.take("premise", required=True)
        parts = zip(*map(self.texts, self.header.roles["premise"]), strict=True)
        return self.required("premise", [" ".join(filter(None, part)) for part in parts]), asks_for

    def groups(self) -> list[str]:
        return [text and GROUP_PREFIX + text for text in self.texts(self.header.take("group"))]

    def tags(self) -> Iterator[dict[str, str]]:
        tags = {name: self.texts(name) for name in self.header.roles.get("tags", [])}
        return ({name: texts[at] for name, texts in tags.items()} for at in range(len(self.rows)))


def as_text(cell: Any, row: int, column: str) -> str:
    """A cell as text. A whole number has no point, and a missing value is empty."""
    if not isinstance(cell, str):
        if isinstance(cell, list | dict | np.ndarray):
            raise InputError(f"row {row}: {column} holds a list or a record, where text or a number is expected")
        if pd.isna(cell):
            return ""
        if isinstance(cell, bytes):
            cell = cell.decode(errors="replace")
        if isinstance(cell, float) and cell.is_integer():
            cell = int(cell)
    text = str(cell)
    if len(text) > MOST_CHARACTERS:  # the place is put into words only when it is needed
        check_length(text, f"row {row}: {column}")
    return tidy(text)


def as_label(text: str) -> str:
    """A label's one spelling. pandas writes whole numbers as 1.0 beside a missing one."""
    text = text.casefold().replace("\N{MINUS SIGN}", "-")
    whole, _, fraction = text.replace(",", ".").partition(".")
    return whole if whole.removeprefix("-").isdecimal() and fraction in ("0", "00") else text
