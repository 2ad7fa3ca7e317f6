"""One fit: problems and a recipe in, a scorer out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from trainables.problem import Problem
from trainables.recipe import Recipe

if TYPE_CHECKING:
    from trainables.data.readers import read_problems
    from trainables.scorers.scorer import Scorer
    from trainables.training.loop import fit

__all__ = ["Problem", "Recipe", "Scorer", "fit", "read_problems"]

# Imported on first use, so that reading needs no torch and training needs none of the readers' libraries.
_MODULES = {"read_problems": "data.readers", "Scorer": "scorers.scorer", "fit": "training.loop"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
