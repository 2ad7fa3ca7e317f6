"""What a column of grades means: numbers, ranks, or words in a known or given order."""

import math
import re
from collections.abc import Callable, Sequence
from functools import partial

from trainables.data.readers.cells import Cells, as_label
from trainables.data.readers.columns import OR_RANK
from trainables.data.readers.faults import BadRowsError, refuse_rows
from trainables.data.readers.header import last_word
from trainables.data.readers.items import UNLABELLED
from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits

NLI = {"entailment": 2, "entailed": 2, "neutral": 1, "contradiction": 0, "contradicted": 0, "contradictory": 0}
SCALES = [
    NLI,
    {"e": 2, "n": 1, "c": 0},
    {"entailment": 1, "not_entailment": 0},
    {"true": 1, "false": 0},
    {"yes": 1, "no": 0},
    {"y": 1, "n": 0},
]
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)? ?%?")
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[,.]\d{3}")
OR_RIVALS = "or name the hypotheses as columns.right=NAME and columns.wrong=[A,B]"
LARGEST = 1e38  # what a table of scores can hold
Refuse = Callable[[set[str], str], None]


def read_grades(table: Cells) -> tuple[list[float | None], str]:
    """Each row's grade, or None if it is unlabelled, and how they were understood."""
    header, settings = table.header, table.columns
    column = next((header.roles[role][0] for role in ("grade", "rank", "label") if role in header.roles), None)
    column = column or header.take("grade")
    if any(len(header.roles.get(role, [])) > 1 for role in ("grade", "rank")):
        raise InputError("a hypothesis has one grade, so several columns of them need columns.choices=[A,B]")
    labels = list(map(as_label, table.texts(column)))
    # In JOCI, 0 means that the hypothesis makes no sense. It is no grade.
    is_joci = {"contextfrom", "hypothesisfrom"} <= set(map(letters_and_digits, header.names))
    absent = {"", "-", *map(as_label, settings.unlabelled)}
    if is_joci:
        absent.add("0")
    values = set(labels) - absent
    if not column:
        return [None] * len(labels), f"no column of grades; name one as columns.grade=NAME{OR_RANK}, {OR_RIVALS}"
    if values <= {"-1"}:
        return [None] * len(labels), "no grades"

    def refuse(faulty: set[str], fault: str, *, is_ambiguous: bool = False) -> None:
        """A value that could mean two things is not a bad row, and cannot be skipped."""
        found = zip(table.rows, labels, strict=True)
        faults = {row: f"{column} is {label[:40]!r}, {fault}" for row, label in found if label in faulty}
        if faults and is_ambiguous:
            raise InputError(str(BadRowsError(faults)))
        refuse_rows(faults)

    scale = _scale(settings.best_to_worst, values)
    if scale:
        order = " > ".join(sorted(values & scale.keys(), key=lambda word: (-scale[word], word)))
        refuse(values - scale.keys() - set(UNLABELLED), f"which is not among the grades ({', '.join(scale)})")
        return [None if label in absent else scale.get(label) for label in labels], f"grades are {order}"

    scale = _read_numbers(values, refuse, partial(refuse, is_ambiguous=True))
    if _may_be_nli(table, column, values):
        raise InputError(
            f"{column!r} holds numbers up to 2, which may be NLI classes or grades; if 0 is entailment, as on the "
            "Hub, set columns.best_to_worst=[0,1,2], and if 2 is the most plausible, columns.best_to_worst=[2,1,0]"
        )
    span = f"from {min(scale.values()):g} to {max(scale.values()):g}"
    if settings.rank or last_word(column) in ("rank", "ranking"):
        refuse({value for value in values if scale[value] < 0}, "which is no rank; leave an unranked row empty")
        return [-scale[label] if label in scale else None for label in labels], f"ranks {span}, the lowest is best"
    joci = "; JOCI's 0 is unlabelled, and its COPA subset gives away COPA's test set" if is_joci else ""
    return [scale.get(label) for label in labels], f"grades {span}, the highest is best{joci}"


def _read_numbers(values: set[str], refuse: Refuse, doubt: Refuse) -> dict[str, float]:
    """The number that each value stands for. `refuse` is given those that are none, and `doubt` any that are two."""
    advice = "order words with columns.best_to_worst=[A,B,C], or skip it with columns.unlabelled"
    refuse({value for value in values if not NUMBER.fullmatch(value)}, f"which is not a number; {advice}")
    doubt(*unclear_separators(values))
    if any("%" not in value and value != "0" for value in values):
        doubt({value for value in values if "%" in value}, "a percentage among plain numbers")
    scale = {value: float(value.replace(",", ".").rstrip(" %")) / (100 if "%" in value else 1) for value in values}
    refuse({value for value in values if not math.fabs(scale[value]) <= LARGEST}, "which is too large")
    return scale


def unclear_separators(values: set[str]) -> tuple[set[str], str]:
    """The numbers whose comma or point could mean two things, beside these others, and what to tell the user."""
    commas = {value for value in values if "," in value}
    points = {value for value in values if "." in value}
    if commas and commas != values and (points or all(map(THOUSANDS.fullmatch, commas))):
        return commas, "whose comma could mark decimals or thousands; write all numbers with a point or none"
    if all(map(THOUSANDS.fullmatch, points)) and any(value.isdecimal() and len(value) > 2 for value in values):
        return points, "whose point could mark decimals or thousands; write thousands without one"
    return set(), ""


def _scale(best_to_worst: Sequence[str], values: set[str]) -> dict[str, float]:
    """The given order, or the known one that has most of the values. Empty for numbers."""
    if best_to_worst:
        return {as_label(word): grade for grade, word in enumerate(reversed(best_to_worst))}
    known = max(SCALES, key=lambda scale: len(values & scale.keys()))
    return dict(known) if 2 * len(values & known.keys()) >= len(values - set(UNLABELLED)) else {}


def _may_be_nli(table: Cells, column: str, values: set[str]) -> bool:
    """Whether the numbers may be NLI classes, which data sets number in either direction."""
    is_label = "label" in table.header.roles or last_word(column) in ("label", "labels", "goldlabel", "gold")
    is_relevance = letters_and_digits(table.header.roles["premise"][0]) in ("query", "question")
    declared = table.columns.grade or table.columns.rank
    return bool(is_label) and not (is_relevance or declared) and {"2"} <= values <= {"-1", "0", "1", "2"}
