"""The gap that a planned study could detect."""

from typing import NamedTuple

from analysis.text.wording import count
from analysis.verdicts.intervals import ALPHA, SHARED_TRAINING, Estimate, SeedSpread
from study.record.looks import Looks

RECORDED_GROUPS = 500


class Noise(NamedTuple):
    """Why one seed's difference between two losses is not the true one: standard deviations, in points, on COPA."""

    problems: float  # the same under every seed
    seeds: float  # the same on every problem
    answers: float  # the rest, which is each answer's own luck


# As in the recorded studies paper-adamw and paper.
STEADY, UNSTEADY = Noise(0.12, 0.0, 1.31), Noise(0.32, 3.84, 2.19)


def detectable_points(noise: Noise, groups: int, seeds: int, alpha: float, folds: int = 1) -> float:
    """What the verdict would find four times in five, with the seeds paired and no search."""
    lasting = noise.problems**2 * RECORDED_GROUPS / groups * (SHARED_TRAINING if folds > 1 else 1)
    of_answers = noise.answers**2 * RECORDED_GROUPS / groups / seeds
    spread = SeedSpread(noise.seeds**2 / seeds / folds + of_answers, of_answers, seeds, folds)
    estimate = Estimate(value=0, groups=groups, problem_variance=lasting + of_answers, seed_spreads=[spread])
    return estimate.detectable(alpha)


def describe_power(groups: int, looks: Looks, systems: int, trials: int, folds: int) -> str:
    seeds = looks.most_seeds
    if seeds < 2 or groups < 2:
        return "no verdict, which needs two seeds and two groups of test problems"
    pairs = max(1, systems * (systems - 1) // 2)
    steady, unsteady = (
        detectable_points(noise, groups, seeds, ALPHA / looks.total / pairs, folds) for noise in (STEADY, UNSTEADY)
    )
    size = f"with {count(seeds, 'seed')}, a test on {count(groups, 'group')} can detect"
    if steady >= 50:
        return f"{size} next to no gap"
    search = "; that is between the tuned recipes" if trials > 1 else ""
    return (
        f"{size} a gap of roughly {steady:.2g} points four times in five if training is steady,\n"
        f"or {min(unsteady, 99):.2g} if it varies much by the seed{search}"
    )
