"""The layout with one row per problem: a premise, its choices, and what says which are right."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from trainables.data.readers.cells import Cells, as_text, parse_written_lists
from trainables.data.readers.faults import each_row
from trainables.data.readers.header import last_word
from trainables.data.readers.items import Item
from trainables.data.readers.labels import Choices, read_labels
from trainables.data.readers.lists import are_grades, as_grade, as_hypotheses, unpack_choices, with_grades
from trainables.data.readers.premises import read_premises
from trainables.data.readers.votes import read_votes, shares
from trainables.problem import VOTES, are_votes
from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits

BLANK = re.compile(r"(?<!\w)_+(?!\w)")
FILLED = "the premise is the sentence with its blank, and a hypothesis is that sentence filled in"
NO_LABELS = (
    "no column of labels; name one as columns.label=NAME, their file as columns.label_file=FILE, "
    "or each choice's numbers as columns.grade, columns.rank or columns.votes"
)
SCORE = re.compile(r"score|rating|grade|reward")
PLURAL = re.compile(r".*(answer|positive|negative|distractor)s")


def read_choices(table: Cells) -> tuple[list[Item], str]:
    """The items, and how the labels were understood."""
    premises = read_premises(table)
    choices, grades, style = _graded_choices(table)
    texts = hypotheses = [row.texts for row in choices]
    # WinoGrande's columns: a sentence with a blank, and the words that could fill it.
    is_sentence = letters_and_digits(table.header.roles["premise"][0]) == "sentence"
    table.fills_blank = is_sentence and any(BLANK.search(premise.text) for premise in premises)
    if table.fills_blank:
        hypotheses = each_row(table.rows, _fill, (premise.text for premise in premises), texts)
    about = zip(table.rows, _ids(table), premises, hypotheses, grades, table.groups(), table.tags(), strict=True)
    items = [
        Item(
            id=name,
            premise=premise.text,
            passage=premise.passage,
            hypotheses=own,
            grades=marks,
            rows=[(row, index) for index in range(len(own))],
            asks_for=premise.asks_for,
            group=group,
            tags=tags,
        )
        for row, name, premise, own, marks, group, tags in about
    ]
    if "votes" in table.header.roles:
        style = style if any(grades) else "the grades are the shares of the votes"
        items = each_row(table.rows, _with_votes, items, read_votes(table))
    if table.fills_blank:
        for item, words in zip(items, texts, strict=True):
            item.kin = _twin_keys(item, frozenset(words))
    return items, f"{style}; {FILLED}" if table.fills_blank else style


def _graded_choices(table: Cells) -> tuple[list[Choices], list[list[float]], str]:
    """Each row's choices and their grades, and where those came from."""
    roles = table.header.roles
    if "right" in roles:
        table.refuse_settings(but=("right", "wrong"), beside="columns of right and wrong hypotheses")
        right, wrong = (_pooled(table, roles[role]) for role in ("right", "wrong"))
        choices = each_row(table.rows, _right_then_wrong, right, wrong)
        style = "each right hypothesis outranks each wrong one"
        if any(_separator(table, name) for name in (*roles["right"], *roles["wrong"])):
            style += ", and semicolons separate them"
        ties = _equal_scores(table)
        grades = [[0.0] * len(row.texts) if ties[at] else row.grades for at, row in enumerate(choices)]
        return choices, grades, f"{style}, but equal scores are a tie" if any(ties) else style
    names = roles["choices"]
    numbers = roles.get("grade") or roles.get("rank") or []
    column = " and ".join(numbers) or table.header.take("label")
    cells = [parse_written_lists(table.column(names[0]))] if len(names) == 1 else map(table.column, names)
    choices = each_row(table.rows, partial(_choices, names, bool(column)), *cells)
    if column and (numbers or are_grades(table, choices, column)):
        table.refuse_settings(but=("choices", "label", "grade", "rank"), beside="a list of numbers for the choices")
        marks = zip(*map(table.column, numbers), strict=True) if len(numbers) > 1 else table.column(column)
        graded = each_row(table.rows, partial(with_grades, column), choices, marks)
        sign, best = (-1, "lowest") if "rank" in roles else (1, "highest")
        grades = [[sign * grade for grade in row.grades] for row in graded]
        return choices, grades, f"each choice has a number in {column}, and the {best} is best"
    table.refuse_settings(but=("choices", "label", "labels", "choice_labels", "unlabelled"), beside="choices")
    if column:
        return choices, *read_labels(table, choices, column)
    grades = [row.grades for row in choices]
    return choices, grades, "each choice has its own grade" if any(grades) else NO_LABELS


