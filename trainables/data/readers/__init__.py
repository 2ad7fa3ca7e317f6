"""From files to problems. A fault in a file is a ValueError that names the file and the row."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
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
from trainables.problem import Problem

MOST_BYTES = 2**30
TEXT_FORMATS = {".xml": "<", ".json": "{", ".jsonl": "{", ".ndjson": "{", ".csv": ",", ".tsv": ","}
BINARY_FORMATS = (".xlsx", ".xlsm", ".parquet", ".pq")
TO_CONVERT = (".xls", ".ods", ".numbers", ".zip", ".gz", ".tgz")


def read_problems(path: str | PathLike[str], *, columns: Mapping[str, Any] | None = None) -> list[Problem]:
    """The labelled problems of a file. `columns` holds the config's `columns` settings."""
    return read_file(Path(path), parse_columns(columns)).problems()


def parse_columns(settings: Mapping[str, Any] | None) -> Columns:
    if unknown := set(settings or ()) - set(Columns.__annotations__):
        raise ValueError(f"unknown key columns.{min(unknown)}; there are {', '.join(Columns.__annotations__)}")
    return Columns(**settings or {})


def read_file(path: Path, columns: Columns) -> Reading:
    path, suffix = path.expanduser(), path.suffix.lower()
    if not path.is_file():
        raise ValueError(f"cannot read {path}: there is no such file")
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} has {path.stat().st_size / 2**30:.1f} GiB, and the limit is {MOST_BYTES >> 30} GiB")
    if suffix in TO_CONVERT:
        raise ValueError(f"{path}: a {suffix} file cannot be read; unpack it, or save it as xlsx or CSV")
    text = "" if suffix in BINARY_FORMATS else read_text(path)
    kind = TEXT_FORMATS.get(suffix, text.lstrip()[:1])
    with _naming(str(path)):
        if kind == "<":
            return Reading(source=str(path), items=parse_copa(text), understood="COPA's XML, labels are 1-based")
        if suffix in BINARY_FORMATS:
            frame = formats.read_workbook(path, columns) if suffix[1] == "x" else formats.read_parquet(path)
        else:
            frame = formats.parse_json(text) if kind in ("{", "[") else formats.parse_delimited(text, columns)
    return read_frame(frame, columns, source=str(path))


def read_frame(frame: pd.DataFrame, columns: Columns, *, source: str) -> Reading:
    with _naming(source):
        table = Cells(frame, columns)
        by_problem = bool(table.header.take_choices())
        items, labels = read_choices(table) if by_problem else read_judgments(table)
    layout = f"{len(frame):,} rows, one per {'problem' if by_problem else 'hypothesis'}"
    return Reading(source=source, items=items, understood=f"{layout} ({table.header.describe()}); {labels}")


@contextmanager
def _naming(source: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from error
