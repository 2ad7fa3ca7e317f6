"""The ways in which a study ends early, other than by a user's mistake."""

import signal
from types import FrameType


class StudyError(Exception):
    """The study cannot go on, though its settings are sound."""


# Ray replaces a KeyboardInterrupt that passes through it, so the signal's number cannot travel in one.
_last_signal: int = signal.SIGINT


def interrupt_on_signals() -> None:
    """Both unwind like Ctrl-C, so that Ray is shut down. A script's background job would ignore SIGINT."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)


def interrupted_status() -> int:
    return 128 + _last_signal


def _interrupt(number: int, frame: FrameType | None) -> None:
    global _last_signal
    _last_signal = number
    raise KeyboardInterrupt
