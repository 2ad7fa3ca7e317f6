"""Hints to Python's garbage collector and to glibc's allocator. They change speed and memory, never a result."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Collects no garbage meanwhile. Looking for it takes a fifth of the time that large imports need."""
    gc.disable()
    try:
        yield
    finally:
        # These two move all that is new to the oldest generation, which is seldom looked at.
        gc.freeze()
        gc.unfreeze()
        gc.enable()


def release_freed_memory() -> None:
    """Hands back to the system what glibc has kept for reuse, so that a fit does not start at the last one's peak."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
