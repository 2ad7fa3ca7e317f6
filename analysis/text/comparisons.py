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
    """The verdict with its figures, whether it holds whatever the search, and if it is open, what would settle it."""
    finding = _finding(comparison, f"on {count(comparison.problems, 'problem')}")
    sentences = [finding, describe_search_luck(comparison), "" if comparison.is_settled else _why_open(comparison)]
    return " ".join(filter(None, sentences))


def name_in(comparison: Comparison, system: str) -> str:
    """What a sentence calls a system. A finding that another search could undo is one about recipes."""
    return f"the {system} recipe" if comparison.is_of_recipes_only else system


def opening(comparison: Comparison, system: str) -> str:
    """As `name_in`, at the start of a sentence."""
    return f"The {system} recipe" if comparison.is_of_recipes_only else system


def describe_search_luck(comparison: Comparison, sign: int = 1) -> str:
    """Whether a finding about two tuned recipes holds whatever the search. With a sign of -1, of b minus a."""
    wider = comparison.whatever_the_search
    if not wider or not wider.interval:
        return ""
    interval = describe_ends(wider, sign)
    if comparison.is_of_recipes_only:
        undo = "reverse" if comparison.loser else "change"
        return f"Another search could {undo} that: with its luck, the interval is {interval}."
    if comparison.is_settled or comparison.gain_ruled_out:
        return f"That holds whatever the search's luck ({interval})."
    return f"With the search's luck too, the interval is {interval}."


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
    is_of_confidence = any(comparison.metric == "confidence" for comparison in comparisons)
    higher, lower = ("sharper", "softer") if is_of_confidence else ("better", "worse")
    relations = [f"{higher} than", f"{lower} than", "equivalent to", "inconclusive against"]
    others: dict[str, list[str]] = {relation: [] for relation in relations}
    for comparison in comparisons:
        if system not in (comparison.a, comparison.b):
            continue
        relation = "equivalent to" if comparison.equivalent else "inconclusive against"
        if comparison.loser:
            relation = f"{lower if comparison.loser == system else higher} than"
        rival = comparison.rival_of(system)
        others[relation].append(name_in(comparison, rival) if comparison.is_settled else rival)
    return ", and ".join(f"{relation} {listed(names, most)}" for relation, names in others.items() if names)


def describe_bound(comparison: Comparison) -> str:
    """What an open comparison does rule out. It must rule out a gain."""
    system = str(comparison.gain_ruled_out)
    bounded, rival = name_in(comparison, system), name_in(comparison, comparison.rival_of(system))
    return f"A lead of {points(comparison.tolerance)} for {bounded} over {rival} is ruled out"


def describe_interval(comparison: Comparison, sign: int = 1) -> str:
    """Its interval; with a sign of -1, that of b minus a."""
    corrected = "corrected " if comparison.level < ALPHA else ""
    return f"{corrected}95% interval {describe_ends(comparison, sign)}"


def describe_ends(comparison: Comparison, sign: int = 1) -> str:
    ends = sorted(sign * end for end in comparison.interval or ())
    return " to ".join(METRICS[comparison.metric].amount(end, "+") for end in ends)


def _finding(comparison: Comparison, where: str) -> str:
    a, b, measure = comparison.a, comparison.b, METRICS[comparison.metric]
    figures = [f"{measure.amount(comparison.difference, '+')}{measure.unit} {where}"]
    if comparison.p is not None:
        figures += [describe_interval(comparison), describe_p(comparison.p)]
    on_measure = f"on {measure.label} ({', '.join(figures)})"
    within = f"equivalent within {points(comparison.tolerance)}"
    first, second = opening(comparison, a), name_in(comparison, b)
    if comparison.loser:
        aside = f", but the two are {within}" if comparison.equivalent else ""
        return f"{first} is {verdict_word(comparison)} than {second} {on_measure}{aside}."
    if comparison.equivalent:
        return f"{first} and {second} are {within} {on_measure}."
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
        sentences.append(describe_needs(comparison.needs, comparison.metric))
    return " ".join(sentences)


def describe_gap(needs: Needs, metric: str) -> str:
    return f"a gap of {points(needs.gap) if METRICS[metric].in_points else f'{needs.gap:.2g}'}"


def describe_needs(needs: Needs, metric: str, whose: str = "") -> str:
    gap = describe_gap(needs, metric) + whose
    if needs.problems:
        and_seeds = f", and {needs.seeds:,} seeds" if needs.seeds else ""
        larger = f"about {needs.problems:,} test problems{and_seeds}"
        return f"On these problems no number of seeds would show {gap}: it needs {larger}."
    if needs.seeds:
        return f"To show {gap}, it needs about {needs.seeds:,} seeds."
    return f"To show {gap}, it needs more than {MOST_SEEDS:,} seeds."


def points(fraction: float) -> str:
    number = f"{100 * fraction:.3g}"
    return "1 point" if number == "1" else f"{number} points"
