"""One fit, from its problems to its scores and weights. Nothing here knows of Ray."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

import trainables
from analysis.measures.accuracy import pairs_right
from analysis.measures.pairs import count_pairs
from analysis.record.schema import Outcome, Phase
from study.memory import release_freed_memory
from study.record.candidates import Candidate
from study.record.protocol import Fit
from study.record.store import Finished, score_columns
from trainables.problem import Problem
from trainables.scorers.scorer import Scorer
from trainables.shared.hardware import choose_device, device_name
from trainables.training.features import SharedFeatures
from trainables.training.parallel import Wrap, shared_score


def run_fit(
    fit: Fit,
    train: Sequence[Problem],
    held_out: Mapping[str, Sequence[Problem]],
    *,
    best: Candidate | None = None,
    averaged: bool = False,
    examples: Sequence[Problem] = (),
    on_step: Callable[[int, int], None] | None = None,
    on_batch: Callable[[], None] = lambda: None,
    ddp: Wrap | None = None,
    features: SharedFeatures | None = None,
) -> Finished:
    """Trains on `train`, and scores each test set of `held_out`.

    Outside the search it scores the `examples` too, and brings its weights along if they are to be `averaged`, or else
    if they beat the `best` so far. An average is only scored.
    The search scores in the training's precision, and all else in fp32.
    `on_step`, `on_batch`, `ddp` and `features` are as for `trainables.fit`.
    """
    release_freed_memory()
    start = time.perf_counter()
    facts: dict[str, Any] = {"error": None, "device": device_name(choose_device()), "threads": torch.get_num_threads()}
    problems = [problem for test in held_out.values() for problem in test]
    by_epoch = []

    def outcome(**more: Any) -> Outcome:
        return Outcome(**facts | more, seconds=time.perf_counter() - start)

    def score(scorer: Scorer) -> list[float]:
        precision = scorer.history.precision if fit.phase is Phase.SEARCH else "fp32"
        with scorer.model.register_forward_hook(lambda *_: on_batch()):
            scored = shared_score(scorer, problems, precision) if ddp else scorer.score(problems, precision=precision)
        return [float(score) for problem in scored for score in problem]

    def validate(scorer: Scorer) -> None:
        by_epoch.append(_pair_accuracy(problems, score(scorer)))

    # An average's backbone is the mean of its parents, and needs no training.
    recipe = replace(fit.recipe, epochs=0) if fit.phase is Phase.AVERAGE else fit.recipe
    try:
        scorer = trainables.fit(
            recipe,
            train,
            fit.draw,
            revision=fit.revision,
            on_step=on_step,
            on_batch=on_batch,
            on_epoch=validate if fit.phase is Phase.SEARCH else None,
            ddp=ddp,
            features=features,
        )
        facts |= _history(scorer)
        scores = score(scorer)
        if not all(map(math.isfinite, scores)):
            raise FloatingPointError("diverged in its last step: some scores are NaN or infinite")
    except FloatingPointError as error:
        return Finished(fit=fit, outcome=outcome(error=str(error)))

    columns = score_columns(held_out, scores)
    if fit.phase is Phase.SEARCH:
        if fit.recipe.epochs:
            by_epoch.append(_pair_accuracy(problems, scores))
        return Finished(fit=fit, outcome=outcome(by_epoch=by_epoch), scores=columns)
    of_examples = [example.tolist() for example in scorer.score(examples)]
    collapsed = outcome().collapsed
    averaged = averaged and not collapsed
    is_best = best is None or Candidate(collapsed, fit.draw) < best
    weights = scorer.files() if averaged or is_best else {}
    ended = outcome(examples=of_examples, last_layer=scorer.last_layer)
    return Finished(fit=fit, outcome=ended, scores=columns, weights=weights, averaged=averaged)


def _history(scorer: Scorer) -> dict[str, Any]:
    """What a fit's record keeps of how it went."""
    history = scorer.history
    if not history.curve:
        return {"turned": history.turned, "ranks_backwards": history.ranks_backwards}
    return {"curve": history.curve, "train_pair_accuracy": history.train_pair_accuracy, "precision": history.precision}


def _pair_accuracy(problems: Sequence[Problem], scores: Sequence[float]) -> float:
    problem = np.repeat(np.arange(len(problems)), [len(each.grades) for each in problems])
    grade = np.array([grade for each in problems for grade in each.grades], dtype=float)
    right, pairs = pairs_right(problem, grade, np.nan_to_num(scores)).sum(), count_pairs(problem, grade).sum()
    return float(right / max(1, pairs))
