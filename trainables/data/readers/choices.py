"""The layout with one row per problem: a premise, its choices, and what says which are right."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from trainables.data.numbers import parse_number
from trainables.data.readers.cells import Cells, as_text, as_texts, parse_written_lists
from trainables.data.readers.faults import each_row
from trainables.data.readers.grades import BY_VOTES, read_votes, shares
from trainables.data.readers.header import last_word
from trainables.data.readers.items import Item
from trainables.data.readers.labels import Choices, read_labels
from trainables.data.readers.lists import are_grades, unpack_choices, with_grades
from trainables.data.readers.premises import read_premises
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


def read_choices(cells: Cells) -> tuple[list[Item], str]:
    """An item for each row of `cells`, and how the labels were understood."""
    premises = read_premises(cells)
    choices, style = _right_and_wrong(cells) if "right" in cells.header.roles else _graded_choices(cells)
    about = zip(cells.rows, _ids(cells), premises, choices, cells.groups(), cells.tags(), strict=True)
    items = [
        Item(
            id=name,
            premise=premise.text,
            passage=premise.passage,
            asks_for=premise.asks_for,
            hypotheses=own.texts,
            grades=own.grades,
            rows=[(row, index) for index in range(len(own.texts))],
            group=group,
            tags=tags,
        )
        for row, name, premise, own, group, tags in about
    ]
    if "votes" in cells.header.roles:
        style = style if any(item.grades for item in items) else BY_VOTES
        items = each_row(cells.rows, _with_votes, items, read_votes(cells))
    # WinoGrande's columns: a sentence with a blank, and the words that could fill it.
    is_sentence = letters_and_digits(cells.header.roles["premise"][0]) == "sentence"
    cells.fills_blank = is_sentence and any(BLANK.search(item.premise) for item in items)
    if cells.fills_blank:
        return each_row(cells.rows, _filled_in, items), f"{style}; {FILLED}"
    return items, style


def _graded_choices(cells: Cells) -> tuple[list[Choices], str]:
    """Each row's choices with their grades, and where those came from."""
    names, numbers = cells.header.roles["choices"], cells.header.of("grade", "rank")
    column = " and ".join(numbers) or cells.header.take("label")
    given = [parse_written_lists(cells.column(names[0]))] if len(names) == 1 else map(cells.column, names)
    choices = each_row(cells.rows, partial(_choices, names, bool(column)), *given)
    if column and (numbers or are_grades(cells, choices, column)):
        cells.refuse_settings(but=("choices", "label", "grade", "rank"), beside="a list of numbers for the choices")
        marks = zip(*map(cells.column, numbers), strict=True) if len(numbers) > 1 else cells.column(column)
        choices = each_row(cells.rows, partial(with_grades, column), choices, marks)
        if cells.columns.rank:
            choices = [row._replace(grades=[-rank for rank in row.grades]) for row in choices]
        best = "lowest" if cells.columns.rank else "highest"
        return choices, f"each choice has a number in {column}, and the {best} is best"
    cells.refuse_settings(but=("choices", "label", "labels", "choice_labels", "unlabelled"), beside="choices")
    if column:
        return read_labels(cells, choices, column)
    return choices, "each choice has its own grade" if any(row.grades for row in choices) else NO_LABELS


def _right_and_wrong(cells: Cells) -> tuple[list[Choices], str]:
    """Each row's choices, from columns such as chosen and rejected, and how they were understood."""
    cells.refuse_settings(but=("right", "wrong"), beside="columns of right and wrong hypotheses")
    ties = _equal_scores(cells)
    choices = each_row(cells.rows, _right_then_wrong, _pooled(cells, "right"), _pooled(cells, "wrong"), ties)
    style = "each right hypothesis outranks each wrong one"
    if any(_is_separated(cells, name) for name in cells.header.of("right", "wrong")):
        style += ", and semicolons separate them"
    return choices, f"{style}, but equal scores are a tie" if any(ties) else style


