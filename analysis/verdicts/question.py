"""What is asked: the measure that the answer goes by, and how close two systems must be to count as equivalent."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from trainables.shared.errors import InputError

if TYPE_CHECKING:  # the commands' options import this module, and --help must answer at once
    from analysis.verdicts.systems import SystemScores

TOLERANCE = 2.0  # points


@dataclass(frozen=True, kw_only=True)
class Question:
    """What a report is asked. Without a baseline, every pair of a study's systems is compared."""

    metric: str | None = None  # by default, the data decides
    tolerance: float = TOLERANCE
    baseline: str | None = None

    def __post_init__(self) -> None:
        if not 0 < self.tolerance < 100:
            raise InputError(f"the tolerance must be above 0 and below 100 points, not {self.tolerance:g}")

    def choose_metric(self, systems: "Sequence[SystemScores]") -> str:
        """The measure that was asked for. Else pair accuracy, or for multiple choice accuracy, as its users report."""
        if self.metric is None:
            has_choices = any(system.has_many_hypotheses for system in systems)
            is_multiple_choice = has_choices and all(system.has_one_right_answer for system in systems)
            has_only_outcomes = any(system.outcomes_only for system in systems)
            return "accuracy" if is_multiple_choice or has_only_outcomes else "pair_accuracy"
        for system in systems:
            if self.metric not in system.primary_metrics:
                suitable = ", ".join(system.primary_metrics)
                raise InputError(
                    f"the answer cannot go by {self.metric}; the measures that suit {system.name} are {suitable}"
                )
        return self.metric
