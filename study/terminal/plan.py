"""What the user reads before the first fit."""

from typing import Any

from analysis.measures.metrics import METRICS
from analysis.text.wording import count, describe_settings, describe_space, duration, listed
from study.config.schema import Config
from study.planning.plan import Plan
from study.planning.power import describe_power
from study.planning.shortcuts import by_chance, by_length
from study.planning.sizing import Allocation
from study.record.looks import Looks
from study.record.state import FitCounts, StudyState
from study.terminal.forecast import Forecast
from study.terminal.output import say
from trainables.problem import Problem
from trainables.recipe import NONE, Recipe
from trainables.system import Space, System, in_common

SHOWN_ELSEWHERE = ("backbone", "loss", "precision")
SHOWN_IF_SET = ("optimizer", "max_hypotheses", "input_format", "head")  # only if they differ from their defaults
OF_UNTRAINED = "the backbone is also scored as it is; untrained=false leaves that out"
INDENT = " " * 10


def show_plan(plan: Plan, state: StudyState) -> None:
    config, counts = plan.config, state.count_fits()
    groups = len({problem.group for problem in plan.data.test})
    trained = sum(system.is_trained for system in plan.protocol.systems.values())
    looks = state.looks if trained else Looks(total=1, seeds=min(1, state.looks.seeds), later=[])
    rows = {
        "Data": _data(plan),
        "Example": _example(plan.data.train[0]),
        "Cut": _shorten(plan.cut_example, 200),
        "Chance": _shortcuts(plan.data.labelled),
        "Power": describe_power(groups, looks, trained, config.search.trials, config.final.folds),
        "Backbone": ", ".join(config.backbones),
        "Losses": "" if config.systems else ", ".join(config.losses),
        "Systems": "\n".join(_system(plan, plan.protocol.systems[name]) for name in config.systems),
        "Untrained": OF_UNTRAINED if config.untrained else "",
        "Recipe": _recipe(plan),
        "Search": _search(plan),
        "Finals": _finals(looks, config),
        "Workers": _workers(plan.workers),
        "Device": plan.device,
        "Fits": _fits(counts, config),
        "Time": _time(plan, state) if (counts.left or counts.later) and not plan.on_cluster else "",
        "Folder": str(plan.folder),
    }
    lines = [name.ljust(len(INDENT)) + text.replace("\n", "\n" + INDENT) for name, text in rows.items() if text]
    say(*filter(None, [*plan.remarks, plan.data.caveat, *lines]))


def _data(plan: Plan) -> str:
    data, most = plan.data, plan.config.recipe.max_hypotheses
    lines = [f"{data.name}, {len(data.train):,} training and {len(data.test):,} test problems"]
    if data.is_cross_validated:
        folds = plan.config.final.folds
        lines = [f"{data.name}, {len(data.train):,} problems, each tested by cross-validation on {folds} folds"]
    if data.other_tests:
        sizes = ", ".join(f"{name} ({len(problems):,})" for name, problems in data.tests.items())
        lines.append(f"test sets, the primary one first: {sizes}")
    lines += data.notes
    crowded = sum(len(problem.hypotheses) > most for problem in data.train)
    if crowded:
        lines.append(f"training draws {most} hypotheses a step from {count(crowded, 'premise')} with more")
    return "\n".join(lines)


def _shortcuts(problems: list[Problem]) -> str:
    ranked = sum(problem.is_ordered for problem in problems)
    guessed, longest = (f"{ranked * accuracy(problems):,.0f}" for accuracy in (by_chance, by_length))
    return f"guessing gets {guessed} of {count(ranked, 'problem')} right, and always the longest gets {longest}"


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


def _shared_settings(plan: Plan) -> dict[str, Any]:
    """The settings on which all trained systems agree. Losses differ in no other than those that only one has."""
    fixed = [system.fixed for system in plan.protocol.systems.values() if system.is_trained]
    return in_common(fixed) if plan.config.systems else {name: value for own in fixed for name, value in own.items()}


def _shared_space(plan: Plan) -> Space:
    spaces = [system.space for system in plan.protocol.systems.values() if system.is_trained]
    return in_common(spaces) if plan.config.systems else {name: own[name] for own in spaces for name in own}


def _recipe(plan: Plan) -> str:
    usual = Recipe().to_json()
    shown = {}
    for name, value in _shared_settings(plan).items():
        goes_without_saying = name in SHOWN_IF_SET and value == usual[name]
        if name not in SHOWN_ELSEWHERE and not goes_without_saying:
            shown[name] = value
    return describe_settings(shown) if shown else ""


def _system(plan: Plan, system: System) -> str:
    """What a system has of its own."""
    shared = _shared_settings(plan)
    if len(plan.config.backbones) == 1:
        shared["backbone"] = system.recipe.backbone
    own = {name: value for name, value in system.fixed.items() if (name, value) not in shared.items()}
    if not system.is_trained:
        return f"{system.name}: {describe_settings(own)}; not trained, so it needs no search and only one seed"
    searched = {name: values for name, values in system.space.items() if name not in _shared_space(plan)}
    search = f"; searches {describe_space(searched)}" if searched else ""
    return f"{system.name}: {describe_settings({'loss': system.loss} | own)}{search}"


def _search(plan: Plan) -> str:
    search, space = plan.config.search, _shared_space(plan)
    if not plan.protocol.searched:
        return "none"
    folds = f"{search.folds} folds" if search.folds > 1 else "one validation split"
    limit = f", no new round after {search.minutes:g} min" if search.minutes else ""
    trials = f"{count(search.trials, 'trial')} per {_unit(plan.config)}"
    over = f": {describe_space(space)}" if space else ""
    return f"{trials}, by {METRICS[search.metric].label} on {folds}{limit}{over}"


def _finals(looks: Looks, config: Config) -> str:
    if not looks.seeds:
        return "none; the test split is not scored"
    text = f"{count(looks.seeds, 'seed')} per {_unit(config)}"
    if config.final.folds > 1:
        text += ", each a fit for every fold"
    if looks.later:
        text += f", then {listed(list(map(str, looks.later)))}, until the answer is settled"
    if looks.total > 1:
        text += f"\nthe study has {looks.total} looks in all, so each tests at 5%/{looks.total}"
    return text


def _workers(workers: Allocation) -> str:
    text = f"{count(workers.count, 'trial')} at once, each on {workers.describe()}"
    if workers.trials_per_gpu > 1:
        text += f"\n{workers.trials_per_gpu} trials share each GPU; one that finds no room gets a larger share"
    return text


def _time(plan: Plan, state: StudyState) -> str:
    forecast = Forecast(state, plan.cost, plan.workers.count)
    least, later = forecast.seconds_left({}), forecast.seconds_of_later_looks()
    most = f", and at most {duration(least + later)}" if later else ""
    basis = "at an assumed speed of the GPU" if plan.workers.gpus else "if the cores have nothing else to do"
    return f"about {duration(least)}{most}, {basis}"


def _fits(counts: FitCounts, config: Config) -> str:
    refit = ", 1 refit" if counts.refit else ""
    text = f"{counts.left} to run ({counts.search} search, {counts.final} final{refit}), {counts.stored} already stored"
    if counts.left and config.choices("intermediate") != [NONE]:
        text += ", besides intermediate training"
    if counts.later:
        text += f"\nat most {counts.left + counts.later}, if every look is needed"
    return text
