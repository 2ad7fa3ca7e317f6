"""What a Ray Train worker runs, on any node: all of a trial's missing fits, each reported as it ends."""

import traceback
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import ray.train

from analysis.record.schema import Phase
from study.execution.heartbeat import StatusReporter, expect_progress, stop_expecting
from study.execution.payload import Payload
from study.memory import collector_paused
from study.planning.borrowing import problems_of
from study.planning.sizing import Allocation
from study.record.candidates import Candidate
from study.record.protocol import Fit
from study.stopping import StudyError
from trainables.data.catalog import Dataset
from trainables.shared.errors import InputError

if TYPE_CHECKING:
    from trainables.training.features import SharedFeatures


class GpuFullError(Exception):
    """A worker's GPU ran out of memory. Unlike torch's error, this can be read without importing torch."""


class NoGpuError(Exception):
    """A worker cannot use its GPU. Its arguments are the node's id, and the reason with its remedy."""


@dataclass(frozen=True, kw_only=True)
class Task:
    """The missing fits of one job, which have one recipe."""

    fits: list[Fit]
    backbone: str  # the recipe's own, or the folder of the model that the fits are derived from
    precision: str  # the recipe's own, or what its `auto` meant when the study began
    features: str | None  # the id of those that the head is fitted on
    averaged: bool  # the fits' weights join their system's average
    best: Candidate | None  # of the models that the study already has for this system


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """All that a worker is told."""

    tasks: list[Task]
    payload: Payload
    workers: Allocation
    stall_minutes: float


def run_fits(config: dict[str, Assignment]) -> None:
    """Runs the assignment. An error that the next fit would meet too becomes a StudyError; any other is retried."""
    with collector_paused():
        import torch

        import trainables.training.loop  # noqa: F401  # it is slow, and no part of the first fit
        from trainables.shared.hardware import is_out_of_memory

    shared = ray.train.get_context().get_world_size() > 1
    try:
        _run_fits(config["assignment"], shared)
    except Exception as error:
        traceback.print_exc()
        if is_out_of_memory(error):
            raise GpuFullError(str(error)) from None
        may_be_the_machine = isinstance(error, NoGpuError | OSError | torch.AcceleratorError)
        may_be_a_lost_peer = shared and isinstance(error, RuntimeError)
        if may_be_the_machine or may_be_a_lost_peer:
            raise
        raise StudyError(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}") from None
    finally:
        stop_expecting()


def _run_fits(assignment: Assignment, shared: bool) -> None:
    import torch

    from trainables.shared.hardware import check_gpu
    from trainables.training.features import SharedFeatures

    expect_progress(assignment.stall_minutes)
    if assignment.workers.gpus:
        try:
            check_gpu()
        except InputError as error:
            raise NoGpuError(ray.get_runtime_context().get_node_id(), str(error)) from None
    torch.set_num_threads(assignment.workers.cpus)
    data = ray.get(assignment.payload.data)
    features: dict[str, SharedFeatures] = defaultdict(lambda: SharedFeatures(data.train))
    for name, rows in assignment.payload.features.items():
        features[name].rows = ray.get(rows)
    for task in assignment.tasks:
        _run_task(task, assignment, data, features[task.features] if task.features else None, shared)


def _run_task(
    task: Task, assignment: Assignment, data: Dataset, features: "SharedFeatures | None", shared: bool
) -> None:
    from study.execution.fitting import run_fit

    best, is_first_worker = task.best, ray.train.get_context().get_world_rank() == 0
    with assignment.payload.unpacked(task.backbone) as backbone:
        for fit in task.fits:
            train, held_out = problems_of(fit, data)
            recipe = replace(fit.recipe.on_given_data(backbone), precision=task.precision)
            reporter = StatusReporter(fit, shared, assignment.stall_minutes)
            if fit is assignment.tasks[0].fits[0]:
                reporter.wait_until_heard()
            known = features.rows if features else None
            finished = run_fit(
                replace(fit, recipe=recipe),
                train,
                held_out,
                best=best,
                averaged=task.averaged,
                examples=assignment.payload.examples,
                on_step=reporter.report,
                on_batch=reporter.beat,
                ddp=_ddp if shared else None,
                features=features,
            )
            report: dict[str, Any] = {"finished": replace(finished, fit=fit)}
            if features and features.rows is not known:
                report["features"] = task.features, features.rows
            ray.train.report(report if is_first_worker else {})
            if finished.weights and not finished.averaged:
                best = Candidate(finished.outcome.collapsed, fit.draw)
            if finished.outcome.error and fit.phase is Phase.SEARCH:  # a failed fold ends its trial
                break
            del finished, report  # or the next fit would train beside this one's weights


def _ddp(model: Any) -> Any:
    from ray.train.torch import prepare_model

    return prepare_model(model, parallel_strategy_kwargs={"find_unused_parameters": True})
