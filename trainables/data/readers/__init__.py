"""From files to problems. A fault in a file is an InputError that names the file and the row."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from trainables.data.readers import formats
from trainables.data.readers.cells import Cells
from trainables.data.readers.choices import read_choices
from trainables.data.readers.columns import Columns
from trainables.data.readers.copa import parse_copa
from trainables.data.readers.items import Reading
from trainables.data.readers.judgments import read_judgments
from trainables.data.readers.text import read_text
from trainables.errors import InputError, blaming
from trainables.problem import Problem

MOST_BYTES = 2**30
# The layout of each suffix. A file with another is known by its first character, or else is delimited text.
LAYOUTS = {
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".csv", ".tsv"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    ".xml": "xml",
}
FIRST_CHARACTERS = {"<": "xml", "{": "json", "[": "json"}
TO_CONVERT = (".xls", ".ods", ".numbers", ".zip", ".gz", ".tgz")


def read_problems(path: str | PathLike[str], *, columns: Mapping[str, Any] | None = None) -> list[Problem]:
    """The labelled problems of a file. `columns` holds the config's `columns` settings."""
    return read_file(Path(path), parse_columns(columns)).problems()


def parse_columns(settings: Mapping[str, Any] | None) -> Columns:
    unknown = set(settings or ()) - set(Columns.__annotations__)
    if unknown:
        raise InputError(f"unknown key columns.{min(unknown)}; there are {', '.join(Columns.__annotations__)}")
    return Columns(**settings or {})


def read_file(path: Path, columns: Columns) -> Reading:
    """All that a file holds, labelled or not."""
    path = path.expanduser()
    _check_readable(path)
    layout = LAYOUTS.get(path.suffix.lower())
    text = "" if layout in ("workbook", "parquet") else read_text(path)
    with blaming(path):
        match layout or FIRST_CHARACTERS.get(text.lstrip()[:1]):
            case "xml":
                return Reading(source=str(path), items=parse_copa(text), understood="COPA's XML, labels are 1-based")
            case "workbook":
                frame = formats.read_workbook(path, columns)
            case "parquet":
                frame = formats.read_parquet(path)
            case "json":
                frame = formats.parse_json(text)
            case _:
                frame = formats.parse_delimited(text, columns)
    return read_frame(frame, columns, source=str(path))


def is_like_a_file(path: Path) -> bool:
    return path.suffix.lower() in (*LAYOUTS, *TO_CONVERT, ".txt") or path.expanduser().is_file()


def _check_readable(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"cannot read {path}: there is no such file")
    size, suffix = path.stat().st_size, path.suffix.lower()
    if size > MOST_BYTES:
        raise InputError(f"{path} has {size / 2**30:.1f} GiB, and the limit is {MOST_BYTES >> 30} GiB")
    if suffix in TO_CONVERT:
        raise InputError(f"{path}: a {suffix} file cannot be read; unpack it, or save it as xlsx or CSV")


def read_frame(frame: pd.DataFrame, columns: Columns, *, source: str) -> Reading:
    """Gives a table's columns their meaning. It has a row for each problem, or one for each hypothesis."""
    with blaming(source):
        table = Cells(frame, columns)
        if table.header.take_choices():
            unit, (items, labels) = "problem", read_choices(table)
        else:
            unit, (items, labels) = "hypothesis", read_judgments(table)
    understood = f"{len(frame):,} rows, one per {unit} ({table.header.describe()}); {labels}"
    return Reading(source=source, items=items, understood=understood, fills_blank=table.fills_blank)
