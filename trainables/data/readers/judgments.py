"""The layout with one row per premise and hypothesis, with a grade or an NLI label."""

import math
from dataclasses import replace
from typing import NamedTuple

from trainables.data.readers.cells import Cells
from trainables.data.readers.faults import refuse_rows
from trainables.data.readers.grades import read_grades
from trainables.data.readers.items import Item
from trainables.data.readers.premises import read_premises
from trainables.data.readers.votes import read_votes, shares
from trainables.shared.errors import InputError


class _Hypothesis(NamedTuple):
    """Two that differ in indentation, as code may, are no repeated judgments of one."""

    text: str
    indents: tuple[str, ...]


def _indents(cell: object) -> tuple[str, ...]:
    """The lines after the first that are indented."""
    lines = str(cell).strip().splitlines()
    return tuple(line.rstrip() for line in lines if line[:1].isspace() and line.strip())


def read_judgments(table: Cells) -> tuple[list[Item], str]:
    """One item per premise, wherever its rows lie, and how the grades were understood."""
    premises = read_premises(table)
    column = table.header.take("hypothesis")
    if not column:
        raise InputError(
            "no column holds the hypothesis, and none the choices; name them as columns.hypothesis=NAME, "
            f"columns.choices=[A,B], or columns.right and columns.wrong ({table.header.listing})"
        )
    of_grades = ("label", "grade", "rank", "best_to_worst", "unlabelled")
    table.refuse_settings(but=("hypothesis", *of_grades), beside="a column of hypotheses")
    texts = table.required("hypothesis", table.texts(column))
    hypotheses = list(map(_Hypothesis, texts, map(_indents, table.column(column))))
    ids = table.required("id", table.keys("id")) if table.columns.id else table.texts(None)
    grades, style = read_grades(table)
    votes = read_votes(table)
    has_votes = "votes" in table.header.roles
    by_votes = has_votes and all(grade is None for grade in grades)
    if by_votes:
        grades, style = [0 if of_row else None for of_row in votes], "the grades are the shares of the votes"
    if has_votes:
        graded = ((row, own) for row, grade, own in zip(table.rows, grades, votes, strict=True) if grade is not None)
        refuse_rows({row: "it needs one number of votes" for row, own in graded if len(own) != 1})
    groups, tags = table.groups(), list(table.tags())
    by_premise: dict[tuple[str, str | None, str], list[int]] = {}
    for at, premise in enumerate(premises):
        by_premise.setdefault((premise.text, premise.asks_for, ids[at]), []).append(at)

    def gather(number: int, places: list[int]) -> Item:
        judged: dict[_Hypothesis, list[float]] = {}
        voted: dict[_Hypothesis, float] = {}
        for at in places:
            grade = grades[at]
            if grade is not None:
                judged.setdefault(hypotheses[at], []).append(grade)
                voted[hypotheses[at]] = voted.get(hypotheses[at], 0) + sum(votes[at])
        judged_first = dict.fromkeys([*judged, *(hypotheses[at] for at in places)])
        index = {hypothesis: position for position, hypothesis in enumerate(judged_first)}
        first = places[0]
        item = Item(
            id=ids[first] or str(number),
            premise=premises[first].text,
            passage=premises[first].passage,
            hypotheses=[hypothesis.text for hypothesis in index],
            grades=[_mean(marks) for marks in judged.values()],
            rows=[(table.rows[at], index[hypotheses[at]]) for at in places],
            asks_for=premises[first].asks_for,
            group=groups[first],
            kin=[("group", groups[at]) for at in places if groups[at]],
            tags={
                name: value if all(tags[at][name] == value for at in places) else "mixed"
                for name, value in tags[first].items()
            },
            votes=list(voted.values()) if has_votes else [],
        )
        return replace(item, grades=shares(item.votes)) if by_votes else item

    items = [gather(number, places) for number, places in enumerate(by_premise.values(), 1)]
    first_rows: dict[str, int] = {}
    for item in items:
        row, _ = item.rows[0]
        if first_rows.setdefault(item.id, row) != row:
            raise InputError(f"row {row}: its id is that of another premise, in row {first_rows[item.id]}")
    return items, style


def _mean(grades: list[float]) -> float:
    """The mean grade. It is rounded, or the mean of 0.1 and 0.2 would outrank 0.15."""
    return grades[0] if len(grades) == 1 else float(f"{math.fsum(grades) / len(grades):.12g}")
