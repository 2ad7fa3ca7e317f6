import math

import optuna
import pytest

from study.execution.searcher import TakeTurns
from study.planning.opening import opening_points
from study.record.protocol import Job
from tests.simulated import begin_study, simulate, store_fit, toy_plan
from trainables.system import Range


def rates(state, loss):
    return [trial.params["learning_rate"] for trial in state.trials.search.trials if trial.system == loss]


@pytest.mark.parametrize("seed", range(10))
def test_the_opening_is_the_recipe_and_then_a_value_in_each_other_fifth_of_a_range(seed):
    space = {"learning_rate": Range(low=1e-6, high=1e-1, log=True), "epochs": Range(low=0, high=50), "a": [1, 2, 3]}
    first = {"learning_rate": 3e-5, "epochs": 45, "a": 2}
    points = opening_points(first, space, seed)
    assert points[0] == first
    assert sorted(math.floor(math.log10(point["learning_rate"])) for point in points) == [-6, -5, -4, -3, -2]
    assert sorted(point["epochs"] // 10 for point in points) == [0, 1, 2, 3, 4]
    assert {type(point["epochs"]) for point in points} == {int}
    assert {point["a"] for point in points[:3]} == {1, 2, 3}
    assert points != opening_points(first, space, seed + 1)


def test_all_losses_open_with_the_same_five_rates_and_then_go_their_own_ways(tmp_path):
    state = simulate(toy_plan(tmp_path, "search.trials=7"))
    margin, cross_entropy = rates(state, "margin"), rates(state, "cross_entropy")
    assert margin[:5] == cross_entropy[:5]
    assert len({*margin, *cross_entropy}) == 5 + 2 + 2


def test_a_study_that_is_extended_opens_as_one_that_ran_at_once(tmp_path):
    simulate(toy_plan(tmp_path / "a"))
    extended, at_once = (simulate(toy_plan(tmp_path / name, "search.trials=5")) for name in "ab")
    assert [each.params for each in extended.trials.search.trials] == [
        each.params for each in at_once.trials.search.trials
    ]


def test_a_loss_that_joins_a_study_takes_the_rates_that_were_tried(tmp_path):
    state = begin_study(toy_plan(tmp_path, "losses=margin"))
    for rate in (3e-5, 7e-5):
        state.trials.add("margin", {"learning_rate": rate, "margin": 1.0})
    assert rates(simulate(toy_plan(tmp_path)), "cross_entropy") == [3e-5, 7e-5]


def test_many_trials_at_once_never_get_the_same_point_while_there_is_another(tmp_path):
    space = "search.space.learning_rate=[1e-5,2e-5,3e-5,4e-5]", "search.space.margin=[1,2,3,4]"
    state = begin_study(plan := toy_plan(tmp_path, "losses=margin", "search.trials=17", *space))
    searcher = TakeTurns(state)
    for name in "abcde":
        for fit in Job.from_params(searcher.suggest(name)).fits(plan.protocol):
            store_fit(plan, state.store, fit)
        searcher.on_trial_complete(name)
    opening = {str(trial.params) for trial in state.trials.search.trials}
    jobs = [Job.from_params(searcher.suggest(str(number))) for number in range(16 - len(opening))]
    later = [str(trial.params) for trial in state.trials.search.trials[5:]]
    assert len(opening | set(later)) == 16

    # Optuna learns each point's own value.
    for number, job in enumerate(jobs):
        for fit in job.fits(plan.protocol):
            store_fit(plan, state.store, fit)
        searcher.on_trial_complete(str(number))
    told = optuna.load_study(study_name="margin", storage=searcher.storage).trials
    values = {(t.params["learning_rate"], t.params["margin"]): t.value for t in told if t.value is not None}
    search = state.trials.search
    assert values == {(t.params["learning_rate"], t.params["margin"]): search.value(t) for t in search.trials}
