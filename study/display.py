"""What the user reads before and after the fits."""

from dataclasses import asdict
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from analysis import tables
from analysis.evidence import Evidence
from analysis.wording import count, describe_settings
from study.ledger import Ledger
from study.plan import Plan
from study.space import Range
from trainables.recipe import applies

console = Console(markup=False, highlight=False, emoji=False)  # the user's text stays text


def show_plan(plan: Plan, ledger: Ledger) -> None:
    config, data, workers, search = plan.config, plan.data, plan.workers, plan.config.search
    fixed = {
        name: value
        for name, value in asdict(config.recipe).items()
        if name not in ("backbone", "loss", "precision", *(search.space if search.trials else ()))
        and any(applies(name, loss) for loss in config.losses)
    }
    space = {
        name: values if isinstance(values, Range) else " or ".join(map(str, values))
        for name, values in search.space.items()
        if any(applies(name, loss) for loss in config.losses)
    }
    cap = f", no new round after {search.minutes:g} min" if search.minutes else ""
    done, searches, finals = ledger.count_fits()
    rows = {
        "Data": "; ".join([f"{data.name}, {len(data.train)} training and {len(data.test)} test problems", *data.notes]),
        "Backbone": ", ".join(config.backbones),
        "Losses": ", ".join(config.losses),
        "Recipe": describe_settings(fixed),
        "Search": f"{count(search.trials, 'trial')} per loss, {search.folds} folds{cap}: {describe_settings(space)}"
        if search.trials
        else "none",
        "Finals": f"{count(config.final.seeds, 'seed')} per loss"
        if config.final.seeds
        else "none; the test split is not scored",
        "Workers": f"{workers.count} at once, each with {workers.cpus} CPU"
        + (f" and {workers.gpus:g} GPU" if workers.gpus else ""),
        "Device": plan.device,
        "Fits": f"{searches + finals} to run ({searches} search, {finals} final), {done} already stored",
        "Folder": str(plan.folder),
    }
    for line in filter(None, [plan.choice, data.caveat, *(f"{name:9} {text}" for name, text in rows.items())]):
        console.print(line, soft_wrap=True)


def show_results(evidence: Evidence, page: Path) -> None:
    results = tables.results(evidence)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for name in results.columns:
        is_text = name in results.text_columns
        table.add_column(name, justify="left" if is_text else "right", overflow="fold", no_wrap=name == "Loss")
    for cells in results.cells():
        table.add_row(*cells)
    if not console.is_terminal:
        console.width = 200  # a log keeps each row on one line
    console.print(table)
    sentences = [comparison["sentence"] for comparison in evidence.verdicts()]
    for line in (*evidence.recommendations, *sentences, *evidence.warnings, f"Report: {page}"):
        console.print(line, soft_wrap=True)
