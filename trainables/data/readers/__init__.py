"""From files to problems. A fault in a file is an InputError that names the file and the row."""

from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from trainables.data import formats
from trainables.data.readers.cells import Cells
from trainables.data.readers.chats import separate_replies
from trainables.data.readers.choices import read_choices
from trainables.data.readers.columns import Columns
from trainables.data.readers.copa import parse_copa
from trainables.data.readers.faults import BadRowsError, Faults, Grid, check_few, describe_skipped
from trainables.data.readers.items import Item, Reading
from trainables.data.readers.judgments import read_judgments
from trainables.data.readers.label_file import join_labels
from trainables.data.readers.premises import check_whole_premise
from trainables.data.readers.records import open_nested, parse_json, unfold_lists
from trainables.data.readers.rows import parse_delimited, read_workbook
from trainables.data.relatives import PASSAGE_PREFIX, find_groups
from trainables.problem import Problem
from trainables.shared.errors import InputError, blaming
from trainables.shared.text import decode

InMemory = pd.DataFrame | list[Problem]
# The `columns` keys that have no bearing on a table in each format.
IGNORED_KEYS = {
    "delimited": {"sheet"},
    "json": {"sheet", "names"},
    "workbook": {"encoding"},
    "parquet": {"sheet", "names", "encoding"},
    "frame": {"sheet", "names", "encoding", "label_file"},
}


def read_problems(path: object, *, columns: Mapping[str, Any] | None = None) -> list[Problem]:
    """The labelled problems of a file or a table.

    Args:
        path: A file's path, a data frame, a `datasets.Dataset`, or a list of rows or of problems.
        columns: What the columns mean, as under `columns` in a config, where their names do not say.
    """
    source = Path(path) if isinstance(path, str | PathLike) else in_memory(path)
    settings = parse_columns(columns)
    check_keys_apply(settings, [source])
    return read(source, settings).problems()


def in_memory(data: Any) -> InMemory:
    """A data frame, a `datasets.Dataset`, or a list of problems or of rows, as what `read` takes."""
    if isinstance(data, pd.DataFrame):
        return formats.number_rows(data)
    if hasattr(data, "with_format") and hasattr(data, "num_rows") and hasattr(data, "features"):
        table = data.with_format("arrow")[:]
        return formats.from_arrow(table.replace_schema_metadata(data.features.arrow_schema.metadata))
    if isinstance(data, list | tuple) and data and all(isinstance(each, Problem) for each in data):
        return list(data)
    if isinstance(data, list | tuple) and all(isinstance(each, Mapping) for each in data):
        return formats.number_rows(pd.DataFrame(list(data), dtype=object))
    raise InputError(
        f"data is a name, a path, a data frame, a datasets.Dataset or a list of problems, not a {type(data).__name__}"
    )


def read(source: Path | InMemory, columns: Columns, *, name: str = "the data frame") -> Reading:
    """All that a `source` holds, labelled or not, read as `columns` say. Messages call data in memory `name`."""
    if isinstance(source, Path):
        return _read_file(source.expanduser(), columns)
    if isinstance(source, pd.DataFrame):
        with blaming(name):
            return _understand(Grid(open_nested(source, columns), {}), columns, source=name)
    items = [Item.of(problem, row) for row, problem in enumerate(source, 1)]
    if all(item.group == item.id for item in items):  # a problem's default, so the user gave no groups
        items = [replace(item, group="") for item in items]
    return _grouped(Reading(source=name, items=items, understood=f"{len(items):,} problems, as they were given"))


def parse_columns(settings: Mapping[str, Any] | None) -> Columns:
    """The `settings` under a config's `columns`, checked."""
    known = [field.name for field in fields(Columns)]
    unknown = set(settings or ()) - set(known)
    if unknown:
        raise InputError(f"unknown key columns.{min(unknown)}; there are {', '.join(known)}")
    return Columns(**settings or {})


