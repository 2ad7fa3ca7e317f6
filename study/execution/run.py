"""The two Tune runs of a study: the search, then the finals."""

import math
import time
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.search import Searcher

from analysis.published.paper import EXAMPLES
from analysis.record.schema import Phase
from study.cluster.connect import Cluster
from study.execution.cleanup import release_workers
from study.execution.payload import pack
from study.execution.searcher import InOrder, TakeTurns
from study.execution.status import running_fits, status_file
from study.execution.tracking import make_loggers
from study.execution.trainer import Context
from study.execution.trial import run_trial, tune_params
from study.planning.plan import Plan
from study.planning.sizing import Allocation
from study.record.state import StudyState
from study.stopping import StudyError
from study.terminal.watcher import Watcher
from trainables.problem import Problem


class GiveUp(tune.Stopper):
    """Ends the run at the first error that every fit would meet, or when no worker has come for too long."""

    def __init__(self, scratch: Path, workers: Allocation, wait_minutes: float) -> None:
        self.scratch, self.workers, self.wait_minutes = scratch, workers, wait_minutes
        self.last_work = time.monotonic()
        self.error: str | None = None

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        self.error = self.error or result.get("error")
        self.last_work = time.monotonic()
        return False

    def stop_all(self) -> bool:
        if running_fits(self.scratch):
            self.last_work = time.monotonic()
        elif time.monotonic() - self.last_work > 60 * self.wait_minutes and not self.error:
            waited = f"{self.wait_minutes:g} min (workers.wait_minutes)"
            self.error = f"gave up after {waited} of {describe_wait(self.workers)}. `ray status` says why none came."
        return self.error is not None


class Release(tune.Callback):
    """Tidies up after a trial whose own process died."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        release_workers(status_file(self.scratch, trial.config))

    on_trial_recover = on_trial_error


def run_study(plan: Plan, state: StudyState, cluster: Cluster, watcher: Watcher) -> None:
    """Runs all that is missing of the search, and then of the finals."""
    searcher = TakeTurns(state)  # built even with nothing to search, to rebuild Optuna's journal
    if not state.is_searching() and not deal_finals(state, plan.workers.count):
        return
    retries, seeds = plan.config.workers.retries, plan.config.final.seeds
    with cluster.running() as scratch:
        backbones = plan.protocol.revisions if cluster.address else {}
        payload = pack(plan.data, backbones, _examples())
        context = Context(
            protocol=plan.protocol, payload=payload, workers=plan.workers, store=state.store, scratch=scratch
        )
        with watcher.following(scratch, lambda: describe_wait(plan.workers)):
            if state.is_searching():
                _tune(Phase.SEARCH, searcher, retries, context)
            if state.is_searching():  # a trial that lost its nodes may yet win, so the test split waits for it
                return
            trials = deal_finals(state, plan.workers.count)
            if trials:
                _tune(Phase.FINAL, InOrder(trials, plan.config.search.metric), retries * seeds, context)


def _examples() -> list[Problem]:
    """The paper's examples. They are only scored, so their grades mean nothing."""
    return [
        Problem(id="example", premise=premise, hypotheses=tuple(hypotheses), grades=(0,) * len(hypotheses))
        for premise, hypotheses in EXAMPLES
    ]


def describe_wait(workers: Allocation) -> str:
    """What a trial needs, and what the cluster has free."""
    have, free = ray.cluster_resources(), ray.available_resources()
    names = ("CPU", "GPU") if workers.gpus else ("CPU",)
    counts = (f"{free.get(name, 0):g} of {have.get(name, 0):g} {name}s are free" for name in names)
    return f"waiting for {workers.describe()}; {' and '.join(counts)}"


def deal_finals(state: StudyState, workers: int) -> list[dict[str, Any]]:
    """The missing finals as trials. A trial is slow to start, so there are only about as many as can run at once."""
    finals = state.begin_finals()
    trials = []
    for winner in state.winners():
        seeds = [fit.seed for fit in state.store.missing(finals[winner.loss])]
        parts = min(len(seeds), math.ceil(workers / len(finals)))
        trials += [tune_params(winner, seeds[part::parts]) for part in range(parts)]
    return trials


def _tune(phase: Phase, searcher: Searcher, retries: int, context: Context) -> None:
    stopper = GiveUp(context.scratch, context.workers, context.protocol.config.workers.wait_minutes)
    # Several nodes can have one address, but only one is the head.
    [here] = (node for node in ray.nodes() if node["NodeID"] == ray.get_runtime_context().get_node_id())
    on_this_node = {name: 0.001 for name in here["Resources"] if name.startswith("node:")}
    tune.Tuner(
        tune.with_resources(tune.with_parameters(run_trial, context=context), on_this_node),
        tune_config=tune.TuneConfig(
            search_alg=searcher,
            num_samples=-1,
            max_concurrent_trials=context.workers.count,
            reuse_actors=True,
            trial_dirname_creator=lambda trial: f"{trial.config['loss']}-{trial.trial_id}",
        ),
        run_config=tune.RunConfig(
            name=phase.value,
            storage_path=str(context.store.folder / "tune"),
            stop=stopper,
            verbose=0,
            callbacks=[Release(context.scratch), *make_loggers(context.protocol.config.tracker, context.store.folder)],
            failure_config=tune.FailureConfig(max_failures=retries),
        ),
    ).fit()
    if stopper.error:
        raise StudyError(
            f"{stopper.error}\nStored fits are kept. The details are in {context.store.folder / 'ray.log'}."
        )
