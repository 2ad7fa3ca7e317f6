"""What a Ray Train worker runs, on any node: all of a trial's missing fits, each reported as it ends."""

import math
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import ray.train

import trainables
from analysis.measures.accuracy import pairs_right
from analysis.measures.pairs import count_pairs
from analysis.record.schema import Outcome, Phase
from study.execution.heartbeat import StatusReporter, expect_progress, stop_expecting
from study.execution.payload import Payload
from study.memory import collector_paused, release_freed_memory
from study.planning.borrowing import problems_of
from study.planning.sizing import Allocation
from study.record.candidates import Candidate
from study.record.protocol import Fit
from study.record.store import Finished, score_columns
from study.stopping import StudyError
from trainables import Problem
from trainables.shared.errors import InputError

if TYPE_CHECKING:
    from trainables.scorers.scorer import Scorer
    from trainables.training.parallel import Wrap


class GpuFullError(Exception):
    """A worker's GPU ran out of memory. Unlike torch's error, this can be read without importing torch."""


class NoGpuError(Exception):
    """A worker cannot use its GPU. Its arguments are the node's id, and the reason with its remedy."""


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """All that a worker is told."""

    fits: list[Fit]
    payload: Payload
    backbone: str  # the recipe's own, or the folder of the intermediate model
    precision: str  # the recipe's own, or what its `auto` meant when the study began
    workers: Allocation
    stall_minutes: float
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
        # These may be this machine's fault, or among several workers come from the loss of another.
        if isinstance(error, NoGpuError | OSError | torch.AcceleratorError) or (
            shared and isinstance(error, RuntimeError)
        ):
            raise
        raise StudyError(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}") from None
    finally:
        stop_expecting()


def _run_fits(assignment: Assignment, shared: bool) -> None:
    import torch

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
                examples=payload.examples,
                on_step=reporter.report,
                on_batch=reporter.beat,
                ddp=_ddp if shared else None,
            )
            ray.train.report({"finished": replace(finished, fit=fit)} if is_first_worker else {})
            if finished.weights:
                best = Candidate(finished.outcome.collapsed, fit.seed)
            if finished.outcome.error and fit.phase is Phase.SEARCH:  # a failed fold ends its trial
                break


def _ddp(model: Any) -> Any:
    from ray.train.torch import prepare_model

    return prepare_model(model, parallel_strategy_kwargs={"find_unused_parameters": True})


def run_fit(
    fit: Fit,
    train: Sequence[Problem],
    held_out: Mapping[str, Sequence[Problem]],
    *,
    best: Candidate | None = None,
    examples: Sequence[Problem] = (),
    on_step: Callable[[int, int], None] | None = None,
    on_batch: Callable[[], None] = lambda: None,
    ddp: "Wrap | None" = None,
) -> Finished:
    """Trains and scores one fit. Outside the search, it brings its weights along if they beat the `best` so far."""
    import torch

    from trainables.shared.hardware import choose_device, device_name, has_native_bf16
    from trainables.training.parallel import shared_score

    release_freed_memory()
    start = time.perf_counter()
    outcome = Outcome(error=None, device=device_name(choose_device()), threads=torch.get_num_threads())

    def ended(**facts: Any) -> Outcome:
        return outcome.model_copy(update=facts | {"seconds": time.perf_counter() - start})

    problems, by_epoch = [problem for test in held_out.values() for problem in test], []

    def score(scorer: "Scorer") -> list[float]:
        with scorer.model.register_forward_hook(lambda *_: on_batch()):
            scored = shared_score(scorer, problems) if ddp else scorer.score(problems)
        return [float(score) for problem in scored for score in problem]

    def validate(scorer: "Scorer") -> None:
        """In bf16 if training is, or this would cost as much as training."""
        device = scorer.model.device
        with torch.autocast(
            device.type, torch.bfloat16, scorer.history.precision == "bf16" and has_native_bf16(device)
        ):
            by_epoch.append(_pair_accuracy(problems, score(scorer)))

    try:
        hooks: dict[str, Any] = {
            "on_step": on_step,
            "on_batch": on_batch,
            "on_epoch": validate if fit.phase is Phase.SEARCH else None,
        }
        scorer = trainables.fit(fit.recipe, train, fit.seed, revision=fit.revision, ddp=ddp, **hooks)
        facts = ("curve", "train_pair_accuracy", "precision") if fit.recipe.epochs else ("turned", "ranks_backwards")
        outcome = outcome.model_copy(update={name: getattr(scorer.history, name) for name in facts})
        scores = score(scorer)
        if not all(map(math.isfinite, scores)):
            raise FloatingPointError("diverged in its last step: some scores are NaN or infinite")
    except FloatingPointError as error:
        return Finished(fit=fit, outcome=ended(error=str(error)))

    columns = score_columns(held_out, scores)
    if fit.phase is Phase.SEARCH:
        by_epoch += [_pair_accuracy(problems, scores)] if fit.recipe.epochs else []
        return Finished(fit=fit, outcome=ended(by_epoch=by_epoch), scores=columns)
    of_examples = [example.tolist() for example in scorer.score(examples)]
    is_best = best is None or Candidate(outcome.collapsed, fit.seed) < best
    weights = scorer.files() if is_best else {}
    return Finished(fit=fit, outcome=ended(examples=of_examples), scores=columns, weights=weights)


def _pair_accuracy(problems: Sequence[Problem], scores: Sequence[float]) -> float:
    problem = np.repeat(np.arange(len(problems)), [len(each.grades) for each in problems])
    grade = np.array([grade for each in problems for grade in each.grades], dtype=float)
    return float(pairs_right(problem, grade, np.nan_to_num(scores)).sum() / max(1, count_pairs(problem, grade).sum()))
