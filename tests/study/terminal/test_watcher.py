from dataclasses import replace

import pytest

from analysis.record.schema import Phase
from study.planning.work import deal_finals
from study.record.protocol import Setting
from study.terminal.forecast import Forecast
from study.terminal.status import FitStatus, status_file, write_status
from study.terminal.watcher import Watcher
from tests.simulated import begin_study, simulate, store_fit, toy_plan
from tests.tiny import toy_problems

MARGIN = Setting(system="margin")


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    return now


def watch(plan):
    state = begin_study(plan)
    return Watcher(state, Forecast(state, plan.cost, plan.workers.count))


def test_a_fit_costs_three_passes_a_pair_in_training_and_one_in_scoring(tmp_path):
    plan = toy_plan(tmp_path)
    [fold, _], [final, _] = plan.protocol.search_fits(MARGIN), plan.protocol.final_fits(MARGIN)
    # Three epochs of one step each, at 0.1 s a pass. A final has 80 and 60 pairs, and a fold 40 and 40.
    # A fold is scored after every epoch.
    assert plan.cost.seconds(final) == pytest.approx(0.5 + 3 * 0.02 + 0.1 * (3 * 3 * 80 + 60))
    assert plan.cost.seconds(fold) == pytest.approx(0.5 + 3 * 0.02 + 0.1 * (3 * 3 * 40 + 3 * 40))


def test_intermediate_training_costs_by_the_length_of_its_own_texts(tmp_path):
    def problems(length):
        return [replace(problem, premise="p" * length, hypotheses=("a", "b")) for problem in toy_problems(40)]

    plan = toy_plan(tmp_path)
    data = replace(plan.data, train=problems(9), borrowed={"intermediate=e-care": problems(29)})
    [fit, _] = plan.protocol.final_fits(MARGIN)
    fit = replace(fit, phase=Phase.INTERMEDIATE, recipe=replace(fit.recipe, intermediate="e-care", epochs=1))
    # One step on 80 pairs, of 30 characters where the study's have 10.
    assert replace(plan.cost, data=data).seconds(fit) == pytest.approx(0.5 + 0.02 + 0.1 * 3 * 80 * 3)


def test_an_intermediate_model_does_not_change_the_count_of_fits(tmp_path):
    data = replace(toy_plan(tmp_path).data, borrowed={"intermediate=e-care": toy_problems(10, seed=2)})
    plan = toy_plan(tmp_path, "recipe.intermediate=e-care", "search.trials=0", data=data)
    watcher = watch(plan)
    [fit, _] = plan.protocol.final_fits(MARGIN)
    store_fit(plan, watcher.state.store, fit.start)
    assert watcher.look().headline == "0/4 fits, starting"


def test_all_workers_wait_for_an_intermediate_model(tmp_path):
    data = replace(toy_plan(tmp_path).data, borrowed={"intermediate=e-care": toy_problems(10, seed=2)})
    plan = toy_plan(tmp_path, "recipe.intermediate=e-care", "losses=margin", "search.trials=0", data=data)
    [fit, _] = plan.protocol.final_fits(MARGIN)
    expected = plan.cost.seconds(fit.start) + 15 + plan.cost.seconds(fit)
    assert Forecast(begin_study(plan), plan.cost, 2).seconds_left({}) == pytest.approx(expected)


def test_time_left_follows_from_the_first_steps(tmp_path, clock):
    plan = toy_plan(tmp_path / "study", "search.trials=0")
    watcher = watch(plan)
    assert str(watcher.look()) == "0/4 fits, starting"
    [first], _ = deal_finals(watcher.state, plan.cost, 2)
    status = FitStatus(fit=first.fits(plan.protocol)[0].id, name="margin", phase=Phase.FINAL)
    with watcher.following(tmp_path, lambda: "waiting for a worker"):
        clock[0] = 10
        assert str(watcher.look()) == "0/4 fits, waiting for a worker"
        write_status(status_file(tmp_path, {}), status)
        assert str(watcher.look()) == "0/4 fits; margin: starting"
        write_status(status_file(tmp_path, {}), replace(status, before_steps="fitting the head"))
        assert str(watcher.look()) == "0/4 fits; margin: fitting the head"
        write_status(status_file(tmp_path, {}), replace(status, step=5, steps=10, step_seconds=3))
        # The other trial ends last: 15 s to start, and two fits of 30 s.
        assert str(watcher.look()) == "0/4 fits, about 75 s left; margin: step 5/10"


def test_time_left_is_the_remaining_cost_at_the_pace_of_the_fits_so_far(tmp_path):
    plan = toy_plan(tmp_path, "losses=margin", "search.trials=4", "final.seeds=0")
    watcher = watch(plan)
    trials = watcher.state.trials
    trial = trials.add("margin", {"learning_rate": 1e-4, "margin": 1.0})
    assert watcher.look().seconds_left is None
    for fit in trials.fits[trial.number]:
        store_fit(plan, watcher.state.store, fit, seconds=2.0)
    trials.refresh(trial)
    # Three trials, each of 15 s to start and two fits of 2 s, on two workers.
    assert watcher.look().seconds_left == pytest.approx(3 * 19 / 2)


def test_an_untrained_fit_does_not_set_the_pace(tmp_path):
    plan = toy_plan(tmp_path, "systems={untrained: {epochs: 0}, trained: {}}", "search.trials=0")
    forecast = Forecast(state := begin_study(plan), plan.cost, 2)
    baseline = next(job for [job] in deal_finals(state, plan.cost, 50) if job.setting.system == "untrained")
    forecast.seconds_left({})
    [fit] = baseline.fits(plan.protocol)
    store_fit(plan, state.store, fit, seconds=3 * plan.cost.seconds(fit))
    forecast.seconds_left({})
    assert not forecast.paces


def test_a_system_that_joins_after_time_is_up_is_still_expected_to_draw_level(tmp_path):
    simulate(toy_plan(tmp_path, "losses=margin", "search.trials=4")).store.update_manifest(search_seconds=61)
    plans = [toy_plan(tmp_path, "search.trials=4", *limit) for limit in ([], ["search.minutes=1"])]
    unlimited, limited = (Forecast(begin_study(plan), plan.cost, 1).seconds_left({}) for plan in plans)
    assert limited == unlimited
