import gc
import os
import subprocess
import sys
import weakref

import pytest

from study.memory import allocator_settings, collector_paused

# The second block keeps the first from being the heap's end.
FREES_200_MB = """
import resource
from study.memory import release_freed_memory

def megabytes():
    return int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() / 1e6

freed, kept = b"x" * 200_000_000, b"x" * 1_000_000
del freed
before = megabytes()
release_freed_memory()
print(before - megabytes())
"""
# Each round takes a block as torch does, keeps something small, and frees the block.
REPLACES_A_TENSOR = """
import ctypes

libc = ctypes.CDLL(None)
libc.aligned_alloc.restype = libc.sbrk.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]
heap_end = libc.sbrk(0)
for turn in range(200):
    block = libc.aligned_alloc(64, 4_000_000)
    libc.malloc(24 + turn % 4 * 16)
    libc.free(block)
print((libc.sbrk(0) - heap_end) / 4_000_000)
"""


class Cycle:
    def __init__(self):
        self.itself = self


def test_garbage_from_a_pause_is_collected_after_it_even_if_it_ends_in_an_error():
    with pytest.raises(KeyError), collector_paused():
        garbage = [weakref.ref(Cycle()) for _ in range(10_000)]
        alive = sum(reference() is not None for reference in garbage)
        raise KeyError
    assert (alive, gc.isenabled()) == (10_000, True)
    gc.collect()
    assert not any(reference() for reference in garbage)


@pytest.mark.skipif(sys.platform != "linux", reason="only glibc is told to keep freed memory")
def test_memory_that_a_worker_has_freed_goes_back_to_the_system():
    released = subprocess.check_output([sys.executable, "-c", FREES_200_MB], env=os.environ | allocator_settings())
    assert float(released) == pytest.approx(200, abs=5)


@pytest.mark.skipif(sys.platform != "linux", reason="only glibc is told to keep freed memory")
def test_a_tensor_takes_the_room_of_the_one_before():
    blocks = subprocess.check_output([sys.executable, "-c", REPLACES_A_TENSOR], env=os.environ | allocator_settings())
    assert float(blocks) < 2.5
