"""What a reader came for, in a sentence or two for each study, and for any files that were given."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.measures.metrics import METRICS
from analysis.record.results import Results
from analysis.text.comparisons import describe_needs, describe_standing
from analysis.text.wording import count, listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.evidence import Evidence

ACCURACY = METRICS["pair_accuracy"]
# What the measures after accuracy are called in an answer.
SECONDARY = {
    "calibration_loss": "calibration",
    "spearman_across": "following the grades across premises",
    "js_distance": "closeness to people's votes",
    "scaled_js_distance": "closeness to the votes after scaling",
}
MOST_NAMES = 3


@dataclass(frozen=True, kw_only=True)
class Answer:
    headline: str  # on accuracy
    more: str = ""  # on calibration, and on any grades or votes
    setting: str = ""  # what was compared
    to_settle: str = ""  # what it would take, if not only more seeds
    comparisons: Sequence[Comparison] = ()  # those on pair accuracy that it rests on


def find_answers(evidence: Evidence) -> list[Answer]:
    """One answer for each study, and one for each system that those outside a study were compared with."""
    answers = []
    left = evidence.verdicts("pair_accuracy")
    mentioned: set[str] = set()
    for study in evidence.studies if evidence.baseline is None else []:
        names = [system.name for system in evidence.systems if system.study == study.name]
        within = evidence.within(study, "pair_accuracy")
        setting = describe_setting(study)
        if names:
            contenders = evidence.contenders(study)
            leader = max(contenders, key=lambda name: _accuracy(evidence, name))
            answer = _answer(evidence, leader, evidence.among_contenders(study), setting)
            of_training = [each for each in within if {each.a, each.b}.intersection(contenders) == {leader}]
            more = [answer.more, *(_of_training(leader, comparison) for comparison in of_training)]
            answers.append(replace(answer, more=" ".join(filter(None, more))))
        else:
            headline = f"There is no verdict: {study.name} has no test scores{'' if study.info.finished else ' yet'}."
            answers.append(Answer(headline=headline, setting=setting))
        left = [comparison for comparison in left if comparison not in within]
        mentioned.update(names)
    while left:
        uses = Counter(name for comparison in left for name in (comparison.a, comparison.b))
        pivot = evidence.baseline or max(uses, key=lambda name: (uses[name], _accuracy(evidence, name)))
        own = [comparison for comparison in left if pivot in (comparison.a, comparison.b)]
        setting = " ".join(map(describe_setting, evidence.studies)) if evidence.baseline else ""
        answers.append(_answer(evidence, pivot, own, setting))
        left = [comparison for comparison in left if comparison not in own]
        mentioned.update(name for comparison in own for name in (comparison.a, comparison.b))
    alone = [system.name for system in evidence.systems if system.name not in mentioned]
    return answers + [_answer(evidence, name, [], "") for name in alone[:MOST_NAMES]]


def describe_setting(study: Results) -> str:
    """What a study compared: its backbones, data, seeds and search."""
    config = study.info.config
    backbones = listed([Path(name).name for name in study.info.revisions], MOST_NAMES)
    tested = listed(list(study.info.data.tests))
    on_test = "" if tested == study.info.data.name else f", tested on {tested}"
    trials = max(Counter(study.trials["system"]).values(), default=0)
    search = f"after a search of {count(trials, 'trial')} each" if trials else "with fixed settings"
    runs = count(config.final.seeds, "seed") if study.info.trains_any else "scored once"
    return f"{backbones} on {study.info.data.name}{on_test}: {runs}, {search}."


def _accuracy(evidence: Evidence, system: str) -> float:
    return evidence.measured[system].pair_accuracy


def _answer(evidence: Evidence, system: str, among: Sequence[Comparison], setting: str) -> Answer:
    """The answer as seen from one system."""
    own = [comparison for comparison in among if system in (comparison.a, comparison.b)]
    figures = evidence.measured[system]
    measure = "accuracy" if figures.pair_accuracy == figures.accuracy else "pair accuracy"
    gets = f"{ACCURACY.describe(figures.pair_accuracy)} {measure} on {count(figures.problems, 'problem')}"
    if not own:
        return Answer(headline=f"{system} gets {gets}, and there is nothing to compare it with.", setting=setting)
    if len(own) == 1:
        headline = _of_two(evidence, own[0], measure)
    else:
        subject = f"The baseline {system}" if system == evidence.baseline else system
        rivals = [name for comparison in own for name in (comparison.a, comparison.b)]
        is_highest = all(_accuracy(evidence, name) <= figures.pair_accuracy for name in rivals)
        headline = f"{subject} gets {gets}{', the highest figure' if is_highest else ''}. "
        if any(comparison.loser or comparison.equivalent for comparison in own):
            headline += f"It is {describe_standing(system, own, MOST_NAMES)}."
        else:
            others = listed([name for name in rivals if name != system], MOST_NAMES)
            headline += f"{'But against' if is_highest else 'Against'} {others} the result is inconclusive."
        if any(not comparison.interval and comparison.limited_by == "seeds" for comparison in own):
            headline += " A system with one seed gets no verdict, since one cannot show how much results vary."

    needs = [each.needs for each in own if each.needs and (each.needs.problems or not each.needs.seeds)]
    return Answer(
        headline=headline,
        more=_beyond_accuracy(evidence, system, own),
        setting=setting,
        to_settle=describe_needs(needs[0]) if needs else "",
        comparisons=among if len(among) <= MOST_NAMES else own,
    )


def _of_training(system: str, comparison: Comparison) -> str:
    """Whether a trained system beat an untrained one."""
    means = dict(zip((comparison.a, comparison.b), map(ACCURACY.describe, comparison.means), strict=True))
    ours = means.pop(system)
    [(untrained, theirs)] = means.items()
    outcome = {untrained: "Training helped", system: "Training did harm"}.get(comparison.loser or "")
    return f"{outcome or 'Training was not shown to help'}: {system} gets {ours}, and {untrained} {theirs}."


def _beyond_accuracy(evidence: Evidence, system: str, own: Sequence[Comparison]) -> str:
    """A sentence for each other measure that has a verdict on these pairs of systems, and one for all the rest."""
    pairs = {(comparison.a, comparison.b) for comparison in own}
    sentences, undecided = [], []
    for metric, topic in SECONDARY.items():
        on_metric = [comparison for comparison in evidence.verdicts(metric) if (comparison.a, comparison.b) in pairs]
        if any(comparison.loser or comparison.equivalent for comparison in on_metric):
            sentences.append(f"On {topic}, {system} is {describe_standing(system, on_metric, MOST_NAMES)}.")
        elif on_metric:
            undecided.append(topic)
    if undecided:
        # Two of the others may still differ.
        subject = "the result" if len(own) == 1 else f"{system} against each of them"
        sentences.append(f"On {listed(undecided, len(SECONDARY))}, {subject} is inconclusive.")
    return " ".join(sentences)


def _of_two(evidence: Evidence, comparison: Comparison, measure: str) -> str:
    """The verdict on two systems' accuracy."""
    a, b, interval = comparison.a, comparison.b, comparison.interval
    if comparison.loser == a and interval:
        a, b, interval = b, a, (-interval[1], -interval[0])
    difference = abs(comparison.difference) if comparison.loser else comparison.difference
    means = dict(zip((comparison.a, comparison.b), comparison.means, strict=True))
    of_a, of_b = ACCURACY.describe(means[a]), ACCURACY.describe(means[b])
    gap = f"a difference of {ACCURACY.amount(difference, '+')} points on {count(comparison.problems, 'problem')}"
    if interval:
        gap += f" (95% interval {' to '.join(ACCURACY.amount(end, '+') for end in interval)})"
    figures, within = f"{of_a} {measure} against {of_b}, {gap}", f"within {evidence.tolerance:g} points"
    if comparison.loser:
        return f"{a} is better than {b}: {figures}{f', which is {within}' if comparison.equivalent else ''}."
    if comparison.equivalent:
        return f"{a} and {b} are equivalent {within}: {figures}."
    lone = "group of problems" if comparison.limited_by == "problems" else "seed"
    why = "" if interval else f", but one {lone} cannot show how much results vary"
    return f"{a} against {b} is inconclusive: {figures}{why}."
