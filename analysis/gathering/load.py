"""Loading a study folder."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from analysis.record.folder import read_fit, read_manifest, read_manifest_json, read_problems, read_trials, stored_fits
from analysis.record.frames import fits_frame, later_trials, problems_frame, scores_frame
from analysis.record.results import Results
from analysis.record.schema import FitRecord, Manifest, Phase, StoredFit, TrialRecord
from analysis.record.scores import spell
from analysis.text.study_warnings import BEING_EXTENDED, describe_troubles, model_warnings


def load(folder: str | PathLike[str], *, name: str | None = None, with_extension: bool = False) -> Results:
    """Reads a study, finished or not. With a name, its systems are called NAME/SYSTEM.

    A finished study that is being extended is read as it was, until the extension is finished too, or
    `with_extension`.
    """
    folder = Path(folder).expanduser()
    manifest = latest = read_manifest(folder)
    trials, ids = read_trials(folder), stored_fits(folder)
    earlier = None if with_extension else latest.last_finished()
    if earlier:
        manifest, trials, ids = earlier.manifest, earlier.trials, ids.intersection(earlier.fits)
    stored = _read_fits(folder, ids, manifest, trials)
    problems = problems_frame(read_problems(folder), latest, manifest)
    records = [fit.record for fit in stored]

    fits = fits_frame(records, manifest)
    scores = scores_frame(stored, fits, problems, manifest)
    scores["repeated_by"] = scores["trial"].where(scores["phase"] == Phase.SEARCH).map(later_trials(trials)).astype(str)
    warnings = [*describe_troubles(manifest, trials, records), *model_warnings(folder, manifest, records)]
    if earlier:
        warnings.insert(0, BEING_EXTENDED)
    if name:
        scores["system"] = f"{name}/" + scores["system"]
        warnings = [f"{name}: {warning}" for warning in warnings]
    name = spell(name or folder.resolve().name)
    scores["study"] = name
    scores["warning"] = pd.Series("\n".join(warnings), index=scores.index[scores["phase"] == Phase.FINAL], dtype=str)
    return Results(
        name=name,
        folder=folder,
        info=manifest,
        manifest=read_manifest_json(folder),
        problems=problems,
        fits=fits,
        scores=scores,
        warnings=warnings,
        _trials=trials,
        _stored={fit.record.id: fit for fit in stored},
    )


def _read_fits(folder: Path, ids: Iterable[str], manifest: Manifest, trials: Sequence[TrialRecord]) -> list[StoredFit]:
    """The stored fits, once for each system that has them. The search's are first, then by system, trial and seed."""

    def order(record: FitRecord) -> tuple[int, ...]:
        trial = -1 if record.trial is None else record.trial
        return record.fold is None, list(manifest.systems).index(record.system), trial, record.seed

    # A system's trials with the same settings share their fits, which all count as the first one's.
    searchers: dict[str, dict[str, int | None]] = {}
    for trial in trials:
        for fit in trial.fits:
            searchers.setdefault(fit, {}).setdefault(trial.system, trial.trial)
    fits = []
    for fit in ids:
        record, scores = read_fit(folder, fit)
        if record.fold is not None:
            owners = searchers.get(fit, {record.system: None})
        else:
            systems = [system for system, finals in manifest.finals.items() if fit in finals] or [record.system]
            owners = {system: record.trial if system == record.system else None for system in systems}
        for system, number in owners.items():
            fits.append(StoredFit(record.model_copy(update={"system": system, "trial": number}), scores))
    return sorted(fits, key=lambda fit: order(fit.record))
