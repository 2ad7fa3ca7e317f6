"""Where a study stands: its trials, their values, and what is still to run. All of it derives from the folder."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from analysis.record.folder import read_trials, stored_fits
from analysis.record.schema import TrialState
from analysis.record.winners import Contender, find_winners, trial_state
from study.planning.identity import relocate
from study.planning.plan import Plan
from study.planning.protocol import Fit, Protocol, Setting
from study.record.store import Store


class FitCounts(NamedTuple):
    """The fits stored, and the most that the search and the finals have left to run."""

    stored: int
    search: int
    final: int

    @property
    def left(self) -> int:
        return self.search + self.final


class StudyState:
    """A study's trials so far. `fits` and `values` go by the trials' numbers."""

    def __init__(self, protocol: Protocol, store: Store) -> None:
        self.protocol, self.store, self.config = protocol, store, protocol.config
        self.trials: list[Setting] = []
        self.fits: dict[int | None, list[Fit]] = {}
        self.values: dict[int | None, float | None] = {}
        self.search_seconds = 0.0
        saved = store.manifest()
        if saved:
            self.search_seconds = saved.search_seconds
        for record in read_trials(store.folder):
            params = relocate(record.params, saved, self.config) if saved else record.params
            self._track(Setting(loss=record.loss, trial=record.trial, params=params))

    def _track(self, trial: Setting) -> None:
        self.fits[trial.trial] = self.protocol.search_fits(trial)
        self.refresh(trial)
        self.trials.append(trial)  # last, since the display's thread goes by this list

    def begin(self, plan: Plan) -> None:
        """Writes what this run knows before its first fit."""
        # Since the trials were stored, a searched model may have moved, or the user may have mended their loss.
        for trial in self.trials:
            self.store.save_trial(trial, self.fits[trial.trial])
        self.store.save_problems(plan.data, keep_text=plan.config.keep_text)
        self.store.save_manifest(plan.manifest(has_fits_to_run=self.fits_left() > 0))

    def add_trial(self, loss: str, params: Mapping[str, Any]) -> Setting:
        number = max((trial.trial or 0 for trial in self.trials), default=-1) + 1
        trial = Setting(loss=loss, trial=number, params=params)
        self._track(trial)
        self.store.save_trial(trial, self.fits[number])
        return trial

    def refresh(self, trial: Setting) -> float | None:
        """Reads a trial's value from the folder."""
        self.values[trial.trial] = self.store.value(self.fits[trial.trial], self.config.search.metric)
        return self.values[trial.trial]

    def unfinished(self) -> list[Setting]:
        return [trial for trial in self.trials if trial_state(self.values[trial.trial]) == TrialState.UNFINISHED]

    def owed(self) -> dict[str, int]:
        """The trials that each loss has yet to be given. Once time is up, the losses only draw level."""
        search = self.config.search
        given = Counter(trial.loss for trial in self.trials)
        target = search.trials
        if search.minutes and self.search_seconds >= 60 * search.minutes:
            target = min(target, max(given.values(), default=1))
        return {loss: max(0, target - given[loss]) for loss in self.config.losses}

    def is_searching(self) -> bool:
        return bool(self.unfinished()) or any(self.owed().values())

    def leaders(self) -> list[Contender]:
        """Each loss's best trial so far, in the order of the losses. One with no complete trial has none."""
        best = find_winners(
            (trial.loss, trial.trial or 0, trial.params, self.values[trial.trial]) for trial in self.trials
        )
        return [best[loss] for loss in self.config.losses if loss in best]

    def winners(self) -> list[Setting]:
        """What the finals train."""
        if not self.config.search.trials:
            return [Setting(loss=loss) for loss in self.config.losses]
        return [Setting(loss=best.loss, trial=best.trial, params=best.params) for best in self.leaders()]

    def begin_finals(self) -> dict[str, list[Fit]]:
        """Records which fits are now the finals, which supersedes all other finals, and returns them by loss."""
        finals = {winner.loss: self.protocol.final_fits(winner) for winner in self.winners()}
        self.store.update_manifest(finals={loss: [fit.id for fit in fits] for loss, fits in finals.items()})
        return finals

    def count_fits(self) -> FitCounts:
        stored = stored_fits(self.store.folder)
        if not self.is_searching():
            finals = {fit.id for winner in self.winners() for fit in self.protocol.final_fits(winner)}
            return FitCounts(len(stored), search=0, final=len(finals - stored))
        begun = {fit.id for trial in self.unfinished() for fit in self.fits[trial.trial]}
        search = len(begun - stored) + sum(self.owed().values()) * self.config.search.folds
        # Any winner may still change, so no final counts as done.
        return FitCounts(len(stored), search, final=len(self.config.losses) * self.config.final.seeds)

    def fits_left(self) -> int:
        return self.count_fits().left
