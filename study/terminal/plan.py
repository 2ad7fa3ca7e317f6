"""What the user reads before the first fit."""

from analysis.measures.metrics import METRICS
from analysis.render.wording import count, describe_settings, duration
from study.config.schema import Config
from study.config.space import Range, Space
from study.config.systems import System
from study.planning.plan import Plan
from study.planning.power import describe_power
from study.planning.sizing import Allocation
from study.record.state import FitCounts, StudyState
from study.terminal.forecast import Forecast
from study.terminal.output import say
from trainables.losses import applies
from trainables.problem import Problem
from trainables.recipe import INTERMEDIATE_FIELDS, NONE

# Recipe fields that have a line of their own, and those that are shown only if they differ from their defaults.
SHOWN_ELSEWHERE = ("backbone", "precision")
SHOWN_IF_SET = ("optimizer", "max_hypotheses", "input_format", "extra_data", *INTERMEDIATE_FIELDS)
INDENT = " " * 10


def show_plan(plan: Plan, state: StudyState) -> None:
    config, counts = plan.config, state.count_fits()
    groups = len({problem.group for problem in plan.data.test})
    seeds = max(len(plan.protocol.final_seeds(system)) for system in plan.protocol.systems)
    rows = {
        "Data": _data(plan),
        "Example": _example(plan.data.train[0]),
        "Cut": _shorten(plan.cut_example, 200),
        "Power": describe_power(groups, seeds, config.search.trials),
        "Backbone": ", ".join(config.backbones),
        "Losses": "" if config.systems else ", ".join(config.losses),
        "Systems": "\n".join(_system(config, name) for name in config.systems),
        "Recipe": _fixed_settings(config),
        "Search": _search(config),
        "Finals": f"{count(seeds, 'seed')} per {_unit(config)}" if seeds else "none; the test split is not scored",
        "Workers": _workers(plan.workers),
        "Device": plan.device,
        "Fits": _fits(counts, config),
        "Time": _time(plan, state) if counts.left and not plan.on_cluster else "",
        "Folder": str(plan.folder),
    }
    lines = [name.ljust(len(INDENT)) + text.replace("\n", "\n" + INDENT) for name, text in rows.items() if text]
    say(*filter(None, [*plan.remarks, plan.data.caveat, *lines]))


def _data(plan: Plan) -> str:
    data, most = plan.data, plan.config.recipe.max_hypotheses
    lines = [f"{data.name}, {len(data.train):,} training and {len(data.test):,} test problems"]
    if data.other_tests:
        sizes = ", ".join(f"{name} ({len(problems):,})" for name, problems in data.tests.items())
        lines.append(f"test sets, the primary one first: {sizes}")
    lines += data.notes
    crowded = sum(len(problem.hypotheses) > most for problem in data.train)
    if crowded:
        lines.append(f"training draws {most} hypotheses a step from {count(crowded, 'premise')} with more")
    return "\n".join(lines)


def _example(problem: Problem) -> str:
    """A problem with its hypotheses from best to worst."""
    ranked = sorted(zip(problem.grades, problem.hypotheses, strict=True), key=lambda pair: -pair[0])
    lines = [f"  {grade:>3g}  {_shorten(text)}" for grade, text in ranked]
    if len(lines) > 6:
        lines = [*lines[:3], "       ...", *lines[-2:]]
    asks = f" (asks for its {problem.asks_for})" if problem.asks_for else ""
    return "\n".join([f"{_shorten(problem.premise)}{asks}, from best to worst:", *lines])


def _shorten(text: str, most: int = 100) -> str:
    """Leaves out the middle of a long text, since a question is at the end."""
    return text if len(text) <= most else f"{text[: most // 4]} [...] {text[-3 * most // 4 :]}"


def _unit(config: Config) -> str:
    return "system" if config.systems else "loss"


def _system(config: Config, name: str) -> str:
    """What a system has of its own."""
    system, given = config.contenders[name], config.systems[name]
    own = {**(given.model_extra or {}), **given.loss_options}
    if not system.is_trained:
        return f"{name}: {describe_settings(own)}; scored once, and not searched"
    searched = {field: values for field, values in system.space.items() if field in given.space}
    search = f"; searches {_describe_space(searched)}" if searched and config.search.trials else ""
    return f"{name}: {describe_settings({'loss': system.loss} | own)}{search}"


def _fixed_settings(config: Config) -> str:
    """The settings that any system inherits, and does not search."""
    hidden = {*SHOWN_ELSEWHERE, *(name for name in SHOWN_IF_SET if name not in config.recipe.changes())}

    def is_inherited(name: str, system: System) -> bool:
        is_searched = config.search.trials and name in system.space
        is_its_own = getattr(system.recipe, name) != getattr(config.recipe, name)
        return applies(name, system.loss) and not (system.is_used_as_it_is or is_searched or is_its_own)

    recipe, systems = config.to_json()["recipe"], config.contenders.values()
    shown = [name for name in recipe if name not in hidden and any(is_inherited(name, system) for system in systems)]
    return describe_settings({name: recipe[name] for name in shown})


def _search(config: Config) -> str:
    search, systems = config.search, config.contenders.values()
    if not search.trials or not any(system.is_trained for system in systems):
        return "none"
    space = {name: values for name, values in search.space.items() if any(s.space.get(name) == values for s in systems)}
    folds = f"{search.folds} folds" if search.folds > 1 else "one validation split"
    limit = f", no new round after {search.minutes:g} min" if search.minutes else ""
    trials = f"{count(search.trials, 'trial')} per {_unit(config)}"
    return f"{trials}, by {METRICS[search.metric].label} on {folds}{limit}: {_describe_space(space)}"


def _describe_space(space: Space) -> str:
    def describe(values: Range | list[object]) -> str:
        return str(values) if isinstance(values, Range) else " or ".join(map(str, values))

    return describe_settings({name: describe(values) for name, values in space.items()})


def _workers(workers: Allocation) -> str:
    text = f"{count(workers.count, 'trial')} at once, each on {workers.describe()}"
    if workers.trials_per_gpu > 1:
        text += f"\n{workers.trials_per_gpu} trials share each GPU; workers.gpus=1 gives each its own"
    return text


def _time(plan: Plan, state: StudyState) -> str:
    seconds = Forecast(state, plan.cost, plan.workers.count).seconds_left({})
    basis = "at an assumed speed of the GPU" if plan.workers.gpus else "if the cores have nothing else to do"
    return f"about {duration(seconds)}, {basis}"


def _fits(counts: FitCounts, config: Config) -> str:
    text = f"{counts.left} to run ({counts.search} search, {counts.final} final), {counts.stored} already stored"
    if counts.left and config.choices("intermediate") != [NONE]:
        text += ", besides intermediate training"
    return text
