"""What a column of grades or of votes means: numbers, ranks, or words in a known or given order."""

from collections.abc import Collection, Sequence
from functools import partial

from trainables.data.numbers import parse_together
from trainables.data.readers.cells import Cells, as_label, as_list
from trainables.data.readers.faults import each_row, refuse_rows
from trainables.data.readers.header import OR_RANK, last_word
from trainables.data.readers.items import UNLABELLED
from trainables.shared.errors import InputError
from trainables.shared.text import letters_and_digits

SCALES = [
    {"entailment": 2, "entailed": 2, "neutral": 1, "contradiction": 0, "contradicted": 0, "contradictory": 0},
    {"e": 2, "n": 1, "c": 0},
    {"entailment": 1, "not_entailment": 0},
    {"true": 1, "false": 0},
    {"yes": 1, "no": 0},
    {"y": 1, "n": 0},
]
OR_RIVALS = "or name the hypotheses as columns.right=NAME and columns.wrong=[A,B]"
NO_NUMBER = "which is not a number; order words with columns.best_to_worst=[A,B,C], or skip it with columns.unlabelled"
BY_VOTES = "the grades are the shares of the votes"
LARGEST = 1e38  # what a table of scores can hold


def read_grades(cells: Cells) -> tuple[list[float | None], str]:
    """The grade in each row of `cells`, or None if it is unlabelled, and how they were understood."""
    header, settings = cells.header, cells.columns
    names = header.of("grade", "rank", "label")
    if len(names) > 1:
        raise InputError("a hypothesis has one grade, so several columns of them need columns.choices=[A,B]")
    column = names[0] if names else header.take("grade")
    labels = list(map(as_label, cells.texts(column)))
    if not column:
        return [None] * len(labels), f"no column of grades; name one as columns.grade=NAME{OR_RANK}, {OR_RIVALS}"
    absent = {"", "-", *map(as_label, settings.unlabelled)}
    is_joci = {"contextfrom", "hypothesisfrom"} <= set(map(letters_and_digits, header.names))
    if is_joci:
        absent.add("0")  # the hypothesis makes no sense, which is no grade
    given = {row: label for row, label in zip(cells.rows, labels, strict=True) if label not in absent}
    values = set(given.values())
    if values <= {"-1"}:
        return [None] * len(labels), "no grades"

    def refuse(faulty: Collection[str], fault: str) -> None:
        refuse_rows({row: f"{column} is {label[:40]!r}, {fault}" for row, label in given.items() if label in faulty})

    scale = _scale(settings.best_to_worst, values)
    if scale:
        refuse(values - scale.keys() - set(UNLABELLED), f"which is not among the grades ({', '.join(scale)})")
        order = sorted(values & scale.keys(), key=lambda word: (-scale[word], word))
        return [None if label in absent else scale.get(label) for label in labels], f"grades are {' > '.join(order)}"

    places: dict[str, str] = {}
    for row, label in given.items():
        places.setdefault(label, f"row {row}: {column}")
    scale = parse_together(places)
    refuse(values - scale.keys(), NO_NUMBER)
    refuse({value for value in values if abs(scale[value]) > LARGEST}, "which is too large")
    _check_not_nli(cells, column, values)
    span = f"from {min(scale.values()):g} to {max(scale.values()):g}"
    if settings.rank or last_word(column) in ("rank", "ranking"):
        refuse({value for value in values if scale[value] < 0}, "which is no rank; leave an unranked row empty")
        return [-scale[label] if label in scale else None for label in labels], f"ranks {span}, the lowest is best"
    joci = "; JOCI's 0 is unlabelled, and its COPA subset gives away COPA's test set" if is_joci else ""
    return [scale.get(label) for label in labels], f"grades {span}, the highest is best{joci}"


def _scale(best_to_worst: Sequence[str], values: set[str]) -> dict[str, float]:
    """The given order, or the known one that has most of the values. Empty for numbers."""
    if best_to_worst:
        return {as_label(word): grade for grade, word in enumerate(reversed(best_to_worst))}
    known = max(SCALES, key=lambda scale: len(values & scale.keys()))
    return dict(known) if 2 * len(values & known.keys()) >= len(values - set(UNLABELLED)) else {}


def _check_not_nli(cells: Cells, column: str, values: set[str]) -> None:
    """Refuses numbers that may be NLI classes, which data sets number in either direction."""
    is_label = "label" in cells.header.roles or last_word(column) in ("label", "labels", "goldlabel", "gold")
    is_relevance = last_word(cells.header.roles["premise"][0]) in ("query", "question")
    is_declared = cells.columns.grade or cells.columns.rank
    if is_label and not (is_relevance or is_declared) and {"2"} <= values <= {"-1", "0", "1", "2"}:
        raise InputError(
            f"{column!r} holds numbers up to 2, which may be NLI classes or grades; if 0 is entailment, as on the "
            "Hub, set columns.best_to_worst=[0,1,2], and if 2 is the most plausible, columns.best_to_worst=[2,1,0]"
        )


def read_votes(cells: Cells) -> list[list[float]]:
    """The votes in each row of `cells`: one to a column, or a list in one. An empty cell holds none."""
    written: dict[int, list[str]] = {row: [] for row in cells.rows}
    places: dict[str, str] = {}
    for name in cells.header.of("votes"):
        for row, texts in zip(cells.rows, cells.map(partial(as_list, column=name), name), strict=True):
            written[row] += texts
            for text in texts:
                places.setdefault(text, f"row {row}: {name}")
    counts = {text: number for text, number in parse_together(places).items() if number >= 0}

    def count(texts: list[str]) -> list[float]:
        if not counts.keys() >= set(texts):
            raise InputError(f"its votes are {' '.join(texts)[:40]!r}, but votes are numbers, zero or more")
        return [counts[text] for text in texts]

    return each_row(cells.rows, count, written.values())


def shares(votes: list[float]) -> list[float]:
    """The `votes` as grades, for data that has no others."""
    return [count / sum(votes) for count in votes]
