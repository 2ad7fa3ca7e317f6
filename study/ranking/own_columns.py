"""Giving the input's own columns back beside the scores, so that the user can join by their key."""

import json
import re
from contextlib import suppress
from typing import Any

import pandas as pd

from analysis.record.scores import CORRECT, OPTIONAL, REQUIRED
from trainables.data.readers.cells import LIST
from trainables.shared.text import tidy

READ_BY_A_REPORT = (*REQUIRED, *OPTIONAL, CORRECT, "phase", "trial", "trained_in")
WRITTEN_LIST = re.compile(r"""\[\s*['"{\d-].*\]|[\d\s.,;|-]+""", re.DOTALL)  # as a CSV file holds one
LONGEST_KEY = 100  # characters; a text up to this may be a key that only looks like a list, and costs little to repeat


def with_own_columns(ranked: pd.DataFrame, given: pd.DataFrame | None) -> pd.DataFrame:
    """Adds the columns of the table `given`, whose index is the `row` of `ranked`.

    An input row with many choices becomes as many rows, which must not each repeat them all. So a column of choices is
    left out, and a list stands only in the first of those rows.
    """
    if given is None:
        return ranked
    is_repeat = ranked["row"].duplicated()
    choices = _columns_of_choices(ranked) if is_repeat.any() else set()
    taken = {*READ_BY_A_REPORT, *(str(name).lower() for name in ranked)}
    added = {}
    for label, column in given.loc[ranked["row"].unique()].items():
        if _texts(column) in choices:
            continue
        plain = _as_plain(column)
        if any(map(_is_list, column)):
            cells = plain.set_axis(ranked.index[~is_repeat]).reindex(ranked.index)
        else:
            cells = plain.loc[ranked["row"]].set_axis(ranked.index)
        name = str(label)
        if name in ranked and cells.equals(ranked[name]):
            continue
        while name.strip().lower().replace(" ", "_") in taken:
            name = f"input_{name}"
        taken.add(name.lower())
        added[name] = cells
    return ranked.join(pd.DataFrame(added, index=ranked.index))


def _columns_of_choices(ranked: pd.DataFrame) -> set[tuple[str, ...]]:
    """The texts that a column of every row's first choice would hold, and one of its second, and so on."""
    position = ranked.groupby("row").cumcount()
    return {_texts(texts) for _, texts in ranked["text"].groupby(position)}


def _texts(column: "pd.Series[Any]") -> tuple[str, ...]:
    return tuple(tidy(cell) for cell in column if isinstance(cell, str) and cell.strip())


def _is_list(cell: object) -> bool:
    if isinstance(cell, str):
        return len(cell) > LONGEST_KEY and bool(WRITTEN_LIST.fullmatch(cell.strip()))
    return isinstance(cell, (*LIST, dict))


def _as_plain(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """The column in a type that any kind of file can hold."""
    if column.dtype != object:
        return column
    kind = pd.api.types.infer_dtype(column, skipna=True)
    if kind == "integer" and column.isna().any():  # as floats, long keys would lose their last digits
        with suppress(OverflowError, TypeError):
            return column.astype("Int64")
    elif (inferred := column.infer_objects()).dtype != object:
        return inferred
    return pd.Series(map(_as_text, column), index=column.index, dtype="str")


def _as_text(cell: Any) -> str | None:
    """A list or a record becomes JSON."""
    if isinstance(cell, (*LIST, dict)):
        return json.dumps(cell, ensure_ascii=False, default=_for_json)
    return None if pd.isna(cell) else str(cell)


def _for_json(part: Any) -> object:
    return part.tolist() if hasattr(part, "tolist") else str(part)