def _equal_scores(table: Cells) -> list[bool]:
    """Whether each row's pair is a tie, by columns such as score_chosen and score_rejected."""
    header, ties = table.header, []
    right, wrong = last_word(header.roles["right"][0]), last_word(header.roles["wrong"][0])
    scores = {letters_and_digits(name): name for name in header.unused if SCORE.search(name.lower())}
    for spelt, name in scores.items():
        rival = scores.get(spelt.replace(right, wrong), name)
        if rival != name:
            pairs = zip(table.column(name), table.column(rival), strict=True)
            numbers = [(as_grade(str(first)), as_grade(str(second))) for first, second in pairs]
            are_equal = [first is not None and first == second for first, second in numbers]
            if not all(are_equal):  # else they are mere placeholders
                header.roles.setdefault("scores", []).extend([name, rival])
                ties.append(are_equal)
    return [bool(ties) and all(column[at] for column in ties) for at in range(len(table.rows))]


def _pooled(table: Cells, names: Sequence[str]) -> list[list[str]]:
    """Each row's texts in any of these columns."""
    columns = []
    for name in names:
        read = partial(as_hypotheses, column=name, separator=_separator(table, name))
        columns.append(each_row(table.rows, read, parse_written_lists(table.column(name))))
    return [[text for texts in row for text in texts] for row in zip(*columns, strict=True)]


def _separator(table: Cells, name: str) -> str:
    """What divides the texts in a column with a plural name, as in TruthfulQA's "Correct Answers"."""
    has_semicolons = any(isinstance(cell, str) and ";" in cell for cell in table.column(name))
    return ";" if PLURAL.fullmatch(letters_and_digits(name)) and has_semicolons else ""


def _right_then_wrong(right: list[str], wrong: list[str]) -> Choices:
    if not right or not wrong:
        raise InputError(f"it has no {'wrong' if right else 'right'} hypothesis")
    return Choices([*right, *wrong], [], [1.0] * len(right) + [0.0] * len(wrong))


def _choices(names: Sequence[str], has_label: bool, *cells: Any) -> Choices:
    """A row's choices, from a cell for each or one cell for all."""
    choices = Choices(list(cells), ["" if name.isdecimal() else name.casefold() for name in names], [])
    if len(names) == 1:
        choices = unpack_choices(cells[0], names[0], has_label)
    texts = [as_text(cell, names[min(index, len(names) - 1)]) for index, cell in enumerate(choices.texts)]
    while texts and not texts[-1]:
        texts.pop()
    if "" in texts or len(texts) < 2:
        raise InputError(f"choice number {[*texts, ''].index('') + 1} is empty")
    return Choices(texts, choices.keys, choices.grades[: len(texts)])


def _with_votes(item: Item, votes: list[float]) -> Item:
    """The item with its votes, which also grade it if it has no label."""
    if not (item.grades or votes):
        return item
    if not are_votes(votes, len(item.hypotheses)):
        raise InputError(f"it needs {VOTES}")
    return replace(item, votes=votes, grades=item.grades or shares(votes))


def _twin_keys(item: Item, choices: frozenset[str]) -> list[Hashable]:
    """Winograd twins differ in a word or two, and their ids in the last digit."""
    words = item.premise.split()
    stem_of_id = re.sub(r"(?<=\w{20})-[12]$", "", item.id)
    return [(choices, " ".join(words[:3])), (choices, " ".join(words[-3:])), ("twins", stem_of_id)]


def _ids(table: Cells) -> list[str]:
    """The file's own ids if they tell all rows apart, else numbers from 1."""
    ids = table.keys("id")
    if all(re.fullmatch(r"\d+\.0", name) for name in ids):  # as pandas writes them
        ids = [name.removesuffix(".0") for name in ids]
    if all(ids) and len(set(ids)) == len(ids):
        return ids
    if table.columns.id:
        uses = Counter(ids)
        row = next(row for row, name in zip(table.rows, ids, strict=True) if not name or uses[name] > 1)
        raise InputError(f"row {row}: the id is empty or repeated")
    table.header.roles.pop("id", None)
    return [str(number) for number in range(1, len(ids) + 1)]


def _fill(sentence: str, choices: Sequence[str]) -> list[str]:
    parts = BLANK.split(sentence)
    if len(parts) != 2:
        raise InputError(f"the sentence needs exactly one blank (_), not {len(parts) - 1}")
    return [choice.join(parts) for choice in choices]
