"""A Tune trial. It sits on the driver's node, holds no CPU or GPU, and has Ray Train run its missing fits."""

import fcntl
import math
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

from analysis.record.folder import read_fit
from analysis.record.schema import Outcome, Phase
from analysis.record.trials import join_scores
from study.execution import trainer
from study.execution.trainer import Context, Missing
from study.record.candidates import best_candidate
from study.record.protocol import Fit, Job, jobs_in
from study.record.store import Finished, Store
from study.stopping import StudyError
from study.terminal.status import status_file

Train = Callable[[list[Missing], Path, Context], None]


def run_trial(params: dict[str, Any], context: Context, train: Train = trainer.train) -> dict[str, Any]:
    """Runs the trial's missing fits, and returns its value, with any error that must end the study.

    Tune calls this again when a worker or a node dies.
    """
    jobs, protocol, store = jobs_in(params), context.protocol, context.store
    averages = [job.fits(protocol)[0] for job in jobs if job.phase is Phase.AVERAGE]
    status = status_file(context.scratch, params)

    result: dict[str, Any] = {}
    try:
        _check_averages(averages, store)  # an earlier try may have stored one
        for job in jobs:
            _train_intermediate(store.missing(job.fits(protocol)), status, context, train)
        while work := _missing(jobs, context):  # again after a fit was given up, or a GPU failed
            train(work, status, context)
            _check_averages(averages, store)
    except StudyError as error:
        result["error"] = str(error)
    metric = protocol.config.search.metric
    return {metric: _logged_value(jobs[0], jobs[0].fits(protocol), store, metric)} | result


def _missing(jobs: list[Job], context: Context) -> list[Missing]:
    protocol, store, work = context.protocol, context.store, []
    for job in jobs:
        fits = store.missing(job.fits(protocol))
        if fits:
            best = best_candidate(store, protocol.final_fits(job.setting)) if job.phase is Phase.FINAL else None
            work.append(Missing(fits, best))
    return work


def _logged_value(job: Job, fits: list[Fit], store: Store, metric: str) -> float:
    """What Tune's loggers show: a trial's value, or the mean over some finals. Nothing else goes by it."""
    if job.phase is Phase.SEARCH:
        return store.read_trial(job.setting, fits).measure(metric)
    values = []
    for fit in fits:
        if job.phase is Phase.FINAL and store.has(fit.id) and not store.record(fit.id).error:
            scored = join_scores([read_fit(store.folder, fit.id)])
            if scored.can_measure(metric):
                values.append(scored.by_seed(metric)[0])
    return fmean(values) if values else math.nan


def _check_averages(averages: list[Fit], store: Store) -> None:
    """A failed average stops the study, since to go on would delete the only weights that its system has."""
    faults = []
    for average in averages:
        if store.has(average.id) and (error := store.record(average.id).error):
            store.forget(average.id)
            faults.append(f"scoring the averaged model of {average.system} failed: {error}")
    if faults:
        raise StudyError("; ".join(faults))


def _train_intermediate(fits: list[Fit], status: Path, context: Context, train: Train) -> None:
    """Trains the model that these fits start from, if they need one and it is not at hand.

    The first trial to need it trains it, while the others wait at a lock and hold no worker.
    """
    start = fits[0].start if fits else None
    if not start:
        return
    store = context.store
    with (context.scratch / f"lock-{start.id}").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if store.has(start.id) and not store.record(start.id).error and not store.has_weights(start.id):
            store.forget(start.id)  # a finished study has deleted the weights
        while not store.has(start.id):
            train([Missing([start])], status, context)

        outcome = store.record(start.id)
        if outcome.never_ended:  # a node may be to blame, and every fit would pay for it
            store.forget(start.id)
            raise StudyError(f"intermediate training was {outcome.error}")
        if outcome.error:
            for fit in fits:
                store.save_fit(
                    Finished(fit=fit, outcome=Outcome(error=f"intermediate training failed: {outcome.error}"))
                )
