"""A loss that the user wrote: a function of one problem's scores and grades."""

import ast
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from trainables.problem import digest
from trainables.recipe import Recipe
from trainables.shared.errors import InputError

OUR_PACKAGES = ("trainables", "analysis", "study")
ONE_FILE = "only one file is shipped and tracked, so move what the loss uses into the file that defines it"


@cache
def _function(source: str, name: str) -> Callable[..., Any]:
    """Runs the user's file and returns the function. The source travels in the recipe, so a worker needs no copy."""
    module = ModuleType(f"own_loss_{digest(source)}")
    sys.modules[module.__name__] = module  # as dataclasses expect
    exec(compile(source, "its file", "exec"), vars(module))
    function = getattr(module, name, None)
    if not callable(function):
        raise LookupError(f"its file has no function called {name}")
    return function  # type: ignore[no-any-return]


def own_loss(recipe: Recipe, scores: Tensor, grades: Tensor) -> Tensor:
    """The mean over problems. Each is given without padding, which a softmax would count."""
    # The function runs on the CPU, where the plan tried it, and where the tensors that it makes itself are.
    device, scores, grades = scores.device, scores.cpu(), grades.cpu()
    with _naming_the_line(recipe):
        function = recipe.loss_function or _function(recipe.loss_source, recipe.loss)
        values = []
        for score_row, grade_row in zip(scores, grades, strict=True):
            is_real = ~grade_row.isnan()
            value = function(score_row[is_real], grade_row[is_real].float(), **recipe.loss_options)
            if not (isinstance(value, Tensor) and value.numel() == 1 and value.requires_grad):
                raise TypeError("it must return one number, as a tensor computed from the scores")
            values.append(value.reshape(()))
    return torch.stack(values).mean().to(device)


def default_options(recipe: Recipe) -> dict[str, Any]:
    """The function's arguments that have a default."""
    with _naming_the_line(recipe):
        arguments = inspect.signature(_function(recipe.loss_source, recipe.loss)).parameters.values()
    return {argument.name: argument.default for argument in arguments if argument.default is not argument.empty}


def check_own_loss(recipe: Recipe) -> None:
    """Tries the loss on two small problems, so that a mistake shows before any fit."""
    for name in _imports(recipe.loss_source):
        if _is_the_users(name):
            raise InputError(f"the loss {recipe.loss} imports your own {name}; {ONE_FILE}")
    scores = torch.tensor([[0.3, -0.5, 0.1], [-0.2, 0.4, 0.0]], requires_grad=True)
    value = own_loss(recipe, scores, torch.tensor([[1.0, 0.0, 0.0], [1.0, 0.0, torch.nan]]))
    with _naming_the_line(recipe):
        [gradient] = torch.autograd.grad(value, scores)
        if not (value.isfinite() and gradient.isfinite().all()):
            raise ArithmeticError("its value or gradient is not finite on scores such as 0.3, -0.5 and 0.1")


def _imports(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module.partition(".")[0]


def _is_the_users(module: str) -> bool:
    """Whether an import finds anything but Python's library, an installed package or this project."""
    if module in (*sys.stdlib_module_names, *OUR_PACKAGES):
        return False
    if module == "__main__" or Path(f"{module}.py").is_file() or Path(module, "__init__.py").is_file():
        return True
    found = importlib.util.find_spec(module)
    if not found:  # the import fails, and says so
        return False
    places = found.submodule_search_locations or [str(found.origin)]
    return not all(_holds_installed_packages(Path(place).parent) for place in places)


def _holds_installed_packages(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages") or any(folder.glob("*.dist-info"))


@contextmanager
def _naming_the_line(recipe: Recipe) -> Iterator[None]:
    """Turns whatever the user's function raises into a message that says where."""
    try:
        yield
    except (Exception, SystemExit) as error:  # the user's code can raise anything
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "its file"]
        where = f" in line {lines[-1]}" if lines else ""
        hint = f"; if that is a file of yours, {ONE_FILE}" if isinstance(error, ModuleNotFoundError) else ""
        raise InputError(f"the loss {recipe.loss} fails{where}: {type(error).__name__}: {error}{hint}") from error
