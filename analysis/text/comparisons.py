"""A comparison in words."""

from collections.abc import Sequence

from analysis.measures.metrics import METRICS
from analysis.text.wording import describe_p, listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.intervals import ROUNDING
from analysis.verdicts.needs import MOST_SEEDS, Needs

SOURCES = {"problems": "the test problems", "seeds": "the seeds", "search": "the luck of the search"}


def describe_comparison(comparison: Comparison) -> str:
    """The verdict with its figures; if it is open, also what limits it and what would settle it."""
    a, b = comparison.a, comparison.b
    on_measure = f"on {METRICS[comparison.metric].label} ({_figures(comparison)})"
    within = f"equivalent within {_points(comparison.tolerance)}"
    if comparison.verdict != "inconclusive":
        aside = f", but the two are {within}" if comparison.equivalent else ""
        return f"{a} is {comparison.verdict} than {b} {on_measure}{aside}."
    if comparison.equivalent:
        return f"{a} and {b} are {within} {on_measure}."
    return f"{a} against {b} is inconclusive {on_measure}; {_why_open(comparison)}"


def describe_standing(system: str, comparisons: Sequence[Comparison], most: int | None = None) -> str:
    """How a system stands to each of the others on one measure, as in "better than a, and worse than b"."""
    others: dict[str, list[str]] = {
        "better than": [],
        "worse than": [],
        "equivalent to": [],
        "inconclusive against": [],
    }
    for comparison in comparisons:
        if system in (comparison.a, comparison.b):
            relation = "equivalent to" if comparison.equivalent else "inconclusive against"
            if comparison.loser:
                relation = "worse than" if comparison.loser == system else "better than"
            others[relation].append(comparison.b if comparison.a == system else comparison.a)
    return ", and ".join(f"{relation} {listed(names, most)}" for relation, names in others.items() if names)


def _figures(comparison: Comparison) -> str:
    measure = METRICS[comparison.metric]
    figures = [f"{measure.amount(comparison.difference, '+')}{measure.unit} on {comparison.problems:,} problems"]
    if comparison.interval and comparison.p is not None:
        low, high = (measure.amount(end, "+") for end in comparison.interval)
        corrected = "corrected " if comparison.tests > 1 else ""
        figures += [f"95% interval {low} to {high}", corrected + describe_p(comparison.p)]
    return ", ".join(figures)


def _why_open(comparison: Comparison) -> str:
    measure, detectable = METRICS[comparison.metric], comparison.detectable
    if detectable is None:
        lone = "group of problems" if comparison.limited_by == "problems" else "seed"
        return f"one {lone} cannot show how much results vary."
    if detectable < ROUNDING:
        return "the difference is the same on every problem."
    if measure.in_points and comparison.interval and max(map(abs, comparison.interval)) <= comparison.tolerance:
        return f"the interval lies within {_points(comparison.tolerance)}, but collapsed seeds make any two look alike."

    sentences = [f"this data could have detected a difference of about {measure.amount(detectable)}{measure.unit}."]
    if detectable >= measure.highest - measure.lowest:
        sentences = ["this data is too little to detect any difference."]
    sentences.append(f"The largest part of the uncertainty comes from {SOURCES[comparison.limited_by]}.")
    if comparison.needs:
        sentences.append(describe_needs(comparison.needs))
    return " ".join(sentences)


def describe_needs(needs: Needs) -> str:
    gap = f"a gap of {_points(needs.gap)}"
    if needs.problems:
        and_seeds = f", and {needs.seeds:,} seeds" if needs.seeds else ""
        larger = f"about {needs.problems:,} test problems{and_seeds}"
        return f"On these problems no number of seeds would show {gap}: it needs {larger}."
    if needs.seeds:
        return f"To show {gap}, it needs about {needs.seeds:,} seeds."
    if needs.steadier_search:
        return f"With this search no number of seeds would show {gap}: it needs more trials, or fixed settings."
    return f"To show {gap}, it needs more than {MOST_SEEDS:,} seeds."


def _points(fraction: float) -> str:
    points = f"{100 * fraction:.3g}"
    return "1 point" if points == "1" else f"{points} points"
