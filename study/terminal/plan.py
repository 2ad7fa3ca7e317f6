"""What the user reads before and after the fits."""

from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from analysis import tables
from analysis.evidence import Evidence
from analysis.measures.metrics import METRICS
from analysis.wording import count, describe_settings
from study.config.space import Range
from study.planning.plan import Plan
from study.planning.power import describe_power
from study.record.state import Ledger
from trainables.losses import applies
from trainables.problem import Problem
from trainables.recipe import NONE

console = Console(markup=False, highlight=False, emoji=False)  # the user's text stays text
ALWAYS_SHOWN = (
    "margin",
    "learning_rate",
    "batch_size",
    "epochs",
    "weight_decay",
    "warmup",
    "max_grad_norm",
    "max_length",
)
INDENT = "\n" + " " * 10


def show_plan(plan: Plan, ledger: Ledger) -> None:
    config, data, workers, search = plan.config, plan.data, plan.workers, plan.config.search
    fixed = {
        name: value
        for name, value in config.to_json()["recipe"].items()
        if name not in ("backbone", "precision", *(search.space if search.trials else ()))
        and (name in ALWAYS_SHOWN or name in config.recipe.changes())
        and any(applies(name, loss) for loss in config.losses)
    }
    space = {
        name: values if isinstance(values, Range) else " or ".join(map(str, values))
        for name, values in search.space.items()
        if any(applies(name, loss) for loss in config.losses)
    }
    cap = f", no new round after {search.minutes:g} min" if search.minutes else ""
    done, searches, finals = ledger.count_fits()
    groups, notes = len({problem.group for problem in data.test}), list(data.notes)
    if many := sum(len(problem.hypotheses) > config.recipe.max_hypotheses for problem in data.train):
        notes.append(
            f"training draws {config.recipe.max_hypotheses} hypotheses a step from {count(many, 'premise')} with more"
        )
    folds = f"{search.folds} folds" if search.folds > 1 else "one validation split"
    rows = {
        "Data": INDENT.join(
            [f"{data.name}, {len(data.train):,} training and {len(data.test):,} test problems", *notes]
        ),
        "Example": _example(data.train[0]),
        "Power": describe_power(groups, config.final.seeds, config.search.trials).replace("\n", INDENT),
        "Backbone": ", ".join(config.backbones),
        "Losses": ", ".join(config.losses),
        "Recipe": describe_settings(fixed),
        "Search": f"{count(search.trials, 'trial')} per loss, by {METRICS[search.metric].label} on {folds}{cap}: "
        f"{describe_settings(space)}"
        if search.trials
        else "none",
        "Finals": f"{count(config.final.seeds, 'seed')} per loss"
        if config.final.seeds
        else "none; the test split is not scored",
        "Workers": f"{count(workers.count, 'trial')} at once, each on {workers.describe()}",
        "Device": plan.device,
        "Fits": f"{searches + finals} to run ({searches} search, {finals} final), {done} already stored"
        + (", besides intermediate training" if searches + finals and config.choices("intermediate") != [NONE] else ""),
        "Folder": str(plan.folder),
    }
    for line in filter(None, [plan.choice, data.caveat, *(f"{name:9} {text}" for name, text in rows.items())]):
        console.print(line, soft_wrap=True)


def _example(problem: Problem) -> str:
    """From best to worst. A control character in the user's text must not reach the terminal."""

    def short(text: str) -> str:
        text = "".join(char if char.isprintable() else "?" for char in text)
        return text if len(text) <= 100 else text[:97] + "..."

    ranked = sorted(zip(problem.grades, problem.hypotheses, strict=True), key=lambda pair: -pair[0])
    lines = [f"  {grade:>3g}  {short(text)}" for grade, text in ranked]
    lines = lines if len(lines) <= 6 else [*lines[:3], "       ...", *lines[-2:]]
    asks = f" (asks for its {problem.asks_for})" if problem.asks_for else ""
    return INDENT.join([f"{short(problem.premise)}{asks}, from best to worst:", *lines])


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
    models = [f"Model: {path}" for study in evidence.studies for path in study.models.values()]
    verdicts = [*evidence.sentences(), *evidence.next_steps]
    for line in (*evidence.recommendations, *verdicts, *evidence.warnings, *models, f"Report: {page}"):
        console.print(line, soft_wrap=True)
