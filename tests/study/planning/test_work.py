from itertools import chain

import pytest

from study.execution.searcher import TakeTurns
from study.planning.work import deal_finals
from study.record.protocol import jobs_in
from tests.simulated import begin_study, store_fit, toy_plan


@pytest.mark.parametrize(
    ("seeds", "workers", "tracker", "lengths"),
    [
        (3, 1, "null", [[3, 3, 3]]),
        (3, 2, "null", [[2, 3], [3, 1]]),  # five fits on one worker and four on the other
        (4, 4, "null", [[1, 2], [2, 1], [3], [3]]),
        (2, 50, "null", [[1]] * 6),
        (3, 2, "mlflow", [[1], [2], [3], [3]]),
    ],
)
def test_three_systems_finals_are_dealt_evenly_and_each_once(tmp_path, seeds, workers, tracker, lengths):
    losses = ["cross_entropy", "margin", "pointwise"]
    settings = f"losses=[{','.join(losses)}]", "search.trials=0", f"final.seeds={seeds}", f"tracker={tracker}"
    plan = toy_plan(tmp_path, *settings)
    trials = deal_finals(begin_study(plan), plan.cost, workers)
    assert sorted([len(job.seeds) for job in jobs] for jobs in trials) == lengths
    dealt = sorted((job.setting.system, seed) for job in chain(*trials) for seed in job.seeds)
    assert dealt == [(loss, seed) for loss in losses for seed in range(seeds)]


def test_a_costly_systems_seeds_are_shared_and_the_longest_trial_starts_first(tmp_path):
    plan = toy_plan(tmp_path, "systems={short: {epochs: 1}, long: {epochs: 50}}", "search.trials=0", "final.seeds=4")
    trials = deal_finals(begin_study(plan), plan.cost, 2)
    assert [[(job.setting.system, job.seeds) for job in jobs] for jobs in trials] == [
        [("short", [0, 1, 2, 3]), ("long", [0, 1])],
        [("long", [2, 3])],
    ]


def test_the_untrained_systems_validation_shares_another_trials_worker(tmp_path):
    plan = toy_plan(tmp_path, "search.trials=1", "untrained=true")
    state = begin_study(plan)
    searcher = TakeTurns(state)
    trials = {name: jobs_in(searcher.suggest(name)) for name in "ab"}
    systems = [[job.setting.system for job in jobs] for jobs in trials.values()]
    assert (sorted(map(len, systems)), sorted(chain(*systems))) == ([1, 2], ["cross_entropy", "margin", "untrained"])
    for name, jobs in trials.items():
        for fit in chain(*(job.fits(plan.protocol) for job in jobs)):
            store_fit(plan, state.store, fit)
        searcher.on_trial_complete(name)
    assert not state.is_searching()


def test_fits_share_features_unless_their_model_reads_otherwise(tmp_path):
    systems = (
        "systems={a: {head: fitted}, b: {head: fitted, loss: pointwise, epochs: 1}, random: {head: random}, "
        "joined: {head: fitted, input_format: joined}, short: {head: fitted, max_length: 9}, "
        "exact: {head: fitted, precision: fp32}}"
    )
    protocol = toy_plan(tmp_path, systems).protocol
    ids = {}
    for system in protocol.systems:
        setting = protocol.first_setting(system)
        [ids[system]] = set(map(protocol.features_of, protocol.search_fits(setting) + protocol.final_fits(setting)))
    assert (ids["a"] == ids["b"], ids["random"], len(set(ids.values()))) == (True, None, 5)
