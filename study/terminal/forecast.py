"""How long the rest of a study should take."""

import heapq
import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from study.planning.cost import Cost
from study.planning.work import deal_finals, expected_search
from study.record.protocol import Fit, Job
from study.record.state import StudyState
from study.terminal.status import FitStatus

START_SECONDS = 20  # of a trial's time outside its fits, until one has ended
LONGEST_START = 90  # a trial that took longer was waiting for a node
TUNE_SECONDS = 6  # to start the search, or the finals


class Task(NamedTuple):
    """What is left of one trial. It first waits for its intermediate model, unless it is the one to train that."""

    seconds: float
    model: str | None = None
    model_seconds: float = 0.0


def finish_time(tasks: Iterable[Task], workers: int, ready: set[str], *, last_start: float = float("inf")) -> float:
    """When the last task ends, if each goes to the first free worker. It adds the models that they train to `ready`."""
    free = [0.0] * workers
    trained_at = dict.fromkeys(ready, 0.0)
    for task in tasks:
        start = free[0]
        if start > last_start:
            break
        if task.model:
            start = max(start, trained_at.setdefault(task.model, start + task.model_seconds))
        heapq.heapreplace(free, start + task.seconds)
    ready.update(trained_at)
    return max(free)


class Begun(NamedTuple):
    """A running trial, with the fits that it set out to do, and any intermediate one."""

    job: Job
    fits: list[Fit]
    time: float


class Forecast:
    """It starts from the plan's costs, and learns from the fits and trials of this run, on these workers."""

    def __init__(self, state: StudyState, cost: Cost, workers: int) -> None:
        self.state, self.cost, self.workers = state, cost, workers
        self.begun: list[Begun] = []
        self.finals: list[Job] | None = None  # once they are dealt
        self.starts: list[float] = []
        self.paces: dict[str, float] = {}  # by fit: its seconds over the plan's, as far as it has come
        self.timed: set[str] = set()  # the fits among those that have ended
        self.untrained: set[str] = set()  # their time is mostly loading, and says little of the others'
        self.pace = 1.0  # the one to expect

    def trial_began(self, job: Job) -> None:
        fits = self._missing(job)
        self.untrained.update(fit.id for fit in fits if not fit.recipe.epochs)
        model = self._untrained_model(fits)
        self.begun.append(Begun(job, [model, *fits] if model else fits, time.monotonic()))

    def trial_ended(self, job: Job, *, completed: bool) -> None:
        for trial in [trial for trial in self.begun if trial.job == job]:
            self.begun.remove(trial)
            is_plain = trial.fits and not trial.fits[0].intermediate  # or it had two starts, or waited
            if all(map(self._time, trial.fits)) and completed and is_plain:
                in_fits = sum(self.paces[fit.id] * self.cost.seconds(fit) for fit in trial.fits)
                self.starts.append(min(time.monotonic() - trial.time - in_fits, LONGEST_START))

    def observe(self, statuses: Mapping[str, FitStatus]) -> None:
        """Learns the pace of the fits that have ended or are running. `statuses` go by fit."""
        for fit in (fit for trial in self.begun for fit in trial.fits):
            if not self._time(fit) and fit.id in statuses:
                self.paces[fit.id] = statuses[fit.id].step_seconds * statuses[fit.id].steps / self.cost.seconds(fit)
        paces = {fit: pace for fit, pace in self.paces.items() if fit not in self.untrained}
        self.pace = median([paces[fit] for fit in self.timed if fit in paces] or paces.values() or [1.0])

    def seconds_left(self, statuses: Mapping[str, FitStatus]) -> float:
        state, minutes = self.state, self.state.config.search.minutes
        ready: set[str] = set()
        searching = 0.0
        if state.is_searching():
            # Once time is up, the only trials that are owed are those that must run for the systems to draw level.
            allowed = 60 * (minutes or 0) - state.search_seconds
            last_start = allowed if allowed > 0 else float("inf")
            tasks = self._tasks(list(expected_search(state)), statuses)
            searching = finish_time(tasks, self.workers, ready, last_start=last_start)
            searching += 0 if self.begun else TUNE_SECONDS
        finals = self._tasks(self.finals or deal_finals(state, self.cost, self.workers), statuses)
        job = state.refit_job()
        refit = self._task(job, statuses) if job and job not in (self.finals or ()) else None
        have_begun = any(trial.job.seeds or trial.job.refit for trial in self.begun)
        return (
            searching
            + (refit.seconds if refit else 0)
            + finish_time(finals, self.workers, ready)
            + (TUNE_SECONDS if finals and not have_begun else 0)
        )

    def seconds_of_later_looks(self) -> float:
        looks = self.state.looks
        rounds = [
            deal_finals(self.state, self.cost, self.workers, range(*ends))
            for ends in pairwise([looks.seeds, *looks.later])
        ]
        # Any intermediate model is trained by then.
        tasks = ([Task(task.seconds) for task in self._tasks(jobs, {})] for jobs in rounds)
        return sum(TUNE_SECONDS + finish_time(of_round, self.workers, set()) for of_round in tasks)

    def _tasks(self, jobs: Sequence[Job], statuses: Mapping[str, FitStatus]) -> list[Task]:
        """What is left of each job, with the running ones first."""
        running = [trial.job for trial in self.begun]
        tasks = (self._task(job, statuses) for job in sorted(jobs, key=lambda job: job not in running))
        return [task for task in tasks if task]

    def _task(self, job: Job, statuses: Mapping[str, FitStatus]) -> Task | None:
        start = median(self.starts[-5:] or [START_SECONDS])

        def left(fit: Fit) -> float:
            done = statuses[fit.id].step / statuses[fit.id].steps if fit.id in statuses else 0
            return (1 - done) * self.pace * self.cost.seconds(fit)

        fits = self._missing(job)
        if not fits:
            return None
        in_fits = sum(map(left, fits))
        model = self._untrained_model(fits)
        if model:  # it has a Train run of its own
            return Task(start + in_fits, model.id, left(model) + (0 if model.id in statuses else start))
        trial = next((trial for trial in self.begun if trial.job == job), None)
        if not trial:
            return Task(start + in_fits)
        if any(fit.id in self.paces for fit in trial.fits if not fit.intermediate):
            return Task(in_fits)
        return Task(max(0, start - (time.monotonic() - trial.time)) + in_fits)

    def _missing(self, job: Job) -> list[Fit]:
        fits = job.fits(self.state.protocol)
        stands_in = job.setting.trial is None and self.state.config.search.trials
        return fits if stands_in and job.seeds is None and not job.refit else self.state.store.missing(fits)

    def _untrained_model(self, fits: list[Fit]) -> Fit | None:
        """The intermediate fit that these start from, if its model is not at hand."""
        model = fits[0].start if fits else None
        return model if model and not self.state.store.weights(model.id).is_dir() else None

    def _time(self, fit: Fit) -> bool:
        """Notes the pace of a fit that has run to its end, and says whether it has."""
        if fit.id not in self.timed and self.state.store.has(fit.id):
            record = self.state.store.record(fit.id)
            if record.seconds and not record.error:
                self.paces[fit.id] = record.seconds / self.cost.seconds(fit)
                self.timed.add(fit.id)
        return fit.id in self.timed
