"""The layout with one row per premise and hypothesis, with a grade or an NLI label."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from trainables.data.readers.cells import Cells
from trainables.data.readers.faults import refuse_rows
from trainables.data.readers.grades import BY_VOTES, read_grades, read_votes, shares
from trainables.data.readers.items import Item
from trainables.data.readers.premises import Premise, read_premises
from trainables.shared.errors import InputError

# A text and its indented lines. Two that differ in those, as code may, are no repeated judgments of one.
Hypothesis = tuple[str, tuple[str, ...]]


class Judgment(NamedTuple):
    """What one row says."""

    row: int
    id: str
    premise: Premise
    hypothesis: Hypothesis
    grade: float | None
    votes: list[float]
    group: str
    tags: dict[str, str]


def read_judgments(cells: Cells) -> tuple[list[Item], str]:
    """One item for each premise in `cells`, wherever its rows lie, and how the grades were understood."""
    premises = read_premises(cells)
    column = cells.header.take("hypothesis")
    if not column:
        raise InputError(
            "no column holds the hypothesis, and none the choices; name them as columns.hypothesis=NAME, "
            f"columns.choices=[A,B], or columns.right and columns.wrong ({cells.header.listing})"
        )
    of_grades = ("label", "grade", "rank", "best_to_worst", "unlabelled")
    cells.refuse_settings(but=("hypothesis", *of_grades), beside="a column of hypotheses")
    texts = cells.required("hypothesis", cells.texts(column))
    hypotheses = zip(texts, map(_indented_lines, cells.column(column)), strict=True)
    ids = cells.required("id", cells.keys("id")) if cells.columns.id else cells.texts(None)
    grades, style = read_grades(cells)
    votes = read_votes(cells)
    by_votes = "votes" in cells.header.roles and all(grade is None for grade in grades)
    if by_votes:
        grades, style = [0 if of_row else None for of_row in votes], BY_VOTES
    judgments = list(map(Judgment, cells.rows, ids, premises, hypotheses, grades, votes, cells.groups(), cells.tags()))
    if "votes" in cells.header.roles:
        faulty = [each.row for each in judgments if each.grade is not None and len(each.votes) != 1]
        refuse_rows(dict.fromkeys(faulty, "it needs one number of votes"))

    by_premise: dict[tuple[str, str | None, str], list[Judgment]] = {}
    for each in judgments:
        by_premise.setdefault((each.premise.text, each.premise.asks_for, each.id), []).append(each)
    items = [_gather(of_premise, default_id=str(number)) for number, of_premise in enumerate(by_premise.values(), 1)]
    if by_votes:
        items = [replace(item, grades=shares(item.votes)) for item in items]
    return items, style


def _indented_lines(cell: object) -> tuple[str, ...]:
    lines = str(cell).strip().splitlines()
    return tuple(line.rstrip() for line in lines if line[:1].isspace() and line.strip())


def _gather(judgments: Sequence[Judgment], default_id: str) -> Item:
    """The judgments of one premise as an item, with its graded hypotheses first."""
    grades: dict[Hypothesis, list[float]] = {}
    votes: dict[Hypothesis, float] = {}
    for each in judgments:
        if each.grade is not None:
            grades.setdefault(each.hypothesis, []).append(each.grade)
            for count in each.votes:
                votes[each.hypothesis] = votes.get(each.hypothesis, 0) + count
    hypotheses = dict.fromkeys([*grades, *(each.hypothesis for each in judgments)])
    place = {hypothesis: at for at, hypothesis in enumerate(hypotheses)}
    first = judgments[0]
    mixed = {name: "mixed" for name, tag in first.tags.items() if any(each.tags[name] != tag for each in judgments)}
    return Item(
        id=first.id or default_id,
        premise=first.premise.text,
        passage=first.premise.passage,
        asks_for=first.premise.asks_for,
        hypotheses=[text for text, _ in hypotheses],
        grades=list(map(_mean, grades.values())),
        votes=list(votes.values()),
        rows=[(each.row, place[each.hypothesis]) for each in judgments],
        group=first.group,
        kin=[("group", each.group) for each in judgments if each.group],
        tags=first.tags | mixed,
    )


def _mean(grades: list[float]) -> float:
    """The mean grade. It is rounded, or the mean of 0.1 and 0.2 would outrank 0.15."""
    return grades[0] if len(grades) == 1 else float(f"{math.fsum(grades) / len(grades):.12g}")
