"""What a reader came for, in a few sentences: for each study, for any other systems, and over several test sets."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.measures.metrics import MERITS, METRICS
from analysis.record.study import Study
from analysis.text.comparisons import (
    describe_bound,
    describe_disagreement,
    describe_interval,
    describe_no_interval,
    describe_search_luck,
    describe_standing,
    name_in,
    opening,
    points,
)
from analysis.text.wording import count, listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.matching import validation_favourite

MOST_NAMES = 3


@dataclass(frozen=True, kw_only=True)
class Answer:
    headline: str  # on the primary measure
    more: str = ""  # on the other measures
    setting: str = ""  # what was compared
    comparisons: Sequence[Comparison] = ()  # those on the primary measure that it rests on


def find_answers(evidence: Evidence) -> list[Answer]:
    """One answer for each study, and one for each system that those outside a study were compared with."""
    left = evidence.verdicts(evidence.metric)
    compared = {name for comparison in left for name in (comparison.a, comparison.b)}
    settings = {study.name: describe_setting(study) for study in evidence.studies}
    answers = []
    for study in dict.fromkeys([*settings, *filter(None, (system.trained_in for system in evidence.systems))]):
        names = [system.name for system in evidence.systems if system.trained_in == study]
        within = evidence.among(names, evidence.metric)
        if not names:
            answers.append(Answer(headline=_no_scores(evidence, study), setting=settings[study]))
        elif evidence.baseline is None and (within or compared.isdisjoint(names)):
            answers.append(_of_study(evidence, study, within, settings.pop(study, "")))
            left = [comparison for comparison in left if comparison not in within]
            compared.update(names)
    while left:
        uses = Counter(name for comparison in left for name in (comparison.a, comparison.b))
        pivot = evidence.baseline or max(uses, key=lambda name: (uses[name], _merit(evidence, name)))
        own = [comparison for comparison in left if pivot in (comparison.a, comparison.b)]
        studies = [system.study for system in evidence.systems if system.name == pivot or evidence.baseline]
        setting = " ".join(settings[study] for study in dict.fromkeys(studies) if study in settings)
        answers.append(_answer(evidence, pivot, own, setting or _name_test_set(evidence, pivot)))
        left = [comparison for comparison in left if comparison not in own]
    alone = [system.name for system in evidence.systems if system.name not in compared]
    return answers + [_answer(evidence, name, [], _name_test_set(evidence, name)) for name in alone[:MOST_NAMES]]


def pooled_answer(evidence: Evidence) -> Answer | None:
    """The answer over several test sets, if any two systems have the same names on them."""
    pooled = [each for each in evidence.pooled if each.comparison.metric == evidence.metric]
    if not pooled:
        return None
    shown = pooled[:MOST_NAMES]
    sentences = [_of_two(evidence, each.comparison, f"over {len(each.parts)} test sets") for each in shown]
    first = pooled[0].comparison
    others = [
        each.comparison for each in evidence.pooled if (each.comparison.a, each.comparison.b) == (first.a, first.b)
    ]
    more = [describe_disagreement(pooled[0]), *_beyond_the_primary(evidence, first.a, others), *sentences[1:]]
    if len(pooled) > len(shown):
        more.append(f"The other {count(len(pooled) - len(shown), 'pair')} are under Results.")
    setting = f"Pooled over {listed([part.test_set for part in pooled[0].parts], 8)}, as far as they have a measure. "
    setting += "Their own answers are under Results."
    return Answer(headline=sentences[0], more=" ".join(more), setting=setting)


def describe_setting(study: Study) -> str:
    """What a study compared: its backbones, data, seeds and search."""
    info = study.info
    backbones = listed([Path(name).name for name in info.revisions], MOST_NAMES)
    tested = listed(list(info.data.tests))
    on_test = "" if tested == info.data.name else f", tested on {tested}"
    trials = max(Counter(study.trials["system"]).values(), default=0)
    search = f"after a search of {count(trials, 'trial')} each" if trials else "with fixed settings"
    runs = count(info.seeds, "seed") if info.trains_any else "scored once"
    if info.is_cross_validated:
        runs += f" of {info.config.final.folds}-fold cross-validation"
    return f"{backbones} on {info.data.name}{on_test}: {runs}, {search}. {describe_stop(study)}".strip()


def describe_stop(study: Study) -> str:
    """Says so if the study did not need all its looks."""
    info = study.info
    if not info.finished or not info.trains_any or not 0 < info.seeds < info.config.final.seeds:
        return ""
    return f"A look stopped it short of its {info.config.final.seeds} seeds."


def _no_scores(evidence: Evidence, name: str) -> str:
    [study] = (study for study in evidence.studies if study.name == name)
    return f"There is no verdict: {name} has no test scores{'' if study.info.finished else ' yet'}."


def _name_test_set(evidence: Evidence, name: str) -> str:
    """Which test set an answer is about, if the system has several."""
    has_several = sum(name in findings.measured for findings in evidence.tests.values()) > 1
    return f"On {next(system.test for system in evidence.systems if system.name == name)}." if has_several else ""


def _merit(evidence: Evidence, name: str) -> float:
    return next(system.merit(evidence.metric) for system in evidence.systems if system.name == name)


def _of_study(evidence: Evidence, study: str, within: Sequence[Comparison], setting: str) -> Answer:
    contenders = evidence.contenders(study)
    leader = max(contenders, key=lambda name: _merit(evidence, name))
    answer = _answer(evidence, leader, evidence.among(contenders, evidence.metric), setting)
    more = [answer.more, *_of_training(evidence, study, within)]
    return replace(answer, more=" ".join(more).strip())


def _answer(evidence: Evidence, system: str, among: Sequence[Comparison], setting: str) -> Answer:
    """The answer as seen from one system."""
    own = [comparison for comparison in among if system in (comparison.a, comparison.b)]
    if not own:
        return Answer(
            headline=f"{_figure(evidence, system)}, and there is nothing to compare it with.", setting=setting
        )
    if len(own) == 1:
        headline = _of_two(evidence, own[0], f"on {count(own[0].problems, 'problem')}")
    else:
        headline = _against_several(evidence, system, own)
    pairs = {(comparison.a, comparison.b) for comparison in own}
    others = [comparison for comparison in evidence.comparisons if (comparison.a, comparison.b) in pairs]
    return Answer(
        headline=headline,
        more=" ".join(filter(None, [_of_search_luck(own), *_beyond_the_primary(evidence, system, others)])),
        setting=setting,
        comparisons=among if len(among) <= MOST_NAMES else own,
    )


def _of_search_luck(comparisons: Sequence[Comparison]) -> str:
    """Whether the headline holds whatever the search."""
    if len(comparisons) == 1:
        return describe_search_luck(comparisons[0], _order(comparisons[0]))
    if any(comparison.is_of_recipes_only for comparison in comparisons):
        return "What is said of a recipe, another search could reverse."
    is_sure = any(comparison.is_settled and comparison.whatever_the_search for comparison in comparisons)
    return "That holds whatever the search's luck." if is_sure else ""


def _figure(evidence: Evidence, name: str) -> str:
    [system] = (system for system in evidence.systems if system.name == name)
    value = METRICS[evidence.metric].describe(float(system.by_seed(evidence.metric).mean()))
    problems = count(len(system.measured_by(evidence.metric).problems), "problem")
    return f"{name} gets {value} {evidence.name_of(evidence.metric)} on {problems}"


def _against_several(evidence: Evidence, system: str, own: Sequence[Comparison]) -> str:
    peers = [each.systems for each in evidence.test_sets if system in {peer.name for peer in each.systems}]
    is_best = all(peer.merit(evidence.metric) <= _merit(evidence, system) for systems in peers[:1] for peer in systems)
    subject = "The baseline " if system == evidence.baseline else ""
    sentences = [f"{subject}{_figure(evidence, system)}{', the best figure' if is_best else ''}."]
    bounded = [name_in(each, each.rival_of(system)) for each in own if each.gain_ruled_out not in (None, system)]
    if bounded:
        names = listed(bounded, MOST_NAMES)
        sentences.append(f"A lead of {points(own[0].tolerance)} over it is ruled out for {names}.")
    if any(comparison.is_settled for comparison in own):
        its = "Its recipe" if any(each.is_settled and each.is_of_recipes_only for each in own) else "It"
        sentences.append(f"{its} is {describe_standing(system, own, MOST_NAMES)}.")
    else:
        others = listed([comparison.rival_of(system) for comparison in own], MOST_NAMES)
        sentences.append(f"Against {others} the result is {'otherwise ' if bounded else ''}inconclusive.")
    if any(not comparison.interval and comparison.limited_by == "seeds" for comparison in own):
        sentences.append("A system with one seed gets no verdict, since one cannot show how much results vary.")
    return " ".join(sentences)


def _order(comparison: Comparison) -> int:
    """1 if a sentence starts with a, and -1 if with b."""
    return -1 if comparison.loser == comparison.a or comparison.gain_ruled_out == comparison.b else 1


def _of_two(evidence: Evidence, comparison: Comparison, where: str) -> str:
    """The verdict on two systems, with the winner or the one whose lead is ruled out first."""
    measure = METRICS[comparison.metric]
    sign = _order(comparison)
    (a, of_a), (b, of_b) = list(zip((comparison.a, comparison.b), comparison.means, strict=True))[::sign]
    gap = f"a difference of {measure.amount(sign * comparison.difference, '+')}{measure.unit} {where}"
    if comparison.interval:
        gap += f" ({describe_interval(comparison, sign)})"
    figures = f"{measure.describe(of_a)} {evidence.name_of(comparison.metric)} against {measure.describe(of_b)}, {gap}"
    within = f"within {points(comparison.tolerance)}"
    first, second = opening(comparison, a), name_in(comparison, b)
    if comparison.loser:
        return f"{first} is better than {second}: {figures}{f', which is {within}' if comparison.equivalent else ''}."
    if comparison.equivalent:
        return f"{first} and {second} are equivalent {within}: {figures}."
    if comparison.gain_ruled_out:
        return f"{describe_bound(comparison)}: {figures}. Beyond that, it is inconclusive."
    why = "" if comparison.interval else f" {describe_no_interval(comparison)}"
    return f"{a} against {b} is inconclusive: {figures}.{why}"


def _of_training(evidence: Evidence, study: str, within: Sequence[Comparison]) -> Iterator[str]:
    """Whether the system that won in validation beat an untrained one, unless the headline says that."""
    favourite, contenders = validation_favourite(evidence.systems, study), evidence.contenders(study)
    fits = [fit for each in evidence.studies if each.name == study for fit in each.records]
    if not favourite or any(fit.ranks_backwards for fit in fits):  # a warning says why that is no baseline
        return
    system = favourite.name
    for comparison in within:
        untrained = comparison.rival_of(system)
        if system not in (comparison.a, comparison.b) or untrained in contenders:
            continue
        figures = dict(zip((comparison.a, comparison.b), comparison.means, strict=True))
        of_trained, of_untrained = (METRICS[comparison.metric].describe(figures[name]) for name in (system, untrained))
        outcomes = {untrained: "Training helped", system: "Training did harm", None: "Training was not shown to help"}
        yield f"{outcomes[comparison.loser]}: {system} gets {of_trained}, and {untrained} {of_untrained}."


def _beyond_the_primary(evidence: Evidence, system: str, own: Sequence[Comparison]) -> list[str]:
    """What is settled on the other measures, whoever it favours. Those with the same outcome share a sentence."""
    said = {evidence.metric, evidence.redundant_metric}
    by_claim: dict[str, list[str]] = {}
    for metric in MERITS:
        settled = [comparison for comparison in own if comparison.metric == metric and comparison.is_settled]
        if settled and metric not in said:
            by_claim.setdefault(_claim(system, settled), []).append(evidence.name_of(metric))
    sentences = [f"On {listed(measures)}, {claim}." for claim, measures in by_claim.items()]
    of_calibration = [comparison for comparison in own if comparison.metric == "calibration_loss"]
    if of_calibration and "calibration_loss" not in said and not any(each.is_settled for each in of_calibration):
        sentences.append(
            f"On calibration loss, the result{f' for {system}' if len(of_calibration) > 1 else ''} is inconclusive."
        )
    return sentences + _of_confidence(system, [each for each in own if each.metric == "confidence" and each.loser])


def _claim(system: str, settled: Sequence[Comparison]) -> str:
    most_guarded = max(settled, key=lambda comparison: comparison.is_of_recipes_only)
    return f"{name_in(most_guarded, system)} is {describe_standing(system, settled, MOST_NAMES)}"


def _of_confidence(system: str, clear: Sequence[Comparison]) -> list[str]:
    if len(clear) != 1:
        return [f"In its scores, {_claim(system, clear)}."] if clear else []
    [comparison] = clear
    softer = str(comparison.loser)
    lead = METRICS["confidence"].amount(abs(comparison.difference))
    sharper = opening(comparison, comparison.rival_of(softer))
    return [f"{sharper} is sharper than {name_in(comparison, softer)}: its mean confidence is {lead} points higher."]
