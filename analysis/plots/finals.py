"""Figures of the scores on the test split."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from analysis.measures import calibration
from analysis.measures.agreement import softmax_within
from analysis.plots.chart import GUIDE, Chart, wrap
from analysis.published.paper import PAPER_ACCURACY, PAPER_BACKBONE
from analysis.text.absent import NO_CONFIDENCE, why_untested
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.systems import SystemScores

MOST_DOTS = 1000


def seeds(evidence: Evidence) -> Chart:
    caption = (
        "Where the seeds of two systems overlap, a single run of each could put either ahead. "
        "The bar is the mean's 95% interval. The ensemble averages the seeds' scores."
    )
    chart = Chart(evidence, "seeds", "Test accuracy of every seed", caption, why_untested(evidence))
    if not evidence.systems:
        return chart
    with chart.panel(x="Test accuracy (%)", height=0.8 + 0.45 * len(evidence.systems)) as axes:
        legend: dict[str, Line2D] = {}
        for row, system in enumerate(evidence.systems):
            legend |= _draw_seeds(axes, row, system, chart)
        axes.set_yticks(range(len(evidence.systems)), [wrap(system.name, 16) for system in evidence.systems])
        axes.set_ylim(len(evidence.systems) - 0.5, -0.5)
        keys = {
            name: Line2D([], [], ls="", marker=mark.get_marker(), color=GUIDE, fillstyle=mark.get_fillstyle())
            for name, mark in legend.items()
        }
        chart.legend(axes, keys)
    return chart


def _draw_seeds(axes: Axes, row: int, system: SystemScores, chart: Chart) -> dict[str, Line2D]:
    test, colour = chart.evidence.measured[system.name], chart.colour(system.name)

    def mark(values: Sequence[float | None], height: object, marker: str, **style: object) -> Line2D:
        return axes.plot(100 * np.array(values), row + np.array(height), marker, **{"color": colour} | style)[0]  # type: ignore[arg-type]

    each = [seed["accuracy"] for _, seed in test.per_seed]
    marks = {"seed": mark(each, np.linspace(-0.3, -0.08, len(each)), "o", alpha=0.6, markersize=4)}
    interval = test.interval["accuracy"]
    if interval:
        mark(interval, [0.15, 0.15], "-")
    marks["mean"] = mark([test.accuracy], [0.15], "s")
    if len(each) > 1 and test.ensemble_accuracy is not None:
        marks["ensemble"] = mark([test.ensemble_accuracy], [-0.19], "D", fillstyle="none")
    if test.chance is not None:
        marks["chance"] = mark([test.chance], [0], "|", color=GUIDE, markersize=20)
    paper = _published_figure(system, chart.evidence)
    if paper:
        marks["the paper's"] = mark([paper / 100], [0.34], "^", color="black", markersize=5)
    return marks


def _published_figure(system: SystemScores, evidence: Evidence) -> float | None:
    """The paper's accuracy, if this is the paper's backbone and loss, trained and tested on COPA."""
    for study in evidence.studies:
        own = study.info.systems.get(system.short_name) if study.name == system.study else None
        if own and own.is_trained and system.is_on_copa_test and set(own.choices("backbone")) <= PAPER_BACKBONE:
            return PAPER_ACCURACY.get(own.loss)
    return None


def reliability(evidence: Evidence) -> Chart:
    caption = (
        "A calibrated scorer lies on the diagonal; points above it are under-confident and points below it "
        "over-confident. Bars are 95% intervals, with all seeds pooled."
    )
    chart = Chart(evidence, "reliability", "Reliability", caption, why_untested(evidence, NO_CONFIDENCE))
    for system in evidence.systems:
        if not system.has_confidence:
            continue
        compared, pairs = system.compared, system.compared.pairs
        right_means = "Share of people who agree" if system.has_votes else "Share of pairs ranked right"
        with chart.panel(system.name, x="Confidence", y=right_means, of=system.study) as axes:
            axes.plot([0.5, 1], [0.5, 1], color=GUIDE, linewidth=0.8)
            for label, gaps, style, fill in (
                ("raw", pairs.gaps(compared.scores), "o-", "full"),
                ("scaled", pairs.gaps(compared.scaled_scores), "s:", "none"),
            ):
                sure, right, low, high = calibration.reliability(gaps, compared.pair_group, pairs.target).T
                axes.vlines(sure, low, high, color=chart.colour(system.name), alpha=0.5, linewidth=1)
                axes.plot(
                    sure, right, style, color=chart.colour(system.name), fillstyle=fill, label=label, markersize=5
                )
            axes.set(xlim=(0.49, 1.01), ylim=(0, 1.02))
            axes.legend(loc="lower right")
    return chart


def votes(evidence: Evidence) -> Chart:
    caption = (
        "Each faint dot is a hypothesis, with its raw probability averaged over the seeds. The lines are the means in "
        "tenths of the votes. A scorer that judges as people do lies on the diagonal."
    )
    chart = Chart(
        evidence, "votes", "Our probability against people's", caption, why_untested(evidence, "the data has no votes")
    )
    for system in evidence.systems:
        problem, _, counts = system.compared.judgments
        if counts is None or not system.has_confidence:
            continue
        theirs, colour = counts / np.bincount(problem, counts)[problem], chart.colour(system.name)
        raw, scaled = (
            np.mean([softmax_within(problem, score) for score in scores], axis=0)
            for scores in (system.compared.scores, system.compared.scaled_scores)
        )
        tenth, dots = np.minimum(10 * theirs, 9).astype(int), slice(None, None, 1 + len(theirs) // MOST_DOTS)
        with chart.panel(system.name, x="Share of people's votes", y="Our probability", of=system.study) as axes:
            axes.plot([0, 1], [0, 1], color=GUIDE, linewidth=0.8)
            axes.plot(theirs[dots], raw[dots], ".", color=colour, alpha=0.15, markersize=3)
            for label, ours, style, fill in (("raw", raw, "o-", "full"), ("scaled", scaled, "s:", "none")):
                x, y = ([values[tenth == part].mean() for part in np.unique(tenth)] for values in (theirs, ours))
                axes.plot(x, y, style, color=colour, fillstyle=fill, label=label, markersize=5)
            axes.legend(loc="upper left")
    return chart


def distributions(evidence: Evidence) -> Chart:
    caption = (
        "The further the shapes lie apart, the better a score means the same from one premise to the next. "
        "Seeds are pooled, each centred on its own mean; the line is the median."
    )
    chart = Chart(evidence, "distributions", "Scores by grade", caption, why_untested(evidence, NO_CONFIDENCE))
    for system in evidence.systems:
        if system.choices_only:
            continue
        labels, bands = zip(*system.by_grade(), strict=True)
        with chart.panel(system.name, x="Raw score, centred", y="Grade", of=system.study) as axes:
            # Quantiles stand in for the scores, so that the size of the data costs no time.
            samples = [np.quantile(band, np.linspace(0, 1, 501)) for band in bands]
            parts = axes.violinplot(samples, orientation="horizontal", showmedians=True, showextrema=False, widths=0.9)
            for part in (*parts["bodies"], parts["cmedians"]):  # type: ignore[misc]
                part.set_color(chart.colour(system.name))
            axes.set_yticks(range(1, len(bands) + 1), labels)
    return chart
