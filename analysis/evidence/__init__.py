"""Studies and tables of scores, gathered and measured once for a report or a notebook."""

from analysis.evidence.evidence import Evidence
from analysis.evidence.gathering import gather

__all__ = ["Evidence", "gather"]
