"""Whole studies, simulated from the search to the last look, and judged by the real search and the real verdict.

In validation, a problem's gap is the sum of its ease, the recipe's skill and the seed's luck. As in the recorded
searches, accuracy falls by 8 points at a tenth of the best rate. The finals have a record's noise.
"""

import math
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import optuna

from analysis.measures.metrics import METRICS
from analysis.measures.samples import sample_of_mean
from analysis.measures.search import luck_of
from analysis.verdicts.comparison import Comparison, judge
from analysis.verdicts.intervals import estimate_difference
from study.config.space import distributions
from study.execution.searcher import make_sampler
from study.planning.opening import opening_points
from study.planning.power import STEADY, UNSTEADY, Noise
from tests.simulated import config_of, search_of
from trainables.system import Range

PROBLEMS = 500
BEST_SKILL, POINTS_PER_SKILL = 0.68, 30
NOISES = {"steady": STEADY, "middling": Noise(0.33, 1.11, 1.60), "unsteady": UNSTEADY}


@dataclass(frozen=True)
class Design:
    looks: tuple[int, ...]
    losses: int = 2
    trials: int = 0
    folds: int = 1
    metric: str = "scaled_nll"
    rates: Range | None = None
    margins: Range | None = None
    first: tuple[float, float] = (1e-4, 0.37)  # the rate and ξ of the first trial
    sampler: Any = None  # makes one from a seed; by default, to save time, trials after the opening are random


def design_of(preset):
    config = config_of(preset)
    trained = [system for system in config.contenders.values() if system.is_trained]
    design = Design(tuple(config.final.rounds), len(trained))
    if config.search.trials < 2:
        return design
    space, recipe = config.search.space, config.recipe
    return replace(
        design,
        trials=config.search.trials,
        folds=config.search.folds,
        rates=space["learning_rate"],
        margins=space["margin"],
        first=(recipe.learning_rate, recipe.margin),
    )


def with_tpe(design):
    return replace(design, sampler=make_sampler)


def run_search(design, names, seed, validate):
    """One loss's search over the settings with these names. `validate` gives a point's gaps."""
    space = {name: {"learning_rate": design.rates, "margin": design.margins}[name] for name in names}
    first = dict(zip(("learning_rate", "margin"), design.first, strict=True))
    opening = opening_points(first, space, seed)[: design.trials]
    if not design.sampler:
        generator = np.random.default_rng(seed)
        later = [_at_random(generator, space) for _ in range(design.trials - len(opening))]
        return search_of(list(map(validate, opening + later)), design.metric)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=design.sampler(seed))
    for point in opening:
        study.enqueue_trial(point)
    gaps = []
    for _ in range(design.trials):
        trial = study.ask(distributions(space))
        gaps.append(validate(trial.params))
        [tried] = search_of(gaps[-1:]).trials
        study.tell(trial, METRICS[design.metric].sign * tried.measure(design.metric))
    return search_of(gaps, design.metric)


def _at_random(generator, space):
    return {name: math.exp(generator.uniform(*np.log([span.low, span.high]))) for name, span in space.items()}


def simulate_searches(generator, design, noise):
    """For each loss, its search, and by how many points its winner misses the best.

    All losses are equally good at their best settings, which lie anywhere in the space. Only the first has a ξ to miss.
    """
    best = _at_random(generator, {"learning_rate": design.rates, "margin": design.margins})
    problems = PROBLEMS if design.folds > 1 else PROBLEMS // 2
    # Two answers whose causes correlate at r differ about 0.27 arccos(r) of the time.
    alike = math.cos((noise.answers / 100) ** 2 * PROBLEMS / 0.27)
    ease, seed = generator.normal(0, math.sqrt(alike), problems), int(generator.integers(10**6))
    skills = []

    def validate(point):
        miss = {name: math.log10(value / best[name]) for name, value in point.items()}
        skills.append(BEST_SKILL - 0.27 * miss["learning_rate"] ** 2 - 0.05 * miss.get("margin", 0) ** 2)
        luck = generator.normal(0, noise.seeds / POINTS_PER_SKILL / math.sqrt(2 * design.folds))
        return skills[-1] + luck + ease + generator.normal(0, math.sqrt(1 - alike), problems)

    for names in [["learning_rate", "margin"]] + [["learning_rate"]] * (design.losses - 1):
        skills.clear()
        search = run_search(design, names, seed, validate)
        yield search, POINTS_PER_SKILL * (BEST_SKILL - skills[search.winners["a"].number])


