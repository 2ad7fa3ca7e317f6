"""Figures of how a scorer gains from more epochs, and from more data."""

import numpy as np
from matplotlib.ticker import MaxNLocator

from analysis.measures.metrics import METRICS
from analysis.plots.chart import Chart
from analysis.record.schema import Phase
from analysis.record.study import Study
from analysis.text.wording import listed
from analysis.verdicts.evidence import Evidence


def epochs(evidence: Evidence) -> Chart:
    caption = (
        "Each system's best trial, as the mean of its folds. A line that still rises may gain from more epochs. "
        "The rate falls to zero in the last, so an earlier point is not what fewer epochs would give."
    )
    chart = Chart(evidence, "epochs", "Validation after each epoch", caption, "no search fit has recorded its epochs")
    for study in evidence.studies:
        searched = study.fits[(study.fits["phase"] == Phase.SEARCH) & study.fits["by_epoch"].map(bool).astype(bool)]
        curves = {
            name: searched["by_epoch"][(searched["system"] == name) & (searched["trial"] == best.number)].tolist()
            for name, best in study.search.winners.items()
        }
        if any(curves.values()):
            with chart.panel(
                evidence.label(study, ""), x="Epoch", y="Validation pair accuracy (%)", of=study.name
            ) as axes:
                marks = {}
                for name in filter(curves.get, study.info.systems):
                    curve, style = 100 * np.mean(curves[name], axis=0), chart.marker(name) + "-"
                    [marks[name]] = axes.plot(range(1, len(curve) + 1), curve, style, color=chart.colour(name), ms=4)
                axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
                chart.legend(axes, marks)
    return chart


def learning_curve(evidence: Evidence) -> Chart:
    caption = "Each line joins systems that differ only in their share of the training data. Bars are 95% intervals."
    why_empty = "no two systems differ only in recipe.train_share"
    chart = Chart(evidence, "learning-curve", "What more data buys", caption, why_empty)
    metric = METRICS[evidence.metric]
    for study in evidence.studies:
        lines = _lines(evidence, study)
        if not lines:
            continue
        label = f"Test {evidence.name_of(evidence.metric)}{metric.axis_unit}"
        with chart.panel(
            evidence.label(study, ""), x="Share of the training groups (%)", y=label, of=study.name
        ) as axes:
            marks = {}
            for names in lines:
                shares = [100 * study.info.systems[name].recipe.train_share for name in names]
                tests = [evidence.measured[evidence.label(study, name)] for name in names]
                values, colour = (
                    [metric.scale * (test.means[evidence.metric] or 0) for test in tests],
                    chart.colour(names[-1]),
                )
                [marks[listed(names, 3)]] = axes.plot(shares, values, chart.marker(names[-1]) + "-", color=colour, ms=4)
                for share, test in zip(shares, tests, strict=True):
                    if interval := test.interval[evidence.metric]:
                        axes.plot([share, share], [metric.scale * end for end in interval], color=colour, alpha=0.5)
            axes.set_xlim(0, 105)
            chart.legend(axes, marks)
    return chart


def _lines(evidence: Evidence, study: Study) -> list[list[str]]:
    """Each set of tested systems that differ only in their share, from the smallest."""
    alike: dict[str, list[str]] = {}
    for system in sorted(study.info.systems.values(), key=lambda system: system.recipe.train_share):
        if evidence.label(study, system.name) in evidence.measured and "train_share" not in system.space:
            others = {name: value for name, value in system.fixed.items() if name != "train_share"}
            alike.setdefault(repr((others, system.space)), []).append(system.name)
    shares = {name: system.recipe.train_share for name, system in study.info.systems.items()}
    return [names for names in alike.values() if shares[names[0]] != shares[names[-1]]]
