"""The figure that a report opens with."""

from matplotlib.axes import Axes

from analysis.measures.metrics import METRICS
from analysis.plots.chart import GUIDE, Chart, wrap
from analysis.text.absent import why_uncompared
from analysis.text.answers import find_answers
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.evidence import Evidence

MOST_ROWS = 8
PANELS = {"pair_accuracy": "Accuracy", "calibration_loss": "Calibration", "js_distance": "Closeness to people"}


def differences(evidence: Evidence) -> Chart:
    answers = find_answers(evidence)
    pairs = list(dict.fromkeys((each.a, each.b) for answer in answers for each in answer.comparisons))
    caption = (
        "Each dot is one system's figure minus another's, with its 95% interval; it is filled if the verdict is clear. "
        f"Two systems are equivalent if the interval lies within the shaded {evidence.tolerance:g} points."
    )
    if len(pairs) > MOST_ROWS:
        caption += f" These are the first {MOST_ROWS} of {len(pairs)}; all are under Results."
    chart = Chart(evidence, "differences", "The differences", caption, why_uncompared(evidence))
    for name, title in PANELS.items():
        metric, by_pair = METRICS[name], {(each.a, each.b): each for each in evidence.verdicts(name)}
        shown = [by_pair[pair] for pair in pairs[:MOST_ROWS] if pair in by_pair]
        if not shown:
            continue
        unit, side = " (points)" if metric.in_points else "", "right" if metric.higher_is_better else "left"
        label = f"Difference in {metric.label}{unit}; the first is better to the {side}"
        with chart.panel(title, x=label, height=0.95 + 0.36 * len(shown)) as axes:
            if metric.in_points:
                axes.axvspan(-evidence.tolerance, evidence.tolerance, color=GUIDE, alpha=0.12, linewidth=0)
            _draw(axes, shown, scale=100 if metric.in_points else 1)
    return chart


def _draw(axes: Axes, comparisons: list[Comparison], scale: float) -> None:
    axes.axvline(0, color=GUIDE, linewidth=0.8)
    for row, comparison in enumerate(comparisons):
        if comparison.interval:
            axes.plot([scale * end for end in comparison.interval], [row, row], color="black", linewidth=1.2)
        face = "black" if comparison.loser else "white"
        axes.plot(scale * comparison.difference, row, "o", color="black", markerfacecolor=face, markersize=5)
        # Above its interval, a name has the figure's whole width.
        name = wrap(f"{comparison.a} \N{MINUS SIGN} {comparison.b}", 46)
        box = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
        axes.text(0, row - 0.2, name, transform=axes.get_yaxis_transform(), va="bottom", bbox=box)
    axes.set(yticks=[], ylim=(len(comparisons) - 0.7, -0.8))
    axes.spines["left"].set_visible(False)
    axes.locator_params(axis="x", nbins=6)
