"""A comparison in words."""

from collections.abc import Sequence

from analysis.measures.metrics import METRICS
from analysis.text.wording import count, describe_p, listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.intervals import ALPHA, ROUNDING
from analysis.verdicts.needs import MOST_SEEDS, Needs
from analysis.verdicts.pooling import Pooled

SOURCES = {
    "problems": "the test problems",
    "seeds": "the seeds",
    "search": "the luck of the search",
    "test sets": "the choice of test sets",
}
OF_CONFIDENCE = {"better": "sharper", "worse": "softer"}


def verdict_word(comparison: Comparison) -> str:
    if comparison.metric == "confidence":
        return OF_CONFIDENCE.get(comparison.verdict, comparison.verdict)
    return comparison.verdict


def describe_comparison(comparison: Comparison) -> str:
    """The verdict with its figures; if it is open, also what limits it and what would settle it."""
    finding = _finding(comparison, f"on {count(comparison.problems, 'problem')}")
    return finding if comparison.is_settled else f"{finding} {_why_open(comparison)}"


def describe_pooled(pooled: Pooled) -> str:
    """The verdict over several test sets, and how much they disagree."""
    return f"{_finding(pooled.comparison, f'over {len(pooled.parts)} test sets')} {describe_disagreement(pooled)}"


def describe_disagreement(pooled: Pooled) -> str:
    measure = METRICS[pooled.comparison.metric]
    values = [part.difference for part in pooled.parts]
    span = f"{measure.amount(min(values), '+')} to {measure.amount(max(values), '+')}{measure.unit}"
    if pooled.spread < ROUNDING:
        return f"Their differences run from {span}, which luck alone explains."
    return f"Their differences run from {span}; beyond luck, they vary by about {measure.amount(pooled.spread)}."


def describe_standing(system: str, comparisons: Sequence[Comparison], most: int | None = None) -> str:
    """How a system stands to each of the others on one measure, as in "better than a, and worse than b"."""
    higher, lower = OF_CONFIDENCE.values() if any(c.metric == "confidence" for c in comparisons) else OF_CONFIDENCE
    relations = [f"{higher} than", f"{lower} than", "equivalent to", "inconclusive against"]
    others: dict[str, list[str]] = {relation: [] for relation in relations}
    for comparison in comparisons:
        if system in (comparison.a, comparison.b):
            relation = "equivalent to" if comparison.equivalent else "inconclusive against"
            if comparison.loser:
                relation = f"{lower if comparison.loser == system else higher} than"
            others[relation].append(comparison.rival_of(system))
    return ", and ".join(f"{relation} {listed(names, most)}" for relation, names in others.items() if names)


def describe_bound(comparison: Comparison) -> str:
    """What an open comparison does rule out. It must rule out a gain."""
    system = str(comparison.gain_ruled_out)
    return f"A lead of {points(comparison.tolerance)} for {system} over {comparison.rival_of(system)} is ruled out"


def describe_interval(comparison: Comparison, sign: int = 1) -> str:
    """Its interval; with a sign of -1, that of b minus a."""
    ends = sorted(sign * end for end in comparison.interval or ())
    corrected = "corrected " if comparison.level < ALPHA else ""
    return f"{corrected}95% interval {' to '.join(METRICS[comparison.metric].amount(end, '+') for end in ends)}"


def _finding(comparison: Comparison, where: str) -> str:
    a, b, measure = comparison.a, comparison.b, METRICS[comparison.metric]
    figures = [f"{measure.amount(comparison.difference, '+')}{measure.unit} {where}"]
    if comparison.p is not None:
        figures += [describe_interval(comparison), describe_p(comparison.p)]
    on_measure = f"on {measure.label} ({', '.join(figures)})"
    within = f"equivalent within {points(comparison.tolerance)}"
    if comparison.loser:
        aside = f", but the two are {within}" if comparison.equivalent else ""
        return f"{a} is {verdict_word(comparison)} than {b} {on_measure}{aside}."
    if comparison.equivalent:
        return f"{a} and {b} are {within} {on_measure}."
    if comparison.gain_ruled_out:
        return f"{describe_bound(comparison)}. Beyond that, {a} against {b} is inconclusive {on_measure}."
    return f"{a} against {b} is inconclusive {on_measure}."


def describe_no_interval(comparison: Comparison) -> str:
    lone = "group of problems" if comparison.limited_by == "problems" else "seed"
    return f"One {lone} cannot show how much results vary."


def _why_open(comparison: Comparison) -> str:
    measure, detectable = METRICS[comparison.metric], comparison.detectable
    if detectable is None:
        return describe_no_interval(comparison)
    if comparison.is_close:
        return f"The interval lies within {points(comparison.tolerance)}, but collapsed seeds make any two look alike."
    if detectable < ROUNDING:
        return "The difference is the same on every problem, and only more problems could narrow the interval."

    sentences = [f"This data could have detected a difference of about {measure.amount(detectable)}{measure.unit}."]
    if detectable >= measure.widest:
        sentences = ["This data is too little to detect any difference."]
    sentences.append(f"The largest part of the uncertainty comes from {SOURCES[comparison.limited_by]}.")
    if comparison.needs:
        sentences.append(describe_needs(comparison.needs))
    return " ".join(sentences)


def describe_needs(needs: Needs, whose: str = "") -> str:
    gap = f"a gap of {points(needs.gap)}{whose}"
    if needs.problems:
        and_seeds = f", and {needs.seeds:,} seeds" if needs.seeds else ""
        larger = f"about {needs.problems:,} test problems{and_seeds}"
        return f"On these problems no number of seeds would show {gap}: it needs {larger}."
    if needs.seeds:
        return f"To show {gap}, it needs about {needs.seeds:,} seeds."
    if needs.steadier_search:
        return f"With this search no number of seeds would show {gap}: it needs more trials, or fixed settings."
    return f"To show {gap}, it needs more than {MOST_SEEDS:,} seeds."


def points(fraction: float) -> str:
    number = f"{100 * fraction:.3g}"
    return "1 point" if number == "1" else f"{number} points"
