"""A table that reads the same in the terminal, a notebook, a page, a spreadsheet and a paper."""

import csv
import html
import io
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from analysis.tables import latex
from analysis.text.absent import nothing_to_show
from analysis.text.wording import escape_markdown, one_line
from trainables.shared.text import printable

LONG = 30  # characters; a cell with more gets room, so that its row is not very high
LONG_NAME = 16
HOTTEST = 1000
NEGATIVE_NUMBER = re.compile(r"-(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")


class Percent(float):
    """A number that is a percentage already, and so shows to one place."""


class MeanAndSd(NamedTuple):
    """A cell for a mean over seeds."""

    mean: float
    sd: float | None


class Interval(NamedTuple):
    """A cell for an interval that needs so many decimal places to agree with its verdict."""

    low: float
    high: float
    places: int


class PValue(float):
    """A number that is never shown as zero, nor rounded up to the level of the test."""


class Temperature(float):
    """A number that has no bound where scores are no better than chance."""


@dataclass(frozen=True, kw_only=True)
class Table:
    """Rows of cells with a title and a note. A cell is text, a number, an interval as a pair, or None.

    A percentage shows to one place, and any other fraction to three.
    """

    name: str
    title: str
    note: str
    caveat: str = ""  # goes into every format but the page's, which says it once
    rows: Sequence[Mapping[str, Any]]
    signed: Sequence[str] = ()  # the columns that show a plus too
    is_excerpt: bool = False  # of a file that has all the rows, so that it needs none of its own
    why_empty: str = ""

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def caption(self) -> str:
        return f"{self.caveat} {self.note}".strip()

    @cached_property
    def columns(self) -> list[str]:
        """The names of the columns that have anything in them."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        return [name for name in names if any(not _is_empty(row.get(name)) for row in self.rows)]

    @cached_property
    def text_columns(self) -> set[str]:
        return {name for name in self.columns if any(isinstance(row.get(name), str) for row in self.rows)}

    @property
    def naming_columns(self) -> int:
        """How many of the first columns it takes to tell the rows apart. They stay with every part of a wide table."""
        rows = self.cells()
        sizes = range(1, len(self.columns))
        return next((size for size in sizes if len({tuple(row[:size]) for row in rows}) == len(rows)), 1)

    def cells(self) -> list[list[str]]:
        signs = {name: "+" if name in self.signed else "" for name in self.columns}
        return [[_show(row.get(name), sign) for name, sign in signs.items()] for row in self.rows]

    def to_csv(self) -> str:
        """The unrounded values, with an interval in two columns."""
        columns: dict[str, list[Any]] = {}
        for name in self.columns:
            values = [row.get(name) for row in self.rows]
            if any(isinstance(value, tuple) for value in values):
                are_means = any(isinstance(value, MeanAndSd) for value in values)
                for at, part in enumerate(("mean", "SD") if are_means else ("low", "high")):
                    columns[f"{name}, {part}"] = [value and value[at] for value in values]
            else:
                columns[name] = values
        if self.caveat:
            columns["Caveat"] = [self.caveat] * len(self.rows)

        text = io.StringIO()
        writer = csv.writer(text)
        for cells in [columns, *zip(*columns.values(), strict=True)]:
            writer.writerow(None if _is_empty(cell) else defuse(cell) for cell in cells)
        return text.getvalue()

    def to_markdown(self) -> str:
        def line(cells: Sequence[str]) -> str:
            return "| " + " | ".join(map(escape_markdown, cells)) + " |"

        rule = "|" + "".join("---|" if name in self.text_columns else "--:|" for name in self.columns)
        lines = [line(self.columns), rule, *map(line, self.cells())]
        return "\n".join([f"**{escape_markdown(self.title)}**", "", *lines, "", escape_markdown(self.caption), ""])

    def to_latex(self) -> str | None:
        """None if no page of a paper would hold it."""
        return latex.to_latex(
            name=self.name,
            caption=f"{self.title}. {self.caption}",
            columns=self.columns,
            rows=self.cells(),
            are_text=[name in self.text_columns for name in self.columns],
            naming=self.naming_columns,
        )

    def to_html(self) -> str:
        """The columns that name a row become one cell, which stays in view while the others scroll."""
        named = self.naming_columns
        kinds = ["text" if name in self.text_columns else "number" for name in self.columns[named:]]

        def line(tag: str, cells: Sequence[str]) -> str:
            name, *others = (_as_html(cell) for cell in (" · ".join(cells[:named]), *cells[named:]))
            classes = (f"{kind} long" if len(cell) > LONG else kind for kind, cell in zip(kinds, others, strict=True))
            inside = (f'<{tag} class="{kind}">{cell}</{tag}>' for kind, cell in zip(classes, others, strict=True))
            return f'<tr><{tag} class="name">{name}</{tag}>{"".join(inside)}</tr>'

        body = "\n".join(line("td", cells) for cells in self.cells())
        return f"<table><thead>{line('th', self.columns)}</thead>\n<tbody>{body}</tbody></table>"

    def _repr_markdown_(self) -> str:
        return self.to_markdown() if self else nothing_to_show(self.title, self.why_empty)

    def __repr__(self) -> str:
        return f"<Table: {self.title}>"


def _show(value: Any, sign: str) -> str:
    if _is_empty(value):
        return "\N{EN DASH}"
    match value:
        case MeanAndSd():
            return " ± ".join(_show(part, sign) for part in value if part is not None)
        case Interval(low, high, places):
            return f"{low:{sign}z.{places}f} to {high:{sign}z.{places}f}"
        case tuple():
            return " to ".join(_show(end, sign) for end in value)
        case PValue():
            return "<0.001" if value < 0.001 else f"{math.floor(1000 * value) / 1000:.3f}"
        case Temperature():
            return f">{HOTTEST:,}" if value > HOTTEST else f"{value:.3g}"
        case Percent():
            return f"{value:{sign}z.1f}"
        case float():
            return f"{value:{sign}z.3f}"
    return one_line(str(value))


def _as_html(cell: str) -> str:
    """A long name may break after a slash or an underscore, but not within a word."""
    escaped = html.escape(one_line(cell))
    return re.sub(r"(?<=[/_])(?=\w)", "<wbr>", escaped) if len(cell) > LONG_NAME else escaped


def _is_empty(value: Any) -> bool:
    return not isinstance(value, tuple) and (pd.isna(value) or value == "")


def defuse(value: Any) -> Any:
    """Spells out control characters, and puts a quote before text that a spreadsheet would run as a formula."""
    if not isinstance(value, str):
        return value
    is_formula = value.lstrip().startswith(tuple("=+-@")) and not NEGATIVE_NUMBER.fullmatch(value)
    return printable(f"'{value}" if is_formula else value)


def as_csv(frame: pd.DataFrame, separator: str = ",") -> str:
    """The frame as text that a spreadsheet will not run."""
    safe = frame.copy()
    for name, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column):  # text may also be held as categories, or among other objects
            safe[name] = pd.Series(map(defuse, column.tolist()), index=frame.index, dtype=object)
    return safe.rename(columns=defuse).to_csv(index=False, sep=separator)
