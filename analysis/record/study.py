"""A study's folder, read whole."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from analysis.measures.search import Search
from analysis.record.damage import holds_model
from analysis.record.folder import read_fit, read_manifest, read_manifest_json, read_problems, read_trials, stored_fits
from analysis.record.frames import fits_frame, later_trials, problems_frame, scores_frame, trials_frame
from analysis.record.schema import REFIT, FitRecord, Manifest, Phase, StoredFit, TrialRecord
from analysis.record.scores import spell
from analysis.record.trials import read_trial

RECORDED = Path(__file__).parents[1] / "recorded"


def is_recorded(folder: Path) -> bool:
    """Whether it is one of the studies that ship with the package, into which nothing is written unasked."""
    return folder.resolve().is_relative_to(RECORDED.resolve())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Study:
    """What a study has recorded, finished or not. docs/formats.md describes the frames' columns."""

    name: str
    folder: Path
    info: Manifest
    manifest: dict[str, Any]  # study.json, as it is
    problems: pd.DataFrame
    fits: pd.DataFrame
    scores: pd.DataFrame
    records: Sequence[FitRecord]  # one for each row of `fits`
    trial_records: Sequence[TrialRecord]
    is_being_extended: bool  # then all of this is from before the extension
    _stored: Mapping[str, StoredFit]  # by id

    @classmethod
    def read(cls, folder: str | PathLike[str], *, name: str | None = None, with_extension: bool = False) -> Self:
        """Reads a folder. With a `name`, its systems are called NAME/SYSTEM in `scores`.

        A finished study that is being extended is read as it was, unless it is read `with_extension`.
        """
        folder = Path(folder).expanduser()
        manifest = latest = read_manifest(folder)
        trials, ids = read_trials(folder), stored_fits(folder)
        earlier = None if with_extension else latest.last_finished()
        if earlier:
            manifest, trials, ids = earlier.manifest, earlier.trials, ids.intersection(earlier.fits)
        stored = _read_fits(folder, ids, manifest, trials)
        records = [fit.record for fit in stored]
        problems = problems_frame(read_problems(folder), latest, manifest)
        fits = fits_frame(records)

        scores = scores_frame(stored, fits, problems, manifest)
        searched_trial = scores["trial"].where(scores["phase"] == Phase.SEARCH)
        scores["repeated_by"] = searched_trial.map(later_trials(trials)).astype(str)
        if name:
            scores["system"] = f"{name}/" + scores["system"]
        name = spell(name or folder.resolve().name)
        scores["study"] = name
        return cls(
            name=name,
            folder=folder,
            info=manifest,
            manifest=read_manifest_json(folder),
            problems=problems,
            fits=fits,
            scores=scores,
            records=records,
            trial_records=trials,
            is_being_extended=earlier is not None,
            _stored={fit.record.id: fit for fit in stored},
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.folder}: {', '.join(self.info.systems)}, {len(self.fits)} fits>"

    @property
    def backbone(self) -> str:
        return " or ".join(self.info.revisions)

    @property
    def metric(self) -> str:
        """What the search went by."""
        return self.info.config.search.metric

    @cached_property
    def search(self) -> Search:
        return Search(self.metric, [read_trial(trial, self._stored) for trial in self.trial_records])

    @cached_property
    def trials(self) -> pd.DataFrame:
        return trials_frame(self.search, self.info.systems)

    def tested_trial(self, system: str) -> int | None:
        """The trial whose settings a system's finals have. While a search is extended, it may no longer be the best."""
        finals = self._finals(system)
        if not finals or self.info.is_cross_validated:  # then each fold may have another
            winner = self.search.winners.get(system)
            return winner.number if winner else None
        for trial in self.trial_records:
            stored = self._stored.get(trial.fits[0])
            has_recipe = stored is not None and stored.record.recipe == finals[0].recipe
            if trial.system == system and (trial.trial == finals[0].trial or has_recipe):
                return trial.trial
        return None

    @property
    def models(self) -> dict[str, Path]:
        """The exported models of the current finals, by system."""
        models = {}
        for system in self.info.finals:
            folder = self.folder / "models" / system
            stored = [self._stored[fit] for fit in self.info.current_fits(system) if fit in self._stored]
            if any(holds_model(folder, fit.record) for fit in stored):
                models[system] = folder
        return models

    @property
    def refit(self) -> FitRecord | None:
        """The fit whose model is in models/refit, if that is the current one."""
        stored = self._stored.get(self.info.refit or "")
        return stored.record if stored and holds_model(self.folder / "models" / REFIT, stored.record) else None

    def _finals(self, system: str) -> list[FitRecord]:
        return [self._stored[fit].record for fit in self.info.finals.get(system, []) if fit in self._stored]


def _read_fits(folder: Path, ids: Iterable[str], manifest: Manifest, trials: Sequence[TrialRecord]) -> list[StoredFit]:
    """The stored fits, once for each system that has them. The search's are first, then by system, trial and seed."""
    # A system's trials with the same settings share their fits, which all count as the first one's.
    searchers: dict[str, dict[str, int | None]] = {}
    for trial in trials:
        for fit in trial.fits:
            searchers.setdefault(fit, {}).setdefault(trial.system, trial.trial)

    fits = []
    for fit in ids:
        record, scores = read_fit(folder, fit)
        testers = [system for system in manifest.finals if fit in manifest.current_fits(system)]
        if record.phase is Phase.SEARCH:
            owners = searchers.get(fit, {record.system: None})
        else:
            owners = {
                system: record.trial if system == record.system else None for system in testers or [record.system]
            }
        phase = Phase.SUPERSEDED if record.phase in (Phase.FINAL, Phase.AVERAGE) and not testers else record.phase
        for system, number in owners.items():
            fits.append(
                StoredFit(record.model_copy(update={"system": system, "trial": number, "phase": phase}), scores)
            )

    def order(fit: StoredFit) -> tuple[int, ...]:
        record = fit.record
        trial = -1 if record.trial is None else record.trial
        return (
            record.phase is not Phase.SEARCH,
            list(manifest.systems).index(record.system),
            trial,
            record.seed,
            record.fold or 0,
        )

    return sorted(_mark_incomplete(fits, manifest.config.final.folds), key=order)


def _mark_incomplete(fits: list[StoredFit], folds: int) -> list[StoredFit]:
    """A seed of the finals counts only once all of its folds have scores."""
    scored = [fit.record for fit in fits if fit.record.phase is Phase.FINAL and not fit.record.error]
    folds_of_seed = Counter((record.system, record.seed) for record in scored)
    marked = []
    for record, scores in fits:
        if 0 < folds_of_seed[record.system, record.seed] < folds and record.phase is Phase.FINAL and not record.error:
            record = record.model_copy(update={"phase": Phase.INCOMPLETE})
        marked.append(StoredFit(record, scores))
    return marked
