"""Cells that hold several hypotheses, in the forms that data sets and their exports give them."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from trainables.data.readers.cells import LIST, Cells, as_label, as_list, as_texts
from trainables.data.readers.columns import NUMBERED_CHOICE
from trainables.data.readers.faults import each_row
from trainables.data.readers.labels import Choices
from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits

# The fields of a choice that is a record.
TEXT_KEYS = ("text", "choices")
GRADE_KEYS = ("grade", "score", "correct", "is_correct", "labels")
MARKS = {"false": 0.0, "true": 1.0}


def as_hypotheses(cell: Any, column: str, *, separator: str = "") -> list[str]:
    """The hypotheses in a cell: one text, a list, or texts between separators."""
    if isinstance(cell, str) and separator:
        cell = cell.split(separator)
    return as_texts(cell, column)


def unpack_choices(cell: Any, column: str, has_label: bool) -> Choices:
    """The choices in one cell: a list of texts or of records, lists of texts and labels, or a map."""
    are_records = isinstance(cell, LIST) and all(isinstance(record, dict) for record in cell)
    if are_records and any("text" in record for record in cell):
        fields = dict.fromkeys(field for record in cell for field in record)
        cell = {field: [record.get(field) for record in cell] for field in fields}
    keys: Any = []
    grades: Any = []
    if isinstance(cell, dict) and _first_list(cell, TEXT_KEYS):
        keys, grades, cell = _first_list(cell, ("label",)), _first_list(cell, GRADE_KEYS), _first_list(cell, TEXT_KEYS)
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
    grades = [grade for grade in (as_grade(str(value)) for value in choices.values()) if grade is not None]
    if len(grades) < len(choices):
        return False
    matches = (NUMBERED_CHOICE.fullmatch(letters_and_digits(key)) for key in choices)
    places = [match[2] for match in matches if match]
    are_names = len(places) == len(choices) and ("a" in places or "1" in places)
    return not are_names or (not has_label and all(0 <= grade <= 1 for grade in grades))


def are_grades(table: Cells, choices: Sequence[Choices], column: str) -> bool:
    """Whether a column of labels holds a grade for each choice, and not the numbers of the right ones."""
    lists = each_row(table.rows, partial(as_list, column=column), table.column(column))
    filled = [([as_grade(text) for text in texts], row) for texts, row in zip(lists, choices, strict=True) if texts]
    one_each = [numbers for numbers, row in filled if len(numbers) == len(row.texts) and None not in numbers]
    if table.columns.labels or table.columns.choice_labels or 2 * len(one_each) <= len(filled):
        return False

    def is_an_order(numbers: list[float | None]) -> bool:
        return any(set(numbers) == set(range(first, first + len(numbers))) for first in (0, 1))

    if all(set(numbers) <= {0, 1} for numbers in one_each) or not all(map(is_an_order, one_each)):
        return True
    raise InputError(
        f"the lists in {column!r} could be grades, ranks, or the numbers of the choices; if the highest is best, "
        f"set columns.grade={column}, and if the lowest is, columns.rank={column}"
    )


def with_grades(column: str, choices: Choices, cell: Any) -> Choices:
    texts = as_list(cell, column)
    grades = [grade for grade in map(as_grade, texts) if grade is not None]
    if texts and not len(grades) == len(texts) == len(choices.texts):
        raise InputError(f"{column} needs one number for each choice")
    return choices._replace(grades=grades)


def as_grade(text: str) -> float | None:
    try:
        grade = float(MARKS.get(as_label(text), as_label(text)))
    except ValueError:
        return None
    return grade if math.isfinite(grade) else None
