"""A search: its trials, its winner and its luck. The searcher, the verdict and the simulations all go by this."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from analysis.measures.metrics import METRICS
from analysis.measures.pairs import Floats
from analysis.measures.samples import Term
from analysis.measures.scored import Scored
from trainables.system import System

RESAMPLES = 2000
DIGITS = 12  # values that differ only beyond these are tied


class TrialState(StrEnum):
    COMPLETE = "complete"
    FAILED = "failed"
    UNFINISHED = "unfinished"


@dataclass(frozen=True, kw_only=True, eq=False)
class Trial:
    """One choice of settings for a system. Once complete, it has the validation scores of all its folds."""

    system: str
    number: int
    params: Mapping[str, Any] = field(default_factory=dict)
    scored: Scored | None = None
    failed: bool = False
    _without: "dict[int, Trial]" = field(default_factory=dict, init=False, repr=False)

    @property
    def state(self) -> TrialState:
        if self.scored:
            return TrialState.COMPLETE
        return TrialState.FAILED if self.failed else TrialState.UNFINISHED

    def measure(self, metric: str) -> float:
        """Its validation value of a measure, or NaN unless it is complete."""
        return float(self.scored.by_seed(metric)[0]) if self.scored else np.nan

    def without(self, fold: int) -> "Trial":
        """The trial as the other folds show it."""
        if fold not in self._without:
            assert self.scored
            of_problem, _, folds = self.scored.grouping
            self._without[fold] = replace(self, scored=self.scored.only(folds[of_problem] != fold))
        return self._without[fold]


@dataclass(frozen=True, eq=False)
class Search:
    """The trials of a study or of one system, in the order that they were tried, and the measure that ranks them."""

    metric: str
    trials: Sequence[Trial]

    def of(self, system: str) -> "Search":
        """One system's part of the search."""
        return Search(self.metric, [trial for trial in self.trials if trial.system == system])

    @cached_property
    def complete(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.scored]

    def value(self, trial: Trial) -> float:
        """What the search goes by."""
        return trial.measure(self.metric)

    def best_first(self, trials: Iterable[Trial]) -> list[Trial]:
        """The rule for the winner: the best value, and in a tie the trial that is given first."""
        sign = METRICS[self.metric].sign
        return sorted(trials, key=lambda trial: -sign * round(self.value(trial), DIGITS))

    @cached_property
    def winners(self) -> dict[str, Trial]:
        """Each system's best trial, with the best of all first. A system with no complete trial has none."""
        winners: dict[str, Trial] = {}
        for trial in self.best_first(self.complete):
            winners.setdefault(trial.system, trial)
        return winners

    @property
    def has_tied_winners(self) -> bool:
        """Whether another system's winner did as well as the best of all."""
        values = [round(self.value(winner), DIGITS) for winner in self.winners.values()]
        return len(values) > 1 and values[0] == values[1]

    def winner_without(self, system: str, fold: int) -> Trial:
        """A system's best trial by the other folds' scores, so that no problem helps to choose what is tested on it."""
        trials = self.of(system).complete
        seen = [trial.without(fold) for trial in trials]
        return trials[seen.index(self.best_first(seen)[0])]

    def rank_systems(self, systems: Mapping[str, System]) -> list[str]:
        """The systems by their winners, and then any others as they are listed, with the trained ones first."""
        # Training must beat an untrained system, and not only draw with it.
        untrained_first = sorted(self.winners.values(), key=lambda winner: systems[winner.system].is_trained)
        validated = [winner.system for winner in self.best_first(untrained_first)]
        others = [name for name in systems if name not in validated]
        return validated + sorted(others, key=lambda name: not systems[name].is_trained)

    def has_luck(self, measure: str) -> bool:
        """Whether another trial could have won, and validation shows what that would do to a measure."""
        return sum(trial.scored.can_measure(measure) for trial in self.trials if trial.scored) > 1

    def redraw(self, measure: str) -> Floats:
        """What to expect of the winner on a measure, in each of many searches whose trials are drawn from these.

        Trials spread over the space, so no real search has only poor ones. Where a draw has none of the better half,
        the last of that half stands in.
        """
        ranked = self.best_first(self.complete)
        places = np.array([ranked.index(trial) for trial in self.complete])
        drawn = np.random.default_rng(0).integers(len(places), size=(RESAMPLES, len(places)))
        better_half = ranked[: max(2, math.ceil(len(ranked) / 2))]
        winners = places[drawn].min(axis=1).clip(max=len(better_half) - 1)
        values = np.concatenate([trial.scored.expected(measure) for trial in better_half if trial.scored])
        return np.asarray(values[winners])


def luck_of(searches: Iterable[Search], measure: str) -> Term | None:
    """How much the difference between two systems' winners depends on the trials that were drawn.

    `searches` has one for each of the two that was searched. None if no other trial could have won.
    """
    searches = [search for search in searches if search.has_luck(measure)]
    if not searches:
        return None
    winners = [search.redraw(measure) for search in searches]
    sizes = [len(search.complete) for search in searches]
    if len(searches) == 2 and sizes[0] == sizes[1]:  # the same positions were drawn for both
        variance = np.var(winners[0] - winners[1], ddof=1)
    else:
        variance = np.var(winners, axis=1, ddof=1).sum()
    return Term(float(variance), min(sizes) - 1)
