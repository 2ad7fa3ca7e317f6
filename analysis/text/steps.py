"""A step to take next, as a command that runs the study again, and what that costs."""

import json
import shlex
from pathlib import Path
from typing import NamedTuple

from analysis.record.schema import Phase
from analysis.record.study import Study, is_recorded


class Step(NamedTuple):
    """What to do next, with any command to paste."""

    words: str
    command: str = ""


def run_again(study: Study, words: str, arguments: list[str], settings: dict[str, object], *, before: str = "") -> Step:
    """A step with its command. A study whose data came from Python has none, and is given the settings."""
    if study.info.is_from_python:
        where = " into a new folder" if "--config" in arguments else ""
        return Step(f"{words}. Call study.run again{where}, with the settings {settings}.")
    overrides = [f"{key}={json.dumps(value) if isinstance(value, dict) else value}" for key, value in settings.items()]
    return Step(f"{words}:", before + shlex.join(["python", "-m", "study.search", *arguments, *overrides]))


def place_of(folder: Path, *, with_paths: bool) -> str:
    """A study's folder as a command would name it. A page is passed on, so it holds no absolute path."""
    if folder.is_absolute() and folder.is_relative_to(Path.cwd()):
        folder = folder.relative_to(Path.cwd())
    return str(folder if with_paths or not folder.is_absolute() else Path("PATH", "TO", folder.name))


def beside(study: Study, place: str, suffix: str) -> str:
    """A folder for a new study that follows from this one."""
    parent = Path("runs") if is_recorded(study.folder) else Path(place).parent
    return str(parent / f"{study.folder.resolve().name}-{suffix}")


def seconds_of_a_seed(study: Study) -> float:
    """For all its trained systems."""
    finals = study.fits[(study.fits["phase"] == Phase.FINAL) & study.fits["train_pair_accuracy"].notna()]
    return float(finals.groupby("system")["seconds"].mean().sum()) * study.info.config.final.folds


def seconds_of_search(study: Study) -> float:
    fits = study.fits.drop_duplicates("fit")
    return float(fits["seconds"][fits["phase"].isin([Phase.SEARCH, Phase.INTERMEDIATE])].sum())


def seconds_of_study(study: Study) -> float:
    return seconds_of_search(study) + study.info.seeds * seconds_of_a_seed(study)
