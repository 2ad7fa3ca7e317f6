"""Whether one system is better than another, given an estimate of their difference."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal

import numpy as np

from analysis.measures.metrics import METRICS
from analysis.measures.samples import Term
from analysis.verdicts.intervals import ALPHA, ROUNDING, Estimate, holm, holm_levels
from analysis.verdicts.needs import Luck, Needs, find_needs, largest_source, seeds_could_settle

Verdict = Literal["better", "worse", "inconclusive"]

# Two scorers that learned nothing are alike whatever their losses, so from this share on, likeness says little.
TOO_MANY_COLLAPSED = 0.2
MOSTLY_COLLAPSED = 0.5
MOST_PLACES = 6


class Outcome(StrEnum):
    """The one word for how a system stands to another, in every sentence and table."""

    BETTER = "better"
    WORSE = "worse"
    SHARPER = "sharper"  # of mean confidence, which is no merit
    SOFTER = "softer"
    EQUIVALENT = "equivalent"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """System a against system b on one measure, as they were tuned. docs/formats.md describes most of the fields.

    `whatever_the_search` is the same comparison with the search's luck, and so speaks of the losses themselves.
    """

    a: str
    b: str
    metric: str
    means: tuple[float, float]  # on the problems that they share
    difference: float
    estimate: Estimate | None  # one seed or one group gives none, and so nothing that `judge` fills in
    search_luck: Term | None = None  # None if neither was searched
    problems: int
    paired: bool
    limited_by: Luck
    tolerance: float  # as a fraction, like the difference
    looks: int = 1
    collapsed: float = 0.0  # the share of the seeds, for the system with more

    verdict: Verdict = "inconclusive"  # on a measure that is no merit, "better" only means higher
    interval: tuple[float, float] | None = None
    p: float | None = None
    level: float = ALPHA  # of its own test, after all corrections
    detectable: float | None = None
    equivalent: bool | None = None
    gain_ruled_out: str | None = None
    needs: Needs | None = None
    wants_seeds: bool = False  # it is open, and more seeds could settle it
    whatever_the_search: "Comparison | None" = None

    @property
    def label(self) -> str:
        return f"{self.a} \N{MINUS SIGN} {self.b}"

    @property
    def outcome(self) -> Outcome:
        return self.outcome_for(self.a)

    def outcome_for(self, system: str) -> Outcome:
        """How one of its two systems stands to the other."""
        if not self.winner:
            return Outcome.EQUIVALENT if self.equivalent else Outcome.INCONCLUSIVE
        if METRICS[self.metric].is_a_merit:
            return Outcome.BETTER if system == self.winner else Outcome.WORSE
        return Outcome.SHARPER if system == self.winner else Outcome.SOFTER

    @property
    def places(self) -> int:
        """The fewest decimal places that leave each end of the interval on its side of zero and of the tolerance."""
        measure = METRICS[self.metric]
        ends = measure.scale * np.array(self.interval or [])[:, None]
        marks = measure.scale * self.tolerance * np.array([-1, 0, 1] if measure.in_points else [0])
        sides = np.sign((ends - marks).round(MOST_PLACES))
        for places in range(measure.places, MOST_PLACES):
            if (np.sign((ends.round(places) - marks).round(MOST_PLACES)) == sides).all():
                return places
        return MOST_PLACES

    @property
    def winner(self) -> str | None:
        return {"better": self.a, "worse": self.b}.get(self.verdict)

    @property
    def loser(self) -> str | None:
        return {"better": self.b, "worse": self.a}.get(self.verdict)

    @property
    def is_settled(self) -> bool:
        return bool(self.loser or self.equivalent)

    @property
    def is_of_recipes_only(self) -> bool:
        """Whether it shows something that the search's luck could undo."""
        wider = self.whatever_the_search
        if not wider:
            return False
        if self.loser:
            return not wider.loser
        if self.equivalent:
            return not wider.equivalent
        return self.gain_ruled_out != wider.gain_ruled_out and self.gain_ruled_out is not None

    @property
    def is_close(self) -> bool:
        """Whether the interval lies within the tolerance."""
        if not METRICS[self.metric].in_points or not self.interval:
            return False
        low, high = self.interval
        return -self.tolerance <= low and high <= self.tolerance

    def involves(self, system: str) -> bool:
        return system in (self.a, self.b)

    def mean_of(self, system: str) -> float:
        return self.means[system == self.b]

    def rival_of(self, system: str) -> str:
        return self.b if system == self.a else self.a

    def with_search_luck(self) -> "Comparison":
        """The comparison whose estimate has the search's luck too, as yet without a verdict."""
        if not self.search_luck:
            return self
        estimate = self.estimate and replace(self.estimate, search=self.search_luck)
        return replace(self, estimate=estimate, search_luck=None)


