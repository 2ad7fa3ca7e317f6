"""The gap that a planned study could detect."""

from analysis.text.wording import count
from analysis.verdicts.intervals import Estimate, SeedSpread

# The share of the test groups on which two runs are assumed to disagree, and the part of it that no seed changes.
# The recorded COPA studies have 9% to 15%, and up to 1%.
DISAGREEMENT = 0.15
LASTING = 0.02


def detectable_points(groups: int, seeds: int) -> float:
    """What the verdict would find four times in five, with the seeds paired and no search."""
    noise = (DISAGREEMENT - LASTING) / (groups * seeds)
    spread = SeedSpread(variance=noise, noise=noise, seeds=seeds)
    expected = Estimate(value=0, groups=groups, problem_variance=LASTING / groups + noise, seed_spreads=[spread])
    return 100 * expected.detectable(tests=1)


def describe_power(groups: int, seeds: int, trials: int) -> str:
    if seeds < 2 or groups < 2:
        return "no verdict, which needs two seeds and two groups of test problems"
    points = detectable_points(groups, seeds)
    gap = f"a gap of roughly {points:.2g} points" if points < 50 else "next to no gap"
    search = "; the search's luck adds to that gap" if trials > 1 else ""
    assumed = f"two runs disagree on {DISAGREEMENT:.0%} of the groups, and on {LASTING:.0%} whatever the seed"
    return (
        f"with {count(seeds, 'seed')}, a test split of {count(groups, 'group')} can detect {gap} four times in five,\n"
        f"assuming that {assumed}{search}"
    )
