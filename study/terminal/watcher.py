"""Working out how far a running study has come, and how long it has to go."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table

from analysis.measures.metrics import METRICS
from analysis.text.wording import describe_settings, duration
from study.record.state import StudyState
from study.terminal.forecast import Forecast
from study.terminal.status import STARTING, FitStatus, running_fits
from trainables.shared.text import printable

PATIENCE = 5  # seconds without a fit, after which Ray is asked whether a worker has a place


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """A study's progress at one moment, as bars for a terminal or as one line for a log."""

    done: int
    total: int
    seconds_left: float | None
    running: list[FitStatus]
    news: list[str]  # each system's best trial, and each look that left the question open
    waiting: str  # what the study is waiting for, if no fit is running

    @property
    def headline(self) -> str:
        fits = f"{self.done}/{self.total} fits"
        if self.done == self.total:
            return fits
        left = "" if self.seconds_left is None else f"about {duration(self.seconds_left)} left"
        return ", ".join(filter(None, [fits, self.waiting, left]))

    def __rich__(self) -> RenderableType:
        bars = Table.grid(padding=(0, 2))
        bars.add_row(self.headline, ProgressBar(self.total, self.done, width=24))
        for fit in self.running:
            bars.add_row(f"  {fit.name}", ProgressBar(fit.steps or 1, fit.step, width=24), _describe_step(fit))
        return Group(bars, *self.news)

    def __str__(self) -> str:
        return "; ".join([self.headline, *(f"{fit.name}: {_describe_step(fit)}" for fit in self.running)])


def _describe_step(fit: FitStatus) -> str:
    return f"step {fit.step}/{fit.steps}" if fit.steps else fit.before_steps


class Watcher:
    """Reads the study's folder, and the statuses that trials leave in `scratch`."""

    def __init__(self, state: StudyState, forecast: Forecast) -> None:
        self.state, self.forecast = state, forecast
        self.scratch: Path | None = None
        self.describe_wait: Callable[[], str] = str
        self.last_work = 0.0
        self.lock = threading.Lock()  # the display looks from a thread of its own

    @contextmanager
    def following(self, scratch: Path, describe_wait: Callable[[], str]) -> Iterator[None]:
        """Follows the trials while Ray is up. `describe_wait` asks Ray, so it must not be called after that."""
        self.last_work, self.describe_wait, self.scratch = time.monotonic(), describe_wait, scratch
        try:
            yield
        finally:
            with self.lock:
                self.scratch = None

    def look(self) -> Snapshot:
        counts = self.state.count_fits()
        done = counts.stored - counts.uncounted  # the plan's count leaves those out too
        with self.lock:
            statuses = running_fits(self.scratch) if self.scratch else []
            waiting = self._describe_wait(statuses)
            running = [fit for fit in statuses if not self.state.store.has(fit.fit)]
            stepping = {fit.fit: fit for fit in running if fit.steps}
            seconds_left = self.forecast.seconds_left(stepping)
        # Nothing says how long a node will take to come, or how quick another machine is.
        is_known = self.forecast.paces and waiting in ("", STARTING)
        rounds = [seeds for seeds in self.state.config.final.rounds if seeds <= self.state.looks.seeds]
        looks = [f"not settled with {seeds} seeds, so the finals go on to {more}" for seeds, more in pairwise(rounds)]
        return Snapshot(
            done=done,
            total=done + counts.left,
            seconds_left=seconds_left if is_known else None,
            running=sorted(running, key=lambda fit: fit.name),
            news=[*self._leaders(), *looks],
            waiting=waiting,
        )

    def _leaders(self) -> Iterator[str]:
        search = self.state.trials.search
        for system in self.state.protocol.systems:
            if best := search.winners.get(system):
                value = METRICS[search.metric].describe(search.value(best))
                yield printable(f"best {system}: {value} in trial {best.number} ({describe_settings(best.params)})")

    def _describe_wait(self, statuses: list[FitStatus]) -> str:
        if statuses:
            self.last_work = time.monotonic()
            return ""
        is_slow = self.scratch and time.monotonic() - self.last_work > PATIENCE
        return (self.describe_wait() if is_slow else "") or STARTING
