"""What limits an open comparison, and what would settle it."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple

from analysis.verdicts.intervals import ROUNDING, Estimate, SeedSpread

Luck = Literal["problems", "seeds", "search", "test sets"]

MOST_SEEDS = 1000
MOST_GROWTH = 10_000  # of the test split
DRIFT = 2  # how far more seeds may yet move a difference, in standard errors of what they would average out


class Needs(NamedTuple):
    """A study that would detect `gap` four times in five. What can stay as it is, is None, and both if none will do."""

    gap: float
    seeds: int | None = None
    problems: int | None = None

    @property
    def seeds_suffice(self) -> bool:
        return bool(self.seeds) and not self.problems


def largest_source(estimate: Estimate) -> Luck:
    """Where most of the variance comes from."""
    variances: dict[Luck, float] = {
        "problems": estimate.lasting_variance,
        "seeds": estimate.seed_variance,
        "search": estimate.search.variance,
    }
    return max(variances, key=variances.__getitem__)


def seeds_could_settle(estimate: Estimate, *, tolerance: float, alpha: float) -> bool:
    """Whether endless seeds could leave an interval that excludes zero, or lies within the tolerance."""
    endless = _grown(estimate, MOST_SEEDS, estimate.groups)
    narrowest = replace(endless, value=0).interval(alpha)[1]
    drift = DRIFT * math.sqrt(max(0, estimate.error**2 - endless.error**2))
    smallest, largest = max(0, abs(estimate.value) - drift), abs(estimate.value) + drift
    return largest > narrowest or smallest + narrowest <= tolerance


def find_needs(estimate: Estimate, *, tolerance: float, alpha: float, problems: int) -> Needs | None:
    """What would settle a comparison: more seeds, or else more test problems, or else both. None if it has enough."""
    gap = tolerance
    if not tolerance or estimate.detectable(alpha) <= gap:
        # The difference must be told from zero or from the tolerance, whichever is the farther.
        gap = max(abs(estimate.value), tolerance - abs(estimate.value))
    if gap < ROUNDING or estimate.detectable(alpha) <= gap:
        return None

    cautious = _cautious(estimate)

    def is_enough(seeds: int, groups: int) -> bool:
        return _grown(cautious, seeds, groups).detectable(alpha) <= gap

    def as_problems(groups: int) -> int:
        return _round_up(problems * groups / estimate.groups)

    seeds = min((spread.seeds for spread in estimate.seed_spreads), default=1)
    more_seeds = range(seeds + 1, MOST_SEEDS + 1)
    more_groups = range(estimate.groups + 1, estimate.groups * MOST_GROWTH)
    enough_seeds = _first(more_seeds, lambda n: is_enough(n, estimate.groups))
    if enough_seeds:
        return Needs(gap, seeds=enough_seeds)
    enough_groups = _first(more_groups, lambda n: is_enough(seeds, n))
    if enough_groups:
        return Needs(gap, problems=as_problems(enough_groups))
    enough_seeds = _first(more_seeds, lambda n: is_enough(n, estimate.groups * n // seeds))
    if enough_seeds:
        return Needs(gap, seeds=enough_seeds, problems=as_problems(estimate.groups * enough_seeds // seeds))
    return Needs(gap)


def _cautious(estimate: Estimate) -> Estimate:
    """The estimate with each variance one standard error higher. Sized by the plain one, a study often falls short."""

    def raised(variance: float, freedom: int) -> float:
        return variance * (1 + math.sqrt(2 / freedom))

    spreads = [spread._replace(variance=raised(spread.variance, spread.freedom)) for spread in estimate.seed_spreads]
    return replace(
        estimate, problem_variance=raised(estimate.problem_variance, estimate.groups - 1), seed_spreads=spreads
    )


def _grown(estimate: Estimate, seeds: int, groups: int) -> Estimate:
    """The estimate to expect from at least so many seeds, on so many test groups."""
    by_groups = estimate.groups / groups
    spreads = []
    for spread in estimate.seed_spreads:
        by_seeds = min(1, spread.seeds / seeds)
        noise = spread.noise * by_seeds * by_groups
        on_all_problems = max(0.0, spread.variance - spread.noise) * by_seeds
        spreads.append(SeedSpread(on_all_problems + noise, noise, max(seeds, spread.seeds), spread.folds))
    of_problems = estimate.lasting_variance * by_groups + sum(spread.noise for spread in spreads)
    return replace(estimate, groups=groups, problem_variance=of_problems, seed_spreads=spreads)


def _first(sizes: range, is_enough: Callable[[int], bool]) -> int | None:
    position = bisect_left(sizes, True, key=is_enough)
    return sizes[position] if position < len(sizes) else None


def _round_up(number: float) -> int:
    """To two significant digits."""
    step = int(10 ** max(0, math.floor(math.log10(number)) - 1))
    return math.ceil(number / step) * step
