"""Whether the column that was taken for the premise, by its name, holds all of it."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from trainables.data.readers.cells import Cells
from trainables.data.readers.chats import SHARED
from trainables.data.readers.columns import names_of
from trainables.data.readers.header import last_word
from trainables.data.readers.items import Item
from trainables.shared.errors import InputError
from trainables.shared.text import tidy

PARTS = {*names_of("premise"), "text", "passage", "document", "body", "content", "background", "scenario", "history"}


def check_whole_premise(table: Cells, items: Sequence[Item]) -> None:
    """Asks which columns hold the premise, if an unused one looks like a part of it."""
    if table.columns.premise or table.header.roles["premise"] == [SHARED]:
        return
    [taken] = table.header.roles["premise"]
    used = {name for names in table.header.roles.values() for name in names}
    item_of = {row: item for item in items for row, _ in item.rows}
    by_row = [item_of[row] for row in table.rows]
    for name in table.header.names:
        if name not in used and table.header.names.count(name) == 1 and _is_a_part(table, name, by_row):
            raise InputError(
                f"both {taken!r} and {name!r} could be the premise; name one as columns.premise=NAME, "
                f"or join them with columns.premise=[{name},{taken}]"
            )


def _is_a_part(table: Cells, name: str, by_row: Sequence[Item]) -> bool:
    """Whether a column has words that its rows lack, and either the name of a premise or the look of a passage."""
    [taken] = table.header.roles["premise"]
    is_named = last_word(name) in PARTS and name.rpartition(".")[0] == taken.rpartition(".")[0]
    if not is_named and "hypothesis" in table.header.roles:
        return False
    texts = [tidy(cell) if isinstance(cell, str) else "" for cell in table.cells(name)]
    are_new = (
        any(map(str.isalpha, text)) and text not in item.premise and text not in item.hypotheses
        for text, item in zip(texts, by_row, strict=True)
    )
    return len(set(texts)) > 1 and any(are_new) and (is_named or _tells_questions_apart(texts, by_row))


def _tells_questions_apart(texts: Sequence[str], by_row: Sequence[Item]) -> bool:
    """Whether many rows ask the same short question, each about a longer text of its own."""
    premises = [item.premise for item in by_row]
    texts_per_premise = Counter(premise for premise, _ in set(zip(premises, texts, strict=True)))
    repeating = sum(texts_per_premise[premise] > 1 for premise in premises)
    words, asked = (median(len(text.split()) for text in column) for column in (texts, premises))
    return 2 * repeating > len(premises) and words > asked
