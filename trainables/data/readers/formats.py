"""From a file's format to a frame of cells, indexed by the row numbers that the user sees."""

import csv
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trainables.data.readers.columns import USUAL_NAMES, Columns
from trainables.data.readers.items import MOST_CHARACTERS
from trainables.data.readers.text import letters_and_digits
from trainables.errors import InputError

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50  # rows
NOT_SPACE = re.compile(r"\S")
Row = Sequence[Any]


def parse_delimited(text: str, columns: Columns) -> pd.DataFrame:
    def rows(delimiter: str, **dialect: Any) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, **dialect)

    def best_header(delimiter: str) -> tuple[int, int]:
        start = islice(rows(delimiter), HEADER_WITHIN)
        return max((_likeness_to_header(row, columns) for row in start), default=(0, 0))

    csv.field_size_limit(max(len(text), MOST_CHARACTERS))  # a text that is too long is refused later, with its row
    delimiter = max(DELIMITERS, key=best_header)
    read: list[list[str]] = []
    try:
        read.extend(rows(delimiter, strict=True))
    except csv.Error as error:
        if delimiter != "\t":
            raise InputError(f"row {len(read) + 1}: a quotation mark is not closed or not doubled ({error})") from error
        read = []
    # MultiNLI and its kin quote nothing. Read as quoted, two stray marks would swallow the rows between them.
    if delimiter == "\t" and (not read or any("\t" in cell and "\n" in cell for row in read for cell in row)):
        read = list(rows(delimiter, quoting=csv.QUOTE_NONE))
    return _below_header(read, columns)


def read_workbook(path: Path, columns: Columns) -> pd.DataFrame:
    try:
        # The warnings are of styles and validation, which play no part here.
        with warnings.catch_warnings(action="ignore"), pd.ExcelFile(path, engine="openpyxl") as file:
            names = [sheet.title for sheet in file.book if sheet.sheet_state == "visible" or columns.sheet]
            sheets = pd.read_excel(file, names, header=None, dtype=object, na_filter=False)
    except Exception as error:  # a broken archive can raise anything
        raise InputError(f"it cannot be read as an xlsx workbook: {error}") from error
    # Only a cell with an error is NaN here, and it must not pass for empty.
    tables = {
        name: sheet.fillna("#N/A").replace("_x000D_", " ", regex=True).to_numpy().tolist()
        for name, sheet in sheets.items()
    }
    if columns.sheet:
        chosen = [name for name in tables if name.casefold() == columns.sheet.casefold()]
    else:
        found = {name: max(map(columns.familiarity, rows[:HEADER_WITHIN]), default=0) for name, rows in tables.items()}
        chosen = [name for name in tables if found[name] > 2] or list(tables)[:1]
    if len(chosen) != 1:
        raise InputError(f"say which sheet to read with columns.sheet=NAME; it has {', '.join(map(repr, tables))}")
    return _below_header(tables[chosen[0]], columns)


def _below_header(rows: list[list[Any]], columns: Columns) -> pd.DataFrame:
    if not any(_has_text(cell) for row in rows for cell in row):
        raise InputError("it is empty")
    start = max(range(min(len(rows), HEADER_WITHIN)), key=lambda number: _likeness_to_header(rows[number], columns))
    header = [str(cell).strip() for cell in rows[start]]
    while not header[-1]:
        header.pop()
    ends_in_label = letters_and_digits(header[-1]) in USUAL_NAMES["label"].split()
    body = {number: row for number, row in enumerate(rows[start + 1 :], start + 2) if any(map(_has_text, row))}
    for number, row in body.items():
        if len(row) != len(header):
            if any(map(_has_text, row[len(header) :])):
                raise InputError(f"row {number} has more cells than the header; quote its texts, or name the column")
            if len(row) < len(header) and ends_in_label:
                raise InputError(
                    f"row {number} has fewer cells than the header, so its last may not be the {header[-1]}"
                )
            body[number] = (row + [""] * len(header))[: len(header)]
    frame = pd.DataFrame(body.values(), index=list(body), columns=header, dtype=object)
    return frame.loc[:, [bool(name) or any(map(_has_text, frame.iloc[:, at])) for at, name in enumerate(header)]]


def _likeness_to_header(row: Row, columns: Columns) -> tuple[int, int]:
    """Ranks a row by its known names, or else by how full it is, so that an error lists the likeliest names."""
    familiar = columns.familiarity(row)
    return (familiar, 0) if familiar > 2 else (0, sum(map(_has_text, row)))


def _has_text(cell: object) -> bool:
    return bool(str(cell).strip())


def parse_json(text: str) -> pd.DataFrame:
    """JSON Lines, whose rows are lines; or one list of records, or of columns, whose rows count from 1."""
    values = _documents_by_line(text)
    if len(values) == 1:
        values = dict(enumerate(_records(*values.values()), 1))
    for number, value in values.items():
        if not isinstance(value, dict):
            raise InputError(f'row {number} is not a record such as {{"premise": ...}}')
    return pd.DataFrame(list(values.values()), index=list(values), dtype=object)


def _documents_by_line(text: str) -> dict[int, Any]:
    """Each JSON value in the text, by the line that it starts on. Numbers stay text."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    documents: dict[int, Any] = {}
    line, start, end = 1, 0, 0
    while following := NOT_SPACE.search(text, end):
        line += text.count("\n", start, following.start())
        start = following.start()
        try:
            document, end = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"not valid JSON: {error}") from error
        if line in documents:
            raise InputError(f"line {line} holds more than one record")
        documents[line] = document
    return documents


def _records(document: Any) -> Iterable[Any]:
    """The rows of a file that is one JSON value."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if document and all(isinstance(value, list | dict) for value in document.values()) and len(document) > 2:
        try:
            return pd.DataFrame(document, dtype=object).to_dict("records")  # by column, as pandas and datasets write
        except ValueError as error:
            raise InputError(f"its columns do not make a table: {error}") from error
    lists = [value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    return lists[0] if len(lists) == 1 else [document]  # as {"data": [...]}


def read_parquet(path: Path) -> pd.DataFrame:
    try:
        return from_arrow(pq.read_table(path))
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"it cannot be read as Parquet: {error}") from error


def from_arrow(table: pa.Table) -> pd.DataFrame:
    """The table as a frame, with each class by its name. The `datasets` library keeps those in the metadata."""
    frame: pd.DataFrame = table.to_pandas(ignore_metadata=True)
    metadata = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    for column, feature in metadata.get("info", {}).get("features", {}).items():
        names = feature.get("names") if isinstance(feature, dict) else None
        if names and column in frame:
            frame[column] = frame[column].astype(object).replace(dict(enumerate(names)))
    return frame.set_axis(frame.index + 1)
