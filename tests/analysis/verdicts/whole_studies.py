"""Whole studies, simulated from the search to the last look, and judged by the real verdict.

In validation, an item is right if the sum of its ease, the recipe's skill and the seed's luck is above zero. As in the
recorded studies, accuracy then runs from about 57 to 70 over the learning rates. The finals have a record's noise.
"""

import math
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import optuna

from analysis.measures.samples import sample_of_mean
from analysis.measures.search import luck_of
from analysis.verdicts.comparison import Comparison, judge
from analysis.verdicts.intervals import estimate_difference
from study.config.space import distributions
from study.execution.searcher import make_sampler
from study.planning.opening import opening_points
from study.planning.power import STEADY, UNSTEADY, Noise
from tests.simulated import search_of
from trainables.system import Range

PROBLEMS = 500
SPACE = {"learning_rate": Range(low=1e-5, high=1e-3, log=True), "margin": Range(low=0.05, high=5, log=True)}
FIRST = {"learning_rate": 1e-4, "margin": 0.37}
POINTS_PER_SKILL = 30
NOISES = {"steady": STEADY, "middling": Noise(0.32, 1.0, 2.0), "unsteady": UNSTEADY}


class Design(NamedTuple):
    looks: tuple[int, ...]
    losses: int = 2
    trials: int = 0
    folds: int = 1
    with_tpe: bool = False  # or else, to save time, the trials after the opening are drawn at random


class Outcome(NamedTuple):
    """The comparisons at the last look, with the first loss against the second first."""

    comparisons: list[Comparison]
    seeds: int
    after_advice: list[Comparison]  # for a user who then adds the seeds that the report asks for


def skill(point):
    """All losses are equally good at their best settings, but only the first can miss its ξ."""
    rate, margin = math.log10(point["learning_rate"] / 1e-4), math.log10(point.get("margin", 0.5) / 0.5)
    return 0.68 - 0.27 * (rate - 0.3) ** 2 - 0.05 * margin**2


def search(generator, design, noise):
    """For each loss, by how many points its winner misses the best skill, and its trials' validation values."""
    problems = PROBLEMS if design.folds > 1 else PROBLEMS // 2
    # Two answers whose causes correlate at r differ about 0.27 arccos(r) of the time.
    alike = math.cos((noise.answers / 100) ** 2 * PROBLEMS / 0.27)
    shared, seed = generator.normal(0, math.sqrt(alike), problems), int(generator.integers(10**6))

    def validate(point):
        luck = generator.normal(0, noise.seeds / POINTS_PER_SKILL / math.sqrt(2 * design.folds))
        return skill(point) + luck + shared + generator.normal(0, math.sqrt(1 - alike), problems)

    for space in [SPACE] + [{"learning_rate": SPACE["learning_rate"]}] * (design.losses - 1):
        points = opening_points(FIRST, space, seed)[: design.trials]
        points, gaps = (by_tpe if design.with_tpe else at_random)(generator, points, space, design.trials, validate)
        tried = search_of(gaps)
        yield POINTS_PER_SKILL * (skill(points[tried.winners["a"].number]) - 0.68), tried


def at_random(generator, points, space, trials, validate):
    while len(points) < trials:
        points.append(
            {name: math.exp(generator.uniform(*np.log([span.low, span.high]))) for name, span in space.items()}
        )
    return points, list(map(validate, points))


def by_tpe(generator, points, space, trials, validate):
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=make_sampler(int(generator.integers(10**6))))
    for point in points:
        study.enqueue_trial(point)
    gaps = []
    for _ in range(trials):
        trial = study.ask(distributions(space))
        gaps.append(validate(trial.params))
        study.tell(trial, np.mean(gaps[-1] > 0))
    return [trial.params for trial in study.trials], gaps


class Finals:
    """Each loss's credit on each problem, under as many seeds as are asked for."""

    def __init__(self, generator, truths, noise):
        self.generator, self.noise = generator, Noise(*np.array(noise) / 100 / math.sqrt(2))  # half is each loss's
        lasting = generator.normal(0, self.noise.problems * math.sqrt(PROBLEMS), (len(truths), 1, PROBLEMS))
        self.expected = np.array(truths)[:, None, None] / 100 + lasting
        self.credit = np.empty((len(truths), 0, PROBLEMS))

    def samples(self, seeds):
        shape = len(self.credit), seeds - self.credit.shape[1]
        of_seeds = self.generator.normal(0, self.noise.seeds, (*shape, 1))
        of_answers = self.generator.normal(0, self.noise.answers * math.sqrt(PROBLEMS), (*shape, PROBLEMS))
        self.credit = np.concatenate([self.credit, self.expected + of_seeds + of_answers], axis=1)
        return [sample_of_mean(np.ones(PROBLEMS), credit) for credit in self.credit]


def run_study(generator, design, noise, gap):
    winners = list(search(generator, design, noise)) if design.trials else [(0, None)] * design.losses
    finals = Finals(generator, [truth + gap * (loss == 0) for loss, (truth, _) in enumerate(winners)], noise)
    pairs = list(combinations(range(design.losses), 2))
    luck = {pair: luck_of(filter(None, (winners[loss][1] for loss in pair)), "pair_accuracy") for pair in pairs}

    def look(seeds, looks):
        samples = finals.samples(seeds)
        estimates = [estimate_difference(samples[a], samples[b], paired=True, search=luck[a, b]) for a, b in pairs]
        known = {"metric": "accuracy", "means": (0, 0), "problems": PROBLEMS, "paired": True, "limited_by": "seeds"}
        return judge(
            [
                Comparison(
                    a=str(a), b=str(b), difference=each.value, estimate=each, tolerance=0.02, looks=looks, **known
                )
                for (a, b), each in zip(pairs, estimates, strict=True)
            ]
        )

    for seeds in design.looks:
        found = look(seeds, len(design.looks))
        if not any(comparison.wants_seeds for comparison in found):
            break
    advised = [each.needs.seeds for each in found if each.needs and each.needs.seeds_suffice and not gap]
    return Outcome(found, seeds, look(max(advised), len(design.looks) + 1) if advised else found)


@cache
def run_studies(runs, design, noise, gap=0):
    """The first loss is `gap` points better than the others, at the best settings of each."""
    generator = np.random.default_rng(0)
    return [run_study(generator, design, NOISES[noise], gap) for _ in range(runs)]


def false_alarms(outcomes):
    """The share of the studies that call any two equal losses different, by their end or after the advice."""
    return np.mean([any(each.loser for each in outcome.comparisons + outcome.after_advice) for outcome in outcomes])


def found(outcomes):
    return np.mean([outcome.comparisons[0].verdict == "better" for outcome in outcomes])


def equivalent(outcomes):
    return np.mean([bool(outcome.comparisons[0].equivalent) for outcome in outcomes])
