"""The kinds of measure, by what their function takes. The kind decides how a measure's interval is worked out."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.measures.pairs import Floats, Indices, pair_gaps


@dataclass(frozen=True)
class PerProblem:
    """A mean over problems. The function takes each hypothesis's problem number, grade and score."""

    function: Callable[[Indices, Floats, Floats], Floats]

    def of_rows(self, problem: Indices, grade: Floats, score: Floats) -> Floats:
        return self.function(problem, grade, score)


@dataclass(frozen=True)
class PerPair:
    """A mean over ordered pairs. The function takes their gaps."""

    function: Callable[[Floats], Floats]

    def of_rows(self, problem: Indices, grade: Floats, score: Floats) -> Floats:
        return self.function(pair_gaps(problem, grade, score))


@dataclass(frozen=True)
class PerScaledPair:
    """A mean over ordered pairs. The function takes their gaps, raw and then scaled by a temperature."""

    function: Callable[[Floats, Floats], Floats]


@dataclass(frozen=True)
class Overall:
    """A measure of all hypotheses at once, which is resampled.

    The function takes their grades and scores. It returns the measure as a function of how often each one counts.
    """

    function: Callable[[Floats, Floats], Callable[[Floats], float]]


Kind = PerProblem | PerPair | PerScaledPair | Overall
