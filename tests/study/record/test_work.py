import pytest

from study.record.work import deal_finals
from tests.simulated import begin_study, toy_plan


@pytest.mark.parametrize(
    ("seeds", "workers", "lengths"),
    [
        (3, 1, [3, 3, 3]),
        (3, 2, [3, 3, 2, 1]),  # five fits on one worker and four on the other, where whole systems would take six
        (5, 4, [4, 3, 3, 2, 2, 1]),
        (2, 50, [1] * 6),
    ],
)
def test_three_systems_finals_are_dealt_evenly_and_each_once(tmp_path, seeds, workers, lengths):
    losses = ["cross_entropy", "margin", "pointwise"]
    plan = toy_plan(tmp_path, f"losses=[{','.join(losses)}]", "search.trials=0", f"final.seeds={seeds}")
    jobs = deal_finals(begin_study(plan), workers)
    assert [len(job.seeds) for job in jobs] == lengths
    dealt = sorted((job.setting.system, seed) for job in jobs for seed in job.seeds)
    assert dealt == [(loss, seed) for loss in losses for seed in range(seeds)]
