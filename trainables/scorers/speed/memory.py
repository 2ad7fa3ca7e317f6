"""Doing the same work in smaller pieces when memory would run out."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from trainables.scorers.encoding import Pair
from trainables.shared.hardware import is_out_of_memory

T = TypeVar("T")

SHORT = 128  # tokens; a training step of such pairs is left whole, since in pieces its forward pass runs twice
TRAINING_TOKENS = 1536  # of longer pairs, at once
SCORING_TOKENS = 1024  # about what a core's caches hold


def pairs_to_train_at_once(size: int, pairs: Sequence[Pair], device: torch.device) -> int:
    """At most `size`. A GPU says when it is full, but a CPU's process would be killed."""
    longest = max(len(pair.tokens) for pair in pairs)
    if longest <= SHORT or device.type != "cpu":
        return size
    return max(1, min(size, TRAINING_TOKENS // longest))


def pairs_to_score_at_once(size: int, longest: Pair, device: torch.device) -> int:
    """At most `size`. On a CPU, larger batches take more time as well as more memory."""
    return max(1, min(size, SCORING_TOKENS // len(longest.tokens))) if device.type == "cpu" else size


def shrink_to_fit(work: Callable[[int], T], size: int) -> tuple[T, int]:
    """Calls work(size), halving the size until it fits. Returns the result and the size that did."""
    while True:
        try:
            return work(size), size
        except RuntimeError as error:
            if size == 1 or not is_out_of_memory(error):
                raise
        # Outside the handler, whose traceback holds the failed attempt's tensors.
        torch.cuda.empty_cache()
        size = (size + 1) // 2
