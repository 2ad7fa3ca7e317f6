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
from trainables.data import FROM_PYTHON
from trainables.data.catalog import InMemory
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

    Args:
        config: A preset's name, a file, or a mapping as in such a file, where a loss may also be a function.
        data: A data set's name, a path, a data frame, a `datasets.Dataset` or a list of problems.
        tests: One test set in any of those forms, a list of names and paths, or a mapping of names to test sets.
        out: The study's folder. By default, one under runs/ that is named after the config and the data.
        settings: Changes to the config by dotted key, such as {"search.trials": 2}.
        data_dir: Where named data sets lie. By default, PLAUSIBILITY_DATA.
        address: The Ray cluster to join, as `--address` takes it.
        tolerance: The difference, in points, that is too small to matter.
        dry_run: Only shows the plan.
        in_process: Runs Ray here and not in a child process. It changes the environment, the signals and the output,
            so this is only for a program that ends with the study.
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
    if tests is not None:
        changes |= objects.tests(tests)
    changes["loss_sources"] = objects.losses | changes.get("loss_sources", {})
    data_dir = data_dir or os.environ.get("PLAUSIBILITY_DATA")
    request = Request(
        source=source,
        changes=as_settings(changes),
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
        """What a config calls the data."""
        if isinstance(data, str | PathLike):
            return os.fspath(data)
        name = FROM_PYTHON + name
        if name in self.tables:  # a test set that is called "data"
            name += "-test"
        self.tables[name] = in_memory(data)
        return name

    def tests(self, tests: object) -> dict[str, Any]:
        """The setting `test` or `tests`, whichever suits the form that they have."""
        if isinstance(tests, Mapping):
            return {"tests": {name: self._named_test(test, str(name)) for name, test in tests.items()}}
        if isinstance(tests, list | tuple):
            if all(isinstance(test, str | PathLike) for test in tests):
                return {"test": self.plain(tests)}
            if any(hasattr(test, "shape") for test in tests):
                raise InputError("give several test sets as a mapping of names to them")
        return {"test": self.data(tests, "test")}

    def _named_test(self, test: object, name: str) -> dict[str, Any]:
        """An entry of `tests`. None is the data's own test split, and a mapping has `data` and `columns`."""
        entry = dict(test) if isinstance(test, Mapping) else {"data": test}
        data = entry.pop("data", None)
        settings: dict[str, Any] = self.plain(entry)
        if data is not None:
            settings["data"] = self.data(data, name)
        return settings
