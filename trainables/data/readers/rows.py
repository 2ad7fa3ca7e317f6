"""From rows of cells to a table: finding the header, in delimited text and in workbooks."""

import csv
import io
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple
from zipfile import ZipFile

import pandas as pd

from trainables.data.readers.cells import ErrorCell
from trainables.data.readers.columns import USUAL_NAMES, Columns
from trainables.data.readers.faults import Faults
from trainables.data.readers.items import MOST_CHARACTERS, check_size
from trainables.shared.errors import InputError
from trainables.shared.text import DELIMITERS, letters_and_digits

HEADER_WITHIN = 50  # rows
Rows = dict[int, list[Any]]  # those that are not empty, by the numbers that the user sees


class Table(NamedTuple):
    """A file's cells, indexed by the row numbers that the user sees, and the rows that would not fit."""

    frame: pd.DataFrame
    faults: Faults


def parse_delimited(text: str, columns: Columns) -> Table:
    rows = split_rows(text, columns)
    return _below_header(rows, *_find_header(rows, columns))


def split_rows(text: str, columns: Columns) -> Rows:
    """Splits text at the delimiter that gives the most familiar header, or else the most rows of one width."""

    def split(delimiter: str, **dialect: Any) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, **dialect)

    def fitness(delimiter: str) -> tuple[int, int, int]:
        start = list(islice(split(delimiter), HEADER_WITHIN))
        widths = Counter(len(row) for row in start if len(row) > 1)
        width, rows = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        if columns.names:
            return widths[len(columns.names)], rows, width
        return max((_familiarity(row, columns) for row in start), default=0), rows, width

    csv.field_size_limit(max(len(text), MOST_CHARACTERS))  # a text that is too long is refused later, with its row
    delimiter = max(DELIMITERS, key=fitness)
    read: list[list[str]] = []
    try:
        read.extend(split(delimiter, strict=True))
    except csv.Error as error:
        if delimiter != "\t":
            raise InputError(f"row {len(read) + 1}: a quotation mark is not closed or not doubled ({error})") from error
        read = []
    # MultiNLI and its kin quote nothing. Read as quoted, two stray marks would swallow the rows between them.
    if delimiter == "\t" and (not read or any("\t" in cell and "\n" in cell for row in read for cell in row)):
        read = list(split(delimiter, quoting=csv.QUOTE_NONE))
    return {number: row for number, row in enumerate(read, 1) if any(map(_has_text, row))}


def read_workbook(content: bytes, columns: Columns) -> Table:
    """Holds only the cells that are filled, since one stray cell can make a sheet billions wide and high."""
    from openpyxl.utils import get_column_letter

    def has_header(rows: Iterable[dict[int, Any]]) -> bool:
        return any(_familiarity(list(row.values()), columns) for row in islice(rows, HEADER_WITHIN))

    sheets = _read_sheets(content, columns)
    if columns.sheet:
        chosen = [name for name in sheets if name.casefold() == columns.sheet.casefold()]
    else:
        chosen = [name for name in sheets if has_header(sheets[name].values())] or list(sheets)[:1]
    if len(chosen) != 1:
        raise InputError(f"say which sheet to read with columns.sheet=NAME; it has {', '.join(map(repr, sheets))}")
    cells = sheets[chosen[0]]
    top = dict(islice(cells.items(), HEADER_WITHIN))
    used = sorted({column for row in top.values() for column in row})
    start, header = _find_header({number: [row.get(at, "") for at in used] for number, row in top.items()}, columns)
    used, rows, strays = used[: len(header)], {}, {}
    for number, row in cells.items():
        if number > start and max(row) > used[-1]:
            strays[number] = f"cell {get_column_letter(max(row))}{number} lies outside the table; clear it"
        else:
            rows[number] = [row.get(at, "") for at in used]
    frame, faults = _below_header(rows, start, header)
    return Table(frame, faults | strays)


def _read_sheets(content: bytes, columns: Columns) -> dict[str, dict[int, dict[int, Any]]]:
    """Each sheet's filled cells, by row and column. A hidden one is read only if a sheet is named."""
    import openpyxl

    def value(cell: Any) -> Any:
        if cell.data_type == "e":
            return ErrorCell(cell.coordinate, cell.value)
        return cell.value.replace("_x000D_", " ") if isinstance(cell.value, str) else cell.value

    sheets: dict[str, dict[int, dict[int, Any]]] = {}
    try:
        # The warnings are of styles and validation, which play no part here.
        with warnings.catch_warnings(action="ignore"), io.BytesIO(content) as file:
            check_size(sum(member.file_size for member in ZipFile(file).infolist()), "unpacked, it")
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                if sheet.sheet_state == "visible" or columns.sheet:
                    sheet.reset_dimensions()
                    rows = sheets[sheet.title] = {}
                    for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value is not None):
                        if _has_text(cell.value):
                            rows.setdefault(cell.row, {})[cell.column] = value(cell)
    except InputError:
        raise
    except Exception as error:  # a broken archive can raise anything
        raise InputError(f"it cannot be read as an xlsx workbook: {error}") from error
    return sheets


def _find_header(rows: Rows, columns: Columns) -> tuple[int, list[str]]:
    """The header's row and names. It is the most familiar row, or else the first of the widest."""
    if not rows:
        raise InputError("it is empty")
    top = {number: _trimmed(row) for number, row in islice(rows.items(), HEADER_WITHIN)}
    if columns.names:
        number, first = next(iter(top.items()))
        is_header = list(map(letters_and_digits, first)) == list(map(letters_and_digits, columns.names))
        return number if is_header else 0, list(columns.names)

    def likeness(number: int) -> tuple[int, int]:
        familiarity = _familiarity(top[number], columns)
        return familiarity, 0 if familiarity else len(top[number])

    start = max(top, key=likeness)
    return start, top[start]


def _trimmed(row: list[Any]) -> list[str]:
    names = [str(cell).strip() for cell in row]
    while not names[-1]:
        names.pop()
    return names


def _familiarity(row: Sequence[Any], columns: Columns) -> int:
    """How much a row looks like the header, or 0 if not enough to be it."""
    familiarity = columns.familiarity(row)
    return familiarity if familiarity > 2 else 0


def _below_header(rows: Rows, start: int, header: list[str]) -> Table:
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
    return Table(frame.loc[:, is_used], faults)


def _has_text(cell: object) -> bool:
    return bool(str(cell).strip())
