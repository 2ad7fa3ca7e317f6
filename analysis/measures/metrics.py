"""The table of the measures that get a verdict."""

import math
from dataclasses import dataclass
from typing import Literal

from analysis.measures.accuracy import top_credit
from analysis.measures.agreement import ndcg, reciprocal_rank, spearman_across, spearman_within
from analysis.measures.kinds import Kind, Overall, PerPair, PerProblem, PerScaledPair
from analysis.measures.pairs import pair_credit, pair_nll


@dataclass(frozen=True)
class Metric:
    """A measure, and all that a search, a verdict and a report need to know of it."""

    label: str
    kind: Kind
    higher_is_better: bool = True
    in_points: bool = True  # it is shown times 100, and judged against the tolerance
    of_calibration: bool = False  # it takes gaps as log-odds
    lowest: float = 0.0
    highest: float = 1.0
    # Data without more than two of these is not measured by it, since it would add nothing to accuracy.
    needs_many: Literal["hypotheses", "grades"] | None = None
    heading: str = ""  # of its column in the table of agreement with the grades, if it has one

    @property
    def unit(self) -> str:
        return " points" if self.in_points else ""

    def amount(self, value: float, sign: str = "") -> str:
        return f"{100 * value:{sign}z.1f}" if self.in_points else f"{value:{sign}z.3f}"


def _of_calibration(label: str, kind: Kind, lowest: float) -> Metric:
    return Metric(
        label, kind, higher_is_better=False, in_points=False, of_calibration=True, lowest=lowest, highest=math.inf
    )


# The primary one comes first.
METRICS = {
    "pair_accuracy": Metric("pair accuracy", PerPair(pair_credit)),
    "accuracy": Metric("accuracy", PerProblem(top_credit)),
    "calibration_loss": _of_calibration(
        "calibration loss", PerScaledPair(lambda raw, scaled: pair_nll(raw) - pair_nll(scaled)), lowest=-math.inf
    ),
    "scaled_nll": _of_calibration("scaled NLL", PerScaledPair(lambda raw, scaled: pair_nll(scaled)), lowest=0),
    "spearman": Metric(
        "rank correlation within premises",
        PerProblem(spearman_within),
        lowest=-1,
        needs_many="hypotheses",
        heading="Spearman within",
    ),
    "spearman_across": Metric(
        "rank correlation across premises",
        Overall(spearman_across),
        lowest=-1,
        needs_many="grades",
        heading="Spearman across",
    ),
    "ndcg": Metric("NDCG", PerProblem(ndcg), needs_many="hypotheses", heading="NDCG"),
    "mrr": Metric("MRR", PerProblem(reciprocal_rank), needs_many="hypotheses", heading="MRR"),
}

# A search can maximise a mean that needs no temperature.
SEARCHABLE = {
    name: metric.kind
    for name, metric in METRICS.items()
    if isinstance(metric.kind, PerProblem | PerPair) and metric.higher_is_better
}
