"""Where a study stands: its trials, their values, and what is still to run. All of it derives from the folder."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from analysis.record.folder import read_trials, stored_fits
from analysis.record.schema import TrialState
from analysis.record.winners import Contender, find_winners, trial_state
from study.config.sources import saved_config
from study.planning.identity import relocate
from study.planning.plan import Plan
from study.planning.protocol import Fit, Protocol, Setting
from study.record.store import Store


class FitCounts(NamedTuple):
    """The fits stored, and the most that the search and the finals have left to run."""

    stored: int
    search: int
    final: int
    intermediate: int  # among the stored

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
        earlier = saved_config(saved).contenders if saved else protocol.systems
        for record in read_trials(store.folder):
            params = relocate(record.params, earlier[record.system], protocol.systems[record.system])
            self._track(Setting(system=record.system, trial=record.trial, params=params))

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

    def add_trial(self, system: str, params: Mapping[str, Any]) -> Setting:
        number = max((trial.trial or 0 for trial in self.trials), default=-1) + 1
        trial = Setting(system=system, trial=number, params=params)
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
        """The trials that each system has yet to be given. Once time is up, the systems only draw level."""
        search = self.config.search
        given = Counter(trial.system for trial in self.trials)
        target = search.trials
        if search.minutes and self.search_seconds >= 60 * search.minutes:
            target = min(target, max(given.values(), default=1))
        return {system: max(0, target - given[system]) for system in self.protocol.searched}

    def searching(self) -> set[str]:
        """The systems whose search has not ended."""
        return {trial.system for trial in self.unfinished()} | {system for system, owed in self.owed().items() if owed}

    def is_searching(self) -> bool:
        return bool(self.searching())

    def leaders(self) -> dict[str, Contender]:
        """Each system's best trial so far. One with no complete trial has none."""
        trials = ((trial.system, trial.trial or 0, trial.params, self.values[trial.trial]) for trial in self.trials)
        best = find_winners(trials, self.config.search.metric)
        return {system: best[system] for system in self.protocol.systems if system in best}

    def winners(self) -> list[Setting]:
        """What the finals train."""
        leaders, winners = self.leaders(), []
        for system in self.protocol.systems:
            if system not in self.protocol.searched:
                winners.append(Setting(system=system))
            elif system in leaders:
                winners.append(Setting(system=system, trial=leaders[system].trial, params=leaders[system].params))
        return winners

    def begin_finals(self) -> dict[str, list[Fit]]:
        """Records which fits are now the finals, which supersedes all other finals, and returns them by system."""
        finals = {winner.system: self.protocol.final_fits(winner) for winner in self.winners()}
        self.store.update_manifest(finals={system: [fit.id for fit in fits] for system, fits in finals.items()})
        return finals

    def count_fits(self) -> FitCounts:
        stored = stored_fits(self.store.folder)
        begun = {fit.id for trial in self.unfinished() for fit in self.fits[trial.trial]}
        search = len(begun - stored) + sum(self.owed().values()) * self.config.search.folds
        # The winner of a system that is still being searched may change, so none of its finals counts as done.
        searching = self.searching()
        settled = [winner for winner in self.winners() if winner.system not in searching]
        finals = [fit for winner in settled for fit in self.protocol.final_fits(winner)]
        open_finals = sum(len(self.protocol.final_seeds(system)) for system in searching)
        final = len({fit.id for fit in finals} - stored) + open_finals
        of_trials = [fit for trial in self.trials for fit in self.fits[trial.trial]]
        starts = {fit.start.id for fit in of_trials + finals if fit.start}
        return FitCounts(len(stored), search, final, intermediate=len(starts & stored))

    def fits_left(self) -> int:
        return self.count_fits().left
