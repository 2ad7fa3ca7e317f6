"""The live display. While it is up, all of Ray's chatter goes to a log file."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from rich.console import Console
from rich.live import Live

from study.terminal.output import plain_console
from study.terminal.watcher import Watcher

PLAIN_SECONDS = 30  # the longest silence when the output is not a terminal


@contextmanager
def showing(watcher: Watcher, log: Path) -> Iterator[None]:
    """Shows the study's progress meanwhile, and sends all other output to the log."""
    width = Console().width
    with _diverted(log) as terminal:
        console = plain_console(terminal, width)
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
    """Prints a line whenever there is news, and now and then when there is none."""
    shown: set[str] = set()
    previous = None
    last_print = 0.0
    while True:
        ended = finished.wait(1)
        now = watcher.look()
        state = (now.done, now.seconds_left is None, now.waiting)
        if state != previous or time.monotonic() - last_print > PLAIN_SECONDS:
            console.print(str(now), soft_wrap=True)
            last_print = time.monotonic()
        previous = state
        for line in now.news:
            if line not in shown:
                shown.add(line)
                console.print(line, soft_wrap=True)
        if ended:
            return


@contextmanager
def _diverted(log: Path) -> Iterator[TextIO]:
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
