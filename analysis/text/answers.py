"""The reader's questions with their answers, for the report's first screen, the terminal and `Results`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from analysis.measures.metrics import METRICS
from analysis.record.study import Study
from analysis.text.comparisons import (
    MOST_NAMES,
    claim,
    describe_disagreement,
    describe_finding,
    describe_search_luck,
    describe_size,
)
from analysis.text.steps import next_step
from analysis.text.taking import describe_choice
from analysis.text.wording import count, joined, listed
from analysis.verdicts.comparison import Comparison, Outcome, has_beaten_all
from analysis.verdicts.contests import Contest, find_contests, pooled_contest
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.matching import validation_favourite

MOST_CONTESTS = 3  # on the first screen
RANKING = "Which ranks better?"
TAKING = "Which should I take?"
NEXT = "What next?"
TRAINING = {Outcome.BETTER: "Training helped", Outcome.WORSE: "Training did harm"}


class OfConfidence(NamedTuple):
    """A question that has one answer for the raw scores, and one for the scaled."""

    question: str
    raw: str
    scaled: str


CALIBRATION = OfConfidence("Which is better calibrated?", "calibration_loss", "scaled_nll")
PEOPLE = OfConfidence("Which is closer to people?", "js_distance", "scaled_js_distance")


@dataclass(frozen=True)
class Answer:
    """One plain sentence, with what backs it up, and any command to paste."""

    question: str
    sentence: str
    detail: str = ""
    command: str = ""

    def __str__(self) -> str:
        return joined([self.sentence, self.detail, self.command])


def find_answers(evidence: Evidence, *, with_paths: bool = False) -> list[Answer]:
    """The answers, with the question that the primary measure answers first. Only `with_paths` are paths absolute.

    Of several contests, the first few get a sentence each, and `answers_of_each` has the rest.
    """
    pooled = pooled_contest(evidence)
    contests = [pooled] if pooled else find_contests(evidence)[:MOST_CONTESTS]
    answers = [_of_ranking(evidence, contest) for contest in contests]
    answers += [_without_scores(study) for study in evidence.studies if not evidence.measured_in(study)]
    of_confidence = [answer for contest in contests if (answer := _of_confidence(evidence, contest))]
    answers = [*of_confidence, *answers] if METRICS[evidence.metric].of_calibration else [*answers, *of_confidence]

    if pooled or not evidence.studies:
        answers += [_choose_by_verdict(evidence, contest) for contest in contests if contest.on(evidence.metric)]
    else:
        answers += _choices(evidence, evidence.studies[:MOST_CONTESTS], with_paths)
    if not pooled and has_several_answers(evidence):
        answers = [Answer(answer.question, answer.sentence) for answer in answers]
    step = next_step(evidence, with_paths=with_paths)
    return [*answers, Answer(NEXT, *step)] if step else answers


def has_several_answers(evidence: Evidence) -> bool:
    return len(evidence.studies) > 1 or len(find_contests(evidence)) > 1


def answers_of_each(evidence: Evidence) -> list[Answer]:
    """The whole answers of every contest and study."""
    contests = find_contests(evidence)
    answers = [_of_ranking(evidence, contest) for contest in contests]
    answers += filter(None, (_of_confidence(evidence, contest) for contest in contests))
    return answers + _choices(evidence, evidence.studies, with_paths=False)


def confidence_question(evidence: Evidence) -> OfConfidence:
    has_votes = any(system.has_votes for system in evidence.systems)
    return PEOPLE if has_votes and evidence.metric not in (CALIBRATION.raw, CALIBRATION.scaled) else CALIBRATION


def describe_setting(evidence: Evidence, study: Study) -> str:
    """What a study compared: its backbones, data, seeds and search."""
    info = study.info
    backbones = listed([Path(name).name for name in info.revisions], MOST_NAMES)
    tested = listed(list(info.data.tests))
    data = "your data" if info.is_from_python else info.data.name
    on_test = "" if tested == info.data.name else f", tested on {tested}"
    trials = max(Counter(study.trials["system"]).values(), default=info.config.search.trials)
    search = f"with a search of {count(trials, 'trial')} each" if trials else "with fixed settings"
    runs = describe_seeds(evidence, study) if info.trains_any else "scored once"
    if info.is_cross_validated:
        runs += f" of {info.config.final.folds}-fold cross-validation"
    return f"{backbones} on {data}{on_test}: {runs}, {search}."


def describe_seeds(evidence: Evidence, study: Study) -> str:
    """Counts the seeds that the figures rest on. A running study has fewer than it is working towards."""
    trained = [system for system in evidence.systems if system.study == study.name and not system.is_untrained]
    numbers = [len(system.seeds) for system in trained]
    if not numbers:
        return "no tested seed"
    return (f"{min(numbers)} to " if min(numbers) < max(numbers) else "") + count(max(numbers), "seed")


def _without_scores(study: Study) -> Answer:
    yet = "" if study.info.finished else " yet"
    return Answer(RANKING, f"There is no verdict: {study.name} has no test scores{yet}.")


def _of_ranking(evidence: Evidence, contest: Contest) -> Answer:
    metric = evidence.ranking_metric
    measure = evidence.name_of(metric)
    if not contest.on(metric):
        return _of_one(evidence, contest.names[0])

    leader, own = contest.of_leader(metric)
    opening = f"On {measure} over the test sets together" if contest.is_pooled else f"On {measure}"
    if len(own) == 1:
        sentence, details = describe_finding(own[0], opening), [describe_search_luck(own)]
    else:
        sentence, details = f"{opening}, {claim(leader, own)}.", _of_several(contest, own, metric)

    if contest.is_pooled:
        details += [describe_disagreement(each) for each in evidence.pooled if each.comparison is own[0]]
    else:
        training = _of_training(evidence, contest)
        says_it_all = training and len(evidence.systems) == 2
        figures = "" if says_it_all else _describe_figures(contest, metric)
        details = [figures, *details, training]
    return Answer(RANKING, sentence, joined(details))


def _of_one(evidence: Evidence, name: str) -> Answer:
    [system] = (system for system in evidence.systems if system.name == name)
    metric = evidence.ranking_metric
    figure = f"{name} gets {METRICS[metric].describe(system.by_seed(metric).mean())} {evidence.name_of(metric)}"
    if len(evidence.systems) > 1 and system.study:
        return Answer(RANKING, f"{figure}, and has no rival in its study; --baseline compares across studies.")
    return Answer(RANKING, f"{figure}, and there is nothing to compare it with.")


def _of_several(contest: Contest, told: Sequence[Comparison], *metrics: str) -> list[str]:
    """What follows a claim about several systems: the figures of a study's first pair, and the search's part."""
    pair = [comparison for metric in metrics for comparison in contest.first_pair().on(metric) if contest.study]
    openings = [f"On {METRICS[each.metric].label}" for each in pair] if len(metrics) > 1 else ["Among them"]
    details = list(map(describe_finding, pair, openings))
    if any(not comparison.interval and comparison.limited_by == "seeds" for comparison in told):
        details.append("A system with one seed gets no verdict.")
    return [*details, describe_search_luck([*pair, *(each for each in told if each.is_settled)])]


def _describe_figures(contest: Contest, metric: str) -> str:
    """What the leader and its rivals get, on the problems that they share."""
    leader, own = contest.of_leader(metric)

    def span(values: Sequence[float]) -> str:
        return " to ".join(dict.fromkeys(map(METRICS[metric].describe, [min(values), max(values)])))

    ours = span([comparison.mean_of(leader) for comparison in own])
    theirs = span([comparison.mean_of(comparison.rival_of(leader)) for comparison in own])
    rivals = own[0].rival_of(leader) if len(own) == 1 else "the others"
    return f"On {count(min(each.problems for each in own), 'problem')}, {leader} gets {ours}, and {rivals} {theirs}."


def _of_training(evidence: Evidence, contest: Contest) -> str:
    """Whether the system that won in validation beat the study's untrained one."""
    studies = {system.trained_in for system in evidence.systems if system.name in contest.names}
    study = studies.pop() if len(studies) == 1 else ""
    favourite = validation_favourite(evidence.systems, study) if study else None
    fits = [fit for each in evidence.studies if each.name == study for fit in each.records]
    if not favourite or any(fit.ranks_backwards for fit in fits):  # a warning says why that is no baseline
        return ""
    metric, trained, sentences = evidence.ranking_metric, favourite.name, []
    for untrained in (each.name for each in evidence.systems if each.trained_in == study and each.is_untrained):
        for comparison in evidence.among([trained, untrained], metric):
            outcome = TRAINING.get(comparison.outcome_for(trained), "Training was not shown to help")
            after, before = (METRICS[metric].describe(comparison.mean_of(name)) for name in (trained, untrained))
            sentences.append(f"{outcome}: {trained} gets {after}, and {untrained} {before}.")
    return joined(sentences)


