"""Figures of the search and of training."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from analysis.measures import tuning
from analysis.measures.metrics import METRICS
from analysis.measures.search import TrialState
from analysis.plots.chart import Chart, wrap
from analysis.record.schema import Phase
from analysis.record.study import Study
from analysis.text.absent import NO_SEARCH
from analysis.text.wording import NAMES
from analysis.verdicts.evidence import Evidence
from trainables.system import Range

AXES = {"margin": "The margin ξ"}  # the letter alone is too small to read
MOST_POINTS = 200  # of a training curve


def _by_system(study: Study) -> dict[str, pd.DataFrame]:
    """Each system's complete trials."""
    complete = study.trials[study.trials["state"] == TrialState.COMPLETE]
    return {str(system): trials for system, trials in complete.groupby("system", sort=False)}


def landscape(evidence: Evidence, measure: str) -> Chart:
    """Plots a measure of the trials: pair_accuracy, calibration_loss, or value, which is what the search went by."""
    searched = evidence.studies[0].metric if evidence.studies else "pair_accuracy"
    is_calibration = METRICS[searched if measure == "value" else measure].of_calibration
    title, better = ("Calibration", "lower") if is_calibration else ("Ranking", "higher")
    is_searched = measure in ("value", searched)
    ring = "; a ring marks each system's best" if is_searched else ""
    caption = f"Each point is one trial, and {better} is better{ring}. The other settings vary between the points too."
    title = "What the search went by," if is_searched else title
    chart = Chart(evidence, f"search-{measure}", f"{title} against each setting", caption, NO_SEARCH)
    for study in evidence.studies:
        metric = METRICS[study.metric if measure == "value" else measure]
        label = f"Validation {metric.label}{metric.axis_unit}"
        for name in dict.fromkeys(name for trials in _by_system(study).values() for name in trials["params"].iloc[0]):
            tried = {system: trials for system, trials in _by_system(study).items() if name in trials["params"].iloc[0]}
            span = _whole_span([study.info.systems[system].space[name] for system in tried])
            setting = NAMES.get(name, name)
            with chart.panel(evidence.label(study, setting), x=AXES.get(name, setting), y=label, of=study.name) as axes:
                marks = {}
                for system, trials in tried.items():
                    values = [params[name] for params in trials["params"]]
                    x = np.array(values if isinstance(span, Range) else list(map(span.index, values)))
                    y = metric.scale * trials[measure].to_numpy()
                    best, colour = trials["best"].to_numpy() & is_searched, chart.colour(system)
                    [marks[system]] = axes.plot(x, y, chart.marker(system), color=colour, alpha=0.8, markersize=5)
                    axes.plot(x[best], y[best], "o", color=colour, fillstyle="none", markersize=12)
                _mark_span(axes, span)
                chart.legend(axes, marks)
    return chart


def _whole_span(spans: list[Range | list[Any]]) -> Range | list[Any]:
    """What holds every system's range or choices of one setting."""
    ranges = [span for span in spans if isinstance(span, Range)]
    choices = list(dict.fromkeys(choice for span in spans if isinstance(span, list) for choice in span))
    if not ranges:
        return choices
    ends = [*choices, *(end for span in ranges for end in (span.low, span.high))]
    return Range(low=min(ends), high=max(ends), log=min(ends) > 0 and all(span.log for span in ranges))


def _mark_span(axes: Axes, span: Range | list[object]) -> None:
    """Makes the x axis show the whole range, or every choice."""
    if isinstance(span, list):
        axes.set_xticks(range(len(span)), [wrap(str(choice).rpartition("/")[2], 12) for choice in span])
    else:
        axes.update_datalim([(span.low, 0), (span.high, 0)], updatey=False)
        if span.log:
            axes.set_xscale("log")
            ratio = span.high / span.low
            axes.xaxis.set_major_locator(
                LogLocator(subs=(1, 2, 5) if ratio <= 200 else (1, 3) if ratio <= 2000 else (1,))
            )
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(0.08)


