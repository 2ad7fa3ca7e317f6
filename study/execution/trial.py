"""A Tune trial. It sits on the driver's node, holds no CPU or GPU, and runs one Ray Train trainer."""

import atexit
import fcntl
import json
import math
import secrets
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import ray.train
from ray import tune
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

from analysis.record.folder import GIVEN_UP, fit_path, read_fit
from study.execution.cleanup import note_request, remove_group
from study.execution.crashes import count_crash, crashed_fit
from study.execution.payload import Cargo
from study.execution.worker import Assignment, run_fits
from study.planning.protocol import Finished, Fit, Protocol, Setting
from study.planning.sizing import Workers
from study.record.export import Merit, candidates
from study.record.store import Store, write_atomically
from study.stopping import StudyError
from trainables.problem import digest


@dataclass(frozen=True, kw_only=True)
class Context:
    """What all trials share. `scratch` is a temporary folder on the driver's node."""

    protocol: Protocol
    cargo: Cargo
    workers: Workers
    store: Store
    scratch: Path


def tune_params(setting: Setting, seeds: Sequence[int] | None = None) -> dict[str, Any]:
    """A trial as Tune and its loggers see it: a setting's folds, or some seeds of its finals."""
    phase = {"phase": "search"} if seeds is None else {"phase": "final", "seeds": list(seeds)}
    return {**phase, "loss": setting.loss, "trial": setting.trial, "params": dict(setting.params)}


def run_trial(params: dict[str, Any], context: Context) -> None:
    """Tune calls this again when a worker or node dies, and it asks only for the fits still missing."""
    setting = Setting(loss=params["loss"], trial=params["trial"], params=params["params"])
    if params["phase"] == "search":
        fits = context.protocol.search_fits(setting)
    else:
        fits = [fit for fit in context.protocol.final_fits(setting) if fit.seed in params["seeds"]]
    progress = progress_file(context.scratch, params)
    error = _train_intermediate(context.store.missing(fits), progress, context)
    while not error and (missing := context.store.missing(fits)):  # again only after a fit was given up
        kept = candidates(context.store, setting.loss, context.protocol.final_fits(setting))
        error = _train(missing, min(kept, default=None), progress, context)
    metric = context.protocol.config.search.metric
    value = context.store.value(fits, metric)
    tune.report({metric: math.nan if value is None else value} | ({"error": error} if error else {}))


def _train_intermediate(fits: list[Fit], progress: Path, context: Context) -> str | None:
    """The first trial to need an intermediate model trains it, while the others wait and hold no worker."""
    if not fits or not (start := fits[0].start):
        return None
    store = context.store
    with (context.scratch / f"lock-{start.id}").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        while not (store.has(start.id) and store.has_weights(start.id)):
            if store.has(start.id) and (failure := read_fit(store.folder, start.id)[0]["error"]):
                if failure.startswith(GIVEN_UP):  # a node may be to blame, and every fit would pay for it
                    fit_path(store.folder, start.id).unlink()
                    return f"intermediate training was {failure}"
                for fit in fits:
                    store.save_fit(Finished(fit=fit, outcome={"error": f"intermediate training failed: {failure}"}))
                break
            fit_path(store.folder, start.id).unlink(missing_ok=True)  # a finished study has deleted the weights
            if error := _train([start], None, progress, context):
                return error
    return None


def _train(fits: list[Fit], kept: Merit | None, progress: Path, context: Context) -> str | None:
    """Returns the error, if there is one, that trying again would not mend."""
    config, cargo, backbone = context.protocol.config, context.cargo, fits[0].recipe.backbone
    if start := fits[0].start:
        cargo, backbone = cargo.with_model(folder := context.store.weights(start.id)), str(folder)
    assignment = Assignment(
        fits=fits, cargo=cargo, backbone=backbone, folds=config.search.folds, threads=context.workers.cpus, kept=kept
    )
    trainer = _trainer(
        context.workers,
        train_loop_config={"assignment": assignment},
        run_config=ray.train.RunConfig(
            name=secrets.token_hex(4),
            storage_path=str(context.scratch / "train"),
            callbacks=[Recorder(context.store, progress)],
            failure_config=ray.train.FailureConfig(max_preemption_failures=0),  # Train would redo stored fits
        ),
    )
    note_request(context.scratch, trainer.train_run_context.run_id)
    try:
        trainer.fit()
    except ray.train.TrainingFailedError as error:
        if isinstance(cause := getattr(error, "controller_failure", None), OSError):
            return f"a fit could not be stored: {cause}"
        for cause in getattr(error, "worker_failures", {}).values():
            if isinstance(cause, StudyError):
                return str(cause)
        crashed = crashed_fit(error, progress, alone=context.workers.count == 1)
        if not crashed or (crashes := count_crash(context.scratch, crashed)) <= config.workers.retries:
            raise
        outcome = {"error": f"{GIVEN_UP}: its worker process died in each of {crashes} tries"}
        context.store.save_fit(Finished(fit=next(fit for fit in fits if fit.id == crashed), outcome=outcome))
    finally:
        release(progress)
    return None


def progress_file(scratch: Path, params: dict[str, Any]) -> Path:
    return scratch / "progress" / f"{digest(params)}.json"


def release(progress: Path) -> None:
    """If a trial's process or Train's controller dies, the workers' places would stay taken."""
    if progress.exists():
        remove_group(json.loads(progress.read_bytes())["group"])
        progress.unlink()


def _trainer(workers: Workers, **options: Any) -> DataParallelTrainer:
    options["scaling_config"] = ray.train.ScalingConfig(
        num_workers=workers.per_fit,
        use_gpu=workers.gpus > 0,
        resources_per_worker={"CPU": workers.cpus, "GPU": workers.gpus},
    )
    # Without a process group, workers can share a GPU, and no helper imports torch.
    kind = DataParallelTrainer if workers.per_fit == 1 else import_module("ray.train.torch").TorchTrainer

    class Trainer(kind):  # type: ignore[valid-type, misc]
        def _create_default_callbacks(self) -> list[Any]:
            """Each costs a process a trial. No Ray Data is used, and without a dashboard the cleaner never ends."""
            idle = "DatasetsCallback", "PlacementGroupCleanerCallback"
            return [own for own in super()._create_default_callbacks() if type(own).__name__ not in idle]

    return Trainer(run_fits, **options)


class Recorder(ray.train.UserCallback):
    """Runs in Train's controller, on the driver's node, so a cluster needs no shared disk."""

    def __init__(self, store: Store, progress: Path) -> None:
        self.store, self.progress = store, progress

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Arrives in the controller. Ray's C++ exit handler can deadlock there, and leave the process for good."""
        self.__dict__.update(state)
        atexit.register(signal.alarm, 10)

    def after_report(self, run_context: object, metrics: list[dict[str, Any]], checkpoint: object) -> None:
        report = metrics[0]
        if "finished" in report:
            self.store.save_fit(report["finished"])
        else:
            write_atomically(self.progress, json.dumps(report | {"nodes": [own["node"] for own in metrics]}).encode())
