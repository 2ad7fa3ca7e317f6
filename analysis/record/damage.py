"""Finding what a copy, a sync tool or a full disk has cut off or left out of a study's folder."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from safetensors import SafetensorError, safe_open

from analysis.record.folder import exported_fit
from analysis.record.schema import FitRecord


def holds_model(model: Path, record: FitRecord) -> bool:
    """Whether an exported model is this fit's, and whole."""
    return exported_fit(model) == record.id and not damaged_files(model, record.weights)


def damaged_files(model: Path, names: Iterable[str]) -> list[Path]:
    """Those of a model's files that are missing or cut off."""
    return [model / name for name in names if not _is_whole(model / name)]


def _is_whole(path: Path) -> bool:
    try:
        status = path.stat()
        _parse(path.absolute(), status.st_size, status.st_mtime_ns)
    except (OSError, ValueError, SafetensorError):
        return False
    return status.st_size > 0


@cache
def _parse(path: Path, size: int, modified: int) -> None:
    """Raises if the file is cut off. A tokenizer has megabytes, so each version of a file is parsed once."""
    if path.suffix == ".safetensors":
        safe_open(path, "numpy")  # it checks the length against the header
    elif path.suffix == ".json":
        json.loads(path.read_bytes())
