"""A table that reads the same in the terminal, a notebook, a page, a spreadsheet and a paper."""

import csv
import html
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # or the row before would take them as its option
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "ξ": r"$\xi$",
    "±": r"$\pm$",
}


class Percent(float):
    """A number that is a percentage already, and so shows to one place."""


@dataclass(frozen=True, kw_only=True)
class Table:
    """Rows of cells with a title and a note. A cell is text, a number, an interval as a pair, or None.

    Numbers show as `formats` says, or else to three places.
    """

    name: str
    title: str
    note: str
    caveat: str = ""  # goes into every format
    rows: Sequence[Mapping[str, Any]]
    formats: Mapping[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def caption(self) -> str:
        return f"{self.caveat} {self.note}".strip()

    @property
    def columns(self) -> list[str]:
        """The names of the columns that have anything in them."""
        names = dict.fromkeys(name for row in self.rows for name in row)
        return [name for name in names if any(not _is_empty(row.get(name)) for row in self.rows)]

    @property
    def text_columns(self) -> set[str]:
        return {name for name in self.columns if any(isinstance(row.get(name), str) for row in self.rows)}

    def cells(self) -> list[list[str]]:
        def show(name: str, value: Any) -> str:
            if _is_empty(value):
                return "\N{EN DASH}"
            if isinstance(value, tuple):
                return " to ".join(show(name, end) for end in value)
            if isinstance(value, float):
                return format(value, self.formats.get(name, ".1f" if isinstance(value, Percent) else ".3f"))
            return " ".join(str(value).split())

        columns = self.columns
        return [[show(name, row.get(name)) for name in columns] for row in self.rows]

    def to_csv(self) -> str:
        """The unrounded values, with an interval in two columns."""
        columns: dict[str, list[Any]] = {}
        for name in self.columns:
            values = [row.get(name) for row in self.rows]
            if any(isinstance(value, tuple) for value in values):
                columns[f"{name}, low"] = [value and value[0] for value in values]
                columns[f"{name}, high"] = [value and value[1] for value in values]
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

    def to_latex(self) -> str:
        """A table environment, which needs the booktabs package."""

        def escape(text: str) -> str:
            return "".join(LATEX.get(char, char) for char in " ".join(text.split()))

        def line(cells: Sequence[str]) -> str:
            return " & ".join(map(escape, cells)) + r" \\"

        alignment = "".join("l" if name in self.text_columns else "r" for name in self.columns)
        return "\n".join(
            [
                r"\begin{table*}",
                r"\centering\small",
                rf"\caption{{{escape(self.title)}. {escape(self.caption)}}}",
                rf"\begin{{tabular}}{{{alignment}}}",
                *(r"\toprule", line(self.columns), r"\midrule", *map(line, self.cells()), r"\bottomrule"),
                r"\end{tabular}",
                "\\end{table*}\n",
            ]
        )

    def to_html(self) -> str:
        kinds = ["text" if name in self.text_columns else "number" for name in self.columns]

        def line(tag: str, cells: Sequence[str]) -> str:
            inside = (f'<{tag} class="{kind}">{html.escape(c)}</{tag}>' for kind, c in zip(kinds, cells, strict=True))
            return f"<tr>{''.join(inside)}</tr>"

        body = "\n".join(line("td", cells) for cells in self.cells())
        return f"<table><thead>{line('th', self.columns)}</thead>\n<tbody>{body}</tbody></table>"

    def _repr_markdown_(self) -> str:
        return self.to_markdown() if self else f"*{self.title}: this study has nothing to show here.*"

    def __repr__(self) -> str:
        return f"<Table: {self.title}>"


def escape_markdown(text: str) -> str:
    # An underscore within a word is safe, and the losses' names have them.
    return re.sub(r"[\\`*\[\]<>|$&~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _is_empty(value: Any) -> bool:
    return not isinstance(value, tuple) and (pd.isna(value) or value == "")


def defuse(value: Any) -> Any:
    """Puts a quote before text that starts like a formula, which a spreadsheet would run."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")) else value