def _equal_scores(cells: Cells) -> list[bool]:
    """Whether each row's pair is a tie, by columns such as score_chosen and score_rejected."""
    header, ties = cells.header, []
    right, wrong = last_word(header.roles["right"][0]), last_word(header.roles["wrong"][0])
    scores = {letters_and_digits(name): name for name in header.unused if SCORE.search(name.lower())}
    for spelt, name in scores.items():
        rival = scores.get(spelt.replace(right, wrong), name)
        if rival != name:
            are_equal = list(map(_are_equal_numbers, cells.column(name), cells.column(rival)))
            if not all(are_equal):  # else they are mere placeholders
                header.roles.setdefault("scores", []).extend([name, rival])
                ties.append(are_equal)
    return list(map(all, zip(*ties, strict=True))) if ties else [False] * len(cells.rows)


def _are_equal_numbers(*scores: object) -> bool:
    first, second = (parse_number(str(score), decimal_comma=True) for score in scores)
    return first is not None and first == second


def _pooled(cells: Cells, role: str) -> list[list[str]]:
    """Each row's texts in all the columns of a role. A cell holds one, a list, or texts between semicolons."""
    pooled: list[list[str]] = [[] for _ in cells.rows]
    for name in cells.header.roles[role]:
        column = parse_written_lists(cells.column(name))
        if _is_separated(cells, name):
            column = [cell.split(";") if isinstance(cell, str) else cell for cell in column]
        for at, texts in enumerate(each_row(cells.rows, partial(as_texts, column=name), column)):
            pooled[at] += texts
    return pooled


def _is_separated(cells: Cells, name: str) -> bool:
    """Whether semicolons divide the texts of a column with a plural name, as in TruthfulQA's "Correct Answers"."""
    is_plural = PLURAL.fullmatch(letters_and_digits(name))
    return bool(is_plural) and any(isinstance(cell, str) and ";" in cell for cell in cells.column(name))


def _right_then_wrong(right: list[str], wrong: list[str], is_tie: bool) -> Choices:
    if not right or not wrong:
        raise InputError(f"it has no {'wrong' if right else 'right'} hypothesis")
    return Choices([*right, *wrong], [], [0.0 if is_tie else 1.0] * len(right) + [0.0] * len(wrong))


def _choices(names: Sequence[str], has_label: bool, *given: Any) -> Choices:
    """A row's choices, from a cell for each or one cell for all."""
    choices = Choices(list(given), ["" if name.isdecimal() else name.casefold() for name in names], [])
    if len(names) == 1:
        choices = unpack_choices(given[0], names[0], has_label)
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


def _ids(cells: Cells) -> list[str]:
    """The file's own ids if they tell all rows apart, else numbers from 1."""
    ids = cells.keys("id")
    if all(re.fullmatch(r"\d+\.0", name) for name in ids):  # as pandas writes them
        ids = [name.removesuffix(".0") for name in ids]
    if all(ids) and len(set(ids)) == len(ids):
        return ids
    if cells.columns.id:
        uses = Counter(ids)
        row = next(row for row, name in zip(cells.rows, ids, strict=True) if not name or uses[name] > 1)
        raise InputError(f"row {row}: the id is empty or repeated")
    cells.header.roles.pop("id", None)
    return [str(number) for number in range(1, len(ids) + 1)]


def _filled_in(item: Item) -> Item:
    """A Winograd schema, with each choice put into the blank. Twins differ in a word or two, or in their ids' end."""
    parts = BLANK.split(item.premise)
    if len(parts) != 2:
        raise InputError(f"the sentence needs exactly one blank (_), not {len(parts) - 1}")
    choices, words = frozenset(item.hypotheses), item.premise.split()
    stem_of_id = re.sub(r"(?<=\w{20})-[12]$", "", item.id)
    twins: list[Hashable] = [(choices, *words[:3]), (choices, *words[-3:]), ("twins", stem_of_id)]
    return replace(item, hypotheses=[choice.join(parts) for choice in item.hypotheses], kin=twins)
