"""From records to a table: JSON, Parquet, and the fields nested in either."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from trainables.data.readers.cells import LIST, Cells
from trainables.data.readers.chats import is_turn
from trainables.data.readers.columns import PREMISE_PARTS, ROLES, USUAL_NAMES, Columns, names_of
from trainables.data.readers.faults import Faults
from trainables.data.readers.header import EQUIVOCAL, last_word
from trainables.data.readers.items import check_size
from trainables.data.readers.rows import Table
from trainables.shared.errors import InputError

NOT_SPACE = re.compile(r"\S")
# A record with more keys, over all rows, is a map and has no fields. Nothing deeper is looked at.
MOST_FIELDS, DEEPEST = 100, 8


def parse_json(text: str, columns: Columns) -> Table:
    """JSON Lines, whose rows are lines; or one list of records, or of columns, whose rows count from 1."""
    values, faults = _documents_by_line(re.sub("\r\n?", "\n", text))
    if len(values) == 1 and not faults:
        values = dict(enumerate(_records(*values.values(), columns=columns), 1))
    records = {number: value for number, value in values.items() if isinstance(value, dict)}
    faults |= dict.fromkeys(values.keys() - records.keys(), 'it is not a record such as {"premise": ...}')
    return Table(pd.DataFrame(list(records.values()), index=list(records), dtype=object), faults)


def _documents_by_line(text: str) -> tuple[dict[int, Any], Faults]:
    """Each JSON value in the text, by the line that it starts on, and the lines that are none. Numbers stay text."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    documents: dict[int, Any] = {}
    faults: Faults = {}
    line, start, end = 1, 0, 0
    while following := NOT_SPACE.search(text, end):
        line += text.count("\n", start, following.start())
        start = following.start()
        if line in documents:
            raise InputError(f"line {line} holds more than one record")
        try:
            documents[line], end = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            # In JSON Lines, the next record starts a line.
            next_record = text.find("\n{", start)
            if text[start] != "{" or (next_record < 0 and not documents):
                raise InputError(f"not valid JSON: {error}") from error
            faults[line], end = f"it is not valid JSON: {error}", len(text) if next_record < 0 else next_record
    return documents, faults


def _records(document: Any, *, columns: Columns) -> Iterable[Any]:
    """The rows of a file that is one JSON value."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    if _is_keyed_by_row(document, columns):
        return [{"id": key} | record for key, record in document.items()]
    if document and all(isinstance(value, list | dict) for value in document.values()) and len(document) > 2:
        try:
            return pd.DataFrame(document, dtype=object).to_dict("records")  # by column, as pandas and datasets write
        except ValueError as error:
            raise InputError(f"its columns do not make a table: {error}") from error
    if any(last_word(key) in (*USUAL_NAMES["premise"].split(), "passage", "text") for key in document):
        return [document]
    others = (value for key, value in document.items() if last_word(key) not in names_of("choices"))
    lists = [value for value in others if isinstance(value, list) and value and isinstance(value[0], dict)]
    lists = [records for records in lists if not is_turn(records[0])]
    return lists[0] if len(lists) == 1 else [document]  # as {"data": [...]}


def _is_keyed_by_row(document: dict[str, Any], columns: Columns) -> bool:
    """Whether a map of maps has the columns' names inside, and not outside."""
    if not document or not all(isinstance(value, dict) for value in document.values()):
        return False
    known = {last_word(name) for role in ROLES for name in (*names_of(role), *columns.given(role))}
    inside, outside = (len(known & set(map(last_word, keys))) for keys in (next(iter(document.values())), document))
    return inside > outside


def open_nested(frame: pd.DataFrame, columns: Columns, *, also: str | None = None) -> pd.DataFrame:
    """Gives each field of a column of records a column of its own, named by its dotted path. Choices stay whole."""
    given = [name for role in ROLES for name in columns.given(role)]

    def is_opened(name: str, cells: list[Any]) -> bool:
        is_asked_for = name == also or any(path.startswith(f"{name}.") for path in given)
        is_choices = name in given or last_word(name) in names_of("choices")
        has_text = any((isinstance(cell, str) and cell) or is_turn(cell) for cell in cells)
        return is_asked_for or not (is_choices or has_text)

    for _ in range(DEEPEST):
        opened = False
        for name in frame.columns.drop_duplicates(keep=False):
            cells = frame[name].tolist()
            keys = dict.fromkeys(key for cell in cells if isinstance(cell, dict) for key in cell)
            if 0 < len(keys) <= MOST_FIELDS and is_opened(str(name), cells):
                fields = [[cell.get(key) if isinstance(cell, dict) else None for key in keys] for cell in cells]
                names = [f"{name}.{key}" for key in keys]
                frame = pd.concat([frame.drop(columns=name), pd.DataFrame(fields, frame.index, names, object)], axis=1)
                opened = True
        if not opened:
            break
    return frame