class Finals:
    """Each loss's credit on each problem, under as many seeds as are asked for."""

    def __init__(self, generator, truths, noise, problems):
        self.generator, self.noise = generator, Noise(*np.array(noise) / 100 / math.sqrt(2))  # half is each loss's
        lasting = generator.normal(0, self.noise.problems * math.sqrt(PROBLEMS), (len(truths), 1, problems))
        self.expected = np.array(truths)[:, None, None] / 100 + lasting
        self.credit = np.empty((len(truths), 0, problems))

    def samples(self, seeds):
        losses, so_far, problems = self.credit.shape
        of_seeds = self.generator.normal(0, self.noise.seeds, (losses, seeds - so_far, 1))
        of_answers = self.generator.normal(0, self.noise.answers * PROBLEMS**0.5, (losses, seeds - so_far, problems))
        self.credit = np.concatenate([self.credit, self.expected + of_seeds + of_answers], axis=1)
        return [sample_of_mean(np.ones(problems), credit) for credit in self.credit]


class Outcome(NamedTuple):
    """The comparisons at the last look, with the first loss against the second first."""

    comparisons: list[Comparison]
    seeds: int
    after_advice: list[Comparison]  # for a user who then adds the seeds that the report asks for


def run_finals(generator, looks, noise, truths, searches=(), problems=PROBLEMS):
    """The finals of recipes whose true accuracies are `truths`, in points. `searches` has one for each, or none."""
    finals = Finals(generator, truths, noise, problems)
    pairs = list(combinations(range(len(truths)), 2))
    luck = {(a, b): luck_of([searches[a], searches[b]], "accuracy") if searches else None for a, b in pairs}

    def look(seeds, of_looks):
        samples, family = finals.samples(seeds), []
        known = {"metric": "accuracy", "means": (0, 0), "problems": problems, "paired": True, "limited_by": "seeds"}
        for a, b in pairs:
            estimate = estimate_difference(samples[a], samples[b], paired=True)
            own = {"difference": estimate.value, "estimate": estimate, "search_luck": luck[a, b]}
            family.append(Comparison(a=str(a), b=str(b), tolerance=0.02, looks=of_looks, **known, **own))
        return judge(family)

    for seeds in looks:
        found = look(seeds, len(looks))
        if not any(comparison.wants_seeds for comparison in found):
            break
    advised = [each.needs.seeds for each in found if each.needs and each.needs.seeds_suffice]
    return Outcome(found, seeds, look(max(advised), len(looks) + 1) if advised else found)


@cache
def run_studies(runs, design, noise, gap=0):
    """The first loss is `gap` points better than the others, at the best settings of each."""
    generator, outcomes = np.random.default_rng(0), []
    for _ in range(runs):
        searches, regrets = (), [0] * design.losses
        if design.trials:
            searches, regrets = zip(*simulate_searches(generator, design, NOISES[noise]), strict=True)
        truths = [gap * (loss == 0) - regret for loss, regret in enumerate(regrets)]
        outcomes.append(run_finals(generator, design.looks, NOISES[noise], truths, searches))
    return outcomes


def false_alarms(outcomes, *, after_advice=False):
    """The share of the studies that call any two equal losses different by their end, or also after the advice."""
    alarms = []
    for outcome in outcomes:
        comparisons = outcome.comparisons + (outcome.after_advice if after_advice else [])
        alarms.append(any((each.whatever_the_search or each).loser for each in comparisons))
    return np.mean(alarms)


def found(outcomes):
    return np.mean([outcome.comparisons[0].verdict == "better" for outcome in outcomes])


def equivalent(outcomes):
    return np.mean([bool(outcome.comparisons[0].equivalent) for outcome in outcomes])
