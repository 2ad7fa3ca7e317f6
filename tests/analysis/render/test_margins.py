import numpy as np

import analysis
from analysis import plots
from analysis.gathering.gather import gather
from tests.simulated import simulate, toy_plan

SYSTEMS = [
    "systems.wide={loss: margin, margin: 2}",
    "systems.narrow={loss: margin, margin: 0.1}",
    "systems.searched={loss: margin}",
    "systems.other={loss: cross_entropy}",
]


def share_right(scores, trial):
    of_trial = scores.query("phase == 'search' and trial == @trial")
    chosen = of_trial.loc[of_trial.groupby("problem")["score"].idxmax()]
    return 100 * chosen["grade"].mean()


def test_each_fixed_margin_is_a_point_and_another_loss_is_a_line(tmp_path):
    simulate(toy_plan(tmp_path, *SYSTEMS, "search.trials=1", "final.seeds=0"))
    results = analysis.load(tmp_path)
    accuracy = {system: share_right(results.scores, winner.number) for system, winner in results.search.winners.items()}

    points, line = plots.margins(gather([tmp_path])).panels["Ranking"].axes[0].lines

    expected = [[0.1, accuracy["narrow"]], [2, accuracy["wide"]]]
    np.testing.assert_allclose(sorted(points.get_xydata().tolist()), expected)
    np.testing.assert_allclose(line.get_ydata(), accuracy["other"])


def test_a_study_that_searches_its_margin_has_no_such_figure(tmp_path):
    simulate(toy_plan(tmp_path))
    assert not plots.margins(gather([tmp_path]))
