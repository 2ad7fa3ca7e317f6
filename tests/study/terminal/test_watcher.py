from dataclasses import replace

from analysis.record.schema import Phase
from study.execution.status import FitStatus, status_file, write_status
from study.planning.protocol import Setting
from study.terminal.watcher import Watcher
from tests.simulated import begin_study, store_fit, toy_plan


def test_time_left_follows_from_the_first_steps(tmp_path):
    plan = toy_plan(tmp_path / "study", "search.trials=0")
    watcher = Watcher(begin_study(plan), workers=2)
    assert str(watcher.look()) == "0/4 fits"
    done, running = plan.protocol.final_fits(Setting(loss="margin"))
    store_fit(plan, watcher.state.store, done)
    status = FitStatus(fit=running.id, name="margin", phase=Phase.FINAL, step=5, steps=10, step_seconds=4)
    with watcher.following(tmp_path, str):
        write_status(status_file(tmp_path, {}), replace(status, phase=Phase.INTERMEDIATE))
        assert str(watcher.look()) == "1/4 fits; margin: step 5/10, about 20 s to go"
        write_status(status_file(tmp_path, {}), status)
        # Two and a half fits of 40 s, on two workers.
        assert str(watcher.look()) == "1/4 fits, about 50 s left; margin: step 5/10"
