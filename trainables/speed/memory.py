"""Doing the same work in smaller pieces when the GPU's memory runs out."""

from collections.abc import Callable
from typing import TypeVar

import torch

T = TypeVar("T")


def shrink_to_fit(work: Callable[[int], T], size: int) -> tuple[T, int]:
    """Calls work(size), halving the size until it fits. Returns the result and the size that did."""
    while True:
        try:
            return work(size), size
        except torch.OutOfMemoryError:
            if size == 1:
                raise
        # Outside the handler, whose traceback holds the failed attempt's tensors.
        torch.cuda.empty_cache()
        size = (size + 1) // 2
