"""What the user reads before and after the fits."""

from dataclasses import asdict

from rich.console import Console
from rich.table import Table

from analysis.wording import describe_settings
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
    cap = f", for at most {search.minutes:g} min" if search.minutes else ""
    done, searches, finals = ledger.count_fits()
    rows = {
        "Data": "; ".join([f"{data.name}, {len(data.train)} training and {len(data.test)} test problems", *data.notes]),
        "Backbone": ", ".join(config.backbones),
        "Losses": ", ".join(config.losses),
        "Recipe": describe_settings(fixed),
        "Search": f"{search.trials} trials per loss, {search.folds} folds{cap}: {describe_settings(space)}"
        if search.trials
        else "none",
        "Finals": f"{config.final.seeds} seeds per loss" if config.final.seeds else "none; the test split is not scored",
        "Workers": f"{workers.count} at once, each with {workers.cpus} CPU"
        + (f" and {workers.gpus:g} GPU" if workers.gpus else ""),
        "Device": plan.device,
        "Fits": f"{searches + finals} to run ({searches} search, {finals} final), {done} already stored",
        "Folder": str(plan.folder),
    }
    for line in filter(None, [plan.choice, data.caveat, *(f"{name:9} {text}" for name, text in rows.items())]):
        console.print(line, soft_wrap=True)


def show_results(plan: Plan, ledger: Ledger) -> None:
    print(ledger.count_fits())
