"""A trial's value, and which trial wins. The search and the report both go by this."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from analysis.measures.metrics import SEARCHABLE
from analysis.record.schema import StoredFit, TrialState


class Contender(NamedTuple):
    """A complete trial."""

    loss: str
    trial: int
    params: Mapping[str, Any]
    value: float


def trial_value(folds: Sequence[StoredFit | None], metric: str) -> float | None:
    """A measure of all the folds' scores together. It is NaN if one failed, and else None while one is missing."""
    stored = [fit for fit in folds if fit is not None]
    if any(fit.record.error for fit in stored):
        return math.nan
    if len(stored) < len(folds):
        return None
    credits = []
    for _, scores in stored:
        problem = scores["problem"].combine_chunks().dictionary_encode().indices.to_numpy().astype(np.intp)
        grade, score = scores["grade"].to_numpy(), scores["score"].to_numpy().astype(float)
        credits.append(SEARCHABLE[metric].of_rows(problem, grade, score))
    return float(np.concatenate(credits).mean())


def trial_state(value: float | None) -> TrialState:
    if value is None:
        return TrialState.UNFINISHED
    return TrialState.FAILED if math.isnan(value) else TrialState.COMPLETE


def find_winners(trials: Iterable[tuple[str, int, Mapping[str, Any], float | None]]) -> dict[str, Contender]:
    """Each loss's best complete trial, with the best of all first. The earlier trial wins a tie.

    Each trial is given by a contender's fields, with the value that `trial_value` gives.
    """
    contenders = [
        Contender(loss, trial, params, value)
        for loss, trial, params, value in trials
        if value is not None and not math.isnan(value)
    ]
    winners: dict[str, Contender] = {}
    for contender in sorted(contenders, key=lambda contender: (-contender.value, contender.trial)):
        winners.setdefault(contender.loss, contender)
    return winners
