"""Reading the files of a study folder."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from analysis.record.schema import FitRecord, Manifest, Record, StoredFit, TrialRecord
from trainables.shared import upgrade
from trainables.shared.errors import InputError

R = TypeVar("R", bound=Record)
# What to do about each kind of file that is damaged.
MEND_MANIFEST = "restore it from a copy, or delete it and run the study's command, which keeps the stored fits"
MEND_TRIAL = "restore it from a copy, or delete it, and the study's command will run another trial in its place"
MEND_MODEL = "restore it from a copy, or delete that model's folder"


def read_manifest(folder: Path) -> Manifest:
    def read_fits() -> list[dict[str, Any]]:
        return [record.to_json() for record in read_records(folder)]

    path = folder / "study.json"
    try:
        content = upgrade.study(read_manifest_json(folder), folder, read_fits)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged (at {error}); {MEND_MANIFEST}") from error
    return _as_record(Manifest, content, path, MEND_MANIFEST)


def read_manifest_json(folder: Path) -> dict[str, Any]:
    path = folder / "study.json"
    if not path.is_file():
        raise InputError(f"{folder} is not a study folder, or its study.json is missing, which its command rewrites")
    return _read_json(path, MEND_MANIFEST)


def read_problems(folder: Path) -> pa.Table:
    path = folder / "problems.parquet"
    try:
        with pq.ParquetFile(path) as file:
            return file.read()
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is missing or damaged; the study's command writes it again") from error


def read_trials(folder: Path) -> list[TrialRecord]:
    """The trials, in order."""
    trials = []
    for path in folder.glob("trials/[!.]*.json"):
        trial = _as_record(TrialRecord, upgrade.trial(_read_json(path, MEND_TRIAL)), path, MEND_TRIAL)
        _check_name(path, trial_path(folder, trial.trial))
        trials.append(trial)
    return sorted(trials, key=lambda trial: trial.trial)


def trial_path(folder: Path, trial: int | None) -> Path:
    return folder / "trials" / f"{trial:04}.json"


def fit_path(folder: Path, fit: str) -> Path:
    return folder / "fits" / f"{fit}.parquet"


def stored_fits(folder: Path) -> set[str]:
    """The ids of the fits that are stored."""
    return {path.stem for path in folder.glob("fits/[!.]*.parquet")}


def read_fit(folder: Path, fit: str) -> StoredFit:
    path = fit_path(folder, fit)
    try:
        with pq.ParquetFile(path) as file:
            table = file.read(use_threads=False)
        record = FitRecord.model_validate(upgrade.fit(json.loads(table.schema.metadata[b"fit"])))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged; delete it, and the study's command will redo that fit") from error
    _check_name(path, fit_path(folder, record.id))
    return StoredFit(record, table.replace_schema_metadata())


def read_records(folder: Path) -> list[FitRecord]:
    """The record of every stored fit."""
    return [read_fit(folder, fit).record for fit in sorted(stored_fits(folder))]


def exported_fit(model: Path) -> str | None:
    """The id of the fit whose weights a model's folder holds."""
    path = model / "scorer.json"
    return _read_json(path, MEND_MODEL).get("fit") if path.is_file() else None


def _check_name(path: Path, right: Path) -> None:
    """Refuses a copy such as "ID 2.parquet", which a sync tool leaves, and which would count twice."""
    if path != right:
        remedy = "delete it" if right.exists() else "give it that name"
        raise InputError(f"the folder is damaged: {path} is a copy of {right.name}; {remedy}")


def _read_json(path: Path, remedy: str) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged ({error}); {remedy}") from error


def _as_record(kind: type[R], content: dict[str, Any], path: Path, remedy: str) -> R:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(map(str, fault["loc"]))
        raise InputError(f"{path} is damaged ({key}: {fault['msg']}); {remedy}") from error


def by_place(trials: Iterable[TrialRecord]) -> Iterator[tuple[int, TrialRecord]]:
    """Each trial, after its place among its system's, from 1."""
    seen: Counter[str] = Counter()
    for trial in trials:
        seen[trial.system] += 1
        yield seen[trial.system], trial
