"""Which model or recipe of a study to take, and why, in words."""

from analysis.measures.metrics import METRICS
from analysis.record.folder import exported_fit
from analysis.record.schema import REFIT, FitRecord, Phase
from analysis.record.study import Study
from analysis.text.comparisons import MOST_NAMES
from analysis.text.wording import count, describe_settings, joined, listed
from analysis.verdicts.comparison import has_beaten_all
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.recommendation import Reason, Recommendation, recommend


def describe_choice(evidence: Evidence, study: Study, *, with_paths: bool = False) -> tuple[str, str] | None:
    """The model to take, or the recipe if the study has no weights, and what more is known of it.

    A model's folder is given from the study's, or else `with_paths` from here.
    """
    have_finals_failed = study.info.finished and study.info.config.final.seeds
    if not evidence.measured_in(study) and (have_finals_failed or not study.search.winners):
        return None
    recommendation = recommend(evidence, study)
    system, models = recommendation.system, study.models
    if system in models:
        choice = f"model: {models[system] if with_paths else evidence.label(study, f'models/{system}')}"
        details = [_describe_average(evidence, study, system), _describe_refit(study, system)]
    else:
        choice = f"recipe: {evidence.label(study, system)}"
        details = [_describe_tuning(study, system), "This folder has no weights of it."]
    details.insert(0, _describe_support(evidence, study, recommendation))
    return f"Recommended {choice}, {_describe_reason(study, recommendation)}.", joined(details)


def describe_best_trials(evidence: Evidence) -> list[str]:
    """Each search's best trial of all."""
    sentences = []
    for study in (study for study in evidence.studies if study.search.winners):
        best, metric = next(iter(study.search.winners.values())), METRICS[study.metric]
        settings = f", with {describe_settings(best.params)}" if best.params else ""
        outcome = "was the first of those that tied" if study.search.has_tied_winners else "did best"
        sentences.append(
            f"In validation, {evidence.label(study, best.system)} {outcome}{settings}: "
            f"{metric.describe(study.search.value(best))} {metric.label}. "
            "That is no verdict, since the best of several trials is partly luck."
        )
    return sentences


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
    system = evidence.label(study, recommendation.system)
    own = [comparison for comparison in evidence.within(study, evidence.metric) if comparison.involves(system)]
    if not own or recommendation.reason is Reason.WON_THE_TEST:
        return ""
    stronger = [comparison.rival_of(system) for comparison in own if comparison.loser == system]
    if stronger:
        return f"But on the test, {listed(stronger, MOST_NAMES)} did better."
    if has_beaten_all(system, own, systems=len(study.info.systems)):
        return "The test bears that out."
    return "The test does not show that it is the best."


def _describe_tuning(study: Study, system: str) -> str:
    tested = study.tested_trial(system)
    settings = [trial.params for trial in study.search.trials if trial.number == tested and trial.params]
    return f"It has {describe_settings(settings[0])}." if settings else ""


def _averaged_finals(study: Study, system: str) -> list[FitRecord]:
    """The finals that a system's model is the mean of. It is empty for a model that is no average."""
    exported = exported_fit(study.models[system])
    averages = [fit for fit in study.records if fit.id == exported and fit.phase is Phase.AVERAGE]
    parents = averages[0].parents if averages else []
    return list({fit.id: fit for fit in study.records if fit.id in parents}.values())


def _describe_average(evidence: Evidence, study: Study, system: str) -> str:
    finals = _averaged_finals(study, system)
    if not finals:
        return ""
    made_of = f"It is the average of {count(len(finals), 'fit')}"
    measured = evidence.averages.get(evidence.label(study, system))
    if not measured:
        return f"{made_of}, and has seen every label, so it has no test score of its own."
    return f"{made_of}, and gets {measured.accuracy:.1%} accuracy on the test."


def _describe_refit(study: Study, system: str) -> str:
    """The model that has trained on all the labels, or on the user's own data, how to get one."""
    info, refit = study.info, study.refit
    if refit:
        caveat = "It collapsed, so expect little." if refit.collapsed else "It has no test score of its own."
        return f"models/{REFIT} is {refit.system} trained once more, on the test problems too. {caveat}"
    has_seen_all = len({final.fold for final in _averaged_finals(study, system)}) > 1
    if info.refit or not info.is_on_own_data or has_seen_all or not info.systems[system].is_trained:
        return ""
    return "To train it on the test's labels too, run the study again with final.refit=true."
