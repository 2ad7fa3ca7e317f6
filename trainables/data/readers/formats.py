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

DELIMITERS = ",;\t|"
HEADER_WITHIN = 50  # rows
Row = Sequence[Any]


def parse_delimited(text: str, columns: Columns) -> pd.DataFrame:
    def rows(delimiter: str, **dialect: Any) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, **dialect)

    def promise(delimiter: str) -> tuple[int, int]:
        start = islice(rows(delimiter), HEADER_WITHIN)
        return max((_promise(row, columns) for row in start), default=(0, 0))

    csv.field_size_limit(max(len(text), MOST_CHARACTERS))  # a text that is too long is refused later, with its row
    delimiter, read = max(DELIMITERS, key=promise), list[list[str]]()
    try:
        read.extend(rows(delimiter, strict=True))
    except csv.Error as error:
        if delimiter != "\t":
            raise ValueError(f"row {len(read) + 1}: a quotation mark is not closed or not doubled ({error})") from error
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
        raise ValueError(f"it cannot be read as an xlsx workbook: {error}") from error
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
        raise ValueError(f"say which sheet to read with columns.sheet=NAME; it has {', '.join(map(repr, tables))}")
    return _below_header(tables[chosen[0]], columns)


def _below_header(rows: list[list[Any]], columns: Columns) -> pd.DataFrame:
    if not any(_has_text(cell) for row in rows for cell in row):
        raise ValueError("it is empty")
    start = max(range(min(len(rows), HEADER_WITHIN)), key=lambda number: _promise(rows[number], columns))
    header = [str(cell).strip() for cell in rows[start]]
    while not header[-1]:
        header.pop()
    ends_in_label = letters_and_digits(header[-1]) in USUAL_NAMES["label"].split()
    body = {number: row for number, row in enumerate(rows[start + 1 :], start + 2) if any(map(_has_text, row))}
    for number, row in body.items():
        if len(row) != len(header):
            if any(map(_has_text, row[len(header) :])):
                raise ValueError(f"row {number} has more cells than the header; quote its texts, or name the column")
            if len(row) < len(header) and ends_in_label:
                raise ValueError(
                    f"row {number} has fewer cells than the header, so its last may not be the {header[-1]}"
                )
            body[number] = (row + [""] * len(header))[: len(header)]
    frame = pd.DataFrame(body.values(), index=list(body), columns=header, dtype=object)
    return frame.loc[:, [bool(name) or any(map(_has_text, frame.iloc[:, at])) for at, name in enumerate(header)]]


def _promise(row: Row, columns: Columns) -> tuple[int, int]:
    """The header is the first row with known names. Failing that, an error should list those of the fullest row."""
    familiar = columns.familiarity(row)
    return (familiar, 0) if familiar > 2 else (0, sum(map(_has_text, row)))


def _has_text(cell: object) -> bool:
    return bool(str(cell).strip())


def parse_json(text: str) -> pd.DataFrame:
    """JSON Lines, whose rows are lines; or one list of records, or of columns, whose rows count from 1."""
    decoder, gap = json.JSONDecoder(parse_int=str, parse_float=str, strict=False), re.compile(r"\s*")
    values, line, start, end = dict[int, Any](), 1, 0, 0
    while (found := gap.match(text, end)) and found.end() < len(text):
        line, start = line + text.count("\n", start, found.end()), found.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"not valid JSON: {error}") from error
        if values.setdefault(line, value) is not value:
            raise ValueError(f"line {line} holds more than one record")
    if len(values) == 1:
        values = dict(enumerate(_records(*values.values()), 1))
    for number, value in values.items():
        if not isinstance(value, dict):
            raise ValueError(f'row {number} is not a record such as {{"premise": ...}}')
    return pd.DataFrame(list(values.values()), index=list(values), dtype=object)


def _records(document: Any) -> Iterable[Any]:
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if document and all(isinstance(value, list | dict) for value in document.values()) and len(document) > 2:
        return pd.DataFrame(document, dtype=object).to_dict("records")  # by column, as pandas and datasets write
    lists = [value for value in document.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    return lists[0] if len(lists) == 1 else [document]  # as {"data": [...]}


def read_parquet(path: Path) -> pd.DataFrame:
    try:
        return from_arrow(pq.read_table(path))
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"it cannot be read as Parquet: {error}") from error


def from_arrow(table: pa.Table) -> pd.DataFrame:
    """The `datasets` library stores a class as its number, and the names in the metadata. They are put back."""
    frame: pd.DataFrame = table.to_pandas(ignore_metadata=True)
    metadata = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    for column, feature in metadata.get("info", {}).get("features", {}).items():
        if column in frame and isinstance(feature, dict) and (names := feature.get("names")):
            frame[column] = frame[column].astype(object).replace(dict(enumerate(names)))
    return frame.set_axis(frame.index + 1)
