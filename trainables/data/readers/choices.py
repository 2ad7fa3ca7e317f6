"""The layout with one row per problem: a premise, its choices, and a label that points to the right one."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np

from trainables.data.readers.cells import Cells, as_label, as_text
from trainables.data.readers.columns import LABEL_STYLES
from trainables.data.readers.items import UNLABELLED, Item, group_relatives
from trainables.data.readers.text import letters_and_digits, loosely
from trainables.data.readers.votes import read_votes, shares
from trainables.errors import InputError
from trainables.problem import VOTES, are_votes

BLANK = re.compile(r"(?<!\w)_+(?!\w)")
# Choices that more problems share are a fixed scale, such as yes and no, and do not make them relatives.
MOST_RELATIVES = 10
FILLED = "the premise is the sentence with its blank, and a hypothesis is that sentence filled in"


def read_choices(table: Cells) -> tuple[list[Item], str]:
    """The items, and how the labels were understood."""
    premises, asks_for = table.premises()
    choices, keys = zip(*_choices(table), strict=True)
    answers, style = _answers(table, choices, keys)
    # WinoGrande's columns: a sentence with a blank, and the words that could fill it.
    is_sentence = letters_and_digits(table.header.roles["premise"][0]) == "sentence"
    blanks = table.fills_blank = is_sentence and any(map(BLANK.search, premises))
    about = zip(
        table.rows, _ids(table), premises, choices, answers, asks_for, table.groups(), table.tags(), strict=True
    )
    items = [
        Item(
            id=name,
            premise=premise,
            hypotheses=_fill(premise, texts, row) if blanks else texts,
            grades=[] if answer is None else [int(index == answer) for index in range(len(texts))],
            rows=[(row, index) for index in range(len(texts))],
            asks_for=asks,
            group=group,
            tags=tags,
        )
        for row, name, premise, texts, answer, asks, group, tags in about
    ]
    if "votes" in table.header.roles:
        items = list(map(_with_votes, items, read_votes(table)))
        style = style if "label" in table.header.roles else "the grades are the shares of the votes"
    uses = Counter(map(frozenset, choices))

    def group_keys(item: Item, texts: list[str]) -> Iterator[Hashable]:
        """What the item has in common with those that belong in its group."""
        yield loosely(item.premise)
        if blanks:  # Twins differ in a word or two, and their ids in the last digit.
            words = item.premise.split()
            yield frozenset(texts), " ".join(words[:3])
            yield frozenset(texts), " ".join(words[-3:])
            yield "twins", re.sub(r"(?<=\w{20})-[12]$", "", item.id)
        elif uses[frozenset(texts)] <= MOST_RELATIVES:  # as Balanced COPA's mirrored items
            yield frozenset(texts)

    group_relatives(items, map(group_keys, items, choices))
    return items, f"{style}; {FILLED}" if blanks else style


def _with_votes(item: Item, votes: list[float]) -> Item:
    """The item with its votes, which also grade it if it has no label."""
    if not (item.grades or votes):
        return item
    if not are_votes(votes, len(item.hypotheses)):
        raise InputError(f"row {item.rows[0][0]}: it needs {VOTES}")
    return replace(item, votes=votes, grades=item.grades or shares(votes))


def _choices(table: Cells) -> Iterator[tuple[list[str], list[str]]]:
    """Each row's choices, and their own names: those of their columns, or keys such as ARC gives them."""
    names = table.header.roles["choices"]
    columns = ["" if name.isdecimal() else name.casefold() for name in names]
    for row, cells in zip(table.rows, zip(*map(table.cells, names), strict=True), strict=True):
        keys = columns
        if len(names) == 1:
            cells, keys = _unpack(cells[0], row, names[0])
        texts = [as_text(cell, row, names[min(index, len(names) - 1)]) for index, cell in enumerate(cells)]
        while texts and not texts[-1]:
            texts.pop()
        if "" in texts or len(texts) < 2:
            raise InputError(f"row {row}: choice number {[*texts, ''].index('') + 1} is empty")
        yield texts, keys


