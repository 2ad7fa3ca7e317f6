"""From labels to the choices that they point to, under the one style that makes sense of them all."""

import re
from collections.abc import Sequence
from functools import cache, partial
from string import ascii_lowercase
from typing import NamedTuple

from trainables.data.readers.cells import Cells, as_label, as_texts
from trainables.data.readers.columns import LABEL_STYLES
from trainables.data.readers.faults import each_row, refuse_rows
from trainables.data.readers.items import UNLABELLED
from trainables.shared.errors import InputError

NO_STYLE = "it is no number in range, letter or choice's text; list each choice's label as columns.choice_labels=[A,B]"
ORDINALS = ("the first choice", "the second choice")


class Choices(NamedTuple):
    """One row's choices. It may give them names, such as A and B, or grades."""

    texts: list[str]
    keys: list[str]
    grades: list[float]


def read_labels(table: Cells, choices: Sequence[Choices], column: str) -> tuple[list[list[float]], str]:
    """Each row's grades, of which an unlabelled row has none, and how the labels were understood."""
    absent = {*UNLABELLED, *map(as_label, table.columns.unlabelled)} - set(table.columns.choice_labels)
    labels = {}
    for at, texts in enumerate(each_row(table.rows, partial(as_texts, column=column), table.column(column))):
        texts = [text for text in texts if as_label(text) not in absent or text in choices[at].texts]
        if texts:
            labels[at] = texts
    if not labels:
        return [[] for _ in choices], "no labels"
    if table.columns.choice_labels:
        return _by_given_labels(table, labels, choices)

    width = max(len(table.header.roles["choices"]), *(len(row.texts) for row in choices))
    labels = _split_several(labels, choices, width)
    style, answers = _choose_style(table, labels, choices, width)
    refuse_rows(
        {
            table.rows[at]: f"the right answer is empty (label {', '.join(labels[at])}, read as {style})"
            for at, right in answers.items()
            if max(right) >= len(choices[at].texts)
        }
    )
    grades: list[list[float]] = [[] for _ in choices]
    for at, right in answers.items():
        grades[at] = [int(index in right) for index in range(len(choices[at].texts))]
    by_name = style != "text" and all(_bare(label) in choices[at].keys for at in labels for label in labels[at])
    if by_name or not style.endswith("based"):
        return grades, f"labels are {'names' if by_name else style}"
    # No file can tell this from one whose labels run the other way.
    return grades, f"labels are {_meaning(table, style)} (if not, list each choice's label in columns.choice_labels)"


def _meaning(table: Cells, style: str) -> str:
    """The style, and for numbers, which choice a 1 points to."""
    if not style.endswith("based"):
        return style
    names = table.header.roles["choices"]
    return f"{style}, so 1 means {(names if len(names) > 1 else ORDINALS)[_places(style, 2)['1']]}"


def _by_given_labels(
    table: Cells, labels: dict[int, list[str]], choices: Sequence[Choices]
) -> tuple[list[list[float]], str]:
    """Reads the labels as `columns.choice_labels` says, which gives each choice's label in order."""
    given = list(map(as_label, table.columns.choice_labels))
    if len(set(given)) < max(len(given), *(len(row.texts) for row in choices)):
        raise InputError("columns.choice_labels needs a label of its own for each choice")

    def grade(at: int) -> list[float]:
        right, known = set(map(as_label, labels.get(at, []))), given[: len(choices[at].texts)]
        if not right <= set(known):
            raise InputError(f"the label {min(right - set(known))[:40]!r} is not among columns.choice_labels")
        return [float(label in right) for label in known if right]

    style = f"the choices' labels are {', '.join(table.columns.choice_labels)}, in that order"
    return each_row(table.rows, grade, range(len(choices))), style


def _bare(label: str) -> str:
    return as_label(label).strip("()")