def check_keys_apply(columns: Columns, sources: Iterable[object]) -> None:
    """Refuses a key of `columns` that has no bearing on any of the `sources`, where None is a named data set."""
    unused = set(columns.changes())
    for source in sources:
        unused &= _keys_ignored_by(source, columns)
    if unused:
        raise InputError(f"columns.{min(unused)} would have no effect on data of this kind; leave it out")


def _keys_ignored_by(source: object, columns: Columns) -> set[str]:
    if source is None or isinstance(source, list):
        return set(columns.changes())
    kind = (formats.format_of(source) or "delimited") if isinstance(source, Path) else "frame"
    if kind == "xml":
        return columns.changes().keys() - {"encoding"}
    return IGNORED_KEYS[kind] - {"encoding"} if columns.label_file else IGNORED_KEYS[kind]


def _read_file(path: Path, columns: Columns) -> Reading:
    content = formats.read_content(path)
    kind = formats.format_of(path)
    text, encoding = ("", "") if kind in ("workbook", "parquet") else decode(content, path, columns.encoding)
    kind = kind or formats.FIRST_CHARACTERS.get(text.lstrip()[:1])
    with blaming(path):
        if kind == "xml":
            items = parse_copa(text)
            reading = _grouped(Reading(source=str(path), items=items, understood="COPA's XML, labels are 1-based"))
        else:
            grid = _read_grid(kind, content, text, columns)
            check_few(grid.faults, len(grid.frame) + len(grid.faults), skip=columns.skip_bad_rows)
            grid, columns = join_labels(grid, formats.unpacked(path), columns)
            reading = _understand(grid, columns, source=str(path))
    if text.isascii():
        return reading
    remedy = "" if encoding.lower().startswith("utf") else " (if that is wrong, set columns.encoding)"
    return replace(reading, understood=f"{reading.understood}; read as {encoding}{remedy}")


def _read_grid(kind: str | None, content: bytes, text: str, columns: Columns) -> Grid:
    if kind == "workbook":
        return read_workbook(content, columns)
    if kind == "parquet":
        return Grid(open_nested(formats.read_parquet(content), columns), {})
    return parse_json(text, columns) if kind == "json" else parse_delimited(text, columns)


def _understand(grid: Grid, columns: Columns, *, source: str) -> Reading:
    """Gives the columns their meaning. Each kind of bad row that is skipped costs one more pass."""
    frame, columns, unfolded = unfold_lists(grid.frame, columns)
    skipped, rows = dict(grid.faults), len(frame) + len(grid.faults)
    with blaming(f"with a row for each record in {unfolded}") if unfolded else nullcontext():
        while True:
            try:
                return _read_items(Cells(frame, columns), skipped, source)
            except BadRowsError as error:
                skipped |= error.faults
                check_few(skipped, rows, skip=columns.skip_bad_rows)
                frame = frame.drop(index=list(error.faults))


def _read_items(cells: Cells, skipped: Faults, source: str) -> Reading:
    """The table has a row for each problem, or one for each hypothesis."""
    as_given = formats.with_exact_integers(cells.frame)
    has_choices = cells.header.take_choices()
    separate_replies(cells)
    items, style = read_choices(cells) if has_choices else read_judgments(cells)
    check_whole_premise(cells, items)
    unit = "problem" if has_choices else "hypothesis"
    facts = [f"{len(cells.rows):,} rows, one per {unit} ({cells.header.describe()})", style]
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


def _grouped(reading: Reading, *, by_choices: bool = True) -> Reading:
    """Puts related items into one group. Every reading ends here, whatever form its data came in."""
    groups = find_groups(reading.items, by_choices=by_choices, premises_are_starts=reading.premises_are_starts)
    for item, group in zip(reading.items, groups, strict=True):
        item.group = group
    if any(group.startswith(PASSAGE_PREFIX) for group in groups):
        return replace(reading, understood=f"{reading.understood}; questions on one passage share a group")
    return reading
