"""Where a study's search stands: the trials that it has had, and those that it owes."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from analysis.measures.search import Search, Trial, TrialState
from analysis.record.folder import by_place, read_records, read_trials
from analysis.record.schema import Phase
from study.record.protocol import Fit, Protocol, Setting
from study.record.store import Store
from trainables.recipe import BORROWING
from trainables.system import System

# These recipe fields name a folder or a file, which may move. A study knows each by its content.
MOVABLE = ("backbone", *BORROWING)


def setting_of(trial: Trial) -> Setting:
    return Setting(system=trial.system, trial=trial.number, params=trial.params)


class Trials:
    """The trials of a study's folder that its protocol still asks for, and each one that is added."""

    def __init__(self, protocol: Protocol, store: Store) -> None:
        self.protocol, self.store = protocol, store
        self.search = Search(protocol.config.search.metric, [])
        self.fits: dict[int, list[Fit]] = {}  # by the trials' numbers
        saved = store.manifest()
        self.seconds = saved.search_seconds if saved else 0.0

        earlier = saved.systems if saved else protocol.systems
        begun = {fit.system for fit in read_records(store.folder) if fit.phase is Phase.SEARCH}
        for place, trial in by_place(read_trials(store.folder)):
            before, system = earlier.get(trial.system), protocol.systems.get(trial.system)
            if not before or not system or place > protocol.config.search.trials:
                continue  # it is of an extension that is taken back
            if trial.system in begun or before == system:
                self._read(trial.system, trial.trial, _relocate(trial.params, before, system))

    def _read(self, system: str, number: int, params: Mapping[str, Any]) -> Trial:
        setting = Setting(system=system, trial=number, params=params)
        self.fits[number] = self.protocol.search_fits(setting)
        trial = self.store.read_trial(setting, self.fits[number])
        # A new object, since the display's thread may be reading the last.
        by_number = {each.number: each for each in [*self.search.trials, trial]}
        self.search = Search(self.search.metric, list(by_number.values()))
        return trial

    def add(self, system: str, params: Mapping[str, Any]) -> Trial:
        trial = self._read(system, max(self.fits, default=-1) + 1, params)
        self.store.save_trial(setting_of(trial), self.fits[trial.number])
        return trial

    def refresh(self, trial: Trial) -> Trial:
        """The trial with the scores that the folder now has."""
        return self._read(trial.system, trial.number, trial.params)

    def save(self) -> None:
        """Writes them anew. Since they were stored, a searched model may have moved, or a loss have been mended."""
        for trial in self.search.trials:
            self.store.save_trial(setting_of(trial), self.fits[trial.number])
        self.store.keep_only_trials(self.fits)

    def unfinished(self) -> list[Trial]:
        return [trial for trial in self.search.trials if trial.state is TrialState.UNFINISHED]

    def owed(self) -> dict[str, int]:
        """How many trials each system has yet to be given. Once time is up, the systems only draw level."""
        budget = self.protocol.config.search
        given = Counter(trial.system for trial in self.search.trials)
        target = budget.trials
        if budget.minutes and self.seconds >= 60 * budget.minutes:
            target = min(target, max(given.values(), default=1))
        owed = {}
        for system in self.protocol.searched:
            its_target = min(target, self.protocol.most_trials(system))
            owed[system] = max(0, its_target - given[system])
        return owed

    def searching(self) -> set[str]:
        """The systems whose search has not ended."""
        with_unfinished = {trial.system for trial in self.unfinished()}
        return with_unfinished | {system for system, owed in self.owed().items() if owed}

    def winners(self) -> list[Setting]:
        """Each system's best trial so far, or its fixed recipe."""
        best, winners = self.search.winners, []
        for system in self.protocol.systems:
            if not self.protocol.most_trials(system):
                winners.append(Setting(system=system))
            elif system in best:
                winners.append(setting_of(best[system]))
        return winners

    def expected_winners(self) -> list[Setting]:
        """As `winners`, but while a system's search goes on, its first setting stands in."""
        searching = self.searching()
        known = [winner for winner in self.winners() if winner.system not in searching]
        return known + [self.protocol.first_setting(system) for system in sorted(searching)]

    def to_test(self, winner: Setting) -> list[Setting]:
        """What a system's finals train: its winner, or for each fold the trial that did best on the other folds."""
        settings = []
        for fold in self.protocol.test_folds:
            setting = winner
            if fold is not None and winner.trial is not None:
                setting = setting_of(self.search.winner_without(winner.system, fold))
            settings.append(replace(setting, fold=fold))
        return settings


def _relocate(params: Mapping[str, Any], earlier: System, system: System) -> dict[str, Any]:
    """A stored trial's settings, with each searched model or data set at the place that the config now gives."""
    moved = dict(params)
    for name in MOVABLE:
        if params.get(name) in earlier.choices(name):
            moved[name] = system.choices(name)[earlier.choices(name).index(params[name])]
    return moved
