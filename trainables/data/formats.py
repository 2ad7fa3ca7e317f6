"""From a file to its cells: delimited text, workbooks, JSON and Parquet. Nothing here knows what a column means."""

import csv
import gzip
import io
import json
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trainables.shared.errors import InputError
from trainables.shared.text import read_bytes

# The format of each suffix. A file with another is known by its first character, or else is delimited text.
FORMATS = {
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".csv", ".tsv"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    ".xml": "xml",
}
FIRST_CHARACTERS = {"<": "xml", "{": "json", "[": "json"}
TO_CONVERT = (".xls", ".ods", ".numbers", ".zip", ".tar", ".tgz")
MOST_BYTES = 2**30
DELIMITERS = ",;\t|"
NOT_SPACE = re.compile(r"\S")
Sheet = dict[int, dict[int, Any]]  # the cells that are filled, by row and column


@dataclass(frozen=True)
class ErrorCell:
    """A workbook's cell, at a `place` such as D3, that shows an `error` such as #DIV/0!."""

    place: str
    error: str


def unpacked(path: Path) -> Path:
    """The name that the file at `path` has without gzip."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def format_of(path: Path) -> str | None:
    """The format that the suffix of `path` stands for, if any."""
    return FORMATS.get(unpacked(path).suffix.lower())


def is_like_a_file(path: Path) -> bool:
    """Whether `path` is a file, or has the suffix of one."""
    return unpacked(path).suffix.lower() in (*FORMATS, *TO_CONVERT, ".txt") or path.expanduser().is_file()


def read_content(path: Path) -> bytes:
    """The bytes of the file at `path`, unpacked if it is gzipped."""
    if not path.is_file():
        raise InputError(f"cannot read {path}: there is no such file")
    check_size(path.stat().st_size, str(path))
    suffix = unpacked(path).suffix.lower()
    if suffix in TO_CONVERT:
        raise InputError(f"{path}: a {suffix} file cannot be read; unpack it, or save it as xlsx or CSV")
    if unpacked(path) == path:
        return read_bytes(path)
    try:
        with gzip.open(path) as file:
            content = file.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be unpacked: {error}") from error
    check_size(len(content), f"unpacked, {path}")
    return content


def check_size(size: int, what: str) -> None:
    """Refuses a `size` in bytes that is over the limit. The message calls it `what`."""
    if size > MOST_BYTES:
        raise InputError(f"{what} is over the limit of {MOST_BYTES >> 30} GiB")


def find_delimiter(text: str, rate: Callable[[list[list[str]]], int], *, within: int) -> str:
    """The delimiter under which `rate` thinks most of the first `within` rows, or else most of them have one width."""

    def fitness(delimiter: str) -> tuple[int, int, int]:
        rows = first_rows(text, delimiter, within)
        widths = Counter(len(row) for row in rows if len(row) > 1)
        times, width = max(((times, width) for width, times in widths.items()), default=(0, 0))
        return rate(rows), times, width

    return max(DELIMITERS, key=fitness)


def first_rows(text: str, delimiter: str, count: int) -> list[list[str]]:
    """The first `count` rows of a `text` that may be no table, so that no quotation mark is refused."""
    return list(islice(_split(text, delimiter), count))


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row of `text` that is not empty, with the number that a spreadsheet would give it."""
    is_unquoted = delimiter == "\t" and _has_stray_quotes(text)
    rows = _split(text, delimiter, strict=True, quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL)
    number = 0
    try:
        for number, row in enumerate(rows, 1):
            if any(map(str.strip, row)):
                yield number, row
    except csv.Error as error:
        raise InputError(f"row {number + 1}: a quotation mark is not closed or not doubled ({error})") from error


def _has_stray_quotes(text: str) -> bool:
    """MultiNLI and its kin quote nothing. Read as quoted, two stray marks would swallow the rows between them."""
    try:
        cells = (cell for row in _split(text, "\t", strict=True) for cell in row)
        return '"' in text and any("\t" in cell and "\n" in cell for cell in cells)
    except csv.Error:
        return True