def among(names: Collection[str], comparisons: Sequence[Comparison]) -> list[Comparison]:
    """Those between two of these systems."""
    return [comparison for comparison in comparisons if comparison.a in names and comparison.b in names]


def has_beaten_all(system: str, comparisons: Sequence[Comparison], *, systems: int) -> bool:
    """Whether one of so many systems has won against every other. The comparisons are on one measure."""
    return sum(comparison.winner == system for comparison in comparisons) == systems - 1


def judge(family: Sequence[Comparison], passed_over: int = 0) -> list[Comparison]:
    """Gives both verdicts to comparisons on one measure. They are corrected for each other, and for the looks.

    `passed_over` counts the pairs that belong to the family, but were not compared.
    """
    as_tuned = _test_together(family, passed_over)
    with_luck = _test_together([comparison.with_search_luck() for comparison in family], passed_over)
    judged = []
    for narrow, wide in zip(as_tuned, with_luck, strict=True):
        comparison = _with_outlook(_decide(narrow))
        if narrow.search_luck:
            comparison = replace(comparison, whatever_the_search=_decide(_at_least_as_wide(wide, narrow)))
        judged.append(comparison)
    return judged


def _test_together(family: Sequence[Comparison], passed_over: int) -> list[Comparison]:
    """Each with its corrected p, its level and its interval."""
    looks = max((comparison.looks for comparison in family), default=1)
    raw = [comparison.estimate.p for comparison in family if comparison.estimate] + [1.0] * passed_over
    corrected = zip(holm(raw), holm_levels(raw, ALPHA / looks), strict=True)
    tested = []
    for comparison in family:
        if comparison.estimate:
            p, level = next(corrected)
            interval = comparison.estimate.interval(level)
            comparison = replace(comparison, looks=looks, p=min(1.0, looks * p), level=level, interval=interval)
        tested.append(comparison)
    return tested


def _at_least_as_wide(wide: Comparison, narrow: Comparison) -> Comparison:
    """One more term can add degrees of freedom, and so narrow an interval. More luck must never show more."""
    if not wide.interval or not narrow.interval:
        return wide
    ends = [*wide.interval, *narrow.interval]
    return replace(wide, interval=(min(ends), max(ends)), p=max(wide.p or 0, narrow.p or 0))


def _decide(comparison: Comparison) -> Comparison:
    """A tested comparison, with what its interval says."""
    estimate, measure = comparison.estimate, METRICS[comparison.metric]
    if not estimate or not comparison.interval or comparison.p is None:
        return comparison
    verdict: Verdict = "inconclusive"
    if comparison.p < ALPHA:
        verdict = "better" if (estimate.value > 0) == measure.higher_is_better else "worse"
    detectable = min(estimate.detectable(comparison.level), measure.widest)
    comparison = replace(comparison, verdict=verdict, detectable=detectable, limited_by=largest_source(estimate))
    if not measure.in_points or comparison.collapsed >= TOO_MANY_COLLAPSED:
        return comparison
    comparison = replace(comparison, equivalent=comparison.is_close)
    if comparison.is_settled or not measure.is_a_merit:
        return comparison
    return replace(comparison, gain_ruled_out=_cannot_lead(comparison))


def _cannot_lead(comparison: Comparison) -> str | None:
    """The system that the interval keeps from leading by the tolerance."""
    assert comparison.interval
    low, high = comparison.interval
    if high <= comparison.tolerance:
        return comparison.a
    return comparison.b if low >= -comparison.tolerance else None


def _with_outlook(comparison: Comparison) -> Comparison:
    """If it is open: whether more seeds could settle it, and what it would take."""
    estimate, measure, level = comparison.estimate, METRICS[comparison.metric], comparison.level
    if not estimate:
        return replace(comparison, wants_seeds=comparison.limited_by == "seeds")
    if comparison.is_settled or not measure.is_a_merit:
        return comparison
    if comparison.is_close:  # only the share of collapsed seeds stands in the way, and more seeds may lower it
        return replace(comparison, wants_seeds=comparison.collapsed < MOSTLY_COLLAPSED)
    if estimate.error < ROUNDING:
        return comparison
    tolerance = comparison.tolerance if measure.in_points else 0  # other measures can only be told from zero
    wants_seeds = bool(estimate.seed_spreads) and seeds_could_settle(estimate, tolerance=tolerance, alpha=level)
    at_one_more_look = level * comparison.looks / (comparison.looks + 1)
    needs = find_needs(estimate, tolerance=tolerance, alpha=at_one_more_look, problems=comparison.problems)
    is_in_vain = needs and needs.seeds_suffice and not wants_seeds
    return replace(comparison, wants_seeds=wants_seeds, needs=None if is_in_vain else needs)
