"""The ways in which a study ends early, other than by a user's mistake."""

import signal
from types import FrameType


class StudyError(Exception):
    """The study cannot go on, though its settings are sound."""


def interrupt_on_sigterm() -> None:
    """Makes SIGTERM unwind like Ctrl-C, so that Ray is shut down."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        raise KeyboardInterrupt(number)

    signal.signal(signal.SIGTERM, interrupt)