def _split(text: str, delimiter: str, **dialect: Any) -> Iterator[list[str]]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))  # a text that is too long is refused with its row
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")  # a StringIO would take four bytes a character
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect)


def read_sheets(content: bytes, *, hidden_too: bool) -> dict[str, Sheet]:
    """The sheets in an xlsx file's `content`, by name. `hidden_too` includes those that are not visible."""
    import openpyxl

    try:
        # The warnings are of styles and validation, which play no part here.
        with warnings.catch_warnings(action="ignore"), io.BytesIO(content) as file:
            check_size(sum(member.file_size for member in ZipFile(file).infolist()), "unpacked, it")
            sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            return {sheet.title: _filled(sheet) for sheet in sheets if hidden_too or sheet.sheet_state == "visible"}
    except InputError:
        raise
    except Exception as error:  # a broken archive can raise anything
        raise InputError(f"it cannot be read as an xlsx workbook: {error}") from error


def _filled(sheet: Any) -> Sheet:
    """Only the cells that are filled, since one stray cell can make a sheet billions wide and high."""
    sheet.reset_dimensions()
    filled: Sheet = {}
    for row in sheet.iter_rows():
        for cell in row:
            if cell.value is not None and str(cell.value).strip():
                value = cell.value.replace("_x000D_", " ") if isinstance(cell.value, str) else cell.value
                is_error = cell.data_type == "e"
                filled.setdefault(cell.row, {})[cell.column] = ErrorCell(cell.coordinate, value) if is_error else value
    return filled


def split_json(text: str) -> tuple[dict[int, Any], dict[int, str]]:
    """Each JSON value in `text` by the line that it starts on, and the faults of other lines. Numbers stay text."""
    text = re.sub("\r\n?", "\n", text)
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    values: dict[int, Any] = {}
    faults = {}
    line, start, end = 1, 0, 0
    while following := NOT_SPACE.search(text, end):
        line += text.count("\n", start, following.start())
        start = following.start()
        if line in values:
            raise InputError(f"line {line} holds more than one record")
        try:
            values[line], end = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            next_record = text.find("\n{", start)  # in JSON Lines, it starts a line
            if text[start] != "{" or (next_record < 0 and not values):
                raise InputError(f"not valid JSON: {error}") from error
            faults[line] = f"it is not valid JSON: {error}"
            end = len(text) if next_record < 0 else next_record
    return values, faults


def read_parquet(content: bytes) -> pd.DataFrame:
    """The table in a Parquet file's `content`, with its rows numbered from 1."""
    try:
        about = pq.read_metadata(pa.BufferReader(content))
        check_size(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)), "unpacked, it")
        return from_arrow(pq.read_table(pa.BufferReader(content)))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"it cannot be read as Parquet: {error}") from error


def from_arrow(table: pa.Table) -> pd.DataFrame:
    """The `table` as a frame, with each class by its name. The `datasets` library keeps those in the metadata."""
    frame: pd.DataFrame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    metadata = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    for column, feature in metadata.get("info", {}).get("features", {}).items():
        names = feature.get("names") if isinstance(feature, dict) else None
        if names and column in frame:
            frame[column] = frame[column].astype(object).replace(dict(enumerate(names)))
    return number_rows(frame)


def number_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """The `frame` with its rows numbered from 1, and any named index as a column."""
    named = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def with_exact_integers(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy in which integers beside empty cells have a type of their own, or pandas would make floats of them."""
    frame = frame.copy()
    for at in range(frame.shape[1]):
        column = frame.iloc[:, at]
        if column.dtype == object and pd.api.types.infer_dtype(column) == "integer":
            fits = all(-(2**63) <= number < 2**63 for number in column.dropna())
            frame.isetitem(at, column.astype("Int64" if fits else "str").array)
    return frame
