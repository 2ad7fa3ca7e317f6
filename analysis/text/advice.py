"""What a study recommends: its best settings, the model to take, and the command that would settle it."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from analysis.measures.metrics import METRICS
from analysis.record.schema import REFIT, Phase
from analysis.record.study import Study, is_recorded
from analysis.text.answers import find_answers
from analysis.text.comparisons import describe_gap, describe_needs
from analysis.text.wording import describe_settings, duration, listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.needs import Needs
from analysis.verdicts.question import TOLERANCE
from analysis.verdicts.recommendation import Reason, Recommendation, recommend

MOST_NEEDS = 2


class Step(NamedTuple):
    """What to do next, with any command to paste."""

    words: str
    command: str = ""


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
        step = _to_settle(evidence, study, own, _place(study.folder, with_paths=with_paths))
        steps += [step] if step and study.info.finished else []
    return steps + _needs_of_others(answered)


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
        f"{duration(_seconds_of_a_seed(study) * (seeds - study.info.seeds))} of one worker's time, "
        "and count as one more look"
    )
    copying = ""
    if is_recorded(study.folder):
        copy = f"runs/{study.folder.resolve().name}-{seeds}-seeds"
        commands = [["mkdir", "-p", "runs"], ["mkdir", copy], ["cp", "-R", f"{place}/.", copy]]
        copying, place = "".join(f"{shlex.join(command)} && " for command in commands), copy
    return _run(study, words, ["--out", place], {"final.seeds": seeds} | _question(evidence, study), before=copying)


def _add_problems(evidence: Evidence, study: Study, needs: dict[str, Needs], place: str) -> Step:
    pair, need = min(needs.items(), key=lambda item: item[1].problems or 0)
    seeds = need.seeds or study.info.seeds
    seconds = _seconds_of_the_search(study) + seeds * _seconds_of_a_seed(study)
    words = (
        f"The test problems limit {pair}, and no number of seeds would show {describe_gap(need, evidence.metric)}. "
        f"About {need.problems:,} test problems and {seeds} seeds would, four times in five. "
        f"With those problems in a FILE, a new study takes about {duration(seconds)} of one worker's time"
    )
    arguments = ["--config", place, "--test", "FILE", "--out", _beside(study, place, "larger")]
    return _run(study, words, arguments, {"final.seeds": seeds} | _question(evidence, study))


def _search_again(evidence: Evidence, study: Study, place: str) -> Step:
    seconds = _seconds_of_the_search(study) + study.info.seeds * _seconds_of_a_seed(study)
    words = (
        f"The search's luck limits what can be said beyond these recipes, and more trials shrink it little. "
        f"A second search shows whether the lead survives, in about {duration(seconds)} of one worker's time"
    )
    arguments = ["--config", place, "--out", _beside(study, place, "again")]
    return _run(
        study, words, arguments, {"search.seed": study.info.config.search.seed + 1} | _question(evidence, study)
    )


def _run(study: Study, words: str, arguments: list[str], settings: dict[str, object], *, before: str = "") -> Step:
    """A step with its command. A study whose data came from Python has none, and is given the settings."""
    if study.info.is_from_python:
        where = " into a new folder" if "--config" in arguments else ""
        return Step(f"{words}. Call study.run again{where}, with the settings {settings}.")
    overrides = [f"{key}={value}" for key, value in settings.items()]
    return Step(f"{words}:", before + shlex.join(["python", "-m", "study.search", *arguments, *overrides]))


def _question(evidence: Evidence, study: Study) -> dict[str, object]:
    """The settings that make a study ask what this report was asked."""
    config, settings = study.info.config, dict[str, object]()
    if evidence.tolerance != (config.tolerance or TOLERANCE):
        settings["tolerance"] = f"{evidence.tolerance:g}"
    if evidence.asked_metric not in (None, config.metric):
        settings["metric"] = evidence.metric
    return settings


def _seconds_of_a_seed(study: Study) -> float:
    """For all its trained systems."""
    finals = study.fits[(study.fits["phase"] == Phase.FINAL) & study.fits["train_pair_accuracy"].notna()]
    return float(finals.groupby("system")["seconds"].mean().sum())


def _seconds_of_the_search(study: Study) -> float:
    fits = study.fits.drop_duplicates("fit")
    return float(fits["seconds"][fits["phase"].isin([Phase.SEARCH, Phase.INTERMEDIATE])].sum())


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
            support = _describe_support(evidence, study, recommendation)
            sentences.append(
                f"Recommended model: {place}, {_describe_reason(study, recommendation)}. {support}".strip()
            )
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
    is_own_data = info.config.data != info.data.name
    recommendation = recommend(evidence, study)
    if info.refit or not is_own_data or not recommendation or not info.systems[recommendation.system].is_trained:
        return None
    words = "To train that recipe once more on all your labels, for the model that you ship"
    return _run(study, words, ["--out", _place(study.folder, with_paths=with_paths)], {"final.refit": "true"})


def _place(folder: Path, *, with_paths: bool) -> str:
    """A study's folder as a command would name it. A page is passed on, so it holds no absolute path."""
    if folder.is_absolute() and folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    return str(folder if with_paths or not folder.is_absolute() else Path("PATH", "TO", folder.name))


def _beside(study: Study, place: str, suffix: str) -> str:
    """A folder for a new study that follows from this one."""
    parent = Path("runs") if is_recorded(study.folder) else Path(place).parent
    return str(parent / f"{study.folder.resolve().name}-{suffix}")
