"""What a study recommends: its best settings, the model to take, and the command that would settle it."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from analysis.measures.metrics import METRICS
from analysis.record.schema import REFIT, Phase
from analysis.record.study import Study, is_recorded
from analysis.text.answers import find_answers
from analysis.text.comparisons import describe_needs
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
    if pooled := [each.comparison for each in evidence.pooled if each.comparison.metric == evidence.metric]:
        is_open = not all(comparison.is_settled for comparison in pooled)
        return [*steps, Step("To narrow a pooled interval, add a study on another data set.")] if is_open else steps
    open_pairs = [each for answer in find_answers(evidence) for each in answer.comparisons if each.needs]
    for study in evidence.studies:
        own = [each for each in evidence.within(study, evidence.metric) if each in open_pairs]
        by_seeds = [each for each in own if each.needs and each.needs.seeds_suffice]
        if by_seeds and study.info.finished:
            steps.append(recommend_seeds(study, by_seeds, with_paths=with_paths))
        open_pairs = [each for each in open_pairs if each not in (by_seeds if study.info.finished else own)]
    pairs_by_need: dict[Needs, list[str]] = {}
    for each in open_pairs:
        if each.needs:
            pairs_by_need.setdefault(each.needs, []).append(f"{each.a} against {each.b}")
    needs = [describe_needs(need, f" for {listed(pairs, 3)}") for need, pairs in pairs_by_need.items()]
    return [*steps, Step(" ".join(needs[:MOST_NEEDS]))] if needs else steps


def recommendations(evidence: Evidence) -> list[str]:
    return best_settings(evidence) + models_to_take(evidence)


def best_settings(evidence: Evidence) -> list[str]:
    """Each search's best trial of all."""
    return [
        describe_best_trial(study, named=len(evidence.studies) > 1)
        for study in evidence.studies
        if study.search.winners
    ]


def models_to_take(evidence: Evidence, *, with_paths: bool = False) -> list[str]:
    """Each study's model to take away. Its folder is given from the study's, or else `with_paths` from here."""
    sentences = []
    for study in evidence.studies:
        recommendation = recommend(study)
        if not recommendation:
            continue
        system, why = recommendation.system, describe_reason(study, recommendation)
        place = study.models[system] if with_paths else evidence.label(study, f"models/{system}")
        support = describe_support(evidence.label(study, system), evidence.within(study, evidence.metric), study)
        sentences.append(f"Recommended model: {place}, {why}. {support}".strip())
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


def describe_reason(study: Study, recommendation: Recommendation) -> str:
    unit, favourite = study.info.unit, recommendation.favourite
    trained = "" if recommendation.system == next(iter(study.info.systems)) else "trained "
    reasons = {
        Reason.ALL_COLLAPSED: "but every model collapsed in training, so expect little of it",
        Reason.FAVOURITE_NOT_SAVED: f"since {favourite} has no saved model",
        Reason.FAVOURITE_COLLAPSED: f"since {favourite}'s model collapsed",
        Reason.ONLY_SYSTEM: f"the study's only {unit}",
        Reason.UNTRAINED_UNBEATEN: "since no trained system beat it in validation",
        Reason.BEST_IN_VALIDATION: "which did best in validation",
        Reason.LISTED_FIRST: f"the first {trained}{unit} listed, since no search ranked them",
    }
    return reasons[recommendation.reason]


def describe_support(system: str, comparisons: Sequence[Comparison], study: Study) -> str:
    """What the test says of a choice that was made without it."""
    own = [comparison for comparison in comparisons if system in (comparison.a, comparison.b)]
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
        caveat = (
            "It collapsed in training, so expect little." if refit.collapsed else "It has no test score of its own."
        )
        return Step(f"{place} is {refit.system} trained once more, on the test problems too. {caveat}")
    is_own_data = info.config.data != info.data.name
    recommendation = recommend(study)
    if info.refit or not is_own_data or not recommendation or not info.systems[recommendation.system].is_trained:
        return None
    words = "To train that recipe once more on all your labels, for the model that you ship"
    if info.config.data.startswith("python:"):
        return Step(f'{words}, run the study again with the setting "final.refit": True.')
    place = _place(study.folder, with_paths=with_paths)
    return Step(f"{words}:", shlex.join(["python", "-m", "study.search", "--out", place, "final.refit=true"]))


def recommend_seeds(study: Study, comparisons: Sequence[Comparison], *, with_paths: bool) -> Step:
    """The command that adds enough seeds for all of these, with its cost."""
    seeds = max(each.needs.seeds or 0 for each in comparisons if each.needs)
    finals = study.fits[(study.fits["phase"] == Phase.FINAL) & study.fits["train_pair_accuracy"].notna()]
    seconds = finals.groupby("system")["seconds"].median().sum() * (seeds - study.info.seeds)
    pairs = listed([f"{each.a} against {each.b}" for each in comparisons], 3)
    words = (
        f"About {seeds} seeds should settle {pairs}. They take about {duration(seconds)} of one worker's time, "
        "and count as one more look:"
    )
    place = _place(study.folder, with_paths=with_paths)
    commands = []
    if is_recorded(study.folder):
        copy = f"runs/{study.folder.resolve().name}-{seeds}-seeds"
        commands, place = [["mkdir", "-p", "runs"], ["mkdir", copy], ["cp", "-R", f"{place}/.", copy]], copy
    commands.append(["python", "-m", "study.search", "--out", place, f"final.seeds={seeds}"])
    tolerance = f"{100 * comparisons[0].tolerance:g}"
    if tolerance != f"{study.info.config.tolerance or TOLERANCE:g}":
        commands[-1] += ["--tolerance", tolerance]
    return Step(words, " && ".join(map(shlex.join, commands)))


def _place(folder: Path, *, with_paths: bool) -> str:
    """A study's folder as a command would name it. A page is passed on, so it holds no absolute path."""
    if folder.is_absolute() and folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    return str(folder if with_paths or not folder.is_absolute() else Path("PATH", "TO", folder.name))
