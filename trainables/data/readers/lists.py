"""Cells that hold several hypotheses, in the forms that data sets and their exports give them."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from trainables.data.numbers import parse_number
from trainables.data.readers.cells import LIST, Cells, as_label, as_list
from trainables.data.readers.header import NUMBERED_CHOICE
from trainables.data.readers.labels import Choices
from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits

# The fields of a choice that is a record.
TEXT_KEYS = ("text", "choices")
GRADE_KEYS = ("grade", "score", "correct", "is_correct", "labels")
MARKS = {"false": 0.0, "true": 1.0}


def unpack_choices(cell: Any, column: str, has_label: bool) -> Choices:
    """The choices in one `cell` of a `column`: a list of texts or of records, lists of texts and labels, or a map.

    Grades among them count only if the table has no label, which `has_label` tells.
    """
    are_records = isinstance(cell, LIST) and all(isinstance(record, dict) for record in cell)
    if are_records and any("text" in record for record in cell):
        fields = dict.fromkeys(field for record in cell for field in record)
        cell = {field: [record.get(field) for record in cell] for field in fields}
    keys: Any = []
    grades: Any = []
    if isinstance(cell, dict) and _first_list(cell, TEXT_KEYS):
        keys, grades = _first_list(cell, ("label",)), _first_list(cell, GRADE_KEYS)
        cell = _first_list(cell, TEXT_KEYS)
    elif isinstance(cell, dict):
        filled = {key: value for key, value in cell.items() if value is not None}  # Parquet gives each row every key
        if _maps_to_grades(filled, has_label):
            cell, grades = list(filled), list(filled.values())
        else:
            keys, cell = list(cell), list(cell.values())
    if not isinstance(cell, LIST):
        raise InputError(f"{column} is not a list; give each choice a column of its own")
    choices = Choices(list(cell), [str(key).casefold() for key in keys], [])
    return choices if has_label else with_grades(column, choices, grades)


def _first_list(record: dict[str, Any], keys: tuple[str, ...]) -> list[Any]:
    return next((list(record[key]) for key in keys if isinstance(record.get(key), LIST)), [])


def _maps_to_grades(choices: dict[str, Any], has_label: bool) -> bool:
    """Whether a map has each grade under its text, and not each text under a name such as A or option1."""
    grades = _numbers(map(str, choices.values()))
    if len(grades) < len(choices):
        return False
    matches = (NUMBERED_CHOICE.fullmatch(letters_and_digits(key)) for key in choices)
    places = [match[2] for match in matches if match]
    are_names = len(places) == len(choices) and ("a" in places or "1" in places)
    return not are_names or (not has_label and all(0 <= grade <= 1 for grade in grades))


def are_grades(cells: Cells, choices: Sequence[Choices], column: str) -> bool:
    """Whether a `column` of labels holds a grade for each of a row's `choices`, and not the right ones' numbers."""
    lists = cells.map(partial(as_list, column=column), column)
    one_each = []
    for texts, row in zip(lists, choices, strict=True):
        if len(texts) == len(row.texts) == len(_numbers(texts)):
            one_each.append(_numbers(texts))
    if cells.columns.labels or cells.columns.choice_labels or 2 * len(one_each) <= sum(map(bool, lists)):
        return False

    def is_an_order(numbers: list[float]) -> bool:
        return any(set(numbers) == set(range(first, first + len(numbers))) for first in (0, 1))

    if all(set(numbers) <= {0, 1} for numbers in one_each) or not all(map(is_an_order, one_each)):
        return True
    raise InputError(
        f"the lists in {column!r} could be grades, ranks, or the numbers of the choices; if the highest is best, "
        f"set columns.grade={column}, and if the lowest is, columns.rank={column}"
    )


def with_grades(column: str, choices: Choices, cell: Any) -> Choices:
    """The `choices`, with the grades that a `cell` of `column` lists."""
    texts = as_list(cell, column)
    grades = _numbers(texts)
    if texts and not len(grades) == len(texts) == len(choices.texts):
        raise InputError(f"{column} needs one number for each choice")
    return choices._replace(grades=grades)


def _numbers(texts: Iterable[str]) -> list[float]:
    """The grades among the texts."""
    grades = (MARKS.get(label, parse_number(label)) for label in map(as_label, texts))
    return [grade for grade in grades if grade is not None]
