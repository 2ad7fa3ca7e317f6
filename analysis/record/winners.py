"""A trial's value, and which trial wins. The search and the report both go by this."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from analysis.measures.kinds import Judgments
from analysis.measures.metrics import METRICS, SEARCHABLE
from analysis.measures.pairs import Floats
from analysis.record.schema import StoredFit, TrialState
from trainables.system import System


class Contender(NamedTuple):
    """A complete trial."""

    system: str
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
    parts = [SEARCHABLE[metric].parts(*_as_arrays(fit.scores)) for fit in stored]
    sums, counts = np.concatenate([part.sums for part in parts]), np.concatenate([part.counts for part in parts])
    return float(sums.sum() / counts.sum()) if counts.any() else math.nan


def _as_arrays(scores: pa.Table) -> tuple[Judgments, Floats]:
    problem = scores["problem"].combine_chunks().dictionary_encode().indices.to_numpy().astype(np.intp)
    votes = scores["votes"].to_numpy() if "votes" in scores.column_names else None
    return Judgments(problem, scores["grade"].to_numpy(), votes), scores["score"].to_numpy().astype(float)


def trial_state(value: float | None) -> TrialState:
    if value is None:
        return TrialState.UNFINISHED
    return TrialState.FAILED if math.isnan(value) else TrialState.COMPLETE


def find_winners(
    trials: Iterable[tuple[str, int, Mapping[str, Any], float | None]], metric: str
) -> dict[str, Contender]:
    """Each system's best complete trial, with the best of all first. The earlier trial wins a tie.

    Each trial is given by a contender's fields, with the value that `trial_value` gives.
    """
    contenders = [
        Contender(system, trial, params, value)
        for system, trial, params, value in trials
        if value is not None and not math.isnan(value)
    ]
    winners: dict[str, Contender] = {}
    for contender in sorted(contenders, key=lambda each: (-METRICS[metric].sign * each.value, each.trial)):
        winners.setdefault(contender.system, contender)
    return winners


def best_first(systems: Mapping[str, System], winners: Mapping[str, Contender], metric: str) -> list[str]:
    """The systems as a study recommends them: by validation, or else the trained ones as they are listed."""
    # Training must beat an untrained system, and not only draw with it.
    ranked = sorted(
        winners.values(),
        key=lambda best: (-METRICS[metric].sign * best.value, systems[best.system].is_trained, best.trial),
    )
    trained_first = sorted(systems, key=lambda system: not systems[system].is_trained)
    return list(dict.fromkeys([*(best.system for best in ranked), *trained_first]))
