"""Finding what a copy, a sync tool or a full disk has cut off or left out of a study's folder."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from safetensors import SafetensorError, safe_open

from analysis.record.folder import exported_fit, fit_path, read_fit, read_problems, read_trials, stored_fits
from analysis.record.schema import FitRecord
from trainables.errors import InputError


def check_folder(folder: Path) -> list[str]:
    """Reads the whole record, and raises an InputError for damage that needs the user. Returns notes on any other."""
    read_trials(folder)
    records = [read_fit(folder, fit).record for fit in sorted(stored_fits(folder))]
    notes = list(damaged_models(folder, records))
    if (folder / "study.json").exists():
        try:
            read_problems(folder)
        except InputError as error:
            notes.append(f"{error}.")
    elif records:
        notes.append(f"{folder / 'study.json'} is missing; this command writes it again, and keeps the stored fits.")
    return notes


def damaged_models(folder: Path, records: Iterable[FitRecord]) -> Iterator[str]:
    """A sentence on each model that is there, but not whole."""
    exported = {exported_fit(model): model for model in folder.glob("models/*")}
    for record in records:
        model = exported.get(record.id, folder / "weights" / record.id)
        damaged = damaged_files(model, record.weights) if model.is_dir() and not record.intermediate else []
        if damaged:
            yield (
                f"{damaged[0].relative_to(folder)} is damaged or missing, so that model is not used. Delete "
                f"{fit_path(Path(), record.id)}, and the study's command will train it again."
            )


def holds_model(model: Path, record: FitRecord) -> bool:
    """Whether an exported model is this fit's, and whole."""
    return exported_fit(model) == record.id and not damaged_files(model, record.weights)


def damaged_files(model: Path, names: Iterable[str]) -> list[Path]:
    """Those of a model's files that are missing or cut off."""
    return [model / name for name in names if not _is_whole(model / name)]


def _is_whole(path: Path) -> bool:
    try:
        if path.suffix == ".safetensors":
            safe_open(path, "numpy")  # it checks the length against the header
        elif path.suffix == ".json":
            json.loads(path.read_bytes())
        return path.stat().st_size > 0
    except (OSError, ValueError, SafetensorError):
        return False
