"""From files to problems. A fault in a file is an InputError that names the file and the row."""

import gzip
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from trainables.data.readers.cells import Cells
from trainables.data.readers.chats import separate_replies
from trainables.data.readers.choices import read_choices
from trainables.data.readers.columns import Columns
from trainables.data.readers.copa import parse_copa
from trainables.data.readers.faults import BadRowsError, Faults, check_few, describe_skipped
from trainables.data.readers.items import MOST_BYTES, Item, Reading, check_size
from trainables.data.readers.judgments import read_judgments
from trainables.data.readers.label_file import join_labels
from trainables.data.readers.premises import check_whole_premise
from trainables.data.readers.records import (
    from_arrow,
    from_pandas,
    open_nested,
    parse_json,
    read_parquet,
    unfold_lists,
    with_exact_integers,
)
from trainables.data.readers.rows import Table, parse_delimited, read_workbook
from trainables.data.relatives import PASSAGE_PREFIX, find_groups
from trainables.problem import Problem
from trainables.shared.errors import InputError, blaming
from trainables.shared.text import Decoded, decode, read_bytes

# The layout of each suffix. A file with another is known by its first character, or else is delimited text.
LAYOUTS = {
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".csv", ".tsv"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm"], "workbook"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    ".xml": "xml",
}
InMemory = pd.DataFrame | list[Problem]
FIRST_CHARACTERS = {"<": "xml", "{": "json", "[": "json"}
TO_CONVERT = (".xls", ".ods", ".numbers", ".zip", ".tar", ".tgz")


def read_problems(path: object, *, columns: Mapping[str, Any] | None = None) -> list[Problem]:
    """The labelled problems of a file, a data frame or a `datasets.Dataset`. `columns` is as in a config."""
    source, settings = Path(path) if isinstance(path, str | PathLike) else in_memory(path), parse_columns(columns)
    check_keys_apply(settings, [source])
    return read(source, settings).problems()


def in_memory(data: Any) -> InMemory:
    """A data frame, a `datasets.Dataset`, or a list of problems or of rows, as what `read` takes."""
    if isinstance(data, pd.DataFrame):
        return from_pandas(data)
    if hasattr(data, "with_format") and hasattr(data, "num_rows") and hasattr(data, "features"):
        return from_arrow(data.with_format("arrow")[:].replace_schema_metadata(data.features.arrow_schema.metadata))
    if isinstance(data, list | tuple) and data and all(isinstance(each, Problem) for each in data):
        repeated = [name for name, uses in Counter(problem.id for problem in data).items() if uses > 1]
        if repeated:
            raise InputError(f"more than one problem has the id {repeated[0]}")
        return list(data)
    if isinstance(data, list | tuple) and all(isinstance(each, Mapping) for each in data):
        return from_pandas(pd.DataFrame(list(data), dtype=object))
    raise InputError(
        f"data is a name, a path, a data frame, a datasets.Dataset or a list of problems, not a {type(data).__name__}"
    )


def read(source: Path | InMemory, columns: Columns, *, name: str = "the data frame") -> Reading:
    """All that a file or data in memory holds, labelled or not."""
    if isinstance(source, Path):
        return read_file(source, columns)
    if isinstance(source, pd.DataFrame):
        return read_frame(source, columns, source=name)
    items = [Item.of(problem, row) for row, problem in enumerate(source, 1)]
    if all(item.group == item.id for item in items):  # which is a problem's default
        for item in items:
            item.group = ""
    return _grouped(Reading(source=name, items=items, understood=f"{len(items):,} problems, as they were given"))


def _grouped(reading: Reading, *, by_choices: bool = True) -> Reading:
    """Puts related items into one group. Every reading ends here, whatever form its data came in."""
    groups = find_groups(reading.items, by_choices=by_choices, premises_are_starts=reading.premises_are_starts)
    for item, group in zip(reading.items, groups, strict=True):
        item.group = group
    if any(group.startswith(PASSAGE_PREFIX) for group in groups):
        return replace(reading, understood=f"{reading.understood}; questions on one passage share a group")
    return reading


def parse_columns(settings: Mapping[str, Any] | None) -> Columns:
    known = [field.name for field in fields(Columns)]
    unknown = set(settings or ()) - set(known)
    if unknown:
        raise InputError(f"unknown key columns.{min(unknown)}; there are {', '.join(known)}")
    return Columns(**settings or {})


