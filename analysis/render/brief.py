"""The top of the report, in about ten lines for a terminal."""

from pathlib import Path

from analysis import tables
from analysis.evidence import Evidence
from analysis.evidence.answers import Answer, find_answers
from analysis.render.wording import count, one_line

MOST_WARNINGS = 3


def describe_briefly(evidence: Evidence, page: Path) -> list[str]:
    answers, warnings = find_answers(evidence), evidence.warnings
    lines = [one_line(f"{answer.headline} {answer.more}") for answer in answers]
    lines += [one_line(answer.setting) for answer in answers if len(answers) == 1 and answer.setting]
    lines += _figures(evidence)
    notes = [f"Note: {warning}" for warning in warnings[:MOST_WARNINGS]]
    if len(warnings) > MOST_WARNINGS:
        notes.append(f"The report has {count(len(warnings) - MOST_WARNINGS, 'more note')}.")
    return lines + list(map(one_line, [*notes, *next_steps(evidence, answers, with_paths=True), f"Report: {page}"]))


def next_steps(evidence: Evidence, answers: list[Answer], *, with_paths: bool = False) -> list[str]:
    """The model to take, and what would settle an open verdict. Without test scores, what did best in validation."""
    if not evidence.systems:
        return evidence.best_settings
    to_settle = evidence.next_steps or [answer.to_settle for answer in answers if answer.to_settle][:1]
    return [*evidence.models_to_take(with_paths=with_paths), *to_settle]


def _figures(evidence: Evidence) -> list[str]:
    """The first screen's table, in aligned columns."""
    table = tables.headline(evidence)
    if not table:
        return []
    rows = [table.columns, *table.cells()]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ["  ".join(["", name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
    return [*lines, f"  {table.note}"] if table.note else lines
