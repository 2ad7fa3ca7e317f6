"""Comparisons in words. Every sentence of a verdict is made here, from the comparison's `outcome`.

A figure with a sign is always a minus b, as in the tables and in summary.json. A winner's lead has no sign.
"""

from collections.abc import Sequence

from analysis.measures.metrics import METRICS
from analysis.text.wording import count, joined, listed, points
from analysis.verdicts.comparison import Comparison, Outcome
from analysis.verdicts.intervals import ALPHA, ROUNDING
from analysis.verdicts.needs import MOST_SEEDS, Needs
from analysis.verdicts.pooling import Pooled

MOST_NAMES = 3
RELATIONS = {
    Outcome.BETTER: "better than",
    Outcome.SHARPER: "sharper than",
    Outcome.WORSE: "worse than",
    Outcome.SOFTER: "softer than",
    Outcome.EQUIVALENT: "equivalent to",
    Outcome.INCONCLUSIVE: "inconclusive against",
}
SOURCES = {
    "problems": "the test problems",
    "seeds": "the seeds",
    "search": "the luck of the search",
    "test sets": "the choice of test sets",
}


def describe_comparison(comparison: Comparison) -> str:
    """The verdict with its figures, whether it holds whatever the search, and if it is open, why."""
    finding = describe_finding(comparison, f"On {METRICS[comparison.metric].label}")
    sentences = [finding, describe_search_luck([comparison]), _why_open(comparison)]
    return joined(sentences)


def describe_pooled(pooled: Pooled) -> str:
    """The verdict over several test sets, and how much they disagree."""
    opening = f"On {METRICS[pooled.comparison.metric].label} over {len(pooled.parts)} test sets"
    finding = describe_finding(pooled.comparison, opening)
    return f"{finding} {describe_disagreement(pooled)}"


def describe_finding(comparison: Comparison, opening: str) -> str:
    """The verdict on two systems in one sentence, with the winner first."""
    finding = f"{opening}, {claim(comparison.a, [comparison])}, with {describe_size(comparison)}"
    remark = describe_remark(comparison)
    return f"{finding}, which {remark}." if remark else f"{finding}."


def claim(system: str, comparisons: Sequence[Comparison]) -> str:
    """How a system stands to each of its rivals on one measure, as a clause. Of just two, the winner is first."""
    if len(comparisons) == 1:
        system = comparisons[0].winner or comparisons[0].a
    settled = [comparison for comparison in comparisons if comparison.is_settled]
    if not settled:
        rivals = [comparison.rival_of(system) for comparison in comparisons]
        return f"{system} against {listed(rivals, MOST_NAMES)} is inconclusive"
    of_recipes = any(comparison.is_of_recipes_only for comparison in settled)
    return f"{_called([system], of_recipes)} is {describe_standing(system, comparisons, of_recipes=of_recipes)}"


def describe_standing(system: str, comparisons: Sequence[Comparison], *, of_recipes: bool = False) -> str:
    """As in "better than a, and worse than b"."""
    clauses = []
    for outcome, relation in RELATIONS.items():
        rivals = [each.rival_of(system) for each in comparisons if each.outcome_for(system) is outcome]
        if rivals:
            clauses.append(f"{relation} {_called(rivals, of_recipes)}")
    return ", and ".join(clauses)


def _called(names: Sequence[str], of_recipes: bool) -> str:
    """A finding that another search could undo is one about recipes, and not about losses."""
    if not of_recipes:
        return listed(names, MOST_NAMES)
    return f"the {names[0]} recipe" if len(names) == 1 else f"the recipes of {listed(names, MOST_NAMES)}"


def describe_size(comparison: Comparison) -> str:
    """The winner's lead, or else the difference, with its interval."""
    measure = METRICS[comparison.metric]
    kind, sign, plus = "a difference", 1, "+"
    if comparison.winner:
        kind, sign, plus = "a lead", 1 if comparison.difference > 0 else -1, ""
    size = f"{kind} of {measure.amount(sign * comparison.difference, plus)}{measure.unit}"
    if not comparison.interval:
        return size
    ends = sorted(sign * end for end in comparison.interval)
    interval = " to ".join(measure.amount(end, plus, comparison.places) for end in ends)
    return f"{size} ({'corrected ' if comparison.level < ALPHA else ''}95% interval {interval})"


def describe_remark(comparison: Comparison) -> str:
    """What more there is to say of a difference, to follow "which"."""
    tolerance = points(comparison.tolerance)
    if comparison.equivalent:
        return f"lies within {tolerance}"
    if comparison.gain_ruled_out:
        return (
            f"rules out a lead of {tolerance} for {_called([comparison.gain_ruled_out], comparison.is_of_recipes_only)}"
        )
    if not comparison.interval:
        return f"rests on one {'group of problems' if comparison.limited_by == 'problems' else 'seed'}"
    return "may be small only because of collapsed seeds" if comparison.is_close else ""


def describe_search_luck(comparisons: Sequence[Comparison]) -> str:
    """Whether what is shown of tuned recipes holds for their losses too."""
    if any(comparison.is_of_recipes_only for comparison in comparisons):
        return "The recipes come from one search, and another could reverse that."
    shown = [comparison for comparison in comparisons if comparison.is_settled or comparison.gain_ruled_out]
    return "The search's luck does not change the verdict." if any(each.whatever_the_search for each in shown) else ""


def describe_disagreement(pooled: Pooled) -> str:
    measure = METRICS[pooled.comparison.metric]
    values = [part.difference for part in pooled.parts]
    span = f"{measure.amount(min(values), '+')} to {measure.amount(max(values), '+')}{measure.unit}"
    runs = f"On the {len(pooled.parts)} test sets, {pooled.comparison.label} runs from {span}"
    if pooled.spread < ROUNDING:
        return f"{runs}, and luck alone could explain that spread."
    return f"{runs}; beyond luck, it varies by about {measure.amount(pooled.spread)}."


def _why_open(comparison: Comparison) -> str:
    measure, detectable = METRICS[comparison.metric], comparison.detectable
    if comparison.is_settled or comparison.is_close or detectable is None:
        return ""
    if detectable < ROUNDING:
        return "The difference is the same on every problem, and only more problems could narrow the interval."

    problems = count(comparison.problems, "problem")
    sentences = [
        f"Its {problems} could have detected a difference of about {measure.amount(detectable)}{measure.unit}."
    ]
    if detectable >= measure.widest:
        sentences = ["This data is too little to detect any difference."]
    sentences.append(f"The largest part of the uncertainty comes from {SOURCES[comparison.limited_by]}.")
    if comparison.needs:
        gap = describe_gap(comparison.needs, comparison.metric)
        sentences.append(f"To show {gap}, it needs {describe_needs(comparison.needs)}.")
    return " ".join(sentences)


def describe_gap(needs: Needs, metric: str) -> str:
    return f"a gap of {points(needs.gap) if METRICS[metric].in_points else f'{needs.gap:.2g}'}"


def describe_needs(needs: Needs) -> str:
    amounts = {"test problem": needs.problems, "seed": needs.seeds}
    needed = [count(number, noun) for noun, number in amounts.items() if number]
    return f"about {listed(needed)}" if needed else f"more than {MOST_SEEDS:,} seeds"
