import pytest

from study.planning.work import deal_finals
from tests.simulated import begin_study, toy_plan


@pytest.mark.parametrize(
    ("seeds", "workers", "lengths"),
    [
        (3, 1, [3, 3, 3]),
        (3, 2, [3, 3, 2, 1]),  # five fits on one worker and four on the other, where whole systems would take six
        (4, 4, [3, 3, 2, 2, 1, 1]),
        (2, 50, [1] * 6),
    ],
)
def test_three_systems_finals_are_dealt_evenly_and_each_once(tmp_path, seeds, workers, lengths):
    losses = ["cross_entropy", "margin", "pointwise"]
    plan = toy_plan(tmp_path, f"losses=[{','.join(losses)}]", "search.trials=0", f"final.seeds={seeds}")
    jobs = deal_finals(begin_study(plan), plan.cost, workers)
    assert [len(job.seeds) for job in jobs] == lengths
    dealt = sorted((job.setting.system, seed) for job in jobs for seed in job.seeds)
    assert dealt == [(loss, seed) for loss in losses for seed in range(seeds)]


def test_a_costly_systems_seeds_are_shared_and_start_first(tmp_path):
    plan = toy_plan(tmp_path, "systems={short: {epochs: 1}, long: {epochs: 50}}", "search.trials=0", "final.seeds=4")
    jobs = deal_finals(begin_study(plan), plan.cost, 2)
    assert [(job.setting.system, job.seeds) for job in jobs] == [
        ("long", [0, 1]),
        ("long", [2, 3]),
        ("short", [0, 1, 2, 3]),
    ]
