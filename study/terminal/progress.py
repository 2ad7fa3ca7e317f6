"""The live display. While it is up, all of Ray's chatter goes to a log file."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from analysis.wording import describe_settings, duration
from study.record.state import Ledger
from trainables.data.splits import parts

PLAIN_SECONDS = 30  # the longest silence when the output is not a terminal
START_SECONDS = 20  # a trial that has not begun by then is said to be waiting


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    done: int
    total: int
    seconds_left: float | None
    running: list[dict[str, Any]]
    best: list[str]
    waiting: str

    @property
    def headline(self) -> str:
        left = (
            ""
            if self.seconds_left is None or self.done == self.total
            else f", about {duration(self.seconds_left)} left"
        )
        return f"{self.done}/{self.total} fits" + (f", {self.waiting}" if self.waiting else left)

    def __rich__(self) -> RenderableType:
        bars = Table.grid(padding=(0, 2))
        bars.add_row(self.headline, ProgressBar(self.total, self.done, width=24))
        for fit in self.running:
            bar = ProgressBar(fit["steps"], fit["step"], width=24)
            bars.add_row(f"  {fit['name']}", bar, _describe_step(fit))
        return Group(bars, *self.best)

    def __str__(self) -> str:
        return "; ".join([self.headline, *(f"{fit['name']}: {_describe_step(fit)}" for fit in self.running)])


def _describe_step(fit: dict[str, Any]) -> str:
    """Intermediate training is on other data, so it says nothing of the study's time, and has its own."""
    left = f", about {duration(fit['step_seconds'] * (fit['steps'] - fit['step']))} to go"
    return f"step {fit['step']}/{fit['steps']}" + (left if fit["intermediate"] else "")


class Watcher:
    """Reads the study's folder, and the progress that trials leave in `scratch`."""

    def __init__(self, ledger: Ledger, workers: int) -> None:
        self.ledger, self.workers = ledger, workers
        self.scratch: Path | None = None
        self.describe_wait: Callable[[], str] = str
        self.last_work, self.lock = 0.0, threading.Lock()
        self.final_seconds: float | None = None  # of one fit on the whole training split, by the latest pace

    @contextmanager
    def following(self, scratch: Path, describe_wait: Callable[[], str]) -> Iterator[None]:
        """`describe_wait` asks Ray, so it must not be called once Ray is shutting down."""
        self.last_work, self.describe_wait, self.scratch = time.monotonic(), describe_wait, scratch
        try:
            yield
        finally:
            with self.lock:
                self.scratch = None

    def look(self) -> Snapshot:
        ledger, config = self.ledger, self.ledger.config
        done, search, finals = ledger.count_fits()
        running = []
        with self.lock:
            for path in self.scratch.glob("progress/*.json") if self.scratch else []:
                with suppress(FileNotFoundError):  # the trial has just ended
                    running.append(json.loads(path.read_bytes()))
            self.last_work = time.monotonic() if running else self.last_work
            waiting = self.describe_wait() if self.scratch and time.monotonic() - self.last_work > START_SECONDS else ""
        running = [fit for fit in running if "step" in fit]

        share = {True: 1, False: 1 - 1 / parts(config.search.folds)}  # of the training split, in a final and in a fold
        if paces := [
            fit["step_seconds"] * fit["steps"] / share[fit["final"]] for fit in running if not fit["intermediate"]
        ]:
            self.final_seconds = sum(paces) / len(paces)
        running = sorted((f for f in running if not ledger.store.has(f["fit"])), key=lambda fit: fit["name"])
        seconds_left = None
        if self.final_seconds is not None:
            each = self.final_seconds / max(1, min(self.workers, search + finals))
            searching = each * search * share[False]
            if config.search.minutes:  # the trials that are running then still end
                one_trial = self.final_seconds * config.search.folds * share[False]
                searching = min(searching, max(0, 60 * config.search.minutes - ledger.search_seconds) + one_trial)
            begun = sum(fit["step"] / fit["steps"] * share[fit["final"]] for fit in running if not fit["intermediate"])
            seconds_left = max(0, searching + each * (finals - begun))
        best = [
            f"best {loss}: {found[1]:.1%} in trial {found[0].trial} ({describe_settings(found[0].params)})"
            for loss in config.losses
            if (found := ledger.best(loss))
        ]
        return Snapshot(
            done=done,
            total=done + search + finals,
            seconds_left=seconds_left,
            running=running,
            best=best,
            waiting=waiting,
        )


@contextmanager
def showing(watcher: Watcher, log: Path) -> Iterator[None]:
    width = Console().width
    with _diverted(log) as terminal:
        console = Console(file=terminal, width=width, markup=False, highlight=False, emoji=False)
        finished = threading.Event()
        draw = _draw_live if console.is_interactive else _print_lines
        thread = threading.Thread(target=draw, args=(watcher, console, finished), daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()


def _draw_live(watcher: Watcher, console: Console, finished: threading.Event) -> None:
    with Live(console=console, auto_refresh=False, redirect_stdout=False, redirect_stderr=False) as live:
        while not finished.wait(0.5):
            live.update(watcher.look(), refresh=True)
        live.update(watcher.look())


def _print_lines(watcher: Watcher, console: Console, finished: threading.Event) -> None:
    shown, news, last = set[str](), None, 0.0
    while True:
        ended = finished.wait(1)
        now = watcher.look()
        if (
            news != (news := (now.done, now.seconds_left is None, now.waiting))
            or time.monotonic() - last > PLAIN_SECONDS
        ):
            last = time.monotonic()
            console.print(str(now), soft_wrap=True)
        for line in now.best:
            if line not in shown:
                shown.add(line)
                console.print(line, soft_wrap=True)
        if ended:
            return


@contextmanager
def _diverted(log: Path) -> Iterator[Any]:
    """Yields the real output. Descriptors are redirected, since Ray also writes from C++ and from its children."""

    def point(targets: dict[int, int]) -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):  # the log's disk may be full
                stream.flush()
        for descriptor, target in targets.items():
            os.dup2(target, descriptor)

    with log.open("ab") as file, os.fdopen(os.dup(1), "w", errors="replace") as out, os.fdopen(os.dup(2), "w") as err:
        point({1: file.fileno(), 2: file.fileno()})
        try:
            yield out
        finally:
            point({1: out.fileno(), 2: err.fileno()})
