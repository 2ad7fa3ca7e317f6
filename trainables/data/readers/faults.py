"""Rows that cannot be read. They stop the reading, unless `columns.skip_bad_rows` is set."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

import pandas as pd

from trainables.shared.errors import InputError

T = TypeVar("T")
Faults = dict[int, str]  # what is wrong with each row, by its number
MOST_LISTED, MOST_REASONS = 20, 5
QUOTED = re.compile(r"""(?<!\w)['"].*['"](?!\w)""")


class Grid(NamedTuple):
    """A file's cells, indexed by the row numbers that the user sees, and the rows that would not fit."""

    frame: pd.DataFrame
    faults: Faults


class BadRowsError(InputError):
    def __init__(self, faults: Faults) -> None:
        super().__init__(f"row {min(faults)}: {faults[min(faults)]}")
        self.faults = faults


def refuse_rows(faults: Faults) -> None:
    if faults:
        raise BadRowsError(faults)


def each_row(rows: Iterable[int], read: Callable[..., T], *columns: Iterable[object]) -> list[T]:
    """Calls `read` with the cells that each of the `rows` has in `columns`, then refuses all that raised, at once."""
    values, faults = [], {}
    for row, *cells in zip(rows, *columns, strict=True):
        try:
            values.append(read(*cells))
        except InputError as error:
            faults[row] = str(error)
    refuse_rows(faults)
    return values


def check_few(faults: Faults, rows: int, *, skip: bool) -> None:
    """Refuses `faults`, unless the user would `skip` them. If most of the `rows` are bad, a setting is wrong."""
    are_few = 2 * len(faults) <= rows
    if faults and not (skip and are_few):
        others = f" At least {len(faults):,} of {rows:,} rows are bad." if len(faults) > 1 else ""
        offer = " To leave bad rows out, set columns.skip_bad_rows=true." if are_few else ""
        raise InputError(f"{BadRowsError(faults)}.{others}{offer}")


def describe_skipped(faults: Faults) -> str:
    """The `faults` in words. It quotes no cell, since it goes into the record even under keep_text=false."""
    rows = sorted(faults)
    listed = ", ".join(map(str, rows[:MOST_LISTED])) + (", ..." if len(rows) > MOST_LISTED else "")
    reasons = Counter(QUOTED.sub("...", faults[row]) for row in rows).most_common()
    counted = [f"{times:,} because {reason}" for reason, times in reasons[:MOST_REASONS]]
    if reasons[MOST_REASONS:]:
        counted.append(f"{sum(times for _, times in reasons[MOST_REASONS:]):,} have other faults")
    return f"bad rows skipped: {len(rows):,} ({listed}; {'; '.join(counted)})"
