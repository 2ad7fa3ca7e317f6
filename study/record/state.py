"""Where a study stands: its trials, their values, and what is still to run. All of it derives from the folder."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from analysis.record.folder import by_place, read_records, read_trials, stored_fits
from analysis.record.schema import Earlier, Manifest, TrialState
from analysis.record.winners import Contender, best_first, find_winners, trial_state
from study.record.candidates import best_candidate, find_weights, in_order
from study.record.looks import count_seeds, plan_looks
from study.record.protocol import Fit, Job, Protocol, Setting
from study.record.store import Store
from trainables.data.catalog import Dataset
from trainables.recipe import BORROWING
from trainables.system import System

# These recipe fields name a folder or a file, which may move. A study knows each by its content.
MOVABLE = ("backbone", *BORROWING)


class FitCounts(NamedTuple):
    """The fits stored, and the most that the search and the finals have left to run."""

    stored: int
    search: int
    final: int
    refit: int
    intermediate: int  # among the stored
    later: int  # the finals of later looks, which may not be needed

    @property
    def left(self) -> int:
        return self.search + self.final + self.refit


class StudyState:
    """A study's trials so far. `fits` and `values` go by the trials' numbers."""

    def __init__(self, protocol: Protocol, store: Store) -> None:
        self.protocol, self.store, self.config = protocol, store, protocol.config
        self.trials: list[Setting] = []
        self.fits: dict[int | None, list[Fit]] = {}
        self.values: dict[int | None, float | None] = {}
        saved = store.manifest()
        self.search_seconds = saved.search_seconds if saved else 0.0
        self.finals = saved.finals if saved else {}
        earlier = saved.systems if saved else protocol.systems
        records = read_records(store.folder)
        searched = {fit.system for fit in records if fit.fold is not None}
        for place, trial in by_place(read_trials(store.folder)):
            before, system = earlier.get(trial.system), protocol.systems.get(trial.system)
            # Any other trial is of an extension that is taken back.
            if (
                before
                and system
                and place <= self.config.search.trials
                and (trial.system in searched or before == system)
            ):
                params = _relocate(trial.params, before, system)
                self._track(Setting(system=trial.system, trial=trial.trial, params=params))
        begun = store.begun() if records else None
        self.looks = plan_looks(protocol, begun, count_seeds(records), is_searching=self.is_searching())

    def _track(self, trial: Setting) -> None:
        self.fits[trial.trial] = self.protocol.search_fits(trial)
        self.refresh(trial)
        self.trials.append(trial)  # last, since the display's thread goes by this list

    def begin(self, manifest: Manifest, data: Dataset) -> None:
        """Writes what this run knows before its first fit."""
        store, counts = self.store, self.count_fits()
        store.claim()
        most_fits = counts.stored - counts.intermediate + counts.left + counts.later
        saved = store.manifest()
        stays_finished = bool(saved and saved.finished) and not (counts.search or counts.final or counts.later)
        known = {"most_fits": most_fits, "looks": self.looks.total, "finished": stays_finished}
        manifest = manifest.model_copy(update=known | {"earlier": self._earlier(manifest)})
        # Since the trials were stored, a searched model may have moved, or the user may have mended their loss.
        for trial in self.trials:
            store.save_trial(trial, self.fits[trial.trial])
        store.keep_only_trials(self.fits)
        store.save_problems(data, keep_text=self.config.keep_text)
        store.save_manifest(manifest)

    def _earlier(self, manifest: Manifest) -> Earlier | None:
        """The study that this one extends, to which it can go back until one of its own fits is stored."""
        saved, begun, stored = self.store.manifest(), self.store.begun(), sorted(stored_fits(self.store.folder))
        if not (saved and begun and stored):
            return None
        if _extent(begun) == _extent(manifest):
            return begun.earlier
        if begun == saved:
            return Earlier(manifest=saved, trials=read_trials(self.store.folder), fits=stored)
        while saved.earlier and saved.earlier.manifest != begun:
            saved = saved.earlier.manifest
        return saved.earlier

    def finish(self) -> None:
        self.store.update_manifest(finished=True, earlier=None)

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
        return {
            system: max(0, min(target, self.protocol.most_trials(system)) - given[system])
            for system in self.protocol.searched
        }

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

    def final_fits(self, winner: Setting) -> list[Fit]:
        """Those up to the current look."""
        return self.protocol.final_fits(winner)[: self.looks.seeds]

    def advance_finals(self) -> bool:
        """Takes each look whose fits are stored, until one ends the study. Returns whether there are fits to run."""
        self.begin_finals()
        while self.looks.later and not self.count_fits().final:
            seeds, *later = self.looks.later if self._wants_seeds() else [self.looks.seeds]
            self.looks = self.looks._replace(seeds=seeds, later=later)
            self.begin_finals()
        job = None if self.count_fits().final else self.refit_job()
        if job:
            [refit] = job.fits(self.protocol)
            if self._lacks(refit):
                self.store.forget(refit.id)
            self.store.update_manifest(refit=refit.id)
        return self.fits_left() > 0

    def refit_job(self) -> Job | None:
        """The refit of the best trained system in validation. One whose finals all went wrong is passed over."""
        if not self.config.final.refit:
            return None
        searching, winners = self.searching(), {winner.system: winner for winner in self.winners()}
        winners |= {system: self.protocol.first_setting(system) for system in searching}
        ranked = best_first(self.protocol.systems, self.leaders(), self.config.search.metric)
        trained = [winners[name] for name in ranked if name in winners and self.protocol.systems[name].is_trained]
        sound = (winner for winner in trained if not all(map(self._went_wrong, self.final_fits(winner))))
        return next((Job(winner, refit=True) for winner in [*islice(sound, 1), *trained]), None)

    def _went_wrong(self, fit: Fit) -> bool:
        record = self.store.record(fit.id) if self.store.has(fit.id) else None
        return bool(record and (record.error or record.collapsed))

    def _lacks(self, refit: Fit) -> bool:
        """Whether it is still to run. It scores nothing, so one whose model is gone can run again."""
        return not (self.store.has(refit.id) and (self.store.record(refit.id).error or find_weights(self.store, refit)))

    def _wants_seeds(self) -> bool:
        from analysis.gathering.gather import combine  # late, so that the plan need not wait for it
        from analysis.gathering.load import load

        return combine([load(self.store.folder, with_extension=True)]).wants_seeds

    def begin_finals(self) -> dict[str, list[Fit]]:
        """Records which fits are now the finals, which supersedes all other finals, and returns them by system."""
        finals = {winner.system: self.final_fits(winner) for winner in self.winners()}
        for fit in self._without_model(finals.values()):
            self.store.forget(fit)
        self.finals = {system: [fit.id for fit in fits] for system, fits in finals.items()}
        self.store.update_manifest(finals=self.finals)
        return finals

    def _without_model(self, by_system: Iterable[Sequence[Fit]]) -> set[str]:
        """The fits to train again, for systems whose new finals were all stored before, and have lost their model."""
        again = set()
        for fits in by_system:
            are_new = all(fit.id not in self.finals.get(fit.system, []) for fit in fits)
            if are_new and not self.store.missing(fits) and not best_candidate(self.store, fits):
                once_saved = [fit.id for fit in in_order(self.store, fits) if self.store.record(fit.id).weights]
                again.update(once_saved[:1])
        return again

    def count_fits(self) -> FitCounts:
        stored = stored_fits(self.store.folder)
        begun = {fit.id for trial in self.unfinished() for fit in self.fits[trial.trial]}
        search = len(begun - stored) + sum(self.owed().values()) * self.config.search.folds
        # The winner of a system that is still being searched may change, so none of its finals counts as done.
        searching = self.searching()
        settled = [winner for winner in self.winners() if winner.system not in searching]
        by_system = list(map(self.final_fits, settled))
        finals = [fit for fits in by_system for fit in fits]
        stored -= self._without_model(by_system)
        open_finals = sum(len(self.protocol.final_seeds(system)[: self.looks.seeds]) for system in searching)
        final = len({fit.id for fit in finals} - stored) + open_finals
        of_trials = [fit for trial in self.trials for fit in self.fits[trial.trial]]
        starts = {fit.start.id for fit in of_trials + finals if fit.start}
        trained = sum(system.is_trained for system in self.protocol.systems.values())
        later = trained * (max(self.looks.later, default=self.looks.seeds) - self.looks.seeds)
        job = self.refit_job()
        refit = int(bool(job and self._lacks(*job.fits(self.protocol))))
        return FitCounts(len(stored), search, final, refit, intermediate=len(starts & stored), later=later)

    def fits_left(self) -> int:
        return self.count_fits().left


def _relocate(params: Mapping[str, Any], earlier: System, system: System) -> dict[str, Any]:
    """A stored trial's settings, with each searched model or data set at the place that the config now gives."""
    moved = dict(params)
    for name in MOVABLE:
        if params.get(name) in earlier.choices(name):
            moved[name] = system.choices(name)[earlier.choices(name).index(params[name])]
    return moved


def _extent(manifest: Manifest) -> object:
    """What an extension changes."""
    config = manifest.config
    return manifest.systems, manifest.data.checksums, config.search, config.final.rounds
