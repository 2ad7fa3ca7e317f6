"""What Tune asks for trials. The losses take turns, each with its own Optuna study."""

import time
from collections.abc import Iterable
from typing import Any

import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from ray.tune.search import Searcher
from ray.tune.search.optuna import OptunaSearch

from analysis.record.schema import TrialState
from analysis.record.winners import trial_state
from study.config.space import distributions, first_point, space_of
from study.planning.opening import opening_points
from study.planning.protocol import Job, Setting
from study.record.state import StudyState

# TPE draws at random until so many trials have ended. The opening's last ones may still be running when it takes over.
STARTUP_TRIALS = 3


def make_sampler(seed: int) -> optuna.samplers.TPESampler:
    return optuna.samplers.TPESampler(seed=seed, n_startup_trials=STARTUP_TRIALS, constant_liar=True)


class TakeTurns(Searcher):
    """Gives the losses trials in turn, each from its own Optuna study.

    One study for all would drag each loss to the leader's learning rate, and could not take a new loss later.
    """

    def __init__(self, state: StudyState) -> None:
        super().__init__(metric=state.config.search.metric, mode="max")
        self.state = state
        self.resumed = state.unfinished()
        self.running: dict[str, Setting] = {}
        self.clock: float | None = None
        journal = state.store.folder / "optuna.journal"
        for stale in journal.parent.glob("optuna.journal*"):  # with any lock that a crash left
            stale.unlink()
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        storage = JournalStorage(JournalFileBackend(str(journal)))
        self.searchers = {loss: self._rebuild(loss, storage) for loss in state.config.losses}

    def _rebuild(self, loss: str, storage: JournalStorage) -> OptunaSearch:
        """A loss's searcher, which knows its ended trials, and has its unfinished and opening ones queued."""
        config = self.state.config
        space = {"loss": [loss], **space_of(loss, config.search.space)}
        first = first_point(self.state.protocol.recipe(loss), space)
        past = [trial for trial in self.state.trials if trial.loss == loss]
        tried = [[trial.params for trial in self.state.trials if trial.loss == name] for name in config.losses]
        opening = opening_points(first, space, config.search.seed, tried)
        queued = [trial.params for trial in self.resumed if trial.loss == loss]
        queued += opening[len(past) : config.search.trials]
        # A seeded sampler repeats itself when reopened, so the seed moves on with the trials.
        sampler = make_sampler(config.search.seed * 1009 + len(past))
        searcher = OptunaSearch(
            distributions(space),
            metric=self.metric,
            mode="max",
            points_to_evaluate=[{**point, "loss": loss} for point in queued],
            sampler=sampler,
            study_name=loss,
            storage=storage,
        )
        for trial in past:
            value = self.state.values[trial.trial]
            if value is not None:
                searcher.add_evaluated_point(
                    {**trial.params, "loss": loss}, value, error=trial_state(value) == TrialState.FAILED
                )
        return searcher

    def suggest(self, trial_id: str) -> Any:
        self._count_time()
        owed = self.state.owed()
        if self.resumed:
            trial = self.resumed.pop(0)
            self.searchers[trial.loss].suggest(trial_id)  # takes the same point from Optuna's queue
        elif any(owed.values()):
            furthest_behind = max(owed, key=lambda loss: owed[loss])
            params = dict(self.searchers[furthest_behind].suggest(trial_id) or {})
            trial = self.state.add_trial(params.pop("loss"), params)
        else:
            return Searcher.FINISHED
        self.running[trial_id] = trial
        return Job(trial).to_params()

    def _count_time(self) -> None:
        """Adds the time since the last suggestion to the search's."""
        now = time.monotonic()
        self.state.search_seconds += now - (self.clock or now)
        self.clock = now
        self.state.store.update_manifest(search_seconds=self.state.search_seconds)

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        trial = self.running.pop(trial_id)
        value = self.state.refresh(trial)
        failed = trial_state(value) != TrialState.COMPLETE  # a NaN would leave Optuna's trial running
        self.searchers[trial.loss].on_trial_complete(trial_id, None if failed else {self.metric: value}, error=failed)


class InOrder(Searcher):
    """Hands out trials that are known beforehand, as the finals are."""

    def __init__(self, jobs: Iterable[Job], metric: str) -> None:
        super().__init__(metric=metric, mode="max")
        self.jobs = list(jobs)

    def suggest(self, trial_id: str) -> Any:
        return self.jobs.pop(0).to_params() if self.jobs else Searcher.FINISHED

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        pass
