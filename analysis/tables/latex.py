"""A table for pdflatex, with the packages booktabs and graphicx, that fits a two-column A4 page."""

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

# In characters: the lines of a heading and of a text, and what one column of the page holds.
HEADING_WIDTH, TEXT_WIDTH, COLUMN_WIDTH = 12, 32, 48
MOST_LINES = 45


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


def fits_a_page(rows: Sequence[Sequence[str]]) -> bool:
    return sum(max(len(_wrap(cell, TEXT_WIDTH)) for cell in row) for row in rows) <= MOST_LINES


def to_latex(
    *, name: str, caption: str, columns: Sequence[str], rows: Sequence[Sequence[str]], are_text: Sequence[bool]
) -> str:
    """A table of one column if it is narrow, or else of both. One that is wider still is scaled down."""
    heading = [_wrap(column, HEADING_WIDTH) for column in columns]
    body = [[_wrap(cell, TEXT_WIDTH) for cell in row] for row in rows]
    width = sum(2 + max(len(line) for row in (heading, *body) for line in row[at]) for at in range(len(columns)))
    environment = "table" if width <= COLUMN_WIDTH else "table*"

    def line(cells: Sequence[list[str]], *, is_heading: bool = False) -> str:
        parts = []
        for lines, is_text in zip(cells, are_text, strict=True):
            escaped = r" \\ ".join(map(escape, lines))
            start = rf"\begin{{tabular}}[{'b' if is_heading else 't'}]{{@{{}}{'l' if is_text else 'r'}@{{}}}}"
            parts.append(start + escaped + r"\end{tabular}" if len(lines) > 1 else escaped)
        return " & ".join(parts) + r" \\"

    return "\n".join(
        [
            rf"\begin{{{environment}}}",
            r"\centering\small",
            rf"\caption{{{escape(caption)}}}",
            rf"\label{{tab:{name}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{''.join('l' if is_text else 'r' for is_text in are_text)}}}",
            *(r"\toprule", line(heading, is_heading=True), r"\midrule", *map(line, body), r"\bottomrule"),
            r"\end{tabular}}",
            f"\\end{{{environment}}}\n",
        ]
    )


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False) or [""]
