"""What a Ray Train worker runs, on any node: all of a trial's missing fits, each reported as it ends."""

import math
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

import ray.train

import trainables
from analysis.published.paper import EXAMPLES
from study.execution.payload import Cargo
from study.planning.borrowing import problems_of
from study.planning.protocol import Finished, Fit
from study.record.export import Merit, merit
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
    fits: list[Fit]
    cargo: Cargo
    backbone: str  # the recipe's own, or the folder of the intermediate model
    folds: int
    threads: int
    kept: Merit | None  # of the best model that the study has for this loss


def run_fits(config: dict[str, Assignment]) -> None:
    """A StudyError is one that the next fit would only meet too. After any other, Tune tries again."""
    import torch

    shared = ray.train.get_context().get_world_size() > 1
    try:
        _run_fits(config["assignment"], shared)
    except Exception as error:
        # These may be this machine's fault, or among several workers come from the loss of another.
        passing = isinstance(error, OSError | torch.AcceleratorError) or (shared and isinstance(error, RuntimeError))
        if passing and not isinstance(error, torch.OutOfMemoryError):
            raise
        traceback.print_exc()
        raise StudyError(f"{type(error).__name__}: {error}") from None


def _run_fits(assignment: Assignment, shared: bool) -> None:
    import torch

    torch.set_num_threads(assignment.threads)
    data, kept, first = ray.get(assignment.cargo.data), assignment.kept, ray.train.get_context().get_world_rank() == 0
    with assignment.cargo.unpacked(assignment.backbone) as backbone:
        for fit in assignment.fits:
            train, held_out = problems_of(fit, data, assignment.folds)
            here = replace(fit, recipe=replace(fit.recipe, backbone=backbone, extra_data=NONE, intermediate=NONE))
            finished = run_fit(here, train, held_out, kept, Progress(fit, shared).report, _ddp if shared else None)
            ray.train.report({"finished": replace(finished, fit=fit)} if first else {})
            kept = merit(fit, finished.outcome) if finished.weights else kept
            if finished.outcome["error"] and fit.fold is not None:
                break


def _ddp(model: Any) -> Any:
    from ray.train.torch import prepare_model

    return prepare_model(model, parallel_strategy_kwargs={"find_unused_parameters": True})


def run_fit(
    fit: Fit,
    train: Sequence[Problem],
    held_out: Sequence[Problem],
    kept: Merit | None,
    on_step: Callable[[int, int], None],
    ddp: "Wrap | None" = None,
) -> Finished:
    """A final fit brings its weights along if it has a better claim to be exported than the one that is kept."""
    import torch

    from trainables.hardware import choose_device, device_name
    from trainables.parallel import shared_score

    start = time.perf_counter()
    outcome: dict[str, Any] = {
        "error": None,
        "device": device_name(choose_device()),
        "threads": torch.get_num_threads(),
    }
    try:
        scorer = trainables.fit(fit.recipe, train, fit.seed, revision=fit.revision, on_step=on_step, ddp=ddp)
        outcome |= asdict(scorer.history)
        scored = shared_score(scorer, held_out) if ddp else scorer.score(held_out)
        scores = [float(score) for problem in scored for score in problem]
        if not all(map(math.isfinite, scores)):
            raise FloatingPointError("diverged in its last step: some scores are NaN or infinite")
    except FloatingPointError as error:
        return Finished(fit=fit, outcome=outcome | {"error": str(error), "seconds": time.perf_counter() - start})
    weights: dict[str, bytes] = {}
    if fit.fold is None:
        outcome["examples"] = [example.tolist() for example in scorer.score(EXAMPLES)]
        weights = model_files(scorer) if kept is None or merit(fit, outcome) < kept else {}
    columns: dict[str, list[Any]] = {
        "problem": [problem.id for problem in held_out for _ in problem.grades],
        "hypothesis": [index for problem in held_out for index in range(len(problem.grades))],
        "grade": [float(grade) for problem in held_out for grade in problem.grades],
        "score": scores,
    }
    outcome["seconds"] = time.perf_counter() - start
    return Finished(fit=fit, outcome=outcome, scores=columns, weights=weights)


class Progress:
    """Reports a fit as it starts, and then its step and pace every few seconds."""

    def __init__(self, fit: Fit, shared: bool) -> None:
        part = f"final, seed {fit.seed}" if fit.fold is None else f"trial {fit.trial}, fold {fit.fold}"
        name = f"{fit.recipe.loss}, {'intermediate training' if fit.intermediate else part}"
        self.about = {"fit": fit.id, "name": name, "final": fit.fold is None, "intermediate": fit.intermediate}
        place = ray.get_runtime_context()
        self.about |= {"node": place.get_node_id(), "group": place.get_placement_group_id()}
        self.shared, self.first_step, self.last_report = shared, math.nan, time.monotonic()
        ray.train.report(self.about)

    def report(self, step: int, steps: int) -> None:
        now = time.monotonic()
        due = [now - self.last_report >= REPORT_SECONDS]
        if self.shared:  # all must report together
            from torch.distributed import broadcast_object_list

            broadcast_object_list(due)
        if step == 1:  # it includes loading the model, so it says nothing of the pace
            self.first_step = now
        elif due[0]:
            self.last_report = now
            pace = (now - self.first_step) / (step - 1)
            ray.train.report(self.about | {"step": step, "steps": steps, "step_seconds": pace})
