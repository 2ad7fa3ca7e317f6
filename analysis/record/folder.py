"""Reading the files of a study folder, which docs/formats.md describes."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

FORMAT_VERSION = 1
SCORES = pa.schema({"problem": pa.string(), "hypothesis": pa.int32(), "grade": pa.float64(), "score": pa.float32()})
# A fit that ranks fewer of its last epoch's training pairs right has learned next to nothing.
COLLAPSED_BELOW = 0.55
GIVEN_UP = "given up"  # starts the error of a fit that kept killing its worker
Record = dict[str, Any]


def read_manifest(folder: Path) -> Record:
    if not (folder / "study.json").is_file():
        raise ValueError(f"{folder} is not a study folder: it has no study.json")
    manifest = _read_json(folder / "study.json")
    if manifest.get("format_version") != FORMAT_VERSION:
        raise ValueError(
            f"{folder} has format version {manifest.get('format_version')}, and this release reads "
            f"version {FORMAT_VERSION}; upgrade plausibility-study"
        )
    return manifest


def read_trials(folder: Path) -> list[Record]:
    return sorted(map(_read_json, folder.glob("trials/[!.]*.json")), key=lambda trial: trial["trial"])


def fit_path(folder: Path, fit: str) -> Path:
    return folder / "fits" / f"{fit}.parquet"


def stored_fits(folder: Path) -> set[str]:
    return {path.stem for path in folder.glob("fits/[!.]*.parquet")}


def read_fit(folder: Path, fit: str) -> tuple[Record, pa.Table]:
    """What a fit was and how it went, and its scores. A failed fit has an `error` and no scores."""
    path = fit_path(folder, fit)
    try:
        with pq.ParquetFile(path) as file:
            table = file.read(use_threads=False)
        return json.loads(table.schema.metadata[b"fit"]), table.replace_schema_metadata()
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path} is damaged; delete it, and the study's command will redo that fit") from error


def exported_fit(model: Path) -> str | None:
    """The fit whose weights a model's folder holds."""
    return _read_json(model / "scorer.json").get("fit") if (model / "scorer.json").is_file() else None


def _read_json(path: Path) -> Record:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
