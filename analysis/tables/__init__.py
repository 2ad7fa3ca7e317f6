"""The tables of a report or a notebook. One without rows is left out."""

from analysis.tables.errors import disagreements, missed_by_all
from analysis.tables.finals import accuracy, agreement, by_grade, calibration, confidence, seeds, slices, trust
from analysis.tables.overview import across, headline, pooled, results, transfer, verdicts
from analysis.tables.paper import examples, published, recasts
from analysis.tables.search import trials, troubles

__all__ = [
    "accuracy",
    "across",
    "agreement",
    "by_grade",
    "calibration",
    "confidence",
    "disagreements",
    "examples",
    "headline",
    "missed_by_all",
    "pooled",
    "published",
    "recasts",
    "results",
    "seeds",
    "slices",
    "transfer",
    "trials",
    "troubles",
    "trust",
    "verdicts",
]
