"""The report's first screen, for a terminal."""

from itertools import groupby
from pathlib import Path

from analysis import tables
from analysis.text.answers import describe_setting, find_answers
from analysis.text.warnings import all_warnings
from analysis.text.wording import count, one_line
from analysis.verdicts.evidence import Evidence
from trainables.shared.text import printable

MOST_WARNINGS = 3


def describe_briefly(evidence: Evidence, page: Path) -> list[str]:
    lines = [one_line(describe_setting(evidence, study)) for study in evidence.studies]
    lines += _figures(evidence)
    warnings = all_warnings(evidence)
    lines += [one_line(f"Note: {warning}") for warning in warnings[:MOST_WARNINGS]]
    if len(warnings) > MOST_WARNINGS:
        lines.append(f"The report has {count(len(warnings) - MOST_WARNINGS, 'more note')}.")
    for question, answers in groupby(find_answers(evidence, with_paths=True), key=lambda answer: answer.question):
        lines += ["", question]
        for answer in answers:
            lines += [printable(f"  {text}") for text in (answer.sentence, answer.detail, answer.command) if text]
    return [*lines, "", printable(f"Report: {page}")]


def _figures(evidence: Evidence) -> list[str]:
    """The first screen's table, in aligned columns."""
    table = tables.headline(evidence)
    if not table:
        return []
    rows = [table.columns, *table.cells()]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
    is_plain = len(evidence.test_sets) == 1 and len(table.rows) == len(evidence.systems)
    return lines if is_plain else [*lines, one_line(table.note)]
