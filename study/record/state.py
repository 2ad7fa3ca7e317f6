"""Where a study stands, and what is still to run. All of it derives from the folder."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from analysis.record.folder import read_records, read_trials, stored_fits
from analysis.record.schema import Earlier, Manifest, Phase
from study.record.averages import Averages
from study.record.candidates import best_candidate, find_weights, in_order
from study.record.looks import count_seeds, plan_looks
from study.record.protocol import Fit, Job, Protocol, Setting
from study.record.store import Store
from study.record.trials import Trials
from trainables.data.catalog import Dataset

if TYPE_CHECKING:
    from analysis.verdicts.evidence import Evidence


class FitCounts(NamedTuple):
    """The fits stored, and the most that the search and the finals have left to run."""

    stored: int
    search: int
    final: int
    refit: int
    uncounted: int  # the intermediate fits and the averages among the stored, which a count of the work leaves out
    later: int  # the finals of later looks, which may not be needed

    @property
    def left(self) -> int:
        return self.search + self.final + self.refit


class StudyState:
    """A study's trials, its finals and its looks so far."""

    def __init__(self, protocol: Protocol, store: Store) -> None:
        self.protocol, self.store, self.config = protocol, store, protocol.config
        self.trials = Trials(protocol, store)
        saved, records = store.manifest(), read_records(store.folder)
        self.finals = saved.finals if saved else {}
        self.averages = Averages(protocol, store, saved.averages if saved else {})
        # The systems to refit first: the one that the folder has chosen, until the last look ranks them.
        self.favourites = [fit.system for fit in records if saved and fit.id == saved.refit]
        begun = store.begun() if records else None
        self.looks = plan_looks(protocol, begun, count_seeds(records), is_searching=self.is_searching())

    def begin(self, manifest: Manifest, data: Dataset) -> None:
        """Writes what this run knows before its first fit."""
        store, counts = self.store, self.count_fits()
        store.claim()
        saved = store.manifest()
        has_fits_to_score = counts.search or counts.final or counts.later
        known = {
            "most_fits": counts.stored - counts.uncounted + counts.left + counts.later,
            "looks": self.looks.total,
            "finished": bool(saved and saved.finished and not has_fits_to_score),
            "earlier": self._earlier(manifest),
        }
        self.trials.save()
        store.save_problems(data, keep_text=self.config.keep_text)
        store.save_manifest(manifest.model_copy(update=known))

    def _earlier(self, manifest: Manifest) -> Earlier | None:
        """The study that this one extends, to which it can go back until one of its own fits is stored."""
        saved = self.store.manifest()  # the latest that was asked for
        begun = self.store.begun()  # the latest that has a stored fit
        stored = sorted(stored_fits(self.store.folder))
        if not (saved and begun and stored):
            return None
        if _extent(begun) == _extent(manifest):
            return begun.earlier
        if begun == saved:
            return Earlier(manifest=saved, trials=read_trials(self.store.folder), fits=stored)
        while saved.earlier and saved.earlier.manifest != begun:  # back past extensions that stored nothing
            saved = saved.earlier.manifest
        return saved.earlier

    def finish(self) -> None:
        self.store.update_manifest(finished=True, earlier=None)

    def is_searching(self) -> bool:
        return bool(self.trials.searching())

    def final_fits(self, winner: Setting) -> list[Fit]:
        """A system's finals up to the current look, by seed and then by fold."""
        by_fold = [self.protocol.final_fits(setting)[: self.looks.seeds] for setting in self.trials.to_test(winner)]
        return [fit for of_seed in zip(*by_fold, strict=True) for fit in of_seed]

    def advance_finals(self) -> bool:
        """Takes each look whose fits are stored, until one ends the study. Returns whether there are fits to run."""
        self.begin_finals()
        while self.looks.later and not self.count_fits().final:
            self.looks = self.looks.go_on() if self._evidence().wants_seeds else self.looks.stop()
            self.begin_finals()
        if not self.count_fits().final:
            self._begin_averages()
            self._begin_refit()
        return self.fits_left() > 0

    def _begin_averages(self) -> None:
        self.averages.current = {job.setting.system: job.fits(self.protocol)[0].id for job in self.average_jobs()}
        self.store.update_manifest(averages=self.averages.current)

    def average_jobs(self) -> list[Job]:
        """The average of each system that has one."""
        jobs = [self.averages.job(self.trials.to_test(winner)) for winner in self.trials.winners()]
        return [job for job in jobs if job]

    def missing_averages(self) -> list[Job]:
        """Each once, though two systems may share it."""
        by_id = {job.fits(self.protocol)[0].id: job for job in reversed(self.average_jobs())}
        return [job for fit, job in by_id.items() if not self.store.has(fit)]

    def _begin_refit(self) -> None:
        if not self.config.final.refit:
            return
        from analysis.verdicts.recommendation import rank_systems

        saved = self.store.manifest()
        if not (saved and saved.finished and self.favourites):  # a finished study keeps its refit
            evidence = self._evidence()
            self.favourites = rank_systems(evidence, *evidence.studies)
        job = self.refit_job()
        if job:
            refit = self.protocol.refit(job.setting)
            if self._lacks(refit):
                self.store.forget(refit.id)
            self.store.update_manifest(refit=refit.id)

    def refit_job(self) -> Job | None:
        """The refit of the trained system to take. One whose finals all went wrong is passed over."""
        if not self.config.final.refit:
            return None
        systems = self.protocol.systems
        winners = {winner.system: winner for winner in self.trials.expected_winners()}
        ranked = [*self.favourites, *self.trials.search.rank_systems(systems)]
        trained = [winners[name] for name in ranked if name in winners and systems[name].is_trained]
        sound = [winner for winner in trained if not all(map(self._went_wrong, self.final_fits(winner)))]
        candidates = sound or trained
        if not candidates:
            return None
        return Job(candidates[0], Phase.REFIT)

    def _went_wrong(self, fit: Fit) -> bool:
        record = self.store.record(fit.id) if self.store.has(fit.id) else None
        return bool(record and (record.error or record.collapsed))

    def _lacks(self, refit: Fit) -> bool:
        """Whether it is still to run. It scores nothing, so one whose model is gone can run again."""
        if not self.store.has(refit.id):
            return True
        return not self.store.record(refit.id).error and not find_weights(self.store, refit.id, refit.system)

    def _evidence(self) -> "Evidence":
        """What the stored finals say."""
        from analysis.gathering.gather import combine  # late, so that the plan need not wait for it
        from analysis.record.study import Study

        return combine([Study.read(self.store.folder, with_extension=True)])

    def begin_finals(self) -> dict[str, list[Fit]]:
        """Records which fits are now the finals, and returns them by system.

        That supersedes all other finals. Each system's running mean is made ready for those that are still to run.
        """
        finals = {winner.system: self.final_fits(winner) for winner in self.trials.winners()}
        for fit in self._without_model(finals.values()):
            self.store.forget(fit)
        for winner in self.trials.winners():
            possible = [fit for setting in self.trials.to_test(winner) for fit in self.protocol.final_fits(setting)]
            self.averages.prepare(winner.system, possible, will_grow=bool(self.store.missing(finals[winner.system])))
        self.finals = {system: [fit.id for fit in fits] for system, fits in finals.items()}
        self.store.update_manifest(finals=self.finals)
        return finals

    def _without_model(self, by_system: Iterable[Sequence[Fit]]) -> set[str]:
        """The finals to train again: a system with a new winner needs their weights, which are gone."""
        again: set[str] = set()
        for fits in filter(self._have_a_new_winner, by_system):
            records = [self.store.record(fit.id) for fit in in_order(self.store, fits)]
            in_the_mean = self.averages.at_hand([fit.id for fit in fits])
            again.update(record.id for record in records if record.averaged and record.id not in in_the_mean)
            once_saved = [record.id for record in records if record.weights]
            if not self.store.missing(fits) and not best_candidate(self.store, fits):
                again.update(once_saved[:1])
        return again

    def _have_a_new_winner(self, finals: Sequence[Fit]) -> bool:
        """Whether a system's finals are others than before, on any fold, and not only more."""
        if not finals:
            return False
        before, now = set(self.finals.get(finals[0].system, [])), {fit.id for fit in finals}
        return before.isdisjoint(now) or any(map(self.store.has, before - now))

    def count_fits(self) -> FitCounts:
        # The winner of a system that is still being searched may change, so none of its finals counts as done.
        searching = self.trials.searching()
        by_system = [self.final_fits(winner) for winner in self.trials.winners() if winner.system not in searching]
        finals = [fit for fits in by_system for fit in fits]
        stored = stored_fits(self.store.folder) - self._without_model(by_system)
        folds = self.config.final.folds
        open_finals = folds * sum(len(self.protocol.final_seeds(system)[: self.looks.seeds]) for system in searching)

        of_unfinished = {fit.id for trial in self.trials.unfinished() for fit in self.trials.fits[trial.number]}
        of_owed = sum(self.trials.owed().values()) * self.config.search.folds
        of_trials = [fit for trial in self.trials.search.trials for fit in self.trials.fits[trial.number]]
        starts = {fit.start.id for fit in of_trials + finals if fit.start}
        trained = sum(system.is_trained for system in self.protocol.systems.values())
        job = self.refit_job()
        return FitCounts(
            stored=len(stored),
            search=len(of_unfinished - stored) + of_owed,
            final=len({fit.id for fit in finals} - stored) + open_finals,
            refit=1 if job and self._lacks(self.protocol.refit(job.setting)) else 0,
            uncounted=len(stored & {*starts, *self.averages.current.values()}),
            later=folds * trained * (self.looks.most_seeds - self.looks.seeds),
        )

    def fits_left(self) -> int:
        """The averages count only once all else is done, since until then their parents are not known."""
        return self.count_fits().left or len(self.missing_averages())


def _extent(manifest: Manifest) -> object:
    """What an extension changes."""
    config = manifest.config
    return manifest.systems, manifest.data.checksums, config.search, config.final.rounds
