"""The kinds of measure, by what their function takes. The kind decides how a measure's interval is worked out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.measures.pairs import Floats, Indices, Pairs, calibration_pairs, count_pairs

OfProblems = Callable[[Indices, Floats, Floats], Floats]


class Judgments(NamedTuple):
    """What is known of each hypothesis. Problems are numbered from zero."""

    problem: Indices
    grade: Floats
    votes: Floats | None = None


class Parts(NamedTuple):
    """A mean's parts. Each belongs to a problem, and is the sum of so many values."""

    problem: Indices
    sums: Floats
    counts: Floats


@dataclass(frozen=True)
class PerProblem:
    """A mean over the problems that have two grades. The function takes each hypothesis's problem, grade and score."""

    function: OfProblems

    def parts(self, judgments: Judgments, score: Floats) -> Parts:
        problem, grade, _ = judgments
        is_ranked = count_pairs(problem, grade) > 0
        kept = is_ranked[problem]
        if not kept.any():
            return Parts(problem[kept], score[kept], score[kept])
        values = self.function((is_ranked.cumsum() - 1)[problem[kept]], grade[kept], score[kept])
        return Parts(np.flatnonzero(is_ranked), values, np.ones(len(values)))


@dataclass(frozen=True)
class PairTotal:
    """An exact mean over ordered pairs. The function takes what a `PerProblem` does, and gives each problem's sum."""

    function: OfProblems

    def parts(self, judgments: Judgments, score: Floats) -> Parts:
        counts = count_pairs(judgments.problem, judgments.grade)
        return Parts(np.arange(len(counts)), self.function(judgments.problem, judgments.grade, score), counts)


@dataclass(frozen=True)
class PerPair:
    """A mean over pairs, of which very many are sampled. The function takes their gaps and targets."""

    function: Callable[[Floats, Floats], Floats]

    def parts(self, judgments: Judgments, score: Floats) -> Parts:
        return self.of_pairs(calibration_pairs(*judgments), judgments.problem, score)

    def of_pairs(self, pairs: Pairs, problem: Indices, score: Floats) -> Parts:
        values = self.function(pairs.gaps(score), pairs.target)
        return Parts(problem[pairs.first], values, np.ones(len(values)))


@dataclass(frozen=True)
class PerVotedProblem:
    """A mean over problems. The function takes each hypothesis's problem, votes and score."""

    function: OfProblems

    def parts(self, judgments: Judgments, score: Floats) -> Parts:
        assert judgments.votes is not None
        values = self.function(judgments.problem, judgments.votes, score)
        return Parts(np.arange(len(values)), values, np.ones(len(values)))


Mean = PerProblem | PairTotal | PerPair | PerVotedProblem


@dataclass(frozen=True)
class Scaled:
    """A mean, of the scores as a temperature has scaled them. As a `gain`, it is the raw mean minus that."""

    mean: Mean
    gain: bool = False


@dataclass(frozen=True)
class Overall:
    """A measure of all graded hypotheses at once, which is resampled.

    The function takes their groups, grades and scores. It gives the measure as a function of each group's weight.
    """

    function: Callable[[Indices, Floats, Floats], Callable[[Floats], float]]


Kind = Mean | Scaled | Overall