def _of_confidence(evidence: Evidence, contest: Contest) -> Answer | None:
    question, raw, scaled = confidence_question(evidence)
    if not contest.on(raw) or not contest.on(scaled):
        return None

    of_raw, of_scaled = (claim(*contest.of_leader(metric)) for metric in (raw, scaled))
    sentence = (
        f"Before and after scaling, {of_raw}."
        if of_raw == of_scaled
        else f"On raw scores, {of_raw}; after scaling, {of_scaled}."
    )
    told = [*contest.of_leader(raw)[1], *contest.of_leader(scaled)[1]]
    if len(contest.on(raw)) > 1:
        return Answer(question, sentence, joined(_of_several(contest, told, raw, scaled)))
    sizes = [f"{describe_size(comparison)} in {METRICS[comparison.metric].label}" for comparison in told]
    return Answer(question, sentence, joined([f"That is {', and '.join(sizes)}.", describe_search_luck(told)]))


def _choices(evidence: Evidence, studies: Sequence[Study], with_paths: bool) -> list[Answer]:
    choices = (describe_choice(evidence, study, with_paths=with_paths) for study in studies)
    return [Answer(TAKING, *choice) for choice in choices if choice]


def _choose_by_verdict(evidence: Evidence, contest: Contest) -> Answer:
    """For systems that no one search has ranked."""
    leader, own = contest.of_leader(evidence.metric)
    if has_beaten_all(leader, own, systems=len(contest.names)):
        return Answer(TAKING, f"Take {leader}, which won on the test.")
    if contest.is_pooled:
        return Answer(TAKING, "None has won over the test sets together, so go by the one that is most like your data.")
    return Answer(TAKING, "None has won on the test, so choose by validation or by cost.")
