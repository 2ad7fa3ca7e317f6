"""Working out how far a running study has come, and how long it has to go."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table

from analysis.record.schema import Phase
from analysis.render.wording import describe_settings, duration
from study.execution.status import FitStatus, running_fits
from study.record.state import FitCounts, StudyState
from trainables.data.splits import parts

START_SECONDS = 20  # a trial that has not begun by then is said to be waiting


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    """A study's progress at one moment, as bars for a terminal or as one line for a log."""

    done: int
    total: int
    seconds_left: float | None
    running: list[FitStatus]
    best: list[str]
    waiting: str

    @property
    def headline(self) -> str:
        fits = f"{self.done}/{self.total} fits"
        if self.waiting:
            return f"{fits}, {self.waiting}"
        if self.seconds_left is None or self.done == self.total:
            return fits
        return f"{fits}, about {duration(self.seconds_left)} left"

    def __rich__(self) -> RenderableType:
        bars = Table.grid(padding=(0, 2))
        bars.add_row(self.headline, ProgressBar(self.total, self.done, width=24))
        for fit in self.running:
            bars.add_row(f"  {fit.name}", ProgressBar(fit.steps, fit.step, width=24), _describe_step(fit))
        return Group(bars, *self.best)

    def __str__(self) -> str:
        return "; ".join([self.headline, *(f"{fit.name}: {_describe_step(fit)}" for fit in self.running)])


def _describe_step(fit: FitStatus) -> str:
    step = f"step {fit.step}/{fit.steps}"
    if fit.phase != Phase.INTERMEDIATE:
        return step
    # It is on other data, so it says nothing of the study's time, and has its own.
    return f"{step}, about {duration(fit.step_seconds * (fit.steps - fit.step))} to go"


class Watcher:
    """Reads the study's folder, and the statuses that trials leave in `scratch`."""

    def __init__(self, state: StudyState, workers: int) -> None:
        self.state, self.workers = state, workers
        self.scratch: Path | None = None
        self.describe_wait: Callable[[], str] = str
        self.last_work = 0.0
        self.lock = threading.Lock()
        self.final_seconds: float | None = None  # of one fit on the whole training split, by the latest pace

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
        statuses, waiting = self._read_statuses()
        stepping = [fit for fit in statuses if fit.steps]
        self._update_pace(stepping)
        running = sorted((fit for fit in stepping if not self.state.store.has(fit.fit)), key=lambda fit: fit.name)
        best = [
            f"best {leader.loss}: {leader.value:.1%} in trial {leader.trial} ({describe_settings(leader.params)})"
            for leader in self.state.leaders()
        ]
        return Snapshot(
            done=counts.stored,
            total=counts.stored + counts.left,
            seconds_left=self._seconds_left(counts, running),
            running=running,
            best=best,
            waiting=waiting,
        )

    def _read_statuses(self) -> tuple[list[FitStatus], str]:
        """The running fits, and if there have been none for a while, what the study is waiting for."""
        with self.lock:
            if not self.scratch:
                return [], ""
            statuses = running_fits(self.scratch)
            if statuses:
                self.last_work = time.monotonic()
            is_waiting = time.monotonic() - self.last_work > START_SECONDS
            return statuses, self.describe_wait() if is_waiting else ""

    def _size(self, phase: Phase) -> float:
        """The share of the training split that a fit trains on."""
        return 1 - 1 / parts(self.state.config.search.folds) if phase == Phase.SEARCH else 1

    def _update_pace(self, fits: list[FitStatus]) -> None:
        on_own_data = [fit for fit in fits if fit.phase != Phase.INTERMEDIATE]
        if on_own_data:
            self.final_seconds = mean(fit.step_seconds * fit.steps / self._size(fit.phase) for fit in on_own_data)

    def _seconds_left(self, counts: FitCounts, running: list[FitStatus]) -> float | None:
        if self.final_seconds is None:
            return None
        search, fold_size = self.state.config.search, self._size(Phase.SEARCH)
        per_final = self.final_seconds / max(1, min(self.workers, counts.left))
        searching = per_final * counts.search * fold_size
        if search.minutes:  # the trials that are running then still end
            one_trial = self.final_seconds * search.folds * fold_size
            searching = min(searching, max(0, 60 * search.minutes - self.state.search_seconds) + one_trial)
        begun = sum(fit.step / fit.steps * self._size(fit.phase) for fit in running if fit.phase != Phase.INTERMEDIATE)
        return max(0, searching + per_final * (counts.final - begun))
