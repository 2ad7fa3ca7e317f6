"""The two Tune runs of a study: the search, then the finals."""

import math
from pathlib import Path
from typing import Any

import ray
from ray import tune
from ray.tune.search import Searcher

from study.ledger import Ledger
from study.plan import Plan
from study.searcher import InOrder, TakeTurns
from study.trial import Context, run_trial, tune_params

RETRIES = 3


class StudyError(Exception):
    """The study cannot go on, through no mistake in its settings."""


class StopOnError(tune.Stopper):
    """Ends the run at the first error that every fit would meet."""

    error: str | None = None

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        self.error = self.error or result.get("error")
        return False

    def stop_all(self) -> bool:
        return self.error is not None


def run_study(plan: Plan, ledger: Ledger, scratch: Path) -> None:
    context = Context(protocol=plan.protocol, data=plan.data, workers=plan.workers, store=ledger.store, scratch=scratch)
    if plan.config.search.trials:
        searcher = TakeTurns(ledger)  # built even with nothing to search, to rebuild Optuna's journal
        if ledger.unfinished() or any(ledger.owed().values()):
            _tune("search", searcher, context)
    finals = ledger.begin_finals()
    trials = []
    for winner in ledger.winners():
        seeds = [fit.seed for fit in ledger.store.missing(finals[winner.loss])]
        # A trial is slow to start, so there are only about as many as can run at once.
        hands = min(len(seeds), math.ceil(plan.workers.count / len(finals)))
        trials += [tune_params(winner, seeds[hand::hands]) for hand in range(hands)]
    if trials:
        _tune("final", InOrder(trials), context)


def _tune(phase: str, searcher: Searcher, context: Context) -> None:
    stopper = StopOnError()
    on_this_node = {f"node:{ray.util.get_node_ip_address()}": 0.001}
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
            failure_config=tune.FailureConfig(max_failures=RETRIES),
        ),
    ).fit()
    if stopper.error:
        raise StudyError(stopper.error)
