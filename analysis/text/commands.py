"""A step to take, as a command that runs a study again, and what that costs."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from analysis.record.schema import Phase
from analysis.record.study import Study, is_recorded
from analysis.text.wording import duration

FILE = "FILE"  # stands for data that the user has yet to get


class Step(NamedTuple):
    """What to do next, why and at what cost, and any command to paste."""

    sentence: str
    detail: str = ""
    command: str = ""


def command_for(study: Study, options: Mapping[str, str], settings: Mapping[str, object]) -> str:
    """The command with these options, such as `out`. If any of the data was in memory, it is a call."""
    if study.info.config.in_memory:
        return _call_for(study, options, settings)
    words = [word for option, value in options.items() for word in (f"--{option}", value)]
    words += [f"{key}={json.dumps(value) if isinstance(value, dict) else value}" for key, value in settings.items()]
    return shlex.join(["python", "-m", "study.search", *words])


def _call_for(study: Study, options: Mapping[str, str], settings: Mapping[str, object]) -> str:
    """The names `data` and `tests` stand for what was given to the first call."""
    arguments = {name: name for name in study.info.config.in_memory}
    arguments |= {"tests" if option == "test" else option: repr(value) for option, value in options.items()}
    if settings:
        arguments["settings"] = repr(dict(settings))
    return f"study.run({', '.join(f'{name}={value}' for name, value in arguments.items())})"


def place_of(folder: Path, *, with_paths: bool) -> str:
    """A study's folder as a command would name it. A page is passed on, so it holds no absolute path."""
    if folder.is_absolute() and folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    return str(folder if with_paths or not folder.is_absolute() else Path("PATH", "TO", folder.name))


def beside(study: Study, place: str, suffix: str) -> str:
    """A folder for a new study that follows from this one."""
    parent = Path("runs") if is_recorded(study.folder) else Path(place).parent
    return str(parent / f"{study.folder.resolve().name}-{suffix}")


def describe_cost(seconds: float) -> str:
    return f"This takes about {duration(seconds)} of one worker's time."


def seconds_of_a_seed(study: Study) -> float:
    """For all its trained systems."""
    finals = study.fits[(study.fits["phase"] == Phase.FINAL) & study.fits["train_pair_accuracy"].notna()]
    return float(finals.groupby("system")["seconds"].mean().sum()) * study.info.config.final.folds


def seconds_of_study(study: Study, seeds: int | None = None) -> float:
    """Of its search and its finals, with as many seeds as it has unless they are given."""
    fits = study.fits.drop_duplicates("fit")
    of_search = float(fits["seconds"][fits["phase"].isin([Phase.SEARCH, Phase.INTERMEDIATE])].sum())
    return of_search + (seeds or study.info.seeds) * seconds_of_a_seed(study)
