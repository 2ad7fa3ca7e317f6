"""Labels that lie in a file of their own, by line or by id."""

from dataclasses import replace
from pathlib import Path

from trainables.data.readers.cells import Cells, as_label
from trainables.data.readers.columns import Columns
from trainables.data.readers.faults import Grid
from trainables.data.readers.header import names_of
from trainables.data.readers.rows import delimited_rows
from trainables.shared.errors import InputError, blaming
from trainables.shared.text import letters_and_digits, read_text


def join_labels(grid: Grid, path: Path, columns: Columns) -> tuple[Grid, Columns]:
    """The `grid` of the file at `path` with any file of labels as a column, and `columns` with that as the label."""
    beside = path.with_name(f"{path.stem}-labels.lst")
    if columns.label_file:
        named = Path(columns.label_file.replace("{stem}", path.stem)).expanduser()
        is_elsewhere = named.is_file() and not (path.parent / named).is_file()
        file = named if is_elsewhere else path.parent / named
    elif beside.is_file() and not _has_labels(Cells(grid.frame, columns)):
        file = beside
    else:
        return grid, columns
    text = read_text(file, columns.encoding)
    with blaming(f"its labels in {file.name}"):
        labels = _by_id(text, Cells(grid.frame, columns)) or _by_line(text, grid)
    frame = grid.frame.assign(**{file.name: labels})
    return Grid(frame, grid.faults), replace(columns, label=file.name, label_file=None)


def _has_labels(cells: Cells) -> bool:
    roles = ("label", "grade", "rank", "votes", "right")
    return any(cells.header.of(role) or cells.header.usual(role) for role in roles)


def _by_id(text: str, cells: Cells) -> list[str] | None:
    """Each row's label, if the file's lines are an id and a label."""
    ids = list(map(as_label, cells.texts(cells.header.take("id"))))
    lines = [(as_label(row[0].strip()), row[1]) for row in delimited_rows(text, Columns()).values() if len(row) == 2]
    labels = dict(lines)
    # A few lines such as "1,3" are several right answers.
    if 2 * len(labels.keys() & set(ids)) < min(len(ids), len(text.strip().splitlines())) or not labels:
        return None
    if len(labels) < len(set(lines)):
        raise InputError(f"the id {next(name for name, label in lines if labels[name] != label)} has two labels")
    missing = [name for name in ids if name not in labels]
    if missing:
        raise InputError(f"there is none for the id {missing[0]}")
    return [labels[name] for name in ids]


def _by_line(text: str, grid: Grid) -> list[str]:
    lines, rows = text.strip().splitlines(), sorted([*grid.frame.index, *grid.faults])
    if len(lines) == len(rows) + 1 and letters_and_digits(lines[0]) in names_of("label"):
        del lines[0]
    if len(lines) != len(rows):
        # A blank line at either end may be a stray one, and then the labels could be shifted.
        remedy = "give one a line, with - for an unlabelled row, or each after its id"
        raise InputError(f"it has {len(lines):,} lines for {len(rows):,} rows; {remedy}")
    return [line for row, line in zip(rows, lines, strict=True) if row not in grid.faults]
