"""The measures that get a verdict, and those that a search can maximise."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from analysis.measures.accuracy import pair_credit, top_credit
from analysis.measures.agreement import ndcg, reciprocal_rank, spearman_within
from analysis.measures.pairs import Floats, Indices, ordered_pairs


class Metric(NamedTuple):
    label: str
    higher_is_better: bool = True
    in_points: bool = True  # it is shown times 100, and judged against the tolerance
    of_calibration: bool = False
    lowest: float = 0.0
    highest: float = 1.0

    @property
    def unit(self) -> str:
        return " points" if self.in_points else ""

    def amount(self, value: float, sign: str = "") -> str:
        return f"{100 * value:{sign}z.1f}" if self.in_points else f"{value:{sign}z.3f}"


def _of_calibration(label: str, lowest: float) -> Metric:
    return Metric(label, higher_is_better=False, in_points=False, of_calibration=True, lowest=lowest, highest=np.inf)


# The primary one comes first.
METRICS = {
    "pair_accuracy": Metric("pair accuracy"),
    "accuracy": Metric("accuracy"),
    "calibration_loss": _of_calibration("calibration loss", lowest=-np.inf),
    "scaled_nll": _of_calibration("scaled NLL", lowest=0),
    "spearman": Metric("rank correlation within premises", lowest=-1),
    "spearman_across": Metric("rank correlation across premises", lowest=-1),
    "ndcg": Metric("NDCG"),
    "mrr": Metric("MRR"),
}
# Those within a premise need more than two hypotheses to add anything, and the one across more than two grades.
GRADED = ("spearman", "spearman_across", "ndcg", "mrr")

PER_PROBLEM: dict[str, Callable[[Indices, Floats, Floats], Floats]] = {
    "accuracy": top_credit,
    "spearman": spearman_within,
    "ndcg": ndcg,
    "mrr": reciprocal_rank,
}
SEARCHABLE = ("pair_accuracy", *PER_PROBLEM)


def search_value(fits: Sequence[pa.Table], metric: str) -> float:
    """A measure of several fits' scores together. Over a trial's folds, this is the trial's value."""
    credits = []
    for fit in fits:
        problem = fit["problem"].combine_chunks().dictionary_encode().indices.to_numpy().astype(np.intp)
        credits.append(credit(metric, problem, fit["grade"].to_numpy(), fit["score"].to_numpy().astype(float)))
    return float(np.concatenate(credits).mean())


def credit(metric: str, problem: Indices, grade: Floats, score: Floats) -> Floats:
    """What each problem earns, or for pair accuracy each pair."""
    if metric in PER_PROBLEM:
        return PER_PROBLEM[metric](problem, grade, score)
    better, worse = ordered_pairs(problem, grade)
    return pair_credit(score[better] - score[worse])
