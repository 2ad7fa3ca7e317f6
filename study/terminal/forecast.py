"""How long the rest of a study should take: its remaining cost, at the pace that this run has shown."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import median

from analysis.record.schema import Phase
from study.planning.cost import Cost
from study.planning.work import deal_finals, expected_search
from study.record.protocol import Fit, Job
from study.record.state import StudyState
from study.terminal.status import FitStatus

START_SECONDS = 15  # of a trial's time outside its fits

Statuses = Mapping[str, FitStatus]  # of the fits that are taking steps, by id


class Forecast:
    """It starts from the plan's costs, and learns from this run's fits how far off those are."""

    def __init__(self, state: StudyState, cost: Cost, workers: int) -> None:
        self.state, self.cost, self.workers = state, cost, workers
        self.planned: dict[str, float] = {}  # the cost of each fit that was seen to be missing, if it trains
        self.paces: dict[str, float] = {}  # by fit: its seconds over the planned ones, as far as it has come

    def seconds_left(self, running: Statuses) -> float:
        """Until the end of the current look, and of any refit."""
        state = self.state
        refit = state.refit_job()
        trials = [[job] for job in expected_search(state)]
        rounds = [trials, deal_finals(state, self.cost, self.workers), [[refit]] if refit else []]
        self._observe(running)
        search, finals, of_refit = (self._seconds(of_round, running) for of_round in rounds)
        allowed = 60 * (state.config.search.minutes or 0) - state.trials.seconds
        if allowed > 0:  # then one more round of trials may start
            search = min(search, allowed + self._seconds(trials[: self.workers], running))
        return search + finals + of_refit

    def seconds_of_later_looks(self) -> float:
        looks, seconds = self.state.looks, 0.0
        for before, after in pairwise([looks.seeds, *looks.later]):
            trials = deal_finals(self.state, self.cost, self.workers, range(before, after))
            seconds += self._seconds(trials, {})
        return seconds

    def _observe(self, running: Statuses) -> None:
        for fit, planned in list(self.planned.items()):
            if self.state.store.has(fit):
                del self.planned[fit]
                record = self.state.store.record(fit)
                if record.seconds and not record.error:
                    self.paces[fit] = record.seconds / planned
            elif fit in running:
                self.paces[fit] = running[fit].step_seconds * running[fit].steps / planned

    def _seconds(self, trials: Sequence[Sequence[Job]], running: Statuses) -> float:
        """The time for these trials. An intermediate model comes first, and the workers share the rest."""
        of_trials, of_starts = [], {}
        for jobs in trials:
            fits = [fit for job in jobs for fit in self._missing(job)]
            if not fits:
                continue
            has_started = any(fit.id in running for fit in fits)
            of_trials.append(sum(self._rest_of(fit, running) for fit in fits) + (0 if has_started else START_SECONDS))
            for start in (fit.start for fit in fits):
                if start and not self.state.store.weights(start.id).is_dir():
                    of_starts[start.id] = self._rest_of(start, running)
        return self._shared(list(of_starts.values())) + self._shared(of_trials)

    def _shared(self, seconds: Sequence[float]) -> float:
        return max([sum(seconds) / self.workers, *seconds])

    def _rest_of(self, fit: Fit, running: Statuses) -> float:
        planned = self.cost.seconds(fit)
        if fit.recipe.epochs and not self.state.store.has(fit.id):  # an untrained fit's time says little of others'
            self.planned[fit.id] = planned
        done = running[fit.id].step / running[fit.id].steps if fit.id in running else 0
        return (1 - done) * planned * median(self.paces.values() or [1.0])

    def _missing(self, job: Job) -> list[Fit]:
        fits = job.fits(self.state.protocol)
        stands_in = job.phase is Phase.SEARCH and job.setting.trial is None  # for a trial that is not yet drawn
        return fits if stands_in else self.state.store.missing(fits)
