"""Loading a study folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.record.damage import damaged_models, holds_model
from analysis.record.folder import read_fit, read_manifest, read_problems, read_trials, stored_fits
from analysis.record.frames import fits_frame, later_trials, problems_frame, scores_frame, trials_frame
from analysis.record.schema import FitRecord, Manifest, Phase, StoredFit, TrialRecord
from analysis.record.troubles import describe_troubles
from analysis.record.winners import Contender, find_winners, trial_value

RECORDED = Path(__file__).parents[1] / "recorded"


@dataclass(frozen=True, kw_only=True, eq=False)
class Results:
    """A study, finished or not. docs/formats.md describes the frames' columns."""

    name: str
    folder: Path
    info: Manifest
    problems: pd.DataFrame
    fits: pd.DataFrame
    scores: pd.DataFrame
    warnings: list[str]
    _trials: Sequence[TrialRecord] = field(repr=False)
    _stored: Mapping[str, StoredFit] = field(repr=False)  # by id

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """study.json as a dict."""
        return self.info.to_json()

    @property
    def backbone(self) -> str:
        return " or ".join(self.info.revisions)

    def backbone_of(self, system: str) -> str:
        """A system's backbone, or those that its search chooses among."""
        choices = self.info.config.space_of(system).get("backbone")
        return " or ".join(choices) if isinstance(choices, list) else self.info.config.recipe_of(system)["backbone"]

    @property
    def metric(self) -> str:
        """What the search went by."""
        return self.info.config.search.metric

    @cached_property
    def trials(self) -> pd.DataFrame:
        best = {winner.trial for winner in self.winners.values()}
        return trials_frame(self._trials, self._values, best, self.scores)

    @cached_property
    def winners(self) -> dict[str, Contender]:
        """Each system's best trial, with the best of all first."""
        trials = ((trial.system, trial.trial, trial.params, self._values[trial.trial]) for trial in self._trials)
        return find_winners(trials, self.metric)

    def tested_trial(self, system: str) -> int | None:
        """The trial whose settings a system's finals have. While a search is extended, it may no longer be the best."""
        finals = self._finals(system)
        if not finals:
            return self.winners[system].trial if system in self.winners else None
        for trial in self._trials:
            stored = self._stored.get(trial.fits[0])
            has_recipe = stored is not None and stored.record.recipe == finals[0].recipe
            if trial.system == system and (trial.trial == finals[0].trial or has_recipe):
                return trial.trial
        return None

    @property
    def models(self) -> dict[str, Path]:
        """The exported models of the current finals, by system."""
        folders = {system: self.folder / "models" / system for system in self.info.finals}
        return {
            system: folder
            for system, folder in folders.items()
            if any(holds_model(folder, record) for record in self._finals(system))
        }

    def _finals(self, system: str) -> list[FitRecord]:
        return [self._stored[fit].record for fit in self.info.finals.get(system, []) if fit in self._stored]

    @cached_property
    def _values(self) -> dict[int, float | None]:
        return {
            trial.trial: trial_value(list(map(self._stored.get, trial.fits)), self.metric) for trial in self._trials
        }


def load(folder: str | PathLike[str], *, name: str | None = None) -> Results:
    """Reads a study, finished or not. With a name, its systems are called NAME/SYSTEM."""
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    trials = read_trials(folder)
    stored = _read_fits(folder, manifest, trials)
    problems = problems_frame(read_problems(folder), manifest)
    records = [fit.record for fit in stored]

    fits = fits_frame(records, manifest)
    scores = scores_frame(stored, fits, problems, manifest)
    scores["repeated_by"] = scores["trial"].where(scores["phase"] == Phase.SEARCH).map(later_trials(trials)).astype(str)
    warnings = [*describe_troubles(manifest, trials, records), *damaged_models(folder, records)]
    if name:
        scores["system"] = f"{name}/" + scores["system"]
        warnings = [f"{name}: {warning}" for warning in warnings]
    name = name or folder.resolve().name
    scores["study"] = name
    scores["warning"] = pd.Series("\n".join(warnings), index=scores.index[scores["phase"] == Phase.FINAL], dtype=str)
    return Results(
        name=name,
        folder=folder,
        info=manifest,
        problems=problems,
        fits=fits,
        scores=scores,
        warnings=warnings,
        _trials=trials,
        _stored={fit.record.id: fit for fit in stored},
    )


def _read_fits(folder: Path, manifest: Manifest, trials: Sequence[TrialRecord]) -> list[StoredFit]:
    """The stored fits, once for each system that has them. The search's are first, then by system, trial and seed."""

    def order(record: FitRecord) -> tuple[int, ...]:
        trial = -1 if record.trial is None else record.trial
        return record.fold is None, manifest.config.names.index(record.system), trial, record.seed

    # A system's trials with the same settings share their fits, which all count as the first one's.
    searchers: dict[str, dict[str, int | None]] = {}
    for trial in trials:
        for fit in trial.fits:
            searchers.setdefault(fit, {}).setdefault(trial.system, trial.trial)
    fits = []
    for fit in stored_fits(folder):
        record, scores = read_fit(folder, fit)
        if record.fold is not None:
            owners = searchers.get(fit, {record.system: None})
        else:
            systems = [system for system, finals in manifest.finals.items() if fit in finals] or [record.system]
            owners = {system: record.trial if system == record.system else None for system in systems}
        for system, number in owners.items():
            fits.append(StoredFit(record.model_copy(update={"system": system, "trial": number}), scores))
    return sorted(fits, key=lambda fit: order(fit.record))
