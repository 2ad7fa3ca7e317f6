"""Where a study stands: its trials, their values, and what is still to run. All of it derives from the folder."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

from analysis.record.folder import stored_fits
from study.planning.protocol import Fit, Protocol, Setting
from study.record.store import Store


class Ledger:
    def __init__(self, protocol: Protocol, store: Store) -> None:
        self.protocol, self.store, self.config = protocol, store, protocol.config
        self.trials = store.trials()
        self.fits = {trial.trial: protocol.search_fits(trial) for trial in self.trials}
        self.values = {number: store.value(fits, self.config.search.metric) for number, fits in self.fits.items()}
        self.search_seconds: float = store.manifest().get("search_seconds", 0.0)

    def add_trial(self, loss: str, params: Mapping[str, Any]) -> Setting:
        number = max((trial.trial or 0 for trial in self.trials), default=-1) + 1
        trial = Setting(loss=loss, trial=number, params=params)
        self.fits[trial.trial], self.values[trial.trial] = self.protocol.search_fits(trial), None
        self.store.save_trial(trial, self.fits[trial.trial])
        self.trials.append(trial)
        return trial

    def refresh(self, trial: Setting) -> float | None:
        self.values[trial.trial] = self.store.value(self.fits[trial.trial], self.config.search.metric)
        return self.values[trial.trial]

    def unfinished(self) -> list[Setting]:
        return [trial for trial in self.trials if self.values[trial.trial] is None]

    def owed(self) -> dict[str, int]:
        """The trials that each loss has yet to be given. Once time is up, the losses only draw level."""
        search, given = self.config.search, Counter(trial.loss for trial in self.trials)
        target = search.trials
        if search.minutes and self.search_seconds >= 60 * search.minutes:
            target = min(target, max(given.values(), default=1))
        return {loss: max(0, target - given[loss]) for loss in self.config.losses}

    def is_searching(self) -> bool:
        return bool(self.unfinished()) or any(self.owed().values())

    def best(self, loss: str) -> tuple[Setting, float] | None:
        """The loss's best trial so far, and its value. The earliest wins a tie."""
        scored = [
            (trial, value)
            for trial in self.trials
            if trial.loss == loss and (value := self.values[trial.trial]) is not None and not math.isnan(value)
        ]
        return max(scored, key=lambda pair: pair[1], default=None)

    def winners(self) -> list[Setting]:
        """What the finals train. A loss whose every trial failed has no winner."""
        if not self.config.search.trials:
            return [Setting(loss=loss) for loss in self.config.losses]
        return [best[0] for loss in self.config.losses if (best := self.best(loss))]

    def begin_finals(self) -> dict[str, list[Fit]]:
        """Records which fits are now the finals, which supersedes all other finals, and returns them by loss."""
        finals = {winner.loss: self.protocol.final_fits(winner) for winner in self.winners()}
        self.store.update_manifest(finals={loss: [fit.id for fit in fits] for loss, fits in finals.items()})
        return finals

    def count_fits(self) -> tuple[int, int, int]:
        """The fits stored, and the most that the search and the finals have left to run."""
        stored = stored_fits(self.store.folder)
        begun = {fit.id for trial in self.unfinished() for fit in self.fits[trial.trial]}
        search = len(begun - stored) + sum(self.owed().values()) * self.config.search.folds
        if self.is_searching():  # any winner may still change
            return len(stored), search, len(self.config.losses) * self.config.final.seeds
        finals = {fit.id for winner in self.winners() for fit in self.protocol.final_fits(winner)}
        return len(stored), 0, len(finals - stored)

    def fits_left(self) -> int:
        return sum(self.count_fits()[1:])
