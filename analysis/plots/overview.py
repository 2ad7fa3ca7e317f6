"""The paper's question in one picture: how well each system ranks, against how well it is calibrated."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from analysis.measures.metrics import METRICS
from analysis.measures.search import Trial
from analysis.plots.chart import GUIDE, Chart
from analysis.record.study import Study
from analysis.text.absent import NO_CONFIDENCE, NO_SEARCH, why_untested
from analysis.text.answers import confidence_question
from analysis.text.wording import capitalised
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.systems import SystemScores

MOST_SYSTEMS = 6


def overview(evidence: Evidence) -> Chart:
    """The best systems on the test, with their intervals."""
    caption = (
        "Further right and lower is better. "
        "The bars are 95% intervals, and two can overlap although a paired test tells them apart."
    )
    chart = Chart(evidence, "overview", "Ranking and calibration", caption, why_untested(evidence, NO_CONFIDENCE))
    best_first = sorted(_with_both(evidence), key=lambda system: -system.merit(evidence.metric))
    if best_first:
        x, y = _labels(evidence)
        with chart.panel(x=x, y=y, height=2.05) as axes:
            shown = best_first[:MOST_SYSTEMS]
            chart.legend(axes, {each.name: _draw_system(axes, chart, each, chart.marker(each.name)) for each in shown})
    return chart


def trials(evidence: Evidence) -> Chart:
    """The picture of `overview`, joined by each trial in validation."""
    caption = (
        "Each small mark is a trial in validation, coloured by its margin ξ if it has one. "
        "The large ones with bars are the winners on the test."
    )
    chart = Chart(evidence, "trials", "The trials and their winners", caption, NO_SEARCH)
    for study in (study for study in evidence.studies if study.search.complete):
        x, y = _labels(evidence)
        with chart.panel(evidence.label(study, ""), x=x, y=y, of=study.name) as axes:
            _draw_trials(axes, chart, study)
            for system in (system for system in _with_both(evidence) if system.study == study.name):
                _draw_system(axes, chart, system, chart.marker(system.short_name))
            keys = {
                name: Line2D([], [], ls="", marker=chart.marker(name), color=chart.colour(name))
                for name in study.info.systems
            }
            chart.legend(axes, keys)
    return chart


def _measures(evidence: Evidence) -> tuple[str, str]:
    return evidence.ranking_metric, confidence_question(evidence).raw


def _labels(evidence: Evidence) -> list[str]:
    return [capitalised(evidence.name_of(metric)) + METRICS[metric].axis_unit for metric in _measures(evidence)]


def _with_both(evidence: Evidence) -> list[SystemScores]:
    return [system for system in evidence.systems if all(map(system.is_judged_on, _measures(evidence)))]


def _draw_system(axes: Axes, chart: Chart, system: SystemScores, marker: str) -> Artist:
    measured, colour = chart.evidence.measured[system.name], chart.colour(system.name)
    across, up = _measures(chart.evidence)
    scale = METRICS[across].scale
    x, y = scale * (measured.means[across] or 0), measured.means[up] or 0
    if interval := measured.interval[across]:
        axes.plot([scale * end for end in interval], [y, y], color=colour, linewidth=1)
    if interval := measured.interval[up]:
        axes.plot([x, x], interval, color=colour, linewidth=1)
    return axes.plot(x, y, marker, color=colour, markersize=6)[0]


def _draw_trials(axes: Axes, chart: Chart, study: Study) -> None:
    across, up = _measures(chart.evidence)
    margins = {trial: _margin_of(study, trial) for trial in study.search.complete}
    scale = _colour_scale(list(filter(None, margins.values())))
    for trial, margin in margins.items():
        if not trial.scored or not (trial.scored.can_measure(across) and trial.scored.can_measure(up)):
            continue
        point = METRICS[across].scale * trial.measure(across), trial.measure(up)
        colour = tuple(scale.to_rgba(np.array(margin))) if scale and margin else "none"
        edge = GUIDE if scale and margin else chart.colour(trial.system)
        axes.plot(
            *point,
            chart.marker(trial.system),
            markerfacecolor=colour,
            markeredgecolor=edge,
            markersize=4.5,
            markeredgewidth=0.6,
        )
    if scale:
        bar = axes.figure.colorbar(
            scale, ax=axes, label="The margin ξ", ticks=LogLocator(subs=(1, 2, 5)), format="{x:g}"
        )
        bar.ax.yaxis.set_minor_formatter(NullFormatter())


def _margin_of(study: Study, trial: Trial) -> float | None:
    settings = {**study.info.systems[trial.system].fixed, **trial.params}
    return settings.get("margin")


def _colour_scale(margins: Sequence[float]) -> ScalarMappable | None:
    return ScalarMappable(LogNorm(min(margins), max(margins)), "viridis") if len(set(margins)) > 1 else None