def margins(evidence: Evidence) -> Chart:
    """Plots validation against ξ, for a study whose systems fix it at different values."""
    caption = (
        "Each point is the best trial of a system that fixes ξ, and each dashed line that of a system with another "
        "loss. A lower calibration loss is better."
    )
    why_empty = "it takes two cross-validated systems that fix different values of ξ"
    chart = Chart(evidence, "margins", "What ξ does", caption, why_empty)
    measures = {
        "Ranking": ("pair_accuracy", 100, "Validation pair accuracy (%)"),
        "Calibration": ("calibration_loss", 1, "Validation calibration loss"),
    }
    for study in evidence.studies:
        fixed = _fixed_margins(study)
        if len(set(fixed.values())) < 2:
            continue
        best = study.trials[study.trials["best"]].set_index("system")
        low, high = min(fixed.values()), max(fixed.values())
        for title, (measure, scale, label) in measures.items():
            values = scale * best[measure]
            with chart.panel(evidence.label(study, title), x=AXES["margin"], y=label, of=study.name) as axes:
                [points] = axes.plot(list(fixed.values()), values[list(fixed)], "o", color=chart.colour("margin"))
                marks = {"margin": points}
                for system, value in values[best["loss"] != "margin"].items():
                    marks[str(system)] = axes.axhline(value, linestyle="--", color=chart.colour(str(system)))
                _mark_span(axes, Range(low=low, high=high, log=low > 0))
                chart.legend(axes, marks)
    return chart


def _fixed_margins(study: Study) -> dict[str, float]:
    """The ξ of each validated system that has the margin loss, and does not search it."""
    systems = (study.info.systems[name] for name in study.search.winners)
    return {system.name: system.fixed["margin"] for system in systems if "margin" in system.fixed}


def importance(evidence: Evidence) -> Chart:
    caption = (
        "The longer the bar, the more that setting sets the best trials apart, by Optuna's estimate. "
        "It rests on the best third of the trials, so with fewer than about 20 it is only a hint."
    )
    why_empty = f"it takes {tuning.LEAST_FOR_IMPORTANCE} complete trials of a system that searches two settings"
    chart = Chart(evidence, "importance", "Which setting matters", caption, why_empty)
    for study in evidence.studies:
        sign = METRICS[study.metric].sign
        for system, trials in _by_system(study).items():
            shares = tuning.importances(trials.assign(value=sign * trials["value"]), study.info.systems[system].space)
            if not shares:
                continue
            settings = [NAMES.get(name, name) for name in shares]
            with chart.panel(
                evidence.label(study, system), x="Importance", height=0.9 + 0.3 * len(shares), of=study.name
            ) as axes:
                axes.barh(settings, list(shares.values()), color=chart.colour(system))
                axes.set_xlim(0, 1)
                axes.invert_yaxis()
    return chart


def expected_best(evidence: Evidence) -> Chart:
    caption = (
        "The mean best of so many trials, drawn at random from those that completed; where the lines cross, the better "
        "system depends on the tuning budget. Luck in cross-validation lifts them too."
    )
    chart = Chart(evidence, "expected-best", "What more trials buy", caption, NO_SEARCH)
    for study in evidence.studies:
        if study.search.winners:
            metric = METRICS[study.metric]
            label = f"Expected best {metric.label}{metric.axis_unit}"
            with chart.panel(evidence.label(study, ""), x="Trials", y=label, of=study.name) as axes:
                marks = {}
                for system, trials in _by_system(study).items():
                    best = metric.scale * metric.sign * tuning.expected_best(metric.sign * trials["value"].to_numpy())
                    style = chart.marker(system) + "-"
                    [marks[system]] = axes.plot(range(1, len(best) + 1), best, style, color=chart.colour(system), ms=3)
                axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
                chart.legend(axes, marks)
    return chart


def curves(evidence: Evidence) -> Chart:
    caption = (
        "Each line is one final fit's training loss, dashed if it collapsed; a line that stays flat learned nothing. "
        "The losses have different scales."
    )
    chart = Chart(evidence, "curves", "Training curves", caption, "no final fit has been trained")
    for study in evidence.studies:
        finals = study.fits[(study.fits["phase"] == Phase.FINAL) & study.fits["train_pair_accuracy"].notna()]
        for system, fits in finals.groupby("system", sort=False):
            with chart.panel(evidence.label(study, str(system)), x="Step", y="Training loss", of=study.name) as axes:
                for curve, collapsed in zip(fits["curve"], fits["collapsed"], strict=True):
                    steps = np.array_split(np.arange(len(curve)), min(len(curve), MOST_POINTS))
                    x, y = [step.mean() + 1 for step in steps], [np.take(curve, step).mean() for step in steps]
                    axes.plot(
                        x, y, "--" if collapsed else "-", color=chart.colour(str(system)), alpha=0.5, linewidth=0.9
                    )
                axes.set_ylim(bottom=0)
    return chart
