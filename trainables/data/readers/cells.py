"""A table's cells as text, and what both layouts read in the same way."""

import ast
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from trainables.data.formats import ErrorCell
from trainables.data.readers.columns import OF_ANY_TABLE, OF_THE_FILE, Columns
from trainables.data.readers.faults import each_row, refuse_rows
from trainables.data.readers.header import Header
from trainables.data.readers.items import check_length
from trainables.problem import GROUP_PREFIX
from trainables.shared.chat import keep_layout
from trainables.shared.errors import InputError

T = TypeVar("T")
LIST = (list, tuple, np.ndarray)
WIDE_SIGNS = str.maketrans("\N{FULLWIDTH FULL STOP}\N{FULLWIDTH HYPHEN-MINUS}", ".-")
EXPONENT = re.compile(r"-?\d(\.\d+)?e\+0\d")
QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\"""")
WRITTEN_LIST = re.compile(rf"\[\s*(?:(?:{QUOTED.pattern})[,\s]*)*\]")  # numpy writes no commas
ROUNDED = re.compile(r"\d\.\d+[eE]\+(1[1-9]|[2-9]\d)")  # a long number, as a float or a spreadsheet shows it


class Cells:
    """A `frame` of cells, with the roles that the user's `columns` and the readers have given its columns so far."""

    def __init__(self, frame: pd.DataFrame, columns: Columns) -> None:
        if frame.empty:
            raise InputError("it has no rows of data")
        self.frame, self.columns = frame.rename(columns=str), columns
        self.rows: list[int] = frame.index.tolist()
        self.header = Header(list(self.frame.columns), columns, self._is_empty)
        self.fills_blank = False  # its choices turned out to fill a blank in the premise
        self.premises_are_starts = False  # it has no premises, so they are what the hypotheses start with

    def _is_empty(self, name: str) -> bool:
        cells = self.column(name)
        return not any(isinstance(cell, (*LIST, dict, ErrorCell)) or as_text(cell, name) for cell in cells)

    def column(self, name: str) -> list[Any]:
        if self.header.names.count(name) > 1:
            raise InputError(f"two columns are called {name!r}")
        return self.frame[name].tolist()

    def map(self, read: Callable[[Any], T], name: str) -> list[T]:
        """What `read` makes of each cell in the column `name`. The rows that it refuses are bad rows."""
        return each_row(self.rows, read, self.column(name))

    def put(self, column: str, cells: Sequence[Any], *, role: str | None = None) -> None:
        """Replaces a column's cells, or with a role, adds a column."""
        self.frame[column] = pd.Series(cells, index=self.frame.index, dtype=object)
        if role:
            self.header.names.append(column)
            self.header.roles[role] = [column]

    def texts(self, column: str | None) -> list[str]:
        """A column's cells as text, or empty ones if there is no such column."""
        if column is None:
            return [""] * len(self.rows)
        return self.map(partial(as_text, column=column), column)

    def required(self, role: str, texts: list[str]) -> list[str]:
        """The `texts` that the rows have for a `role`. A row whose text is empty is refused."""
        fault = f"the {role} is empty (or in a merged cell)"
        refuse_rows({row: fault for row, text in zip(self.rows, texts, strict=True) if not text})
        return texts

    def refuse_settings(self, *, but: Sequence[str], beside: str) -> None:
        """Refuses all `columns` keys of a layout `but` these. They would have no effect `beside` its columns."""
        ignored = self.columns.changes().keys() - {*but, *OF_ANY_TABLE, *OF_THE_FILE}
        if ignored:
            raise InputError(f"columns.{min(ignored)} would have no effect beside {beside}; leave it out")

    def keys(self, role: str) -> list[str]:
        """Each row's id or group. Long numbers that were rounded are refused, since several may have become one."""
        name = self.header.take(role)
        if name and (role == "group" or self.columns.id):
            for row, cell in zip(self.rows, self.column(name), strict=True):
                if ROUNDED.fullmatch(str(cell)):
                    raise InputError(f"row {row}: {name} is {cell}, which has lost digits; store the column as text")
        return self.texts(name)

    def groups(self) -> list[str]:
        """Each row's given group, if it has one."""
        return [key and GROUP_PREFIX + key for key in self.keys("group")]

    def tags(self) -> Iterator[dict[str, str]]:
        tags = {name: self.texts(name) for name in self.header.of("tags")}
        return ({name: texts[at] for name, texts in tags.items()} for at in range(len(self.rows)))


def is_filled(cell: Any) -> bool:
    """Whether a cell holds anything: an empty list is nothing, and nor is one that is written out."""
    if isinstance(cell, (*LIST, dict)):
        return len(cell) > 0
    return not pd.isna(cell) and str(cell).strip() not in ("", "[]")


def parse_written_lists(cells: list[Any]) -> list[Any]:
    """A column's cells, as lists if every one is a list of texts written out, as pandas saves them to CSV."""
    if not all(isinstance(cell, str) and WRITTEN_LIST.fullmatch(cell.strip()) for cell in cells):
        return cells
    try:
        return [list(map(ast.literal_eval, QUOTED.findall(cell))) for cell in cells]
    except (SyntaxError, ValueError):
        return cells


def as_text(cell: Any, column: str) -> str:
    """A `cell` as text; messages name its `column`. A whole number has no point, and a missing value is empty."""
    if not isinstance(cell, str):
        if isinstance(cell, ErrorCell):
            raise InputError(f"{column} holds an error, {cell.error}, in cell {cell.place}")
        if isinstance(cell, (*LIST, dict)):
            raise InputError(f"{column} holds a list or a record, where text or a number is expected")
        if pd.isna(cell):
            return ""
        if isinstance(cell, bytes):
            cell = cell.decode(errors="replace")
        if isinstance(cell, float) and cell.is_integer():
            cell = int(cell)
    return keep_layout(check_length(cell if isinstance(cell, str) else str(cell), column))


def as_texts(cell: Any, column: str) -> list[str]:
    """The texts of a cell that holds one, or a list. Empty ones are left out."""
    texts = (as_text(part, column) for part in (cell if isinstance(cell, LIST) else [cell]))
    return list(filter(None, texts))


def as_list(cell: Any, column: str) -> list[str]:
    """As `as_texts`, but numbers that a CSV file lists in one cell come apart. Two need brackets: 1,0 is a number."""
    texts = as_texts(cell, column)
    if len(texts) != 1:
        return texts
    parts = re.findall(r"[^\s,;|\[\]]+", texts[0])
    return parts if texts[0].startswith("[") or (len(parts) > 2 and all(map(str.isdecimal, parts))) else texts


def as_label(text: str) -> str:
    """A label's one spelling, with our digits. pandas writes whole numbers as 1.0 beside a missing one."""
    text = text.casefold().replace("\N{MINUS SIGN}", "-")
    if not text.isascii():
        text = re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text.translate(WIDE_SIGNS))
    if EXPONENT.fullmatch(text) and float(text).is_integer():  # as a spreadsheet's scientific format
        return str(int(float(text)))
    whole, _, fraction = text.replace(",", ".").partition(".")
    return whole if whole.removeprefix("-").isdecimal() and fraction in ("0", "00") else text
