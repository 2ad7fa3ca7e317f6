"""The source of a loss that the user wrote. It travels to the workers, and is part of each fit's id."""

import ast
import dis
import inspect
import textwrap
from collections.abc import Callable
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from trainables.losses import LOSSES
from trainables.shared.errors import InputError

USE_A_FILE = "put the loss in a file, and give it as FILE.py:FUNCTION"
Function = Callable[..., Any]
Definitions = dict[str, tuple[object, str]]  # by name: a value, and the code that binds it


def read_own_loss(place: str) -> tuple[str, str]:
    """The name and the source of a loss that is given as FILE.py:FUNCTION."""
    file, _, name = place.rpartition(":")
    if not name.isidentifier() or name in LOSSES:
        raise InputError(f"loss must be FILE.py:FUNCTION, with a name of its own, not {place!r}")
    try:
        source = decode_source(Path(file).expanduser().read_bytes())
    except (OSError, SyntaxError, UnicodeError) as error:
        raise InputError(f"loss {place}: cannot read {file}: {error}") from error
    if not source.strip():
        raise InputError(f"loss must be a function in a file that is not empty, not {place!r}")
    return name, source


def name_of_function(function: Function) -> str:
    name = getattr(function, "__name__", "")
    if name in LOSSES:
        raise InputError(f"loss {name} is built in, so give your function another name")
    return name if name.isidentifier() else "own_loss"


def source_of(function: Function) -> str:
    """A file's worth of code that defines the function, with the modules, constants and functions that it uses."""
    if not inspect.isfunction(function) or not function.__name__.isidentifier():
        raise InputError(f"a study records its losses' source, so write {function!r} with def")
    definitions: Definitions = {}
    _define(name_of_function(function), function, definitions, home=function.__module__)
    return "\n".join(code for _, code in definitions.values()) + "\n"


def _define(name: str, value: object, definitions: Definitions, *, home: str) -> None:
    """Adds the code that binds a name. Functions of the module `home` are copied, and any others imported."""
    if name in definitions:
        if definitions[name][0] is not value:
            raise InputError(f"the loss uses two things called {name}; {USE_A_FILE}")
        return
    module, own_name = getattr(value, "__module__", home), getattr(value, "__name__", "")
    if isinstance(value, ModuleType):
        definitions[name] = value, f"import {own_name} as {name}"
    elif inspect.isfunction(value) and module == home and own_name.isidentifier():
        definitions[name] = value, _copy(name, value)
        for used, its_value in _names_in_use(value).items():
            _define(used, its_value, definitions, home=home)
    elif module != home and own_name.isidentifier():
        definitions[name] = value, f"from {module} import {own_name} as {name}"
    else:
        definitions[name] = value, f"{name} = {ast.unparse(_literal(name, value))}"


def _copy(name: str, function: Function) -> str:
    """The function's definition, with its defaults as they were evaluated, and without annotations."""
    try:
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    except (OSError, SyntaxError) as error:
        raise InputError(f"the source of {name} cannot be found; define it in a file or a notebook") from error
    assert isinstance(definition, ast.FunctionDef)
    if definition.decorator_list or hasattr(function, "__wrapped__"):
        raise InputError(f"{name} has a decorator; {USE_A_FILE}")
    definition.name, definition.returns = name, None
    arguments = definition.args
    arguments.defaults = [_literal(f"a default of {name}", value) for value in function.__defaults__ or ()]
    by_name = {key: _literal(key, value) for key, value in (function.__kwdefaults__ or {}).items()}
    arguments.kw_defaults = [by_name.get(argument.arg) for argument in arguments.kwonlyargs]
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    return ast.unparse(definition)


def _names_in_use(function: Function) -> dict[str, object]:
    """The global and enclosing variables that the function, or any within it, reads."""

    def globals_of(code: CodeType) -> set[str]:
        names = {each.argval for each in dis.get_instructions(code) if each.opname == "LOAD_GLOBAL"}
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                names |= globals_of(constant)
        return names

    names = sorted(globals_of(function.__code__) & function.__globals__.keys())
    return {name: function.__globals__[name] for name in names} | dict(inspect.getclosurevars(function).nonlocals)


def _literal(name: str, value: object) -> ast.expr:
    if type(value) is float:  # whose repr, if it is infinite, is no code
        return ast.Constant(value)
    try:
        ast.literal_eval(repr(value))
    except (ValueError, SyntaxError) as error:
        raise InputError(
            f"the loss uses {name}, a {type(value).__name__}, which cannot be recorded; make it within the function"
        ) from error
    return ast.parse(repr(value), mode="eval").body
