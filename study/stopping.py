"""The ways in which a command ends early."""

import signal
from types import FrameType


class StudyError(Exception):
    """The study cannot go on, though its settings are sound."""


# Ray replaces a KeyboardInterrupt that passes through it, so the signal's number cannot travel in one.
_last_signal: int | None = None


def interrupt_on_signals() -> None:
    """Makes these signals unwind like Ctrl-C, so that Ray is shut down. A background job would ignore SIGINT."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        signal.signal(signal.SIGHUP, _interrupt)


def interrupted_status() -> int:
    return 128 + (_last_signal or signal.SIGINT)


def raise_if_interrupted() -> None:
    """Ray swallows an interrupt that comes at the wrong moment, as while it starts."""
    if _last_signal:
        raise KeyboardInterrupt


def _interrupt(number: int, frame: FrameType | None) -> None:
    global _last_signal
    _last_signal = number
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # a closing terminal sends it twice
    raise KeyboardInterrupt
