"""The figures of a report or a notebook. One without panels is left out."""

from analysis.plots.differences import differences, forest
from analysis.plots.finals import distributions, reliability, seeds, votes
from analysis.plots.learning import epochs, learning_curve
from analysis.plots.overview import overview, trials
from analysis.plots.search import curves, expected_best, importance, landscape, margins

__all__ = [
    "curves",
    "differences",
    "distributions",
    "epochs",
    "expected_best",
    "forest",
    "importance",
    "landscape",
    "learning_curve",
    "margins",
    "overview",
    "reliability",
    "seeds",
    "trials",
    "votes",
]
