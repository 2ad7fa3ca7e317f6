"""Hints to Python's garbage collector and to glibc's allocator. They change speed and memory, never a result."""

import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

ALLOCATOR = {
    # glibc would hand every step's large tensors back to the system, and fault them in again.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    # oneDNN keeps a kernel for every shape of batch, 1024 by default, and they pin the heap.
    "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64",
    "LRU_CACHE_CAPACITY": "64",
}
# Aligning a tensor leaves scraps beside it. In glibc's caches, they would keep freed neighbours from merging.
NO_SMALL_CACHES = "glibc.malloc.tcache_count=0:glibc.malloc.mxfast=0"
# A fit first touches gigabytes, which in pages of 4 kB takes half a million faults.
HUGE_PAGES = "glibc.malloc.hugetlb=1"


def allocator_settings() -> dict[str, str]:
    """The environment for a process that trains. What the user has set stays as it is."""
    users_own = os.environ.get("GLIBC_TUNABLES", "")
    tunables = f"{NO_SMALL_CACHES}:{HUGE_PAGES}:{users_own}".rstrip(":")  # of two values, the last counts
    return {name: os.environ.get(name, value) for name, value in ALLOCATOR.items()} | {"GLIBC_TUNABLES": tunables}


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
