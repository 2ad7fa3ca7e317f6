"""How a worker shows that its fit goes on: to the user, and to a timer that would end it."""

import faulthandler
import math
import time
from dataclasses import replace

import ray.train

from analysis.record.schema import Phase
from study.record.protocol import Fit
from study.terminal.status import STARTING, FitStatus

# A report blocks until the controller has polled the one before.
REPORT_SECONDS = 3


def expect_progress(minutes: float) -> None:
    """Ends this process, and logs where it hung, unless this is called again in time.

    The timer runs outside Python, so it fires whatever the process hangs in.
    """
    faulthandler.dump_traceback_later(60 * minutes, exit=True, file=2)


def stop_expecting() -> None:
    faulthandler.cancel_dump_traceback_later()


def _describe_part(fit: Fit) -> str:
    parts = {
        Phase.SEARCH: f"trial {fit.trial}, fold {fit.split.fold}",
        Phase.FINAL: f"final, seed {fit.seed}" + ("" if fit.split.fold is None else f", fold {fit.split.fold}"),
        Phase.AVERAGE: "the average",
        Phase.INTERMEDIATE: "intermediate training",
        Phase.REFIT: "refit",
    }
    return parts[fit.phase]


class StatusReporter:
    """Reports a fit as it starts, and then its step and pace every few seconds."""

    def __init__(self, fit: Fit, shared: bool, stall_minutes: float) -> None:
        place = ray.get_runtime_context()
        self.status = FitStatus(
            fit=fit.id,
            name=f"{fit.system}, {_describe_part(fit)}",
            phase=fit.phase,
            before_steps="loading, and fitting the head" if fit.fits_head else STARTING,  # it can take minutes
            nodes=[place.get_node_id()],
            placement_group=place.get_placement_group_id(),
        )
        self.shared, self.stall_minutes = shared, stall_minutes
        self.first_step = math.nan
        self.last_report = time.monotonic()
        self.beat()
        ray.train.report({"status": self.status})

    def wait_until_heard(self) -> None:
        """Returns once the controller has the status. A crash before that would go unexplained."""
        ray.train.report({"status": self.status})

    def beat(self) -> None:
        expect_progress(self.stall_minutes)

    def report(self, step: int, steps: int) -> None:
        self.beat()
        now = time.monotonic()
        if step == 1:  # it includes loading the model, so it says nothing of the pace
            self.first_step = now
        elif self._is_due(now):
            self.last_report = now
            pace = (now - self.first_step) / (step - 1)
            ray.train.report({"status": replace(self.status, step=step, steps=steps, step_seconds=pace)})

    def _is_due(self, now: float) -> bool:
        """Whether it is time to report. All workers must report together, so the first decides."""
        decision = [now - self.last_report >= REPORT_SECONDS]
        if self.shared:
            from torch.distributed import broadcast_object_list

            broadcast_object_list(decision)
        return decision[0]
