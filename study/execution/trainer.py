"""One Ray Train run, whose workers do some fits of one trial."""

import atexit
import os
import secrets
import signal
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import ray.train

from analysis.record.schema import Outcome
from study.cluster import ray_internals
from study.cluster.cleanup import note_request
from study.execution.crashes import count_crash, describe_crashes, has_crashed, release_workers
from study.execution.gpus import avoid_node, make_room, nodes_without_gpu, share_of
from study.execution.payload import Payload, save_features
from study.execution.worker import Assignment, GpuFullError, NoGpuError, Task, run_fits
from study.planning.sizing import Allocation
from study.record.candidates import Candidate, weights_of_parents
from study.record.protocol import Fit, Protocol
from study.record.store import Finished, Store
from study.stopping import StudyError
from study.terminal.status import read_status, write_status


@dataclass(frozen=True, kw_only=True)
class Context:
    """What all trials share. `scratch` is a temporary folder on the driver's node."""

    protocol: Protocol
    payload: Payload
    workers: Allocation
    store: Store
    scratch: Path
    on_cluster: bool = False


class Missing(NamedTuple):
    """What is left of one job."""

    fits: list[Fit]
    best: Candidate | None = None  # of the models that the study already has for its system


def train(work: list[Missing], status_file: Path, context: Context) -> None:
    """Runs and stores fits. It returns early if one is given up, or if the rest need another place.

    A StudyError is one that trying again would not mend. After any other error, Tune tries again.
    """
    asked = context.protocol.config.workers
    # A worker that is frozen whole cannot end itself. Train then does, when it has had no answer for as long.
    os.environ["RAY_TRAIN_WORKER_HEALTH_CHECK_TIMEOUT_S"] = str(max(60, 60 * asked.stall_minutes))
    trainer = _make_trainer(_assign(work, context), status_file, context)
    note_request(context.scratch, ray_internals.run_id(trainer))
    try:
        trainer.fit()
    except ray.train.TrainingFailedError as failure:
        _raise_if_lasting(failure)
        if _mend_gpu(failure, status_file.stem, context):
            return
        missing = [fit for job in work for fit in context.store.missing(job.fits)]
        if not missing or not has_crashed(failure, read_status(status_file), alone=context.workers.count == 1):
            raise
        fit = missing[0]  # the status may still be that of the fit before
        crashes = count_crash(context.scratch, fit.id)
        if crashes <= asked.retries:
            raise
        outcome = Outcome(error=f"given up: {describe_crashes(crashes, status_file, asked.stall_minutes)}")
        context.store.save_fit(Finished(fit=fit, outcome=outcome))
    finally:
        release_workers(status_file)


def _assign(work: list[Missing], context: Context) -> Assignment:
    protocol, payload, tasks = context.protocol, context.payload, []
    for fits, best in work:
        first = fits[0]
        backbone, features = first.recipe.backbone, protocol.features_of(first)
        if first.parents:
            folder = weights_of_parents(context.store, first)
            payload, backbone = payload.with_model(folder), str(folder)
        if features:
            payload = payload.with_features(features, context.scratch)
        task = Task(
            fits=fits,
            backbone=backbone,
            precision=protocol.precision(first.recipe.precision, first.recipe.backbone),
            features=features,
            averaged=protocol.is_averaged(first),
            best=best,
        )
        tasks.append(task)
    stall_minutes = protocol.config.workers.stall_minutes
    return Assignment(tasks=tasks, payload=payload, workers=context.workers, stall_minutes=stall_minutes)


def _make_trainer(assignment: Assignment, status_file: Path, context: Context) -> Any:
    workers, avoided = share_of(status_file.stem, context.workers, context.scratch), nodes_without_gpu(context.scratch)
    # One worker needs no process group, and without one, workers can share a GPU.
    kind = ray_internals.trainer_class(process_group=workers.per_fit > 1)
    return kind(
        run_fits,
        train_loop_config={"assignment": assignment},
        scaling_config=ray.train.ScalingConfig(
            num_workers=workers.per_fit,
            use_gpu=workers.gpus > 0,
            resources_per_worker={"CPU": workers.cpus, "GPU": workers.gpus},
            label_selector={"ray.io/node-id": f"!in({','.join(avoided)})"} if avoided else None,
        ),
        run_config=ray.train.RunConfig(
            name=secrets.token_hex(4),
            storage_path=str(context.scratch / "train"),
            callbacks=[Recorder(context.store, context.scratch, status_file)],
            failure_config=ray.train.FailureConfig(max_preemption_failures=0),  # Train would redo stored fits
        ),
    )


def _raise_if_lasting(failure: Exception) -> None:
    """Raises a StudyError if another try would fail in the same way."""
    of_controller = ray_internals.controller_error(failure)
    if isinstance(of_controller, OSError):
        raise StudyError(f"a fit could not be stored: {of_controller}")
    for error in ray_internals.worker_errors(failure):
        if isinstance(error, StudyError):
            raise StudyError(str(error))


def _mend_gpu(failure: Exception, trial: str, context: Context) -> bool:
    """Whether a GPU was at fault, and the next try will get another place."""
    for error in ray_internals.worker_errors(failure):
        if isinstance(error, GpuFullError):
            make_room(error, trial, context.workers, context.scratch)
            return True
        if isinstance(error, NoGpuError):
            most = context.protocol.config.workers.retries if context.on_cluster else 0
            avoid_node(error, context.store.folder, context.scratch, most=most)
            return True
    return False


class Recorder(ray.train.UserCallback):
    """Stores what workers report. It runs in Train's controller, on the driver's node, so no shared disk is needed."""

    def __init__(self, store: Store, scratch: Path, status_file: Path) -> None:
        self.store, self.scratch, self.status_file = store, scratch, status_file

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Sets an alarm for the controller's exit, where Ray's C++ handler can deadlock and leave it for good."""
        self.__dict__.update(state)
        atexit.register(signal.alarm, 10)

    def after_report(self, run_context: object, metrics: list[dict[str, Any]], checkpoint: object) -> None:
        """Stores a finished fit, or notes a running one's status. `metrics` has one report from each worker."""
        if "features" in metrics[0]:
            name, rows = metrics[0]["features"]
            save_features(name, rows, self.scratch)
        if "finished" in metrics[0]:
            self.store.save_fit(metrics[0]["finished"])
        else:
            nodes = [node for report in metrics for node in report["status"].nodes]
            write_status(self.status_file, replace(metrics[0]["status"], nodes=nodes))
