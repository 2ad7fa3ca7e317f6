"""What a study recommends: its best settings, the model to take, and the command that would settle it."""

import shlex
from collections.abc import Sequence

from analysis.measures.metrics import METRICS
from analysis.record.folder import exported_fit
from analysis.record.schema import REFIT, FitRecord, Phase
from analysis.record.study import Study, is_recorded
from analysis.text.answers import find_answers
from analysis.text.comparisons import describe_gap, describe_needs
from analysis.text.improving import to_improve
from analysis.text.steps import (
    Step,
    beside,
    place_of,
    run_again,
    seconds_of_a_seed,
    seconds_of_search,
    seconds_of_study,
)
from analysis.text.wording import count, describe_settings, duration, listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.needs import Needs
from analysis.verdicts.question import TOLERANCE
from analysis.verdicts.recommendation import Reason, Recommendation, recommend

MOST_NEEDS = 2


def next_steps(evidence: Evidence, *, with_paths: bool = False) -> list[Step]:
    """The model to take, and what would settle an open verdict. Without test scores, what did best in validation.

    Only `with_paths` does a step name an absolute path.
    """
    if not evidence.systems:
        return list(map(Step, best_settings(evidence)))
    steps = list(map(Step, models_to_take(evidence, with_paths=with_paths)))
    steps += filter(None, (_of_refit(evidence, study, with_paths=with_paths) for study in evidence.studies))

    pooled = [each.comparison for each in evidence.pooled if each.comparison.metric == evidence.metric]
    if pooled:
        is_open = not all(comparison.is_settled for comparison in pooled)
        return [*steps, Step("To narrow a pooled interval, add a study on another data set.")] if is_open else steps

    answered = [comparison for answer in find_answers(evidence) for comparison in answer.comparisons]
    for study in evidence.studies:
        own = [comparison for comparison in evidence.within(study, evidence.metric) if comparison in answered]
        answered = [comparison for comparison in answered if comparison not in own]
        if study.info.finished:
            steps += _of_study(evidence, study, own, place_of(study.folder, with_paths=with_paths))
    return steps + _needs_of_others(answered)


def _of_study(evidence: Evidence, study: Study, comparisons: Sequence[Comparison], place: str) -> list[Step]:
    """On their own data, a user wants a better scorer more than a verdict on losses that look alike."""
    improving = None
    if study.info.is_on_own_data:
        improving = to_improve(evidence, study, place)
        comparisons = [each for each in comparisons if not each.looks_alike]
    return [step for step in (improving, _to_settle(evidence, study, comparisons, place)) if step]


def _to_settle(evidence: Evidence, study: Study, comparisons: Sequence[Comparison], place: str) -> Step | None:
    """The cheapest step that would add to a study's answer: seeds, test problems, or another search."""
    needs = {f"{each.a} against {each.b}": each.needs for each in comparisons if each.needs}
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
    words = (
        f"More seeds would narrow {listed(list(needs), 3)}: about {seeds} would show "
        f"{describe_gap(need, evidence.metric)} four times in five. They take about "
        f"{duration(seconds_of_a_seed(study) * (seeds - study.info.seeds))} of one worker's time, "
        "and count as one more look"
    )
    copying = ""
    if is_recorded(study.folder):
        copy = f"runs/{study.folder.resolve().name}-{seeds}-seeds"
        commands = [["mkdir", "-p", "runs"], ["mkdir", copy], ["cp", "-R", f"{place}/.", copy]]
        copying, place = "".join(f"{shlex.join(command)} && " for command in commands), copy
    return run_again(
        study, words, ["--out", place], {"final.seeds": seeds} | _question(evidence, study), before=copying
    )


def _add_problems(evidence: Evidence, study: Study, needs: dict[str, Needs], place: str) -> Step:
    pair, need = min(needs.items(), key=lambda item: item[1].problems or 0)
    seeds = need.seeds or study.info.seeds
    seconds = seconds_of_search(study) + seeds * seconds_of_a_seed(study)
    words = (
        f"The test problems limit {pair}, and no number of seeds would show {describe_gap(need, evidence.metric)}. "
        f"About {need.problems:,} test problems and {seeds} seeds would, four times in five. "
        f"With those problems in a FILE, a new study takes about {duration(seconds)} of one worker's time"
    )
    option = "--data" if study.info.is_cross_validated else "--test"
    arguments = ["--config", place, option, "FILE", "--out", beside(study, place, "larger")]
    return run_again(study, words, arguments, {"final.seeds": seeds} | _question(evidence, study))


def _search_again(evidence: Evidence, study: Study, place: str) -> Step:
    seconds = seconds_of_study(study)
    words = (
        f"The search's luck limits what can be said beyond these recipes, and more trials shrink it little. "
        f"A second search shows whether the lead survives, in about {duration(seconds)} of one worker's time"
    )
    arguments = ["--config", place, "--out", beside(study, place, "again")]
    return run_again(
        study, words, arguments, {"search.seed": study.info.config.search.seed + 1} | _question(evidence, study)
    )


def _question(evidence: Evidence, study: Study) -> dict[str, object]:
    """The settings that make a study ask what this report was asked."""
    config, settings = study.info.config, dict[str, object]()
    if evidence.tolerance != (config.tolerance or TOLERANCE):
        settings["tolerance"] = f"{evidence.tolerance:g}"
    if evidence.asked_metric not in (None, config.metric):
        settings["metric"] = evidence.metric
    return settings


