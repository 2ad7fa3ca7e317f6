"""The top of the report, in about ten lines for a terminal."""

from pathlib import Path

from analysis import tables
from analysis.text.advice import next_steps
from analysis.text.answers import find_answers, pooled_answer
from analysis.text.warnings import all_warnings
from analysis.text.wording import count, one_line
from analysis.verdicts.evidence import Evidence
from trainables.shared.text import printable

MOST_WARNINGS = 3


def describe_briefly(evidence: Evidence, page: Path) -> list[str]:
    answers, warnings = find_answers(evidence), all_warnings(evidence)
    if pooled := pooled_answer(evidence):
        answers = [pooled]
    lines = [one_line(f"{answer.headline} {answer.more}") for answer in answers]
    lines += [one_line(answer.setting) for answer in answers if len(answers) == 1 and answer.setting]
    lines += _figures(evidence)
    notes = [f"Note: {warning}" for warning in warnings[:MOST_WARNINGS]]
    if len(warnings) > MOST_WARNINGS:
        notes.append(f"The report has {count(len(warnings) - MOST_WARNINGS, 'more note')}.")
    steps = [f"{step.words} {step.command}".strip() for step in next_steps(evidence, with_paths=True)]
    return [*lines, *map(one_line, notes), *map(printable, [*steps, f"Report: {page}"])]


def _figures(evidence: Evidence) -> list[str]:
    """The first screen's table, in aligned columns."""
    table = tables.headline(evidence)
    if not table:
        return []
    rows = [table.columns, *table.cells()]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
    is_plain = len(evidence.test_sets) == 1 and len(table.rows) == len(evidence.systems)
    return lines if is_plain else [*lines, one_line(f"{table.title}. {table.note}")]
