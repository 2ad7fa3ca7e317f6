"""What the user reads when a study ends."""

from pathlib import Path

from rich import box
from rich.table import Table

from analysis import tables
from analysis.evidence import Evidence
from study.terminal.output import plain_console


def show_results(evidence: Evidence, page: Path) -> None:
    console = plain_console()
    results = tables.results(evidence)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name in results.columns:
        is_text = name in results.text_columns
        table.add_column(name, justify="left" if is_text else "right", overflow="fold", no_wrap=name == "System")
    for cells in results.cells():
        table.add_row(*cells)
    if not console.is_terminal:
        console.width = 200  # a log keeps each row on one line
    console.print(table)
    models = [f"Model: {path}" for study in evidence.studies for path in study.models.values()]
    verdicts = [*evidence.sentences(), *evidence.next_steps]
    for line in (*evidence.recommendations, *verdicts, *evidence.warnings, *models, f"Report: {page}"):
        console.print(line, soft_wrap=True)
