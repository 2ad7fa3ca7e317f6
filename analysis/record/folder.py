"""Reading the files of a study folder."""

import json
from pathlib import Path
from typing import Any, TypeVar

import pyarrow.parquet as pq
from pydantic import ValidationError

from analysis.errors import ResultsError
from analysis.record.schema import FORMAT_VERSION, FitRecord, Manifest, Record, StoredFit, TrialRecord

R = TypeVar("R", bound=Record)


def read_manifest(folder: Path) -> Manifest:
    path = folder / "study.json"
    if not path.is_file():
        raise ResultsError(f"{folder} is not a study folder: it has no study.json")
    content = _read_json(path)
    if content.get("format_version") != FORMAT_VERSION:
        raise ResultsError(
            f"{folder} has format version {content.get('format_version')}, and this release reads "
            f"version {FORMAT_VERSION}; upgrade plausibility-study"
        )
    return _as_record(Manifest, content, path)


def read_trials(folder: Path) -> list[TrialRecord]:
    """The trials, in order."""
    trials = [_as_record(TrialRecord, _read_json(path), path) for path in folder.glob("trials/[!.]*.json")]
    return sorted(trials, key=lambda trial: trial.trial)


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
        record = FitRecord.model_validate(json.loads(table.schema.metadata[b"fit"]))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ResultsError(f"{path} is damaged; delete it, and the study's command will redo that fit") from error
    return StoredFit(record, table.replace_schema_metadata())


def exported_fit(model: Path) -> str | None:
    """The id of the fit whose weights a model's folder holds."""
    path = model / "scorer.json"
    return _read_json(path).get("fit") if path.is_file() else None


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise ResultsError(f"{path} is damaged: {error}") from error


def _as_record(kind: type[R], content: dict[str, Any], path: Path) -> R:
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ResultsError(f"{path} is damaged: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
