"""`study.run`: from Python's objects to a request, and from that to results."""

import os
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import analysis
from study.child import run_in_child
from study.config.sources import as_settings
from study.planning.request import Request
from study.running import run_request
from trainables.data.catalog import FROM_PYTHON, InMemory
from trainables.data.readers import in_memory
from trainables.losses.sources import name_of_function, source_of
from trainables.shared.errors import InputError

Place = str | PathLike[str]


def run(
    config: Place | Mapping[str, Any] | None = None,
    *,
    data: object = None,
    tests: object = None,
    out: Place | None = None,
    settings: Mapping[str, Any] | None = None,
    data_dir: Place | None = None,
    address: str | None = None,
    tolerance: float | None = None,
    dry_run: bool = False,
    in_process: bool = False,
) -> "analysis.Results | None":
    """Runs or continues a study, as `python -m study.search` does. Returns its results, or None after a dry run.

    `config` is a preset, a file or a mapping, and `settings` maps dotted keys to values. In either, a loss may be a
    function. `data` is a name, a path, a data frame, a `datasets.Dataset` or a list of problems. `tests` is one such
    test set, or a mapping of names to them.

    The study runs in a child process, since Ray changes the environment, the signals and the output of its own. Only a
    program that ends with the study should ask for it `in_process`.
    """
    if not isinstance(config, str | PathLike | Mapping | None) or not isinstance(settings, Mapping | None):
        raise InputError("config is a preset, a file or a mapping, and settings a mapping such as {'search.trials': 2}")
    objects = _Objects()
    source = objects.plain(config)
    changes = objects.plain(settings or {})
    if (data is not None and "data" in changes) or (tests is not None and "test" in changes):
        raise InputError("the data or its test is given twice, once among the settings")
    if tolerance is not None:
        changes["tolerance"] = tolerance
    if data is not None:
        changes["data"] = objects.data(data, "data")
    if isinstance(tests, Mapping):
        changes["tests"] = {name: objects.test(test, str(name)) for name, test in tests.items()}
    elif isinstance(tests, list | tuple) and all(isinstance(test, str | PathLike) for test in tests):
        changes["test"] = objects.plain(tests)
    elif isinstance(tests, list | tuple) and any(hasattr(test, "shape") for test in tests):
        raise InputError("give several test sets as a mapping of names to them")
    elif tests is not None:
        changes["test"] = objects.data(tests, "test")
    data_dir = data_dir or os.environ.get("PLAUSIBILITY_DATA")
    request = Request(
        source=source,
        changes=as_settings(changes | {"loss_sources": objects.losses | changes.get("loss_sources", {})}),
        in_memory=objects.tables,
        out=Path(out).expanduser() if out else None,
        data_dir=Path(data_dir).expanduser() if data_dir else None,
        address=address,
        dry_run=dry_run,
    )
    folder = run_request(request) if in_process else run_in_child(request)
    return None if dry_run else analysis.load(folder)


class _Objects:
    """Gives names to the losses and the data that a config cannot hold, and keeps what each name stands for."""

    def __init__(self) -> None:
        self.losses: dict[str, str] = {}
        self.tables: dict[str, InMemory] = {}

    def plain(self, value: Any) -> Any:
        """Settings as a config file would give them."""
        if isinstance(value, Mapping):
            return {key: self.plain(each) for key, each in value.items()}
        if isinstance(value, list | tuple | range):
            return list(map(self.plain, value))
        if callable(value):
            name, source = name_of_function(value), source_of(value)
            if self.losses.setdefault(name, source) != source:
                raise InputError(f"losses: two of them are called {name}")
            return name
        if hasattr(value, "tolist"):  # as numpy's numbers and arrays have
            return value.tolist()
        if hasattr(value, "columns"):
            raise InputError("give data that is in memory as the argument data or tests, not among the settings")
        return os.fspath(value) if isinstance(value, PathLike) else value

    def data(self, data: object, name: str) -> str:
        if isinstance(data, str | PathLike):
            return os.fspath(data)
        name = FROM_PYTHON + name + ("-test" if FROM_PYTHON + name in self.tables else "")
        self.tables[name] = in_memory(data)
        return name

    def test(self, test: object, name: str) -> dict[str, Any]:
        """An entry of `tests`. None is the data's own test split, and a mapping has `data` and `columns`."""
        entry = dict(test) if isinstance(test, Mapping) else {"data": test}
        data = entry.pop("data", None)
        return {**self.plain(entry), **({} if data is None else {"data": self.data(data, name)})}