def _needs_of_others(comparisons: Sequence[Comparison]) -> list[Step]:
    """What would settle pairs that are no study's own, and so have no command."""
    alike: dict[Needs, list[Comparison]] = {}
    for comparison in comparisons:
        if comparison.needs:
            alike.setdefault(comparison.needs, []).append(comparison)
    sentences = []
    for need, pairs in list(alike.items())[:MOST_NEEDS]:
        names = listed([f"{each.a} against {each.b}" for each in pairs], 3)
        sentences.append(describe_needs(need, pairs[0].metric, f" for {names}"))
    return [Step(" ".join(sentences))] if sentences else []


def recommendations(evidence: Evidence) -> list[str]:
    return best_settings(evidence) + models_to_take(evidence)


def best_settings(evidence: Evidence) -> list[str]:
    """Each search's best trial of all."""
    searched = [study for study in evidence.studies if study.search.winners]
    return [describe_best_trial(study, named=len(evidence.studies) > 1) for study in searched]


def models_to_take(evidence: Evidence, *, with_paths: bool = False) -> list[str]:
    """Each study's model to take away. Its folder is given from the study's, or else `with_paths` from here."""
    sentences = []
    for study in evidence.studies:
        recommendation = recommend(evidence, study)
        if recommendation:
            system = recommendation.system
            place = study.models[system] if with_paths else evidence.label(study, f"models/{system}")
            choice = f"Recommended model: {place}, {_describe_reason(study, recommendation)}."
            more = [_describe_average(evidence, study, system), _describe_support(evidence, study, recommendation)]
            sentences.append(" ".join(filter(None, [choice, *more])))
    return sentences


def describe_best_trial(study: Study, *, named: bool) -> str:
    """The search's best trial of all, in a sentence. The study must have a winner."""
    best = next(iter(study.search.winners.values()))
    search = f"In the search of {study.name}" if named else "In the search"
    system = best.system if study.info.config.systems else f"the {best.system} loss"
    metric, how = METRICS[study.metric], f", with {describe_settings(best.params)}"
    if not study.info.systems[best.system].is_trained:
        system, how = "the untrained backbone", ""
    return (
        f"{search}, {system} did best{how}: {metric.describe(study.search.value(best))} "
        f"{metric.label} in validation. That is no verdict, since the best of several trials is partly luck."
    )


def _describe_reason(study: Study, recommendation: Recommendation) -> str:
    unit, favourite = study.info.unit, recommendation.favourite
    trained = "" if recommendation.system == next(iter(study.info.systems)) else "trained "
    reasons = {
        Reason.ALL_COLLAPSED: "but every model collapsed in training, so expect little of it",
        Reason.FAVOURITE_NOT_SAVED: f"since {favourite} has no saved model",
        Reason.FAVOURITE_COLLAPSED: f"since {favourite}'s model collapsed",
        Reason.ONLY_SYSTEM: f"the study's only {unit}",
        Reason.WON_THE_TEST: "which won on the test",
        Reason.UNTRAINED_UNBEATEN: "since no trained system beat it in validation",
        Reason.BEST_IN_VALIDATION: "which did best in validation",
        Reason.TIED_IN_VALIDATION: "the first of those that tied in validation",
        Reason.LISTED_FIRST: f"the first {trained}{unit} listed, since no search ranked them",
    }
    return reasons[recommendation.reason]


def _averaged_finals(study: Study, system: str) -> list[FitRecord]:
    """The finals that a system's model is the mean of. It is empty for a model that is no average."""
    exported = exported_fit(study.models[system])
    averages = [fit for fit in study.records if fit.id == exported and fit.phase is Phase.AVERAGE]
    parents = averages[0].parents if averages else []
    return list({fit.id: fit for fit in study.records if fit.id in parents}.values())


def _describe_average(evidence: Evidence, study: Study, system: str) -> str:
    """What a system's model is made of and gets, if it is an average."""
    finals = _averaged_finals(study, system)
    if not finals:
        return ""
    made_of = f"It is the average of {count(len(finals), 'fit')}"
    measured = evidence.averages.get(evidence.label(study, system))
    if not measured:
        return f"{made_of}, which trained on the tested problems, so it has no score of its own on them."
    return f"{made_of}, and gets {measured.accuracy:.1%} accuracy on the test."


def _describe_support(evidence: Evidence, study: Study, recommendation: Recommendation) -> str:
    """What the test says of a choice that was made without it."""
    if recommendation.reason in (Reason.ONLY_SYSTEM, Reason.WON_THE_TEST):
        return ""
    system = evidence.label(study, recommendation.system)
    own = [each for each in evidence.within(study, evidence.metric) if system in (each.a, each.b)]
    stronger = [each.rival_of(system) for each in own if each.loser == system]
    if stronger:
        return f"But on the test, {listed(stronger, 3)} did better."
    if own and all(comparison.loser for comparison in own):
        return "The test bears that out."
    return "The test does not show that it is the best." if len(study.info.systems) > 1 else ""


def _of_refit(evidence: Evidence, study: Study, *, with_paths: bool) -> Step | None:
    """The model that has trained on all the labels, or for the user's own data, how to get one."""
    info, refit = study.info, study.refit
    if refit:
        place = study.folder / "models" / REFIT if with_paths else evidence.label(study, f"models/{REFIT}")
        caveat = "It has no test score of its own."
        if refit.collapsed:
            caveat = "It collapsed in training, so expect little."
        return Step(f"{place} is {refit.system} trained once more, on the test problems too. {caveat}")
    recommendation = recommend(evidence, study)
    if info.refit or not info.is_on_own_data or not recommendation:
        return None
    system = recommendation.system
    has_seen_all = len({final.fold for final in _averaged_finals(study, system)}) > 1
    if has_seen_all or not info.systems[system].is_trained:
        return None
    words = "To train that recipe once more on all your labels, for the model that you ship"
    return run_again(study, words, ["--out", place_of(study.folder, with_paths=with_paths)], {"final.refit": "true"})
