"""The layout with one row per premise and hypothesis, with a grade or an NLI label."""

import math
from dataclasses import replace

from trainables.data.readers.cells import Cells
from trainables.data.readers.faults import refuse_rows
from trainables.data.readers.grades import read_grades
from trainables.data.readers.items import Item, group_relatives
from trainables.data.readers.text import loosely
from trainables.data.readers.votes import read_votes, shares
from trainables.errors import InputError


def read_judgments(table: Cells) -> tuple[list[Item], str]:
    """One item per premise, wherever its rows lie, and how the grades were understood."""
    premises = table.premises()
    column = table.header.take("hypothesis")
    if not column:
        raise InputError(
            "no column holds the hypothesis, and none the choices; name them as columns.hypothesis=NAME, "
            f"columns.choices=[A,B], or columns.right and columns.wrong ({table.header.listing})"
        )
    hypotheses = table.required("hypothesis", table.texts(column))
    grades, style = read_grades(table)
    votes = read_votes(table)
    has_votes = "votes" in table.header.roles
    by_votes = has_votes and all(grade is None for grade in grades)
    if by_votes:
        grades, style = [0 if of_row else None for of_row in votes], "the grades are the shares of the votes"
    if has_votes:
        graded = ((row, own) for row, grade, own in zip(table.rows, grades, votes, strict=True) if grade is not None)
        refuse_rows({row: "it needs one number of votes" for row, own in graded if len(own) != 1})
    groups, tags = table.groups(premises), list(table.tags())
    by_premise: dict[tuple[str, str | None], list[int]] = {}
    for at, premise in enumerate(premises):
        by_premise.setdefault((premise.text, premise.asks_for), []).append(at)

    def gather(number: int, places: list[int]) -> Item:
        judged: dict[str, list[float]] = {}
        voted: dict[str, float] = {}
        for at in places:
            grade = grades[at]
            if grade is not None:
                judged.setdefault(hypotheses[at], []).append(grade)
                voted[hypotheses[at]] = voted.get(hypotheses[at], 0) + sum(votes[at])
        judged_first = dict.fromkeys([*judged, *(hypotheses[at] for at in places)])
        index = {text: position for position, text in enumerate(judged_first)}
        first = places[0]
        item = Item(
            id=str(number),
            premise=premises[first].text,
            passage=premises[first].passage,
            hypotheses=list(index),
            grades=[_mean(marks) for marks in judged.values()],
            rows=[(table.rows[at], index[hypotheses[at]]) for at in places],
            asks_for=premises[first].asks_for,
            group=groups[first],
            tags={
                name: value if all(tags[at][name] == value for at in places) else "mixed"
                for name, value in tags[first].items()
            },
            votes=list(voted.values()) if has_votes else [],
        )
        return replace(item, grades=shares(item.votes)) if by_votes else item

    items = [gather(number, places) for number, places in enumerate(by_premise.values(), 1)]
    keys = []
    for (text, _), places in by_premise.items():
        given = {("group", groups[at]) for at in places if groups[at]}
        keys.append([loosely(text), *given])
    group_relatives(items, keys)
    return items, style


def _mean(grades: list[float]) -> float:
    """The mean grade. It is rounded, or the mean of 0.1 and 0.2 would outrank 0.15."""
    return grades[0] if len(grades) == 1 else float(f"{math.fsum(grades) / len(grades):.12g}")
