"""Each row's premise, and whether the column that was taken for it, by its name, holds all of it."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from trainables.data.readers.cells import LIST, Cells, as_texts, parse_written_lists
from trainables.data.readers.chats import SHARED, turn_records, with_earlier_turns
from trainables.data.readers.faults import each_row, refuse_rows
from trainables.data.readers.header import PREMISE_PARTS, last_word
from trainables.data.readers.items import Item
from trainables.problem import ASKS_FOR
from trainables.shared.chat import join_texts
from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits, tidy


class Premise(NamedTuple):
    text: str
    passage: str  # of a premise that joins several columns, the longest that is no question
    asks_for: str | None


def read_premises(cells: Cells) -> list[Premise]:
    """The premise of each row of the table."""
    asks_for = _read_asks_for(cells)
    cells.header.take("premise", required=True)
    parts = []
    for name in cells.header.roles["premise"]:
        sentences = each_row(cells.rows, partial(as_texts, column=name), parse_written_lists(cells.column(name)))
        parts.append(list(map(join_texts, sentences)))
    texts = cells.required("premise", list(map(join_texts, zip(*parts, strict=True))))
    passages = max(parts, key=_likeness_to_passages) if len(parts) > 1 else cells.texts(None)
    return list(map(Premise, with_earlier_turns(cells, texts), passages, asks_for))


def _likeness_to_passages(texts: Sequence[str]) -> tuple[bool, int]:
    are_questions = all(text.endswith("?") for text in texts)
    return not are_questions, sum(map(len, texts))


def _read_asks_for(cells: Cells) -> list[str | None]:
    # In SuperGLUE the question is "cause" or "effect". Elsewhere it is the premise.
    for name in cells.header.free:
        is_question = letters_and_digits(name) == "question" and not cells.header.take("asks_for")
        if is_question and 2 * sum(text.lower() in ASKS_FOR for text in cells.texts(name)) >= len(cells.rows):
            cells.header.roles["asks_for"] = [name]
    words = [text.lower() for text in cells.texts(cells.header.take("asks_for"))]
    faulty = {row: word for row, word in zip(cells.rows, words, strict=True) if word not in (*ASKS_FOR, "")}
    refuse_rows({row: f"a problem asks for cause or effect, not {word[:40]!r}" for row, word in faulty.items()})
    return [word or None for word in words]


def check_whole_premise(cells: Cells, items: Sequence[Item]) -> None:
    """Asks which columns hold the premise of the `items`, if an unused one looks like a part of it."""
    if cells.columns.premise or cells.header.roles["premise"] == [SHARED]:
        return
    [taken] = cells.header.roles["premise"]
    item_of = {row: item for item in items for row, _ in item.rows}
    by_row = [item_of[row] for row in cells.rows]
    for name in cells.header.unused:
        if cells.header.names.count(name) == 1 and _is_a_part(cells, name, by_row):
            raise InputError(
                f"both {taken!r} and {name!r} could be the premise; name one as columns.premise=NAME, "
                f"or join them with columns.premise=[{name},{taken}]"
            )


def _is_a_part(cells: Cells, name: str, by_row: Sequence[Item]) -> bool:
    """Whether a column has words that its rows lack, and either the name of a premise or the look of a passage."""
    [taken] = cells.header.roles["premise"]
    is_named = last_word(name) in PREMISE_PARTS and name.rpartition(".")[0] == taken.rpartition(".")[0]
    if not is_named and "hypothesis" in cells.header.roles:
        return False
    texts = [_opening(cell) if is_named or isinstance(cell, str) else "" for cell in cells.column(name)]
    has_new_words = any(
        any(map(str.isalpha, text)) and text not in item.premise and text not in item.hypotheses
        for text, item in zip(texts, by_row, strict=True)
    )
    return len(set(texts)) > 1 and has_new_words and (is_named or _tells_questions_apart(texts, by_row))


def _opening(cell: Any) -> str:
    """A cell's text, or the first of its sentences or turns."""
    turns = turn_records(cell)
    if turns:
        cell = turns[0].get("content") or turns[0].get("value")
    elif isinstance(cell, LIST) and len(cell):
        cell = cell[0]
    return tidy(cell) if isinstance(cell, str) else ""


def _tells_questions_apart(texts: Sequence[str], by_row: Sequence[Item]) -> bool:
    """Whether many rows ask the same short question, each about a longer text of its own."""
    premises = [item.premise for item in by_row]
    texts_per_premise = Counter(premise for premise, _ in set(zip(premises, texts, strict=True)))
    repeating = sum(texts_per_premise[premise] > 1 for premise in premises)
    are_longer = median(len(text.split()) for text in texts) > median(len(text.split()) for text in premises)
    return 2 * repeating > len(premises) and are_longer
