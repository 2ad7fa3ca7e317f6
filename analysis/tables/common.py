"""What the tables share."""

from collections.abc import Iterable, Mapping
from typing import Any

from analysis.evidence import Evidence
from analysis.measures.metrics import METRICS
from analysis.record.results import Results
from analysis.render.table import Table

Row = Mapping[str, Any]


def make_table(evidence: Evidence, name: str, title: str, note: str, rows: Iterable[Row], **formats: str) -> Table:
    return Table(name=name, title=title, note=note, caveat=" ".join(evidence.caveats), rows=list(rows), formats=formats)


def percent(value: Any) -> Any:
    return None if value is None else tuple(map(percent, value)) if isinstance(value, list) else 100 * value


def measured(evidence: Evidence) -> dict[str, dict[str, Any]]:
    return evidence.summary["systems"]  # type: ignore[no-any-return]


def searched_column(study: Results, trial: Mapping[Any, Any]) -> Row:
    """A column for what the search maximised, unless that is pair accuracy."""
    return (
        {} if study.metric == "pair_accuracy" else {f"CV {METRICS[study.metric].label} %": percent(trial.get("value"))}
    )
