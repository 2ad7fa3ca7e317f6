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
Labels = dict[int, list[str]]  # of each labelled row, by its place in the table
Answers = dict[int, set[int]]  # the places of each such row's right choices


class Choices(NamedTuple):
    """One row's choices. It may give them names, such as A and B, or grades."""

    texts: list[str]
    keys: list[str]
    grades: list[float]


def read_labels(cells: Cells, choices: Sequence[Choices], column: str) -> tuple[list[Choices], str]:
    """Each row's `choices`, graded by its label in `column` if it has one, and how the labels were understood."""
    absent = {*UNLABELLED, *map(as_label, cells.columns.unlabelled)} - set(cells.columns.choice_labels)
    labels: Labels = {}
    for at, texts in enumerate(cells.map(partial(as_texts, column=column), column)):
        texts = [text for text in texts if as_label(text) not in absent or text in choices[at].texts]
        if texts:
            labels[at] = texts
    if not labels:
        return list(choices), "no labels"
    answers, style = (_by_given_labels if cells.columns.choice_labels else _by_style)(cells, labels, choices)
    graded = list(choices)
    for at, right in answers.items():
        graded[at] = choices[at]._replace(grades=[int(index in right) for index in range(len(choices[at].texts))])
    return graded, style


def _by_style(cells: Cells, labels: Labels, choices: Sequence[Choices]) -> tuple[Answers, str]:
    width = max(len(cells.header.roles["choices"]), *(len(row.texts) for row in choices))
    labels = _split_several(labels, choices, width)
    style, answers = _choose_style(cells, labels, choices, width)
    beyond = {cells.rows[at]: ", ".join(labels[at]) for at in answers if max(answers[at]) >= len(choices[at].texts)}
    refuse_rows({row: f"the right answer is empty (label {label}, read as {style})" for row, label in beyond.items()})
    by_name = style != "text" and all(_bare(label) in choices[at].keys for at in labels for label in labels[at])
    if by_name or not style.endswith("based"):
        return answers, f"labels are {'names' if by_name else style}"
    # No file can tell this from one whose labels run the other way.
    return answers, f"labels are {_meaning(cells, style)} (if not, list each choice's label in columns.choice_labels)"


def _meaning(cells: Cells, style: str) -> str:
    """The style, and for numbers, which choice a 1 points to."""
    if not style.endswith("based"):
        return style
    names = cells.header.roles["choices"]
    return f"{style}, so 1 means {(names if len(names) > 1 else ORDINALS)[_places(style, 2)['1']]}"


def _by_given_labels(cells: Cells, labels: Labels, choices: Sequence[Choices]) -> tuple[Answers, str]:
    """Reads the labels as `columns.choice_labels` says, which gives each choice's label in order."""
    given = list(map(as_label, cells.columns.choice_labels))
    if len(set(given)) < max(len(given), *(len(row.texts) for row in choices)):
        raise InputError("columns.choice_labels needs a label of its own for each choice")

    def point(at: int) -> set[int]:
        right = set(map(as_label, labels[at]))
        unknown = right.difference(given[: len(choices[at].texts)])
        if unknown:
            raise InputError(f"the label {min(unknown)[:40]!r} is not among columns.choice_labels")
        return set(map(given.index, right))

    answers = dict(zip(labels, each_row([cells.rows[at] for at in labels], point, labels), strict=True))
    return answers, f"the choices' labels are {', '.join(cells.columns.choice_labels)}, in that order"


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


def _split_several(labels: Labels, choices: Sequence[Choices], width: int) -> Labels:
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


def _choose_style(cells: Cells, labels: Labels, choices: Sequence[Choices], width: int) -> tuple[str, Answers]:
    """The style, and each labelled row's right choices. If two styles would do, neither is guessed."""
    styles = [cells.columns.labels] if cells.columns.labels else LABEL_STYLES
    readings: dict[str, Answers] = {style: {} for style in styles}
    for style in styles:
        for at in labels:
            pointed = [_point(label, choices[at], style, width) for label in labels[at]]
            if None not in pointed:
                readings[style][at] = {index for index in pointed if index is not None}
    faults = {style: [at for at in labels if at not in readings[style]] for style in styles}
    style = min(styles, key=lambda style: len(faults[style]))
    column = cells.header.roles["label"][0]
    for other in styles:
        # Leaving out one style's misfits, such as ties, would decide for it, though the other may be the right one.
        misfits = {at: labels[at] for at in faults[style] if at in readings[other]}
        other_misfits = {at: labels[at] for at in faults[other] if at in readings[style]}
        are_slips = len(misfits) == 1 or 10 * len(misfits) <= len(other_misfits)
        if misfits and not (are_slips and cells.columns.skip_bad_rows):
            raise InputError(
                f"the labels in {column!r} are neither all {style} nor all {other}. Which of them point to no choice, "
                f"as a tie does? {_offer(cells, style, misfits)}; {_offer(cells, other, other_misfits)}"
            )
    reason = f"labels are read as {style}" if readings[style] else NO_STYLE
    spelled = {cells.rows[at]: ", ".join(labels[at])[:40] for at in faults[style]}
    refuse_rows({row: f"the label {label!r} points to no choice ({reason})" for row, label in spelled.items()})
    for other in styles:
        # A style that fails on far fewer rows than it would by chance may be the right one, with a slip.
        if readings[other] != readings[style] and len(faults[other]) < len(labels) / width / 10:
            but = f" with a mistake in row {cells.rows[faults[other][0]]}" if faults[other] else ""
            raise InputError(
                f"the labels in {column!r} could be {style}, or {other}{but}; "
                f"say which with columns.labels={style} or columns.labels={other}"
            )
    return style, readings[style]


def _offer(cells: Cells, style: str, misfits: Labels) -> str:
    """The setting that leaves out the labels that do not fit a style, and what it would mean."""
    spelt = sorted({label[:40] for of_row in misfits.values() for label in of_row})
    left_out = f"{len(misfits):,} of {len(cells.rows):,} rows, from row {cells.rows[min(misfits)]}"
    setting = f"columns.unlabelled=[{','.join(spelt[:5])}]"
    return f"{setting} leaves out {left_out}, and reads the rest as {_meaning(cells, style)}"
