"""What a Ray Train worker runs, on any node: all of a trial's missing fits, each reported as it ends."""

import math
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import ray.train

import trainables
from study.protocol import Finished, Fit
from trainables import Problem
from trainables.catalog import Dataset
from trainables.splits import split

# A report blocks until the controller has polled the one before.
REPORT_SECONDS = 3


@dataclass(frozen=True, kw_only=True)
class Assignment:
    fits: list[Fit]
    data: Dataset
    folds: int
    threads: int


def run_fits(config: dict[str, Assignment]) -> str | None:
    """Returns any error but divergence, since the next fit would only meet it too."""
    import torch

    assignment = config["assignment"]
    torch.set_num_threads(assignment.threads)
    for fit in assignment.fits:
        if fit.fold is None:
            train, held_out = assignment.data.train, assignment.data.test
        else:
            train, held_out = split(assignment.data.train, fold=fit.fold, folds=assignment.folds)
        try:
            finished = run_fit(fit, train, held_out, _progress_reporter(fit))
        except Exception as error:
            traceback.print_exc()
            return f"{type(error).__name__}: {error}"
        ray.train.report({"finished": finished})
        if finished.outcome["error"] and fit.fold is not None:
            break
    return None


def run_fit(
    fit: Fit, train: Sequence[Problem], held_out: Sequence[Problem], on_step: Callable[[int, int], None]
) -> Finished:
    import torch

    from trainables.hardware import choose_device, device_name

    start = time.perf_counter()
    outcome: dict[str, Any] = {
        "error": None,
        "device": device_name(choose_device()),
        "threads": torch.get_num_threads(),
    }
    scores: list[float] = []
    try:
        scorer = trainables.fit(fit.recipe, train, fit.seed, revision=fit.revision, on_step=on_step)
        outcome |= asdict(scorer.history)
        scores = [float(score) for problem in scorer.score(held_out) for score in problem]
        if not all(map(math.isfinite, scores)):
            raise FloatingPointError("diverged in its last step: some scores are NaN or infinite")
    except FloatingPointError as error:
        outcome["error"], held_out, scores = str(error), [], []
    columns: dict[str, list[Any]] = {
        "problem": [problem.id for problem in held_out for _ in problem.grades],
        "hypothesis": [index for problem in held_out for index in range(len(problem.grades))],
        "grade": [float(grade) for problem in held_out for grade in problem.grades],
        "score": scores,
    }
    return Finished(fit=fit, outcome=outcome | {"seconds": time.perf_counter() - start}, scores=columns)


def _progress_reporter(fit: Fit) -> Callable[[int, int], None]:
    part = f"final, seed {fit.seed}" if fit.fold is None else f"trial {fit.trial}, fold {fit.fold}"
    first, last = 0.0, -math.inf

    def on_step(step: int, steps: int) -> None:
        nonlocal first, last
        now = time.monotonic()
        first = first or now
        if now - last >= REPORT_SECONDS:
            last = now
            report = {"fit": fit.id, "name": f"{fit.recipe.loss}, {part}", "final": fit.fold is None}
            pace = (now - first) / (step - 1) if step > 1 else None  # the first step includes loading
            ray.train.report(report | {"step": step, "steps": steps, "step_seconds": pace})

    return on_step
