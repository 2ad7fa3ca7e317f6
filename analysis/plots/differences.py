"""Figures of the differences between systems."""

from matplotlib.axes import Axes

from analysis.measures.metrics import METRICS
from analysis.plots.chart import GUIDE, Chart, wrap
from analysis.text.absent import why_uncompared
from analysis.text.answers import confidence_question
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.contests import find_contests
from analysis.verdicts.evidence import Evidence

MOST_ROWS = 5
MOST_FORESTS = 6


def differences(evidence: Evidence) -> Chart:
    pairs = [(each.a, each.b) for contest in find_contests(evidence) for each in contest.on(evidence.ranking_metric)]
    _, raw, scaled = confidence_question(evidence)
    caption = (
        "Each difference has its corrected 95% interval, and a filled dot if that excludes zero. "
        f"The shaded band is the tolerance, {evidence.tolerance:g} points."
    )
    if any(comparison.whatever_the_search for comparison in evidence.comparisons):
        caption += " A solid line is for the recipes as tuned, and a dotted one adds the search's luck."
    if len(pairs) > MOST_ROWS:
        caption += f" These are the first {MOST_ROWS} of {len(pairs)}."
    chart = Chart(evidence, "differences", "The differences", caption, why_uncompared(evidence))
    for name, title in {evidence.ranking_metric: "Ranking", raw: "Raw scores", scaled: "After scaling"}.items():
        metric, by_pair = METRICS[name], {(each.a, each.b): each for each in evidence.verdicts(name)}
        shown = [by_pair[pair] for pair in pairs[:MOST_ROWS] if pair in by_pair]
        if not shown:
            continue
        with chart.panel(title, x=_label(evidence, name), height=0.95 + 0.36 * len(shown)) as axes:
            if metric.in_points:
                axes.axvspan(-evidence.tolerance, evidence.tolerance, color=GUIDE, alpha=0.12, linewidth=0)
            _draw(axes, shown, metric.scale)
    return chart


def forest(evidence: Evidence) -> Chart:
    """For each pair of names, the difference on each test set and over all of them."""
    pooled = [each for each in evidence.pooled if each.comparison.metric == evidence.metric]
    caption = (
        "Each dot is the difference on one test set, with its plain 95% interval. "
        "The diamond is their mean, weighted by precision, and is filled if its interval excludes zero."
    )
    if len(pooled) > MOST_FORESTS:
        caption += f" These are the first {MOST_FORESTS} pairs of {len(pooled)}."
    why_empty = "no two systems have the same names on two test sets"
    chart = Chart(evidence, "forest", "The differences over the test sets", caption, why_empty)
    scale = METRICS[evidence.metric].scale
    for each in pooled[:MOST_FORESTS]:
        comparison, rows = each.comparison, len(each.parts) + 1
        with chart.panel(comparison.label, x=_label(evidence, evidence.metric), height=1.1 + 0.2 * rows) as axes:
            axes.axvline(0, color=GUIDE, linewidth=0.8)
            for row, part in enumerate(each.parts):
                axes.plot([scale * end for end in part.interval], [row, row], color=GUIDE, linewidth=1.2)
                axes.plot(scale * part.difference, row, "o", color=GUIDE, markersize=4)
            axes.plot([scale * end for end in comparison.interval or ()], [rows - 1] * 2, color="black")
            face = "black" if comparison.loser else "white"
            axes.plot(scale * comparison.difference, rows - 1, "D", color="black", markerfacecolor=face)
            axes.set_yticks(range(rows), [*(wrap(part.test_set, 18) for part in each.parts), "pooled"])
            axes.set_ylim(rows - 0.4, -0.6)
    return chart


def _label(evidence: Evidence, name: str) -> str:
    metric = METRICS[name]
    unit, side = " (points)" if metric.in_points else "", "right" if metric.higher_is_better else "left"
    return f"Difference in {evidence.name_of(name)}{unit}; the first is better to the {side}"


def _draw(axes: Axes, comparisons: list[Comparison], scale: float) -> None:
    axes.axvline(0, color=GUIDE, linewidth=0.8)
    for row, comparison in enumerate(comparisons):
        if comparison.interval:
            axes.plot([scale * end for end in comparison.interval], [row, row], color="black", linewidth=1.2)
        face = "black" if comparison.loser else "white"
        axes.plot(scale * comparison.difference, row, "o", color="black", markerfacecolor=face, markersize=5)
        # Above its interval, a name has the figure's whole width.
        name = wrap(comparison.label, 46)
        box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
        axes.text(0, row - 0.2, name, transform=axes.get_yaxis_transform(), va="bottom", bbox=box)
    # The search's luck can be many times as wide, so it runs off the panel rather than squeeze the rest.
    axes.margins(x=0.25)
    axes.set_xlim(axes.get_xlim())
    for row, comparison in enumerate(comparisons):
        if (wider := comparison.whatever_the_search) and wider.interval:
            axes.plot([scale * end for end in wider.interval], [row, row], ":", color=GUIDE, linewidth=0.8, zorder=1)
    axes.set(yticks=[], ylim=(len(comparisons) - 0.7, -0.8))
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=6)
