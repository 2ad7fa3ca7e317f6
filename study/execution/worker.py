"""What a Ray Train worker runs, on any node: all of a trial's missing fits, each reported as it ends."""

import traceback
from dataclasses import dataclass, replace
from typing import Any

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
from trainables.shared.errors import InputError


class GpuFullError(Exception):
    """A worker's GPU ran out of memory. Unlike torch's error, this can be read without importing torch."""


class NoGpuError(Exception):
    """A worker cannot use its GPU. Its arguments are the node's id, and the reason with its remedy."""


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """All that a worker is told."""

    fits: list[Fit]
    payload: Payload
    backbone: str  # the recipe's own, or the folder of the model that the fits are derived from
    precision: str  # the recipe's own, or what its `auto` meant when the study began
    workers: Allocation
    stall_minutes: float
    averaged: bool  # the fits' weights join their system's average
    best: Candidate | None  # of the models that the study already has for this system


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

    from study.execution.fitting import run_fit
    from trainables.shared.hardware import check_gpu

    expect_progress(assignment.stall_minutes)
    if assignment.workers.gpus:
        try:
            check_gpu()
        except InputError as error:
            raise NoGpuError(ray.get_runtime_context().get_node_id(), str(error)) from None
    torch.set_num_threads(assignment.workers.cpus)
    payload, best = assignment.payload, assignment.best
    data = ray.get(payload.data)
    is_first_worker = ray.train.get_context().get_world_rank() == 0
    with payload.unpacked(assignment.backbone) as backbone:
        for fit in assignment.fits:
            train, held_out = problems_of(fit, data)
            recipe = replace(fit.recipe.on_given_data(backbone), precision=assignment.precision)
            reporter = StatusReporter(fit, shared, assignment.stall_minutes)
            if fit is assignment.fits[0]:
                reporter.wait_until_heard()
            finished = run_fit(
                replace(fit, recipe=recipe),
                train,
                held_out,
                best=best,
                averaged=assignment.averaged,
                examples=payload.examples,
                on_step=reporter.report,
                on_batch=reporter.beat,
                ddp=_ddp if shared else None,
            )
            ray.train.report({"finished": replace(finished, fit=fit)} if is_first_worker else {})
            if finished.weights and not finished.averaged:
                best = Candidate(finished.outcome.collapsed, fit.draw)
            if finished.outcome.error and fit.phase is Phase.SEARCH:  # a failed fold ends its trial
                break


def _ddp(model: Any) -> Any:
    from ray.train.torch import prepare_model

    return prepare_model(model, parallel_strategy_kwargs={"find_unused_parameters": True})
