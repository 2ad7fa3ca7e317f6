"""From files to problems. A fault in a file is an InputError that names the file and the row."""

from collections.abc import Mapping
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from trainables.data.readers.cells import PASSAGE_PREFIX, Cells
from trainables.data.readers.choices import read_choices
from trainables.data.readers.columns import Columns
from trainables.data.readers.copa import parse_copa
from trainables.data.readers.faults import BadRowsError, Faults, check_few, describe_skipped
from trainables.data.readers.items import Reading
from trainables.data.readers.judgments import read_judgments
from trainables.data.readers.label_file import join_labels
from trainables.data.readers.records import open_nested, parse_json, read_parquet
from trainables.data.readers.rows import Table, parse_delimited, read_workbook
from trainables.data.readers.text import Decoded, decode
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
    known = [field.name for field in fields(Columns)]
    unknown = set(settings or ()) - set(known)
    if unknown:
        raise InputError(f"unknown key columns.{min(unknown)}; there are {', '.join(known)}")
    return Columns(**settings or {})


def read_file(path: Path, columns: Columns) -> Reading:
    """All that a file holds, labelled or not."""
    path = path.expanduser()
    _check_readable(path)
    layout = LAYOUTS.get(path.suffix.lower())
    text, encoding = Decoded("", "") if layout in ("workbook", "parquet") else decode(path, columns.encoding)
    layout = layout or FIRST_CHARACTERS.get(text.lstrip()[:1])
    with blaming(path):
        if layout == "xml":
            reading = Reading(source=str(path), items=parse_copa(text), understood="COPA's XML, labels are 1-based")
        else:
            table = _read_cells(path, layout, text, columns)
            check_few(table.faults, len(table.frame) + len(table.faults), skip=columns.skip_bad_rows)
            reading = _understand(*join_labels(table, path, columns), source=str(path))
    return replace(reading, understood=f"{reading.understood}; read as {encoding}") if encoding else reading


def _read_cells(path: Path, layout: str | None, text: str, columns: Columns) -> Table:
    match layout:
        case "workbook":
            return read_workbook(path, columns)
        case "parquet":
            return Table(open_nested(read_parquet(path), columns), {})
        case "json":
            frame, faults = parse_json(text)
            return Table(open_nested(frame, columns), faults)
        case _:
            return parse_delimited(text, columns)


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
    """Reads a table that did not come from a file."""
    with blaming(source):
        return _understand(Table(open_nested(frame, columns), {}), columns, source=source)


def _understand(table: Table, columns: Columns, *, source: str) -> Reading:
    """Gives the columns their meaning. Each kind of bad row that is skipped costs one more pass."""
    frame, skipped = table.frame, dict(table.faults)
    while True:
        try:
            return _read_items(Cells(frame, columns), skipped, source)
        except BadRowsError as error:
            skipped |= error.faults
            check_few(skipped, len(table.frame) + len(table.faults), skip=columns.skip_bad_rows)
            frame = frame.drop(index=list(error.faults))


def _read_items(cells: Cells, skipped: Faults, source: str) -> Reading:
    """The table has a row for each problem, or one for each hypothesis."""
    if cells.header.take_choices():
        unit, (items, labels) = "problem", read_choices(cells)
    else:
        unit, (items, labels) = "hypothesis", read_judgments(cells)
    facts = [f"{len(cells.rows):,} rows, one per {unit} ({cells.header.describe()})", labels]
    if any(item.group.startswith(PASSAGE_PREFIX) for item in items):
        facts.append("questions on one passage share a group")
    if skipped:
        facts.append(describe_skipped(skipped))
    return Reading(source=source, items=items, understood="; ".join(facts), fills_blank=cells.fills_blank)
