"""The table of the measures that get a verdict."""

import math
from dataclasses import dataclass, replace
from typing import Literal

from analysis.measures.accuracy import pairs_right, top_credit
from analysis.measures.agreement import (
    js_distance,
    ndcg,
    pearson_across,
    reciprocal_rank,
    spearman_across,
    spearman_within,
    top_probability,
)
from analysis.measures.calibration import confidence
from analysis.measures.kinds import Kind, Overall, PairTotal, PerPair, PerProblem, PerVotedProblem, Scaled
from analysis.measures.pairs import pair_brier, pair_nll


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
    # What the data must have. With only two hypotheses or grades, some measures would add nothing to accuracy.
    needs: Literal["many hypotheses", "many grades", "votes"] | None = None
    only_if_searched: bool = False  # it rewards accuracy and calibration at once, so its verdict says little
    heading: str = ""  # of its column in the table of agreement with the grades, if it has one
    is_a_merit: bool = True  # otherwise it only describes the scores, and neither end is better
    # What scaled scores expect of it. That varies far less in validation, so the search's luck is taken from this.
    expected: Kind | None = None

    @property
    def unit(self) -> str:
        return " points" if self.in_points else ""

    @property
    def axis_unit(self) -> str:
        return " (%)" if self.in_points else ""

    @property
    def scale(self) -> int:
        """What a value is multiplied by when it is shown."""
        return 100 if self.in_points else 1

    @property
    def places(self) -> int:
        return 1 if self.in_points else 3

    @property
    def sign(self) -> int:
        """What to multiply a value by, so that higher is better."""
        return 1 if self.higher_is_better else -1

    @property
    def widest(self) -> float:
        """The largest that a difference can be."""
        return self.highest - self.lowest

    def describe(self, value: float) -> str:
        return self.amount(value) + ("%" if self.in_points else "")

    def amount(self, value: float, sign: str = "", places: int | None = None) -> str:
        return f"{self.scale * value:{sign}z.{places or self.places}f}"


def _of_calibration(label: str, kind: Kind) -> Metric:
    return Metric(label, kind, higher_is_better=False, in_points=False, of_calibration=True, highest=math.inf)


def _of_votes(label: str, kind: Kind) -> Metric:
    return replace(_of_calibration(label, kind), needs="votes", highest=math.sqrt(math.log(2)))


CONFIDENCE = PerPair(lambda gaps, _: confidence(gaps))
METRICS = {
    "pair_accuracy": Metric("pair accuracy", PairTotal(pairs_right), expected=Scaled(CONFIDENCE)),
    "accuracy": Metric("accuracy", PerProblem(top_credit), expected=Scaled(PerProblem(top_probability))),
    "calibration_loss": replace(
        _of_calibration("calibration loss", Scaled(PerPair(pair_nll), gain=True)), lowest=-math.inf
    ),
    "confidence": Metric("mean confidence", CONFIDENCE, of_calibration=True, lowest=0.5, is_a_merit=False),
    "scaled_nll": _of_calibration("scaled NLL", Scaled(PerPair(pair_nll))),
    "spearman": Metric(
        "rank correlation within premises",
        PerProblem(spearman_within),
        lowest=-1,
        needs="many hypotheses",
        heading="Spearman within",
    ),
    "spearman_across": Metric(
        "rank correlation across premises",
        Overall(spearman_across),
        lowest=-1,
        needs="many grades",
        heading="Spearman across",
    ),
    "pearson_across": Metric(
        "linear correlation across premises",
        Overall(pearson_across),
        lowest=-1,
        needs="many grades",
        heading="Pearson across",
    ),
    "ndcg": Metric("NDCG", PerProblem(ndcg), needs="many hypotheses", heading="NDCG"),
    "mrr": Metric("MRR", PerProblem(reciprocal_rank), needs="many hypotheses", heading="MRR"),
    "nll": replace(_of_calibration("NLL", PerPair(pair_nll)), only_if_searched=True),
    "brier": replace(_of_calibration("Brier score", PerPair(pair_brier)), highest=1, only_if_searched=True),
    "js_distance": _of_votes("distance from the votes", PerVotedProblem(js_distance)),
    "scaled_js_distance": _of_votes("scaled distance from the votes", Scaled(PerVotedProblem(js_distance))),
}

MERITS = [name for name, metric in METRICS.items() if metric.is_a_merit]
# A search can go by a mean, raw or scaled. A constant scorer would win by ECE or calibration loss.
SEARCHABLE = [name for name in MERITS if name != "calibration_loss" and not isinstance(METRICS[name].kind, Overall)]
# An answer can go by any merit that always gets a verdict.
PRIMARY = [name for name in MERITS if not METRICS[name].only_if_searched]
