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
from analysis.record.frames import fits_frame, later_trials, scores_frame, trials_frame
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

    @property
    def metric(self) -> str:
        """What the search maximised."""
        return self.info.config.search.metric

    @cached_property
    def trials(self) -> pd.DataFrame:
        best = {winner.trial for winner in self.winners.values()}
        return trials_frame(self._trials, self._values, best, self.scores)

    @cached_property
    def winners(self) -> dict[str, Contender]:
        """Each loss's best trial, with the best of all first."""
        return find_winners(
            (trial.loss, trial.trial, trial.params, self._values[trial.trial]) for trial in self._trials
        )

    def tested_trial(self, loss: str) -> int | None:
        """The trial whose settings the loss's finals have. While a search is extended, it may no longer be the best."""
        finals = [self._stored[fit].record for fit in self.info.finals.get(loss, []) if fit in self._stored]
        if not finals:
            return self.winners[loss].trial if loss in self.winners else None
        if finals[0].trial is not None:
            return finals[0].trial
        # They ran before there was a search, which may since have tried the same recipe.
        searched = (fit.record for fit in self._stored.values() if fit.record.fold is not None)
        return next((fit.trial for fit in searched if fit.recipe == finals[0].recipe), None)

    @property
    def models(self) -> dict[str, Path]:
        """The exported models of the current finals, by loss."""
        models = {}
        for loss, finals in self.info.finals.items():
            path = self.folder / "models" / loss
            if any(holds_model(path, self._stored[fit].record) for fit in finals if fit in self._stored):
                models[loss] = path
        return models

    @cached_property
    def _values(self) -> dict[int, float | None]:
        return {
            trial.trial: trial_value(list(map(self._stored.get, trial.fits)), self.metric) for trial in self._trials
        }


def load(folder: str | PathLike[str], *, name: str | None = None) -> Results:
    """Reads a study, finished or not. With a name, its systems are called NAME/LOSS."""
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    trials = read_trials(folder)
    stored = _read_fits(folder, manifest, trials)
    problems = read_problems(folder).to_pandas()
    records = [fit.record for fit in stored]

    fits = fits_frame(records, manifest)
    scores = scores_frame(stored, fits, problems, manifest)
    scores["repeated_by"] = scores["fit"].map(later_trials(trials)).astype(str)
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
    """The stored fits, with the search's first, and then by loss, trial and seed."""

    def order(record: FitRecord) -> tuple[int, ...]:
        trial = -1 if record.trial is None else record.trial
        return record.fold is None, manifest.config.losses.index(record.loss), trial, record.seed

    # Trials with the same settings share their fits, which all count as the first one's.
    first_trial = {fit: trial.trial for trial in reversed(trials) for fit in trial.fits}
    fits = []
    for fit in stored_fits(folder):
        record, scores = read_fit(folder, fit)
        if record.fold is not None:
            record = record.model_copy(update={"trial": first_trial.get(fit)})
        fits.append(StoredFit(record, scores))
    return sorted(fits, key=lambda fit: order(fit.record))
