"""From rows of cells to a grid: finding the header, in delimited text and in workbooks."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import pandas as pd

from trainables.data.formats import Sheet, find_delimiter, read_sheets, split_rows
from trainables.data.readers.columns import Columns
from trainables.data.readers.faults import Grid
from trainables.data.readers.header import USUAL_NAMES, familiarity
from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits

HEADER_WITHIN = 50  # rows
Rows = dict[int, list[Any]]  # those that are not empty, by the numbers that the user sees


def parse_delimited(text: str, columns: Columns) -> Grid:
    """The table in a CSV or TSV file's `text`. `columns` help to tell its header."""
    rows = delimited_rows(text, columns)
    return _below_header(rows, *_find_header(rows, columns))


def delimited_rows(text: str, columns: Columns) -> Rows:
    """Splits `text` at the delimiter that best fits the usual names and those in `columns`."""

    def rate(rows: list[list[str]]) -> int:
        if columns.names:
            return sum(len(row) == len(columns.names) for row in rows)
        return _best_familiarity(rows, columns)

    return dict(split_rows(text, find_delimiter(text, rate, within=HEADER_WITHIN)))


def read_workbook(content: bytes, columns: Columns) -> Grid:
    """The table in an xlsx file's `content`. `columns` help to tell its sheet and its header."""
    from openpyxl.utils import get_column_letter

    sheet = _choose_sheet(read_sheets(content, hidden_too=bool(columns.sheet)), columns)
    top = dict(islice(sheet.items(), HEADER_WITHIN))
    used = sorted({column for row in top.values() for column in row})
    start, header = _find_header({number: [row.get(at, "") for at in used] for number, row in top.items()}, columns)
    used = used[: len(header)]
    rows, strays = {}, {}
    for number, row in sheet.items():
        if number > start and max(row) > used[-1]:
            strays[number] = f"cell {get_column_letter(max(row))}{number} lies outside the table; clear it"
        else:
            rows[number] = [row.get(at, "") for at in used]
    frame, faults = _below_header(rows, start, header)
    return Grid(frame, faults | strays)


def _choose_sheet(sheets: dict[str, Sheet], columns: Columns) -> Sheet:
    """The one that is named, or else the only one with a header, or else the first."""
    if columns.sheet:
        chosen = [name for name in sheets if name.casefold() == columns.sheet.casefold()]
    else:
        rows = {name: map(dict.values, sheet.values()) for name, sheet in sheets.items()}
        chosen = [name for name in sheets if _best_familiarity(rows[name], columns)] or list(sheets)[:1]
    if len(chosen) != 1:
        raise InputError(f"say which sheet to read with columns.sheet=NAME; it has {', '.join(map(repr, sheets))}")
    return sheets[chosen[0]]


def _best_familiarity(rows: Iterable[Iterable[Any]], columns: Columns) -> int:
    return max((familiarity(row, columns) for row in islice(rows, HEADER_WITHIN)), default=0)


def _find_header(rows: Rows, columns: Columns) -> tuple[int, list[str]]:
    """The header's row and names. It is the most familiar row, or else the first of the widest."""
    if not rows:
        raise InputError("it is empty")
    top = {number: _trimmed(row) for number, row in islice(rows.items(), HEADER_WITHIN)}
    if columns.names:
        first = min(top)
        is_header = list(map(letters_and_digits, top[first])) == list(map(letters_and_digits, columns.names))
        return first if is_header else 0, list(columns.names)
    start = max(top, key=lambda number: familiarity(top[number], columns))
    if not familiarity(top[start], columns):
        start = max(top, key=lambda number: len(top[number]))
    return start, top[start]


def _trimmed(row: list[Any]) -> list[str]:
    names = [str(cell).strip() for cell in row]
    while not names[-1]:
        names.pop()
    return names


def _below_header(rows: Rows, start: int, header: list[str]) -> Grid:
    ends_in_label = letters_and_digits(header[-1]) in USUAL_NAMES["label"].split()
    body, faults = {}, {}
    for number, row in rows.items():
        if number <= start:
            continue
        if any(map(_has_text, row[len(header) :])):
            faults[number] = "it has more cells than the header; quote its texts, or name the column"
        elif len(row) < len(header) and ends_in_label:
            faults[number] = f"it has fewer cells than the header, so its last may not be the {header[-1]}"
        else:
            body[number] = row if len(row) == len(header) else (row + [""] * len(header))[: len(header)]
    frame = pd.DataFrame(body.values(), index=list(body), columns=header, dtype=object)
    is_used = [bool(name) or any(map(_has_text, frame.iloc[:, at])) for at, name in enumerate(header)]
    return Grid(frame.loc[:, is_used], faults)


def _has_text(cell: object) -> bool:
    return bool(str(cell).strip())
