"""From records to a flat grid: a nested record becomes columns, and a list of records becomes rows."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from trainables.data.formats import number_rows, split_json
from trainables.data.readers.cells import LIST, Cells
from trainables.data.readers.chats import is_turn
from trainables.data.readers.columns import ROLES, Columns
from trainables.data.readers.faults import Grid
from trainables.data.readers.header import PREMISE_PARTS, USUAL_NAMES, last_word, names_of
from trainables.shared.errors import InputError

# A record with more keys, over all rows, is a map and has no fields. Nothing deeper is looked at.
MOST_FIELDS, DEEPEST = 100, 8


def parse_json(text: str, columns: Columns) -> Grid:
    """The table in `text`: JSON Lines, whose rows are lines, or one value, whose rows count from 1."""
    values, faults = split_json(text)
    if len(values) == 1 and not faults:
        [document] = values.values()
        values = dict(enumerate(_records(document, columns), 1))
    records = {number: value for number, value in values.items() if isinstance(value, dict)}
    faults |= dict.fromkeys(values.keys() - records.keys(), 'it is not a record such as {"premise": ...}')
    frame = pd.DataFrame(list(records.values()), index=list(records), dtype=object)
    return Grid(open_nested(frame, columns), faults)


def _records(document: Any, columns: Columns) -> Iterable[Any]:
    """The rows of a file that is one JSON value."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if _is_keyed_by_row(document, columns):
        return [{"id": key} | record for key, record in document.items()]
    if len(document) > 2 and all(isinstance(value, list | dict) for value in document.values()):
        try:
            return pd.DataFrame(document, dtype=object).to_dict("records")  # by column, as pandas and datasets write
        except ValueError as error:
            raise InputError(f"its columns do not make a table: {error}") from error
    is_one_row = any(last_word(key) in (*USUAL_NAMES["premise"].split(), "passage", "text") for key in document)
    lists = [value for key, value in document.items() if _holds_rows(key, value)]
    return lists[0] if len(lists) == 1 and not is_one_row else [document]  # as {"data": [...]}


def _is_keyed_by_row(document: dict[str, Any], columns: Columns) -> bool:
    """Whether a map of maps has the columns' names inside, and not outside."""
    if not document or not all(isinstance(value, dict) for value in document.values()):
        return False
    known = {last_word(name) for role in ROLES for name in (*names_of(role), *columns.given(role))}
    first_record = next(iter(document.values()))
    return len(known.intersection(map(last_word, first_record))) > len(known.intersection(map(last_word, document)))


def _holds_rows(name: str, cell: Any) -> bool:
    """Whether a cell is a list of records that are neither the turns of a chat nor a problem's choices."""
    first = cell[0] if isinstance(cell, LIST) and len(cell) else None
    if not isinstance(first, dict) or is_turn(first):
        return False
    return not (last_word(name) in names_of("choices") and "text" in first)


def open_nested(frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """Gives each field of a column of records a column of its own, named by its dotted path.

    Choices and turns stay whole, unless a path in `columns` leads into them.
    """
    for _ in range(DEEPEST):
        nested = [name for name in frame.columns.drop_duplicates(keep=False) if _is_nested(frame, name, columns)]
        for name in nested:
            frame = _open(frame, name)
        if not nested:
            break
    return frame


def _is_nested(frame: pd.DataFrame, name: Any, columns: Columns) -> bool:
    cells = frame[name].tolist()
    if not 0 < len(_fields(cells)) <= MOST_FIELDS:
        return False
    is_choices = name in columns.all_given or last_word(str(name)) in names_of("choices")
    has_text = any((isinstance(cell, str) and cell) or is_turn(cell) for cell in cells)
    return columns.lead_into(name) or not (is_choices or has_text)


def _fields(cells: list[Any]) -> list[str]:
    return list(dict.fromkeys(key for cell in cells if isinstance(cell, dict) for key in cell))


def _open(frame: pd.DataFrame, name: Any) -> pd.DataFrame:
    records = [cell if isinstance(cell, dict) else {} for cell in frame[name].tolist()]
    keys = _fields(records)
    cells = [list(map(record.get, keys)) for record in records]
    opened = pd.DataFrame(cells, index=frame.index, columns=[f"{name}.{key}" for key in keys], dtype=object)
    return pd.concat([frame.drop(columns=name), opened], axis=1)


def unfold_lists(frame: pd.DataFrame, columns: Columns) -> tuple[pd.DataFrame, Columns, str]:
    """Gives each record in a list a row of its own, until the `frame` has hypotheses. Rows then count from 1.

    It returns the frame, `columns` with what the nesting says, and the path of the innermost list, if one was unfolded.
    """
    path = ""
    while name := _list_to_unfold(frame, columns):
        frame = open_nested(_open(number_rows(frame.explode(name)), name), columns)
        path = name
    if not path:
        return frame, columns, path
    texts = [name for name in (f"{path}.text", f"{path}.content") if name in frame]
    if len(texts) == 1 and not Cells(frame, columns).header.has_hypotheses():
        columns = replace(columns, hypothesis=texts[0])
    # Parts of a premise that lie at several depths, as a passage and the questions under it do, are joined.
    parts = []
    for name in map(str, frame):
        if last_word(name) in (names_of("premise") if name.startswith(f"{path}.") else PREMISE_PARTS):
            parts.append(name)
    if not columns.premise and len({name.rpartition(".")[0] for name in parts}) > 1:
        columns = replace(columns, premise=parts)
    return frame, columns, path


def _list_to_unfold(frame: pd.DataFrame, columns: Columns) -> str | None:
    """The list that a setting leads into, or else the only one, if no other column holds hypotheses."""
    lists = []
    for name in frame.columns.drop_duplicates(keep=False):
        cell = next((cell for cell in frame[name].tolist() if isinstance(cell, LIST) and len(cell)), None)
        if cell is not None and columns.lead_into(name):
            return str(name)
        if isinstance(name, str) and name not in columns.all_given and _holds_rows(name, cell):
            lists.append(name)
    others = frame.drop(columns=lists)
    if not lists or (not others.empty and Cells(others, columns).header.has_hypotheses()):
        return None
    if len(lists) > 1:
        raise InputError(
            f"both {lists[0]!r} and {lists[1]!r} are lists of records; name a field of one by its path, "
            "as columns.hypothesis=LIST.FIELD or columns.choices=LIST.FIELD"
        )
    return lists[0]
