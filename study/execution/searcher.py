"""What Tune asks for trials. The systems take turns, each with its own Optuna study."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend
from ray.tune.search import Searcher
from ray.tune.search.optuna import OptunaSearch

from analysis.measures.metrics import METRICS
from analysis.measures.search import Trial, TrialState
from analysis.record.schema import OPENING_TRIALS
from study.config.space import distributions, first_point
from study.planning.opening import Point, opening_points
from study.record.protocol import Job, Protocol, trial_params
from study.record.state import StudyState
from study.record.trials import setting_of
from trainables.system import Space

# TPE draws at random until so many trials have ended. The opening's last ones may still be running when it takes over.
STARTUP_TRIALS = 3
MOST_DRAWS = 200


def make_sampler(seed: int) -> optuna.samplers.TPESampler:
    return optuna.samplers.TPESampler(seed=seed, n_startup_trials=STARTUP_TRIALS, constant_liar=True)


def _untried_point(space: Space, tried: Sequence[Point], seed: int) -> Point | None:
    """A random point, or None if the space seems to be used up."""
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed + len(tried)))
    for _ in range(MOST_DRAWS if space else 0):
        point = study.ask(distributions(space)).params
        if point not in tried:
            return point
    return None


def _mode(metric: str) -> str:
    return "max" if METRICS[metric].higher_is_better else "min"


class TakeTurns(Searcher):
    """Gives the systems trials in turn, each from its own Optuna study.

    One study for all would drag each to the leader's learning rate, and could not take a new system later.
    """

    def __init__(self, state: StudyState) -> None:
        super().__init__(metric=state.config.search.metric, mode=_mode(state.config.search.metric))
        self.state, self.trials = state, state.trials
        self.resumed = self.trials.unfinished()
        self.running: dict[str, list[Trial]] = {}
        # By system and id. OptunaSearch has one point for each id, so a second needs its own.
        self.stand_ins: dict[tuple[str, str], str] = {}
        self.clock: float | None = None
        journal = state.store.folder / "optuna.journal"
        for stale in (journal, journal.with_suffix(".journal.lock")):  # a crash may have left the lock
            stale.unlink(missing_ok=True)
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self.storage = JournalStorage(JournalFileBackend(str(journal)))
        self.searchers = {system: self._rebuild(system) for system in state.protocol.searched}

    def _rebuild(self, system: str) -> OptunaSearch:
        """A system's searcher, which knows its ended trials, and has its unfinished and opening ones queued."""
        config, protocol = self.state.config, self.state.protocol
        loss = protocol.systems[system].loss
        space = {"loss": [loss], **protocol.systems[system].space}
        past = self.trials.search.of(system).trials
        first = first_point(protocol.systems[system].recipe, space)
        opening = opening_points(first, space, config.search.seed, self._tried_alike(system))
        queued = [trial.params for trial in self.resumed if trial.system == system]
        queued += opening[len(past) : config.search.trials]
        # A seeded sampler repeats itself when reopened, so the seed moves on with the trials.
        seed = config.search.seed * 1009 + len(past)
        # TPE goes by every fold's scores, so under cross-validation a problem would help to choose what scores it.
        sampler = optuna.samplers.RandomSampler(seed) if config.final.folds > 1 else make_sampler(seed)
        searcher = OptunaSearch(
            distributions(space),
            metric=self.metric,
            mode=self.mode,
            points_to_evaluate=[{**point, "loss": loss} for point in queued],
            sampler=sampler,
            study_name=system,
            storage=self.storage,
        )
        for trial in past:
            if trial.state is not TrialState.UNFINISHED:
                value = self.trials.search.value(trial)
                searcher.add_evaluated_point({**trial.params, "loss": loss}, value, error=trial.failed)
        return searcher

    def _tried_alike(self, system: str) -> list[list[Point]]:
        """Each system's trials so far, with only the fields that it searches as this one does."""
        protocol = self.state.protocol
        tried: list[list[Point]] = []
        space, first = protocol.systems[system].space, protocol.first_setting(system).params
        for name in protocol.searched:
            its_space, its_first = protocol.systems[name].space, protocol.first_setting(name).params
            alike = [key for key in space if its_space.get(key) == space[key] and its_first[key] == first[key]]
            trials = self.trials.search.of(name).trials
            tried.append([{field: trial.params[field] for field in alike} for trial in trials])
        return tried

    def suggest(self, trial_id: str) -> Any:
        self._count_time()
        system = self._next_system()
        if not system:
            return Searcher.FINISHED
        trials = [self._begin_trial(system, trial_id)]
        # The untrained system only scores, which takes less time than to start a worker for it.
        system = self._next_system()
        if system and not self.state.protocol.systems[system].is_trained and not self.state.config.tracker:
            trials.append(self._begin_trial(system, trial_id))
        self.running[trial_id] = trials
        return trial_params([Job(setting_of(trial)) for trial in trials], self.state.protocol)

    def _next_system(self) -> str | None:
        """Unfinished trials come first, and then the system that is furthest behind."""
        if self.resumed:
            return self.resumed[0].system
        owed = self.trials.owed()
        return max(owed, key=lambda system: owed[system]) if any(owed.values()) else None

    def _begin_trial(self, system: str, trial_id: str) -> Trial:
        if not self.resumed:
            return self.trials.add(system, self._new_point(system, trial_id))
        self.searchers[system].suggest(trial_id)  # takes the same point from Optuna's queue
        return self.resumed.pop(0)

    def _new_point(self, system: str, trial_id: str) -> Point:
        """Optuna's next point. TPE may repeat one, above all while it still runs, and then a random one stands in."""
        searcher, contender = self.searchers[system], self.state.protocol.systems[system]
        tried = [trial.params for trial in self.trials.search.of(system).trials]

        def ask(key: str) -> Point:
            return {name: value for name, value in (searcher.suggest(key) or {}).items() if name != "loss"}

        point = ask(trial_id)
        is_repeat = point in tried and len(tried) >= OPENING_TRIALS  # the opening is the same for all systems
        untried = _untried_point(contender.space, tried, self.state.config.search.seed) if is_repeat else None
        if not untried:
            return point
        searcher.on_trial_complete(trial_id, error=True)
        optuna.load_study(study_name=system, storage=self.storage).enqueue_trial({**untried, "loss": contender.loss})
        return ask(self.stand_ins.setdefault((system, trial_id), f"{trial_id}-stand-in"))

    def _count_time(self) -> None:
        """Adds the time since the last suggestion to the search's."""
        now = time.monotonic()
        self.trials.seconds += now - (self.clock or now)
        self.clock = now
        self.state.store.update_manifest(search_seconds=self.trials.seconds)

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        for trial in map(self.trials.refresh, self.running.pop(trial_id)):
            searcher, key = self.searchers[trial.system], self.stand_ins.pop((trial.system, trial_id), trial_id)
            if trial.state is TrialState.COMPLETE:
                searcher.on_trial_complete(key, {self.metric: self.trials.search.value(trial)})
            else:  # a value of NaN would leave Optuna's trial running
                searcher.on_trial_complete(key, error=True)


class InOrder(Searcher):
    """Hands out trials that are known beforehand, as the finals are."""

    def __init__(self, trials: Iterable[Sequence[Job]], protocol: Protocol) -> None:
        super().__init__(metric=protocol.config.search.metric, mode=_mode(protocol.config.search.metric))
        self.trials = [trial_params(jobs, protocol) for jobs in trials]

    def suggest(self, trial_id: str) -> Any:
        return self.trials.pop(0) if self.trials else Searcher.FINISHED

    def on_trial_complete(self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False) -> None:
        pass
