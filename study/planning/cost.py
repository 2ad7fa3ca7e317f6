"""How long a fit should take, from the arithmetic in it. A running study corrects this by what it measures."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from analysis.record.schema import Phase
from study.planning.sizing import Allocation
from study.record.protocol import ON_TEST_SETS, Fit
from trainables.data.catalog import Dataset
from trainables.data.splits import parts
from trainables.problem import Problem

LOAD_SECONDS = 0.5
STEP_SECONDS = 0.02  # of Python's work, whatever the model's size
GPU_SPEED = 2e13  # operations a second; assumed, since no GPU has been timed
BF16_EFFICIENCY = 0.4  # the matrix products are then so quick that the rest takes longer
THREAD_EFFICIENCY = 0.7  # of each thread after the first


@dataclass(frozen=True, kw_only=True)
class Cost:
    """The study's data, and the seconds that each backbone takes to read one pair of it."""

    data: Dataset
    pair_seconds: Mapping[str, float]

    def seconds(self, fit: Fit) -> float:
        recipe, train = fit.recipe, self.data.train
        if fit.phase is Phase.INTERMEDIATE:
            train = self.data.borrowed[f"intermediate={recipe.intermediate}"]
        own_problems, scored_pairs = self._sizes(fit, train)
        extra = self.data.borrowed.get(f"extra_data={recipe.extra_data}", [])
        problems = math.ceil(own_problems * recipe.train_share) + len(extra)

        steps = recipe.epochs * math.ceil(problems / recipe.batch_size)
        trained_pairs = recipe.epochs * problems * min(_mean_hypotheses(train), recipe.max_hypotheses)
        # The backward pass is twice the forward one. The pass for a fitted head is shared, and so left out.
        passes = 3 * trained_pairs + scored_pairs
        relative_length = _mean_length(train) / _mean_length(self.data.train)  # intermediate data has its own
        pair_seconds = relative_length * self.pair_seconds.get(recipe.backbone, 0)
        return LOAD_SECONDS + steps * STEP_SECONDS + passes * pair_seconds

    def _sizes(self, fit: Fit, train: list[Problem]) -> tuple[int, float]:
        """How many problems a fit may train on, and how many pairs it scores."""
        if fit.phase is Phase.INTERMEDIATE:
            return min(len(train), fit.recipe.intermediate_size), 0
        if fit.phase is Phase.REFIT:
            return len(self.data.labelled), 0
        if fit.phase is Phase.AVERAGE:
            return 0, self._test_pairs
        if fit.split == ON_TEST_SETS:
            return len(train), self._test_pairs
        held_out = len(train) // parts(fit.split.folds)
        if fit.phase is Phase.FINAL:
            return len(train) - held_out, held_out * _mean_hypotheses(train) + self._test_pairs
        return len(train) - held_out, held_out * _mean_hypotheses(train) * max(1, fit.recipe.epochs)

    @cached_property
    def _test_pairs(self) -> float:
        return sum(len(problem.hypotheses) for test in self.data.held_out_tests.values() for problem in test)


def sample(problems: list[Problem], most: int = 100) -> list[Problem]:
    """At most so many of them, evenly spaced."""
    return problems[:: 1 + len(problems) // most]


def _mean_hypotheses(problems: list[Problem]) -> float:
    return fmean(len(problem.hypotheses) for problem in sample(problems))


def _mean_length(problems: list[Problem]) -> float:
    """A pair's characters."""
    return fmean(len(problem.premise) + len(problem.hypotheses[0]) for problem in sample(problems))


def worker_speed(workers: Allocation, precision: str) -> float:
    """A trial's operations a second. For CPUs, one of BERT-base's matrix products is timed on one core here."""
    import torch

    from trainables.scorers.speed.kernels import linear
    from trainables.shared.hardware import has_native_bf16

    if workers.gpus:
        return GPU_SPEED * workers.per_fit
    # Emulated bf16 multiplies in fp32.
    is_bf16 = precision != "fp32" and has_native_bf16(torch.device("cpu"))
    rows, weight = (torch.ones(size, 768, dtype=torch.bfloat16 if is_bf16 else torch.float32) for size in (256, 3072))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    times = []
    for _ in range(4):
        start = time.perf_counter()
        linear(rows, weight)
        times.append(time.perf_counter() - start)
    torch.set_num_threads(threads)
    one_core = 2 * rows.numel() * len(weight) / min(times) * (BF16_EFFICIENCY if is_bf16 else 1)
    return one_core * (1 + THREAD_EFFICIENCY * (workers.cpus * workers.per_fit - 1))