def _point(label: str, row: Choices, style: str, width: int) -> int | None:
    """The choice that a label points to in a style, if any."""
    if style == "text":
        spelled = row.texts if label in row.texts else [text.casefold() for text in row.texts]
        return next((index for index, text in enumerate(spelled) if text in (label, label.casefold())), None)
    label = _bare(label)
    if label in row.keys:
        return row.keys.index(label)
    return _places(style, width).get(label)


@cache
def _places(style: str, width: int) -> dict[str, int]:
    if style == "letters":
        return {letter: index for index, letter in enumerate(ascii_lowercase[:width])}
    return {str(index + (style == "1-based")): index for index in range(width)}


def _split_several(labels: dict[int, list[str]], choices: Sequence[Choices], width: int) -> dict[int, list[str]]:
    """Splits labels such as "AC" or "1, 3", if any of them makes sense only as several."""

    def points(label: str, at: int, styles: Sequence[str] = LABEL_STYLES) -> bool:
        return any(_point(label, choices[at], style, width) is not None for style in styles)

    def split(label: str, at: int) -> list[str]:
        is_run = label.isalpha() and list(label) == sorted(set(label))
        parts = list(label) if is_run else re.findall(r"[^\s,;|\[\]'\"]+", label)
        is_several = parts and all(points(part, at) for part in parts) and not points(label, at, ["text"])
        return parts if is_several else [label]

    if all(points(label, at) or split(label, at) == [label] for at in labels for label in labels[at]):
        return labels
    return {at: [part for label in labels[at] for part in split(label, at)] for at in labels}


def _choose_style(
    table: Cells, labels: dict[int, list[str]], choices: Sequence[Choices], width: int
) -> tuple[str, dict[int, set[int]]]:
    """The style, and each labelled row's right choices. If two styles would do, neither is guessed."""
    styles = [table.columns.labels] if table.columns.labels else LABEL_STYLES
    readings: dict[str, dict[int, set[int]]] = {style: {} for style in styles}
    for style in styles:
        for at in labels:
            pointed = [_point(label, choices[at], style, width) for label in labels[at]]
            if None not in pointed:
                readings[style][at] = {index for index in pointed if index is not None}
    faults = {style: [at for at in labels if at not in readings[style]] for style in styles}
    style = min(styles, key=lambda style: len(faults[style]))
    column = table.header.roles["label"][0]

    def offer(style: str, misfits: list[int]) -> str:
        spelt = ",".join(sorted({label[:40] for at in misfits for label in labels[at]})[:5])
        left_out = f"{len(misfits):,} of {len(labels):,} rows, from row {table.rows[misfits[0]]}"
        return f"columns.unlabelled=[{spelt}] leaves out {left_out}, and reads the rest as {_meaning(table, style)}"

    for other in styles:
        # Leaving out one style's misfits, such as ties, would decide for it, though the other may be the right one.
        misfits = [at for at in faults[style] if at in readings[other]]
        other_misfits = [at for at in faults[other] if at in readings[style]]
        are_slips = len(misfits) == 1 or 10 * len(misfits) <= len(other_misfits)
        if misfits and not (are_slips and table.columns.skip_bad_rows):
            raise InputError(
                f"the labels in {column!r} are neither all {style} nor all {other}. Which of them point to no choice, "
                f"as a tie does? {offer(style, misfits)}; {offer(other, other_misfits)}"
            )
    reason = f"labels are read as {style}" if readings[style] else NO_STYLE
    spelled = {table.rows[at]: ", ".join(labels[at])[:40] for at in faults[style]}
    refuse_rows({row: f"the label {label!r} points to no choice ({reason})" for row, label in spelled.items()})
    for other in styles:
        # A style that fails on far fewer rows than it would by chance may be the right one, with a slip.
        if readings[other] != readings[style] and len(faults[other]) < len(labels) / width / 10:
            but = f" with a mistake in row {table.rows[faults[other][0]]}" if faults[other] else ""
            raise InputError(
                f"the labels in {column!r} could be {style}, or {other}{but}; "
                f"say which with columns.labels={style} or columns.labels={other}"
            )
    return style, readings[style]
