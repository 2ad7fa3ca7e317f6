"""A table's cells as text, and what both layouts read in the same way."""

import ast
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trainables.data.readers.columns import OF_ANY_TABLE, OF_THE_FILE, Columns
from trainables.data.readers.faults import each_row, refuse_rows
from trainables.data.readers.header import Header
from trainables.data.readers.items import check_length
from trainables.problem import ASKS_FOR, GROUP_PREFIX, digest
from trainables.shared.chat import join_texts, keep_layout
from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits, loosely

LIST = (list, tuple, np.ndarray)
WIDE_SIGNS = str.maketrans("\N{FULLWIDTH FULL STOP}\N{FULLWIDTH HYPHEN-MINUS}", ".-")
EXPONENT = re.compile(r"-?\d(\.\d+)?e\+0\d")
QUOTED = re.compile(r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\"""")
WRITTEN_LIST = re.compile(rf"\[\s*(?:(?:{QUOTED.pattern})[,\s]*)*\]")  # numpy writes no commas
PASSAGE_PREFIX = "passage "  # starts the name of a group of questions on one passage


@dataclass(frozen=True)
class ErrorCell:
    """A workbook's cell that shows an error, such as #DIV/0!."""

    place: str
    error: str


class Premise(NamedTuple):
    text: str
    passage: str  # of a premise that joins several columns, the longest that is no question
    asks_for: str | None


class Cells:
    """A table, with the roles that its columns have been given so far."""

    def __init__(self, frame: pd.DataFrame, columns: Columns) -> None:
        if frame.empty:
            raise InputError("it has no rows of data")
        self.frame, self.columns = frame.rename(columns=str), columns
        self.rows: list[int] = frame.index.tolist()
        self.header = Header(list(self.frame.columns), columns, self._is_empty)
        self.fills_blank = False  # its choices turned out to fill a blank in the premise

    def _is_empty(self, column: str) -> bool:
        return not any(
            isinstance(cell, (*LIST, dict, ErrorCell)) or as_text(cell, column) for cell in self.cells(column)
        )

    def cells(self, column: str) -> list[Any]:
        if self.header.names.count(column) > 1:
            raise InputError(f"two columns are called {column!r}")
        return self.frame[column].tolist()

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
        return each_row(self.rows, partial(as_text, column=column), self.cells(column))

    def required(self, role: str, texts: Sequence[str]) -> Sequence[str]:
        fault = f"the {role} is empty (or in a merged cell)"
        refuse_rows({row: fault for row, text in zip(self.rows, texts, strict=True) if not text})
        return texts

    def refuse_settings(self, *, but: Sequence[str], beside: str) -> None:
        """Refuses any `columns` key that this layout would ignore."""
        ignored = self.columns.changes().keys() - {*but, *OF_ANY_TABLE, *OF_THE_FILE}
        if ignored:
            raise InputError(f"columns.{min(ignored)} would have no effect beside {beside}; leave it out")

    def premises(self) -> list[Premise]:
        asks_for = self._asks_for()
        self.header.take("premise", required=True)
        parts = [
            each_row(self.rows, partial(_sentences, column=name), parse_written_lists(self.cells(name)))
            for name in self.header.roles["premise"]
        ]
        texts = self.required("premise", list(map(_joined, zip(*parts, strict=True))))
        passages = self.texts(None)
        if len(parts) > 1:
            passages = max(parts, key=lambda part: (not _are_questions(part), sum(map(len, part))))
        return list(map(Premise, texts, passages, asks_for))

    def _asks_for(self) -> list[str | None]:
        # In SuperGLUE the question is "cause" or "effect". Elsewhere it is the premise.
        for name in self.header.free:
            is_question = letters_and_digits(name) == "question" and not self.header.take("asks_for")
            if is_question and 2 * sum(text.lower() in ASKS_FOR for text in self.texts(name)) >= len(self.rows):
                self.header.roles["asks_for"] = [name]
        words = [text.lower() for text in self.texts(self.header.take("asks_for"))]
        faulty = ((row, word) for row, word in zip(self.rows, words, strict=True) if word not in (*ASKS_FOR, ""))
        refuse_rows({row: f"a problem asks for cause or effect, not {word[:40]!r}" for row, word in faulty})
        return [word or None for word in words]

    def groups(self, premises: Sequence[Premise]) -> list[str]:
        """Each row's given group. Without a column of those, the questions on one passage are a group."""
        column = self.header.take("group")
        if column:
            return [text and GROUP_PREFIX + text for text in self.texts(column)]
        passages = {premise.passage for premise in premises}
        if len(passages) == 1:  # it is an instruction, if anything
            return self.texts(None)
        names = {passage: passage and PASSAGE_PREFIX + digest(loosely(passage)) for passage in passages}
        return [names[premise.passage] for premise in premises]

    def tags(self) -> Iterator[dict[str, str]]:
        tags = {name: self.texts(name) for name in self.header.roles.get("tags", [])}
        return ({name: texts[at] for name, texts in tags.items()} for at in range(len(self.rows)))


def _sentences(cell: Any, column: str) -> str:
    return _joined(as_texts(cell, column))


def _joined(texts: Sequence[str]) -> str:
    filled = list(filter(None, texts))
    return filled[0] if len(filled) == 1 else join_texts(filled)


def _are_questions(texts: Sequence[str]) -> bool:
    return all(text.endswith("?") for text in texts)


def parse_written_lists(cells: list[Any]) -> list[Any]:
    """A column's cells, as lists if every one is a list of texts written out, as pandas saves them to CSV."""
    if not all(isinstance(cell, str) and WRITTEN_LIST.fullmatch(cell.strip()) for cell in cells):
        return cells
    try:
        return [list(map(ast.literal_eval, QUOTED.findall(cell))) for cell in cells]
    except (SyntaxError, ValueError):
        return cells


def as_text(cell: Any, column: str) -> str:
    """A cell as text. A whole number has no point, and a missing value is empty."""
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