def _unpack(cell: Any, row: int, column: str) -> tuple[tuple[Any, ...], list[str]]:
    """The choices in one cell, and their keys. It holds a list, lists of texts and labels, or texts by their keys."""
    keys: Any = []
    if isinstance(cell, dict) and "text" in cell:
        keys, cell = cell.get("label", []), cell["text"]
    elif isinstance(cell, dict):
        keys, cell = list(cell), list(cell.values())
    if not isinstance(cell, list | np.ndarray):
        raise InputError(f"row {row}: {column} is not a list; give each choice a column of its own")
    return tuple(cell), [str(key).casefold() for key in keys]


def _ids(table: Cells) -> list[str]:
    """The file's own ids if they tell all rows apart, else numbers from 1."""
    ids = table.texts(table.header.take("id"))
    if all(ids) and len(set(ids)) == len(ids):
        return ids
    if table.columns.id:
        uses = Counter(ids)
        row = next(row for row, name in zip(table.rows, ids, strict=True) if not name or uses[name] > 1)
        raise InputError(f"row {row}: the id is empty or repeated")
    table.header.roles.pop("id", None)
    return [str(number) for number in range(1, len(ids) + 1)]


def _fill(sentence: str, choices: Sequence[str], row: int) -> list[str]:
    parts = BLANK.split(sentence)
    if len(parts) != 2:
        raise InputError(f"row {row}: the sentence needs exactly one blank (_), not {len(parts) - 1}")
    return [choice.join(parts) for choice in choices]


def _answers(table: Cells, choices: Sequence[list[str]], keys: Sequence[list[str]]) -> tuple[list[int | None], str]:
    """Each row's right choice, under the one style that makes sense of every label."""
    column = table.header.take("label")
    width = max(len(table.header.roles["choices"]), *map(len, choices))
    places = {
        "0-based": {str(index): index for index in range(width)},
        "1-based": {str(index + 1): index for index in range(width)},
        "letters": {letter: index for index, letter in enumerate(ascii_lowercase[:width])},
    }

    def point(label: str, at: int, style: str) -> int | None:
        """The choice that a row's label points to in a style, if any."""
        if style == "text":
            spelled = choices[at] if label in choices[at] else [choice.casefold() for choice in choices[at]]
            return next((index for index, text in enumerate(spelled) if text in (label, label.casefold())), None)
        label = as_label(label).strip("()")
        return keys[at].index(label) if label in keys[at] else places[style].get(label)

    absent = {*UNLABELLED, *map(as_label, table.columns.unlabelled)}
    labels = enumerate(table.texts(column))
    labelled = {at: label for at, label in labels if as_label(label) not in absent or label in choices[at]}
    if not labelled:
        return [None] * len(choices), "no labels" if column else "no column of labels; name one as columns.label=NAME"
    styles = [table.columns.labels] if table.columns.labels else LABEL_STYLES
    readings = {style: {at: point(label, at, style) for at, label in labelled.items()} for style in styles}
    faults = {style: [at for at, answer in answers.items() if answer is None] for style, answers in readings.items()}
    style = min(styles, key=lambda style: len(faults[style]))
    if faults[style]:
        at, makes_sense = faults[style][0], len(faults[style]) < len(labelled)
        reason = f"labels are read as {style}" if makes_sense else "it is no number in range, letter or choice's text"
        raise InputError(f"row {table.rows[at]}: the label {labelled[at][:40]!r} points to no choice ({reason})")
    for other in styles:
        # A style that fails on far fewer rows than it would by chance may be the right one, with a slip.
        if readings[other] != readings[style] and len(faults[other]) < len(labelled) / width / 10:
            but = f" with a mistake in row {table.rows[faults[other][0]]}" if faults[other] else ""
            raise InputError(
                f"the labels in {column!r} could be {style}, or {other}{but}; "
                f"say which with columns.labels={style} or columns.labels={other}"
            )
    for at, answer in readings[style].items():
        if (answer or 0) >= len(choices[at]):
            raise InputError(f"row {table.rows[at]}: the right answer is empty (label {labelled[at]}, read as {style})")
    by_name = style != "text" and all(as_label(label).strip("()") in keys[at] for at, label in labelled.items())
    return [readings[style].get(at) for at in range(len(choices))], f"labels are {'names' if by_name else style}"
