"""What the tables share."""

from collections.abc import Iterable, Mapping
from typing import Any

from analysis.measures.metrics import METRICS
from analysis.record.results import Results
from analysis.tables.table import Percent, Table
from analysis.text.warnings import caveats
from analysis.verdicts.evidence import Evidence

Row = Mapping[str, Any]


def make_table(
    evidence: Evidence,
    name: str,
    title: str,
    note: str,
    rows: Iterable[Row],
    *,
    why_empty: str,
    formats: Mapping[str, str] | None = None,
    naming_columns: int = 1,
) -> Table:
    """A table with the evidence's caveats. `formats` go by column."""
    return Table(
        name=name,
        title=title,
        note=note,
        caveat=" ".join(map(str, caveats(evidence))),
        rows=list(rows),
        formats=formats or {},
        naming_columns=naming_columns,
        why_empty=why_empty,
    )


def percent(value: float | tuple[float, float] | None) -> Percent | tuple[Percent, ...] | None:
    """A fraction, or an interval of two, as a cell."""
    if isinstance(value, tuple):
        return tuple(Percent(100 * end) for end in value)
    return None if value is None else Percent(100 * value)


def searched_column(study: Results, trial: Mapping[Any, Any]) -> Row:
    """A column for what the search went by, unless that is pair accuracy."""
    if study.metric == "pair_accuracy":
        return {}
    metric = METRICS[study.metric]
    if metric.in_points:
        return {f"CV {metric.label} %": percent(trial.get("value"))}
    return {f"CV {metric.label}": trial.get("value")}
