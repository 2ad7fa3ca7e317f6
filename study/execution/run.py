"""The two Tune runs of a study: the search, then the finals."""

import math
import time
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.search import Searcher

from study.cluster.connect import Cluster
from study.execution.payload import pack
from study.execution.searcher import InOrder, TakeTurns
from study.execution.tracking import make_loggers
from study.execution.trial import Context, progress_file, release, run_trial, tune_params
from study.planning.plan import Plan
from study.planning.sizing import Workers
from study.record.state import Ledger
from study.stopping import StudyError
from study.terminal.progress import Watcher


class GiveUp(tune.Stopper):
    """Ends the run at the first error that every fit would meet, or when no worker has come for too long."""

    def __init__(self, scratch: Path, workers: Workers, wait_minutes: float) -> None:
        self.scratch, self.workers, self.wait_minutes = scratch, workers, wait_minutes
        self.last_work = time.monotonic()
        self.error: str | None = None

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        self.error, self.last_work = self.error or result.get("error"), time.monotonic()
        return False

    def stop_all(self) -> bool:
        if any(self.scratch.glob("progress/*.json")):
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
        release(progress_file(self.scratch, trial.config))

    on_trial_recover = on_trial_error


def run_study(plan: Plan, ledger: Ledger, cluster: Cluster, watcher: Watcher) -> None:
    searcher = TakeTurns(ledger)  # built even with nothing to search, to rebuild Optuna's journal
    if not ledger.is_searching() and not _deal_finals(ledger, plan.workers.count):
        return
    retries, seeds = plan.config.workers.retries, plan.config.final.seeds
    with cluster.running() as scratch:
        cargo = pack(plan.data, plan.protocol.revisions if cluster.address else {})
        context = Context(
            protocol=plan.protocol, cargo=cargo, workers=plan.workers, store=ledger.store, scratch=scratch
        )
        with watcher.following(scratch, lambda: describe_wait(plan.workers)):
            if ledger.is_searching():
                _tune("search", searcher, retries, context)
            # A trial that lost its nodes may yet win, so the test split waits for it.
            if not ledger.is_searching() and (trials := _deal_finals(ledger, plan.workers.count)):
                _tune("final", InOrder(trials, plan.config.search.metric), retries * seeds, context)


def describe_wait(workers: Workers) -> str:
    have, free = ray.cluster_resources(), ray.available_resources()
    names = ("CPU", "GPU") if workers.gpus else ("CPU",)
    return f"waiting for {workers.describe()}; " + " and ".join(
        f"{free.get(name, 0):g} of {have.get(name, 0):g} {name}s are free" for name in names
    )


def _deal_finals(ledger: Ledger, workers: int) -> list[dict[str, Any]]:
    """The missing finals as trials. A trial is slow to start, so there are only about as many as can run at once."""
    finals, trials = ledger.begin_finals(), []
    for winner in ledger.winners():
        seeds = [fit.seed for fit in ledger.store.missing(finals[winner.loss])]
        hands = min(len(seeds), math.ceil(workers / len(finals)))
        trials += [tune_params(winner, seeds[hand::hands]) for hand in range(hands)]
    return trials


def _tune(phase: str, searcher: Searcher, retries: int, context: Context) -> None:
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
            name=phase,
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
