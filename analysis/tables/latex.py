"""A table for pdflatex, with the package booktabs, that fits a two-column A4 page in type of 8 points or more."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence

from analysis.text.wording import one_line

SPECIAL = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # or the row before would take them as its option
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{MINUS SIGN}": "$-$",
    "\N{LEFT SINGLE QUOTATION MARK}": "`",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "“": "``",
    "”": "''",
    **{
        char: rf"\{name}{{}}"
        for char, name in zip("ßøØæÆœŒłŁ", ["ss", "o", "O", "ae", "AE", "oe", "OE", "l", "L"], strict=True)
    },
}
SYMBOLS = {"±": "pm", "≥": "geq", "≤": "leq", "≠": "neq", "≈": "approx", "→": "rightarrow", "←": "leftarrow"}
SYMBOLS |= {"∞": "infty", "\N{MULTIPLICATION SIGN}": "times", "·": "cdot", "†": "dagger", "\N{MICRO SIGN}": "mu"}
# LaTeX calls these letters as Unicode does, but for one spelling. It has no others, since they look like Latin ones.
for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ":
    word = unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")
    SYMBOLS[letter] = word.title() if letter.isupper() else word.lower()
ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)

# In characters: the lines of a heading and of a text, and what a column and the whole page hold at 8 points.
HEADING_WIDTH, TEXT_WIDTH, COLUMN_WIDTH, PAGE_WIDTH = 12, 28, 50, 104
MOST_LINES = 55

Cell = list[str]  # its lines


def escape(text: str) -> str:
    signed = re.sub(r"(?<![^\s(])-(?=\d)", "\N{MINUS SIGN}", one_line(text))
    return "".join(map(_character, signed))


def _character(char: str) -> str:
    """A character as LaTeX. One that its standard fonts lack is given by its number."""
    if char in SPECIAL or char.isascii():
        return SPECIAL.get(char, char)
    if char in SYMBOLS:
        return f"$\\{SYMBOLS[char]}$"
    letter, *marks = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and len(marks) == 1 and marks[0] in ACCENTS:
        return f"\\{ACCENTS[marks[0]]}{{{letter}}}"
    return f"(U+{ord(char):04X})"


def to_latex(
    *,
    name: str,
    caption: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[str]],
    are_text: Sequence[bool],
    naming: int,
) -> str | None:
    """A table of one column if it is narrow, or else of both. None if no page would hold it.

    One that is wider still is set in parts, each of which repeats the `naming` columns at its left.
    """
    cells = [[_wrap(column, HEADING_WIDTH) for column in columns]] + [
        [_wrap(cell, TEXT_WIDTH) for cell in row] for row in rows
    ]
    widths = [2 + max(len(line) for cell in column for line in cell) for column in zip(*cells, strict=True)]
    parts = _split(widths, naming)
    if sum(max(len(row[at]) for at in part) for part in parts for row in cells) > MOST_LINES:
        return None
    environment = "table" if sum(widths) <= COLUMN_WIDTH else "table*"
    tabulars = [_tabular([[row[at] for at in part] for row in cells], [are_text[at] for at in part]) for part in parts]
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            rf"\begin{{{environment}}}",
            r"\centering",
            rf"\caption{{{escape(caption)}}}",
            rf"\label{{tab:{name}}}",
            r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
            "\n\\par\\medskip\n".join(tabulars),
            f"\\end{{{environment}}}\n",
        ]
    )


def _split(widths: Sequence[int], naming: int) -> list[list[int]]:
    """The columns of each part."""
    names = list(range(min(naming, len(widths))))
    parts = [list(names)]
    for at in range(naming, len(widths)):
        if parts[-1] != names and sum(widths[each] for each in [*parts[-1], at]) > PAGE_WIDTH:
            parts.append(list(names))
        parts[-1].append(at)
    return parts


def _tabular(cells: Sequence[Sequence[Cell]], are_text: Sequence[bool]) -> str:
    sides = ["l" if is_text else "r" for is_text in are_text]

    def line(row: Sequence[Cell], anchor: str) -> str:
        parts = []
        for lines, side in zip(row, sides, strict=True):
            escaped = r" \\ ".join(map(escape, lines))
            stacked = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{escaped}\end{{tabular}}"
            parts.append(stacked if len(lines) > 1 else escaped)
        return " & ".join(parts) + r" \\"

    heading, *body = cells
    lines = [r"\toprule", line(heading, "b"), r"\midrule", *(line(row, "t") for row in body), r"\bottomrule"]
    return "\n".join([rf"\begin{{tabular}}{{{''.join(sides)}}}", *lines, r"\end{tabular}"])


def _wrap(text: str, width: int) -> Cell:
    return textwrap.wrap(text, width, break_long_words=len(text) > 2 * TEXT_WIDTH, break_on_hyphens=False) or [""]
