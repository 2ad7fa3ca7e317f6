"""The one step to take next."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from analysis.record.study import Study, is_recorded
from analysis.text.commands import (
    FILE,
    Step,
    beside,
    command_for,
    describe_cost,
    place_of,
    seconds_of_a_seed,
    seconds_of_study,
)
from analysis.text.comparisons import MOST_NAMES, describe_gap, describe_needs
from analysis.text.improving import to_improve
from analysis.text.wording import listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.contests import Contest, find_contests, pooled_contest
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.needs import Needs
from analysis.verdicts.question import TOLERANCE
from analysis.verdicts.recommendation import recommend

FIRST_SEEDS = 5
WHY_SEEDS = "since one cannot show how much results vary"


def next_step(evidence: Evidence, *, with_paths: bool = False) -> Step | None:
    """The first of these that applies: finish a study, improve one's own scorer, settle a verdict, use the model."""
    places = {study: place_of(study.folder, with_paths=with_paths) for study in evidence.studies}
    for study, place in places.items():
        if step := _to_finish(evidence, study, place):
            return _named(evidence, study, step)

    pooled = pooled_contest(evidence)
    if pooled and not all(comparison.is_settled for comparison in pooled.on(evidence.metric)):
        return _add_data_set(evidence, pooled, places)

    comparisons = [each for contest in find_contests(evidence) for each in contest.on(evidence.metric)]
    for study, place in places.items():
        # On their own data, a user wants a better scorer more than a verdict between losses.
        improving = to_improve(evidence, study, place) if study.info.is_on_own_data else None
        own = [comparison for comparison in evidence.within(study, evidence.metric) if comparison in comparisons]
        if step := improving or _to_settle(evidence, study, own, place):
            return _named(evidence, study, step)

    if step := _of_outsiders(comparisons):
        return step
    if not places:
        return None
    study, place = next(iter(places.items()))
    return _named(evidence, study, _to_use(evidence, study, place))


def _named(evidence: Evidence, study: Study, step: Step) -> Step:
    return step._replace(sentence=f"{study.name}: {step.sentence}") if len(evidence.studies) > 1 else step


def _of_outsiders(comparisons: Sequence[Comparison]) -> Step | None:
    """What would settle a pair that is no study's own. No command of ours adds to it."""
    for comparison in comparisons:
        if _has_one_seed(comparison):
            return Step(f"Score {FIRST_SEEDS} seeds of each trained system, {WHY_SEEDS}.")
        if comparison.needs:
            gap, needs = describe_gap(comparison.needs, comparison.metric), describe_needs(comparison.needs)
            return Step(f"To show {gap} for {_pair(comparison)}, get {needs}.")
    return None


def _has_one_seed(comparison: Comparison) -> bool:
    return comparison.wants_seeds and not comparison.interval


def _pair(comparison: Comparison) -> str:
    return f"{comparison.a} against {comparison.b}"


def _to_finish(evidence: Evidence, study: Study, place: str) -> Step | None:
    if not study.info.finished:
        return Step(
            "Let the study finish.", "If it is not running, continue it.", command_for(study, {"out": place}, {})
        )
    if not study.info.config.final.seeds:
        return Step("Test the best settings under fresh seeds.", "", _extension(study, place, FIRST_SEEDS, {}))
    if not evidence.measured_in(study):
        return Step("Mend what made the fits fail, as the report tells, and run the study again in a new folder.")
    return None


def _add_data_set(evidence: Evidence, pooled: Contest, places: Mapping[Study, str]) -> Step:
    why = "Only that narrows an interval over test sets."
    for study, place in places.items():
        if evidence.measured_in(study).keys() >= set(pooled.names[:2]):
            options = {"config": place, "data": FILE, "out": beside(study, place, "other")}
            if study.info.config.test or study.info.config.tests:  # or the new study would have the old test
                options["test"] = f"TEST_{FILE}"
            return Step("Add a study on another data set.", why, command_for(study, options, {}))
    return Step("Add another test set.", why)


