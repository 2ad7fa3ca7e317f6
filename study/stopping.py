"""The ways in which a study ends early, other than by a user's mistake."""

import signal
from types import FrameType


class StudyError(Exception):
    """The study cannot go on, though its settings are sound."""


# Ray replaces a KeyboardInterrupt that passes through it, so the signal's number cannot travel in one.
_last_signal = signal.SIGINT


def interrupt_on_sigterm() -> None:
    """Makes SIGTERM unwind like Ctrl-C, so that Ray is shut down."""
    signal.signal(signal.SIGTERM, _interrupt)


def interrupted_status() -> int:
    return 128 + _last_signal


def _interrupt(number: int, frame: FrameType | None) -> None:
    global _last_signal
    _last_signal = signal.SIGTERM
    raise KeyboardInterrupt