def read_file(path: Path, columns: Columns) -> Reading:
    """All that a file holds, labelled or not."""
    path = path.expanduser()
    content = _read_content(path)
    layout = LAYOUTS.get(unpacked(path).suffix.lower())
    text, encoding = Decoded("", "") if layout in ("workbook", "parquet") else decode(content, path, columns.encoding)
    layout = layout or FIRST_CHARACTERS.get(text.lstrip()[:1])
    with blaming(path):
        if layout == "xml":
            reading = Reading(source=str(path), items=parse_copa(text), understood="COPA's XML, labels are 1-based")
            reading = _grouped(reading)
        else:
            table = _read_cells(content, layout, text, columns)
            check_few(table.faults, len(table.frame) + len(table.faults), skip=columns.skip_bad_rows)
            reading = _understand(*join_labels(table, unpacked(path), columns), source=str(path))
    if text.isascii():
        return reading
    remedy = "" if encoding.lower().startswith("utf") else " (if that is wrong, set columns.encoding)"
    return replace(reading, understood=f"{reading.understood}; read as {encoding}{remedy}")


def _read_cells(content: bytes, layout: str | None, text: str, columns: Columns) -> Table:
    match layout:
        case "workbook":
            return read_workbook(content, columns)
        case "parquet":
            return Table(open_nested(read_parquet(content), columns), {})
        case "json":
            frame, faults = parse_json(text, columns)
            return Table(open_nested(frame, columns), faults)
        case _:
            return parse_delimited(text, columns)


def check_keys_apply(columns: Columns, sources: Iterable[object]) -> None:
    """Refuses a `columns` key that has no bearing on any of these files, tables and named data sets."""
    unused = set(columns.changes())
    for source in sources:
        unused &= _keys_ignored_by(source, columns)
    if unused:
        raise InputError(f"columns.{min(unused)} would have no effect on data of this kind; leave it out")


def _keys_ignored_by(source: object, columns: Columns) -> set[str]:
    """`source` is a file's path, a table, or else problems, or None for a named data set."""
    layout = LAYOUTS.get(unpacked(source).suffix.lower(), "delimited") if isinstance(source, Path) else "table"
    if source is None or isinstance(source, list) or layout == "xml":
        return set(columns.changes()) - ({"encoding"} if layout == "xml" else set())
    ignored = {
        "delimited": {"sheet"},
        "json": {"sheet", "names"},
        "workbook": {"encoding"},
        "parquet": {"sheet", "names", "encoding"},
        "table": {"sheet", "names", "encoding", "label_file"},
    }
    return ignored[layout] - ({"encoding"} if columns.label_file else set())


def is_like_a_file(path: Path) -> bool:
    return unpacked(path).suffix.lower() in (*LAYOUTS, *TO_CONVERT, ".txt") or path.expanduser().is_file()


def unpacked(path: Path) -> Path:
    """The name that a file has without gzip."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _read_content(path: Path) -> bytes:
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


def read_frame(frame: pd.DataFrame, columns: Columns, *, source: str) -> Reading:
    """Reads a table that did not come from a file."""
    with blaming(source):
        return _understand(Table(open_nested(frame, columns), {}), columns, source=source)


def _understand(table: Table, columns: Columns, *, source: str) -> Reading:
    """Gives the columns their meaning. Each kind of bad row that is skipped costs one more pass."""
    frame, columns, unfolded = unfold_lists(table.frame, columns)
    skipped, rows = dict(table.faults), len(frame) + len(table.faults)
    with blaming(f"with a row for each record in {unfolded}") if unfolded else nullcontext():
        while True:
            cells = Cells(frame, columns)
            cells.header.listed = [name for name in cells.header.names if unfolded and name.startswith(f"{unfolded}.")]
            try:
                return _read_items(cells, skipped, source)
            except BadRowsError as error:
                skipped |= error.faults
                check_few(skipped, rows, skip=columns.skip_bad_rows)
                frame = frame.drop(index=list(error.faults))


def _read_items(cells: Cells, skipped: Faults, source: str) -> Reading:
    """The table has a row for each problem, or one for each hypothesis."""
    as_given, has_choices = with_exact_integers(cells.frame), cells.header.take_choices()
    separate_replies(cells)
    if has_choices:
        unit, (items, labels) = "problem", read_choices(cells)
    else:
        unit, (items, labels) = "hypothesis", read_judgments(cells)
    check_whole_premise(cells, items)
    facts = [f"{len(cells.rows):,} rows, one per {unit} ({cells.header.describe()})", labels]
    if skipped:
        facts.append(describe_skipped(skipped))
    reading = Reading(
        source=source,
        items=items,
        understood="; ".join(facts),
        fills_blank=cells.fills_blank,
        premises_are_starts=cells.premises_are_starts,
        table=as_given,
    )
    return _grouped(reading, by_choices=has_choices)