def _to_settle(evidence: Evidence, study: Study, comparisons: Sequence[Comparison], place: str) -> Step | None:
    """The cheapest step that would add to a study's answer: seeds, test problems, or another search."""
    if any(map(_has_one_seed, comparisons)):
        command = _extension(study, place, FIRST_SEEDS, _question(evidence, study))
        return Step(f"Go on to {FIRST_SEEDS} seeds, {WHY_SEEDS}.", "", command)
    needs = {_pair(comparison): comparison.needs for comparison in comparisons if comparison.needs}
    by_seeds = {pair: need for pair, need in needs.items() if need.seeds_suffice}
    if by_seeds:
        return _add_seeds(evidence, study, by_seeds, place)
    by_problems = {pair: need for pair, need in needs.items() if need.problems}
    if by_problems:
        return _add_problems(evidence, study, by_problems, place)
    if any(comparison.loser and comparison.is_of_recipes_only for comparison in comparisons):
        return _search_again(evidence, study, place)
    return None


def _add_seeds(evidence: Evidence, study: Study, needs: dict[str, Needs], place: str) -> Step:
    need = max(needs.values(), key=lambda need: need.seeds or 0)
    seeds = need.seeds or 0
    return Step(
        f"Go on to {seeds} seeds, to narrow {listed(list(needs), MOST_NAMES)}.",
        f"That would show {describe_gap(need, evidence.metric)} four times in five. "
        + describe_cost(seconds_of_a_seed(study) * (seeds - study.info.seeds)),
        _extension(study, place, seeds, _question(evidence, study)),
    )


def _extension(study: Study, place: str, seeds: int, question: dict[str, object]) -> str:
    """The command that gives a study more seeds. A recorded one is copied first."""
    commands: list[str] = []
    if is_recorded(study.folder):
        copy = beside(study, place, f"{seeds}-seeds")
        commands += map(shlex.join, [["mkdir", "-p", "runs"], ["mkdir", copy], ["cp", "-R", f"{place}/.", copy]])
        place = copy
    return " && ".join([*commands, command_for(study, {"out": place}, {"final.seeds": seeds} | question)])


def _add_problems(evidence: Evidence, study: Study, needs: dict[str, Needs], place: str) -> Step:
    pair, need = min(needs.items(), key=lambda item: item[1].problems or 0)
    seeds = need.seeds or study.info.seeds
    role = "data" if study.info.is_cross_validated else "test"
    options = {"config": place, role: FILE, "out": beside(study, place, "larger")}
    return Step(
        f"Test on about {need.problems:,} problems, to narrow {pair}.",
        f"That would show {describe_gap(need, evidence.metric)} four times in five, which no number of seeds would. "
        + describe_cost(seconds_of_study(study, seeds)),
        command_for(study, options, {"final.seeds": seeds} | _question(evidence, study)),
    )


def _search_again(evidence: Evidence, study: Study, place: str) -> Step:
    settings = {"search.seed": study.info.config.search.seed + 1} | _question(evidence, study)
    return Step(
        "Search again, to see whether the lead survives.",
        f"More trials in this search would help little. {describe_cost(seconds_of_study(study))}",
        command_for(study, {"config": place, "out": beside(study, place, "again")}, settings),
    )


def _question(evidence: Evidence, study: Study) -> dict[str, object]:
    """The settings that make a study ask what this report was asked."""
    config, settings = study.info.config, dict[str, object]()
    if evidence.tolerance != (config.tolerance or TOLERANCE):
        settings["tolerance"] = int(evidence.tolerance) if evidence.tolerance % 1 == 0 else evidence.tolerance
    if evidence.asked_metric not in (None, config.metric):
        settings["metric"] = evidence.metric
    return settings


def _to_use(evidence: Evidence, study: Study, place: str) -> Step:
    system = recommend(evidence, study).system
    if system in study.models:
        command = shlex.join(["python", "-m", "study.score", str(Path(place, "models", system)), FILE])
        return Step("Score your own text.", "", command)
    command = command_for(study, {"config": place, "out": beside(study, place, "again")}, {})
    return Step("Run the study again, to get its models.", describe_cost(seconds_of_study(study)), command)
