"""The Tune runs of a study: one for the search, then one for each round of the finals."""

import time
from itertools import chain
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.search import Searcher

from analysis.published.paper import EXAMPLES
from analysis.record.schema import Phase
from study.cluster.cleanup import holds_cores
from study.cluster.connect import Cluster
from study.execution.crashes import release_workers
from study.execution.gpus import LOST, nodes_without_gpu
from study.execution.payload import pack
from study.execution.searcher import InOrder, TakeTurns
from study.execution.tracking import make_loggers
from study.execution.trainer import Context
from study.execution.trial import run_trial
from study.planning.plan import Plan
from study.planning.sizing import Allocation
from study.planning.work import next_trials
from study.record.state import StudyState
from study.stopping import StudyError, raise_if_interrupted
from study.terminal.status import running_fits, status_file
from study.terminal.watcher import Watcher
from trainables.problem import Problem


class GiveUp(tune.Stopper):
    """Ends the run at the first error that every fit would meet, or when no worker has come for too long."""

    def __init__(self, context: Context) -> None:
        self.scratch, self.workers, self.store = context.scratch, context.workers, context.store
        self.wait_minutes = context.protocol.config.workers.wait_minutes
        self.last_work = time.monotonic()
        self.error: str | None = None

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        self.error = self.error or result.get("error")
        self.last_work = time.monotonic()
        return False

    def stop_all(self) -> bool:
        raise_if_interrupted()
        if running_fits(self.scratch):
            self.last_work = time.monotonic()
        elif time.monotonic() - self.last_work > 60 * self.wait_minutes and not self.error:
            waited = f"{self.wait_minutes:g} min (workers.wait_minutes)"
            wait = describe_wait(self.workers, self.scratch) or "waiting for a worker to start"
            self.error = f"gave up after {waited} of {wait}. `ray status` says why none came."
        if not self.store.exists():
            self.error = "study.json is gone"
        return self.error is not None


class ReleaseWorkers(tune.Callback):
    """Tidies up after a trial whose own process died."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    def on_trial_error(self, iteration: int, trials: Any, trial: Any, **info: Any) -> None:
        release_workers(status_file(self.scratch, trial.config))

    on_trial_recover = on_trial_error


def run_study(plan: Plan, state: StudyState, cluster: Cluster, watcher: Watcher) -> None:
    """Runs all that is missing of the search, and then of the finals."""
    searcher = TakeTurns(state)  # built even with nothing to search, to rebuild Optuna's journal
    if not state.is_searching() and not state.advance_finals():
        return
    retries = plan.config.workers.retries
    with cluster.running() as scratch:
        backbones = plan.protocol.revisions if cluster.address else {}
        payload = pack(plan.data, backbones, _examples())
        context = Context(
            protocol=plan.protocol,
            payload=payload,
            workers=plan.workers,
            store=state.store,
            scratch=scratch,
            on_cluster=plan.on_cluster,
        )
        with watcher.following(scratch, lambda: describe_wait(plan.workers, scratch)):
            if state.is_searching():
                _tune(Phase.SEARCH, searcher, retries, context)
            if state.is_searching():  # a trial that lost its nodes may yet win, so the test split waits for it
                return
            while state.advance_finals():
                trials = next_trials(state, plan.cost, plan.workers.count)
                fits = [fit for job in chain(*trials) for fit in job.fits(plan.protocol)]
                most_fits = max(sum(len(job.fits(plan.protocol)) for job in jobs) for jobs in trials)
                _tune(Phase.FINAL, InOrder(trials, plan.protocol), retries * most_fits, context)
                if state.store.missing(fits):  # their workers kept being lost
                    return


def _examples() -> list[Problem]:
    """The paper's examples. They are only scored, so their grades mean nothing."""
    return [
        Problem(id="example", premise=premise, hypotheses=tuple(hypotheses), grades=(0,) * len(hypotheses))
        for premise, hypotheses in EXAMPLES
    ]


def describe_wait(workers: Allocation, scratch: Path) -> str:
    """What a trial needs, and what the cluster has free. It is empty if a worker has its place, and is starting."""
    if nodes_without_gpu(scratch) and not holds_cores():
        return f"waiting for another node, since one has {LOST}"
    have, free = ray.cluster_resources(), ray.available_resources()
    needs = {"CPU": workers.cpus, "GPU": workers.gpus} if workers.gpus else {"CPU": workers.cpus}
    if all(free.get(name, 0) >= amount * workers.per_fit for name, amount in needs.items()) or holds_cores():
        return ""
    counts = (f"{free.get(name, 0):g} of {have.get(name, 0):g} {name}s are free" for name in needs)
    return f"waiting for {workers.describe()}; {' and '.join(counts)}"


def _tune(phase: Phase, searcher: Searcher, retries: int, context: Context) -> None:
    stopper = GiveUp(context)
    loggers = make_loggers(context.protocol.config.tracker, context.store.folder)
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
            trial_dirname_creator=lambda trial: f"{trial.config['system']}-{trial.trial_id}",
        ),
        run_config=tune.RunConfig(
            name=phase.value,
            storage_path=str(context.store.folder / "tune"),
            stop=stopper,
            verbose=0,
            callbacks=[ReleaseWorkers(context.scratch), *loggers],
            failure_config=tune.FailureConfig(max_failures=retries),
        ),
    ).fit()
    if stopper.error:
        raise StudyError(
            f"{stopper.error}\nStored fits are kept. The details are in {context.store.folder / 'ray.log'}."
        )