def unfold_lists(frame: pd.DataFrame, columns: Columns) -> tuple[pd.DataFrame, Columns, str]:
    """Gives each record in a list a row of its own, until the table has hypotheses. Rows then count from 1.

    It returns the table, its settings, and the path of the innermost list that was unfolded, if any.
    """
    path = ""
    while name := _list_to_unfold(frame, columns):
        frame = open_nested(frame.explode(name).pipe(from_pandas), columns, also=name)
        path = name
    # A passage and the questions under it are one premise. A text in the innermost records is the hypothesis.
    parts = [str(name) for name in frame if last_word(str(name)) in PREMISE_PARTS]
    parts = [name for name in parts if not name.startswith(f"{path}.") or last_word(name) in names_of("premise")]
    if path and not columns.premise and len({name.rpartition(".")[0] for name in parts}) > 1:
        columns = replace(columns, premise=parts)
    return frame, columns, path


def _list_to_unfold(frame: pd.DataFrame, columns: Columns) -> str | None:
    """The list of records that a setting leads into, or else the only one, if no other column holds hypotheses."""
    given = [name for role in ROLES for name in columns.given(role)]
    lists = []
    for name in frame.columns.drop_duplicates(keep=False):
        record = next((cell[0] for cell in frame[name].tolist() if isinstance(cell, LIST) and len(cell)), None)
        if isinstance(name, str) and isinstance(record, dict) and not is_turn(record):
            if any(path.startswith(f"{name}.") for path in given):
                return name
            if name not in given and not (last_word(name) in names_of("choices") and "text" in record):
                lists.append(name)
    if not lists or len(lists) == len(frame.columns):
        return lists[0] if len(lists) == 1 else None
    header = Cells(frame.drop(columns=lists), columns).header
    if header.take_choices() or columns.hypothesis or set(map(last_word, header.usual("hypothesis"))) - EQUIVOCAL:
        return None
    if header.usual("hypothesis") and (header.usual("grade") or columns.grade or columns.rank or columns.label):
        return None
    if len(lists) > 1:
        raise InputError(
            f"both {lists[0]!r} and {lists[1]!r} are lists of records; name a field of one by its path, "
            "as columns.hypothesis=LIST.FIELD or columns.choices=LIST.FIELD"
        )
    return lists[0]


def with_exact_integers(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy in which integers beside empty cells have a type of their own, or pandas would make floats of them."""
    frame = frame.copy()
    for at in range(frame.shape[1]):
        column = frame.iloc[:, at]
        if column.dtype == object and pd.api.types.infer_dtype(column) == "integer":
            fits = all(-(2**63) <= number < 2**63 for number in column.dropna())
            frame.isetitem(at, column.astype("Int64" if fits else "str").array)
    return frame


def read_parquet(content: bytes) -> pd.DataFrame:
    try:
        about = pq.read_metadata(pa.BufferReader(content))
        check_size(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)), "unpacked, it")
        return from_arrow(pq.read_table(pa.BufferReader(content)))
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"it cannot be read as Parquet: {error}") from error


def from_pandas(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its rows numbered from 1, and any named index as a column."""
    named = [name for name in frame.index.names if name and name not in frame.columns]
    frame = frame.reset_index(named) if named else frame
    return frame.set_axis(pd.RangeIndex(1, len(frame) + 1))


def from_arrow(table: pa.Table) -> pd.DataFrame:
    """The table as a frame, with each class by its name. The `datasets` library keeps those in the metadata."""
    frame: pd.DataFrame = table.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    metadata = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    for column, feature in metadata.get("info", {}).get("features", {}).items():
        names = feature.get("names") if isinstance(feature, dict) else None
        if names and column in frame:
            frame[column] = frame[column].astype(object).replace(dict(enumerate(names)))
    return frame.set_axis(frame.index + 1)
