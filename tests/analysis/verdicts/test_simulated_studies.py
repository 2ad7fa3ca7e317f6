"""False alarms and power of the verdict, over many whole studies whose answers are drawn item by item.

As in the recorded studies, accuracy runs from about 57 to 70 over the learning rates, and seeds differ by about 4
points. An item is right if the sum of its ease, the recipe's skill and the seed's luck is above zero.
"""

import math
from typing import NamedTuple

import numpy as np
import optuna
import pytest

from analysis.verdicts.intervals import ALPHA, Trials, estimate_difference, sample_of_mean, search_term
from analysis.verdicts.needs import find_needs
from study.config.space import distributions
from study.execution.searcher import make_sampler
from study.planning.opening import opening_points
from trainables.system import Range

PROBLEMS = 500
SPACE = {"learning_rate": Range(low=1e-5, high=1e-3, log=True), "margin": Range(low=0.05, high=5, log=True)}
FIRST = {"learning_rate": 1e-4, "margin": 0.37}
# The spread of one fit's skill that no other loss shares.
QUIET, NOISY = 0.015, 0.04
# What 1.8 and 3.6 points are, as skill.
SMALL_EDGE, LARGE_EDGE = 0.06, 0.12


def skill(point):
    """Both losses are equally good at their best settings, but only the margin loss can miss its ξ."""
    rate, margin = math.log10(point["learning_rate"] / 1e-4), math.log10(point.get("margin", 0.5) / 0.5)
    return 0.68 - 0.27 * (rate - 0.3) ** 2 - 0.05 * margin**2


class Split:
    """Problems under some seeds. A seed's luck, on the whole and on each item, is the same for every loss."""

    def __init__(self, generator, seeds, own, luck, problems=PROBLEMS):
        self.generator, self.own = generator, own
        ease = generator.normal(0, 0.8, problems)
        self.shared = ease + generator.normal(0, luck, (seeds, 1)) + generator.normal(0, 0.6, (seeds, problems))

    def answers(self, skill):
        own = self.generator.normal(0, self.own, (len(self.shared), 1))
        return (skill + own + self.shared + self.generator.normal(0, 0.22, self.shared.shape) > 0).astype(float)

    def sample(self, skill):
        return sample_of_mean(np.ones(self.shared.shape[1]), self.answers(skill))


class Searched(NamedTuple):
    skill: float
    values: np.ndarray


def search_shared_rates(generator, validation, trials, edges):
    points = [{"learning_rate": rate} for rate in 10 ** generator.uniform(-5, -3, trials)]
    for edge in edges:
        values = np.array([validation.answers(skill(point) + edge).mean() for point in points])
        yield Searched(skill(points[values.argmax()]) + edge, values)


def search_as_a_study_does(generator, validation, trials, edges):
    """The real opening and then real TPE, with ξ for the first loss."""
    seed = int(generator.integers(10**6))
    for edge, space in zip(edges, (SPACE, {"learning_rate": SPACE["learning_rate"]}), strict=True):
        study = optuna.create_study(direction="maximize", sampler=make_sampler(seed))
        for point in opening_points(FIRST, space, seed):
            study.enqueue_trial(point)
        for _ in range(trials):
            trial = study.ask(distributions(space))
            study.tell(trial, validation.answers(skill(trial.params) + edge).mean())
        yield Searched(skill(study.best_params) + edge, np.array([trial.value for trial in study.trials]))


def run_study(generator, *, edge, seeds, own=QUIET, trials=0, search=search_shared_rates, problems=PROBLEMS):
    winners = [Searched(skill(FIRST) + edge, np.array([])), Searched(skill(FIRST), np.array([]))]
    if trials:
        winners = list(search(generator, Split(generator, 1, own, luck=0.08), trials, (edge, 0)))
    test = Split(generator, seeds, own, luck=0.13, problems=problems)
    luck = search_term(*(Trials(winner.values, winner.values) for winner in winners))
    return estimate_difference(*(test.sample(winner.skill) for winner in winners), paired=True, search=luck)


def run_studies(runs, **design):
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    generator = np.random.default_rng(0)
    return [run_study(generator, **design) for _ in range(runs)]


def called_different(studies):
    return np.mean([study.p < ALPHA for study in studies])


@pytest.mark.parametrize("own", [QUIET, NOISY])
@pytest.mark.parametrize(("trials", "seeds"), [(0, 3), (0, 10), (4, 3), (6, 5), (25, 10)])
def test_equal_losses_are_seldom_called_different(trials, seeds, own):
    assert called_different(run_studies(1000, edge=0, trials=trials, seeds=seeds, own=own)) <= 0.06


def test_two_seeds_raise_a_few_more_false_alarms_as_the_docs_say():
    assert called_different(run_studies(1000, edge=0, seeds=2, own=NOISY)) <= 0.08


@pytest.mark.parametrize(("trials", "seeds", "own"), [(6, 5, QUIET), (8, 10, NOISY)])
def test_nor_are_they_after_tpe_has_searched_one_field_more_for_one_of_them(trials, seeds, own):
    studies = run_studies(300, edge=0, trials=trials, seeds=seeds, own=own, search=search_as_a_study_does)
    assert called_different(studies) <= 0.075  # 5%, and two standard errors of 300 runs


@pytest.mark.parametrize(("edge", "points", "trials", "seeds"), [(LARGE_EDGE, 3.6, 6, 5), (SMALL_EDGE, 1.8, 0, 10)])
def test_a_small_gap_is_found(edge, points, trials, seeds):
    studies = run_studies(1000, edge=edge, trials=trials, seeds=seeds)
    assert 100 * np.mean([study.value for study in studies]) == pytest.approx(points, abs=0.2)
    assert called_different(studies) >= 0.7


def test_the_seeds_that_are_asked_for_find_the_tolerance_four_times_in_five():
    pilots = run_studies(200, edge=0, seeds=5, own=NOISY)
    needs = [find_needs(pilot, tolerance=0.018, tests=1, problems=PROBLEMS) for pilot in pilots]
    seeds = int(np.median([need.seeds for need in needs if need and not need.problems]))
    assert called_different(run_studies(1000, edge=SMALL_EDGE, seeds=seeds, own=NOISY)) == pytest.approx(0.8, abs=0.08)
