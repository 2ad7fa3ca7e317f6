"""A study's results, as frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.record.damage import holds_model
from analysis.record.frames import trials_frame
from analysis.record.schema import REFIT, FitRecord, Manifest, StoredFit, TrialRecord
from analysis.record.winners import Contender, find_winners, trial_value

RECORDED = Path(__file__).parents[1] / "recorded"


def is_recorded(folder: Path) -> bool:
    """Whether it is one of the studies that ship with the package, into which nothing is written unasked."""
    return folder.resolve().is_relative_to(RECORDED.resolve())


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Results:
    """A study, finished or not. docs/formats.md describes the frames' columns."""

    name: str
    folder: Path
    info: Manifest
    manifest: dict[str, Any]  # study.json, as it is
    problems: pd.DataFrame
    fits: pd.DataFrame
    scores: pd.DataFrame
    warnings: list[str]
    _trials: Sequence[TrialRecord]
    _stored: Mapping[str, StoredFit]  # by id

    def __repr__(self) -> str:
        return f"<Results of {self.folder}: {', '.join(self.info.systems)}, {len(self.fits)} fits>"

    @property
    def backbone(self) -> str:
        return " or ".join(self.info.revisions)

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

    @property
    def refit(self) -> FitRecord | None:
        """The fit whose model is in models/refit, if that is the current one."""
        stored = self._stored.get(self.info.refit or "")
        return stored.record if stored and holds_model(self.folder / "models" / REFIT, stored.record) else None

    def _finals(self, system: str) -> list[FitRecord]:
        return [self._stored[fit].record for fit in self.info.finals.get(system, []) if fit in self._stored]

    @cached_property
    def _values(self) -> dict[int, float | None]:
        return {
            trial.trial: trial_value(list(map(self._stored.get, trial.fits)), self.metric) for trial in self._trials
        }
