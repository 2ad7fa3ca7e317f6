"""What came out: measures, verdicts and reports, from raw scores and nothing else."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from analysis.gathering.summary import summarize
    from analysis.results import Results, load

__all__ = ["Results", "load", "summarize"]

# Imported on first use: every trial's helper processes read fits through this package, and need no SciPy.
_MODULES = {"Results": "results", "load": "results", "summarize": "gathering.summary"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
