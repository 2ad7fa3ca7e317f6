"""What the tables share."""

from collections.abc import Iterable, Mapping
from typing import Any

from analysis.measures.metrics import METRICS
from analysis.record.study import Study
from analysis.tables.table import Percent, Table
from analysis.text.warnings import caveats
from analysis.text.wording import capitalised
from analysis.verdicts.evidence import Evidence

Row = Mapping[str, Any]


def make_table(evidence: Evidence, name: str, title: str, note: str, rows: Iterable[Row], *, why_empty: str) -> Table:
    """A table with the evidence's caveats."""
    return Table(
        name=name,
        title=title,
        note=note,
        caveat=" ".join(map(str, caveats(evidence.studies))),
        rows=list(rows),
        why_empty=why_empty,
    )


def percent(value: float | tuple[float, float] | None) -> Percent | tuple[Percent, ...] | None:
    """A fraction, or an interval of two, as a cell."""
    if isinstance(value, tuple):
        return tuple(Percent(100 * end) for end in value)
    return None if value is None else Percent(100 * value)


def as_cell(metric: str, value: Any) -> Any:
    """A value of a measure, or an interval of two, as a cell."""
    return percent(value) if METRICS[metric].in_points else value


def heading(evidence: Evidence, metric: str) -> str:
    return capitalised(evidence.name_of(metric)) + (" %" if METRICS[metric].in_points else "")


def searched_column(study: Study, trial: Mapping[Any, Any]) -> Row:
    """A column for what the search went by, unless that is pair accuracy."""
    if study.metric == "pair_accuracy":
        return {}
    metric = METRICS[study.metric]
    if metric.in_points:
        return {f"Validation {metric.label} %": percent(trial.get("value"))}
    return {f"Validation {metric.label}": trial.get("value")}
