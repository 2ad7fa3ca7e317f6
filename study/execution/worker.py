"""What a Ray Train worker runs, on any node: all of a trial's missing fits, each reported as it ends."""

import math
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import ray.train

import trainables
from analysis.record.schema import Outcome, Phase
from study.execution.payload import Payload
from study.execution.status import FitStatus
from study.planning.borrowing import problems_of
from study.planning.protocol import Fit
from study.record.candidates import Candidate
from study.record.store import Finished
from study.stopping import StudyError
from trainables import Problem
from trainables.export import model_files
from trainables.recipe import NONE

if TYPE_CHECKING:
    from trainables.parallel import Wrap

# A report blocks until the controller has polled the one before.
REPORT_SECONDS = 3


@dataclass(frozen=True, kw_only=True)
class Assignment:
    """All that a worker is told."""

    fits: list[Fit]
    payload: Payload
    backbone: str  # the recipe's own, or the folder of the intermediate model
    folds: int
    threads: int
    best: Candidate | None  # of the models that the study already has for this loss


def run_fits(config: dict[str, Assignment]) -> None:
    """Runs the assignment. An error that the next fit would meet too becomes a StudyError; any other is retried."""
    import torch

    shared = ray.train.get_context().get_world_size() > 1
    try:
        _run_fits(config["assignment"], shared)
    except Exception as error:
        # These may be this machine's fault, or among several workers come from the loss of another.
        may_pass = isinstance(error, OSError | torch.AcceleratorError) or (shared and isinstance(error, RuntimeError))
        if may_pass and not isinstance(error, torch.OutOfMemoryError):
            raise
        traceback.print_exc()
        raise StudyError(f"{type(error).__name__}: {error}") from None


def _run_fits(assignment: Assignment, shared: bool) -> None:
    import torch

    torch.set_num_threads(assignment.threads)
    payload, best = assignment.payload, assignment.best
    data = ray.get(payload.data)
    is_first_worker = ray.train.get_context().get_world_rank() == 0
    with payload.unpacked(assignment.backbone) as backbone:
        for fit in assignment.fits:
            train, held_out = problems_of(fit, data, assignment.folds)
            # What the recipe borrows is now in `train`, or in the backbone.
            recipe = replace(fit.recipe, backbone=backbone, extra_data=NONE, intermediate=NONE)
            finished = run_fit(
                replace(fit, recipe=recipe),
                train,
                held_out,
                best=best,
                examples=payload.examples,
                on_step=StatusReporter(fit, shared).report,
                ddp=_ddp if shared else None,
            )
            ray.train.report({"finished": replace(finished, fit=fit)} if is_first_worker else {})
            if finished.weights:
                best = Candidate(finished.outcome.collapsed, fit.seed)
            if finished.outcome.error and fit.fold is not None:  # a failed fold ends its trial
                break


def _ddp(model: Any) -> Any:
    from ray.train.torch import prepare_model

    return prepare_model(model, parallel_strategy_kwargs={"find_unused_parameters": True})


def run_fit(
    fit: Fit,
    train: Sequence[Problem],
    held_out: Sequence[Problem],
    *,
    best: Candidate | None = None,
    examples: Sequence[Problem] = (),
    on_step: Callable[[int, int], None] | None = None,
    ddp: "Wrap | None" = None,
) -> Finished:
    """Trains and scores one fit. Outside the search, it brings its weights along if they beat the `best` so far."""
    import torch

    from trainables.hardware import choose_device, device_name
    from trainables.parallel import shared_score

    start = time.perf_counter()
    outcome = Outcome(error=None, device=device_name(choose_device()), threads=torch.get_num_threads())

    def ended(**facts: Any) -> Outcome:
        return outcome.model_copy(update=facts | {"seconds": time.perf_counter() - start})

    try:
        scorer = trainables.fit(fit.recipe, train, fit.seed, revision=fit.revision, on_step=on_step, ddp=ddp)
        outcome = outcome.model_copy(update=asdict(scorer.history))
        scored = shared_score(scorer, held_out) if ddp else scorer.score(held_out)
        scores = [float(score) for problem in scored for score in problem]
        if not all(map(math.isfinite, scores)):
            raise FloatingPointError("diverged in its last step: some scores are NaN or infinite")
    except FloatingPointError as error:
        return Finished(fit=fit, outcome=ended(error=str(error)))

    columns: dict[str, list[Any]] = {
        "problem": [problem.id for problem in held_out for _ in problem.grades],
        "hypothesis": [index for problem in held_out for index in range(len(problem.grades))],
        "grade": [float(grade) for problem in held_out for grade in problem.grades],
        "score": scores,
    }
    if fit.fold is not None:
        return Finished(fit=fit, outcome=ended(), scores=columns)
    of_examples = [example.tolist() for example in scorer.score(examples)]
    is_best = best is None or Candidate(outcome.collapsed, fit.seed) < best
    weights = model_files(scorer) if is_best else {}
    return Finished(fit=fit, outcome=ended(examples=of_examples), scores=columns, weights=weights)


class StatusReporter:
    """Reports a fit as it starts, and then its step and pace every few seconds."""

    def __init__(self, fit: Fit, shared: bool) -> None:
        if fit.intermediate:
            phase, part = Phase.INTERMEDIATE, "intermediate training"
        elif fit.fold is None:
            phase, part = Phase.FINAL, f"final, seed {fit.seed}"
        else:
            phase, part = Phase.SEARCH, f"trial {fit.trial}, fold {fit.fold}"
        place = ray.get_runtime_context()
        self.status = FitStatus(
            fit=fit.id,
            name=f"{fit.recipe.loss}, {part}",
            phase=phase,
            nodes=[place.get_node_id()],
            placement_group=place.get_placement_group_id(),
        )
        self.shared = shared
        self.first_step = math.nan
        self.last_report = time.monotonic()
        ray.train.report({"status": self.status})

    def report(self, step: int, steps: int) -> None:
        now = time.monotonic()
        if step == 1:  # it includes loading the model, so it says nothing of the pace
            self.first_step = now
        elif self._is_due(now):
            self.last_report = now
            pace = (now - self.first_step) / (step - 1)
            ray.train.report({"status": replace(self.status, step=step, steps=steps, step_seconds=pace)})

    def _is_due(self, now: float) -> bool:
        """Whether it is time to report. All workers must report together, so the first decides."""
        decision = [now - self.last_report >= REPORT_SECONDS]
        if self.shared:
            from torch.distributed import broadcast_object_list

            broadcast_object_list(decision)
        return decision[0]
