"""A step's operations and the host's time, in a model of 12 layers so narrow that only attention has much arithmetic.

The host sets the pace of a small fit on a GPU. Our side lays out its rows and picks its kernels as on CUDA.
"""

import tempfile
import time
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import pairwise
from unittest.mock import patch

import numpy as np
import torch
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils._python_dispatch import TorchDispatchMode

from tests.benchmarks import peers
from tests.benchmarks.synthetic import problems, save_model
from trainables import Recipe, fit
from trainables.scorers.speed import packing

ROUNDS = 5


class Counting(TorchDispatchMode):
    operations = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        self.operations += not func.is_view
        return func(*args, **kwargs or {})


def per_step(train, clock):
    """The median of what the clock gains from one step to the next."""
    readings = []
    with register_optimizer_step_post_hook(lambda *_: readings.append(clock())):
        train()
    return np.median([after - before for before, after in pairwise(readings)])


def ours(recipe, train):
    with (
        patch.object(packing, "_tightest", packing._in_few_shapes),
        patch("trainables.scorers.scorer.kernels_for", nullcontext),
    ):
        fit(recipe, train)


def main():
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        recipe = Recipe(backbone=save_model(folder, "narrow"), epochs=1, precision="fp32")
        train = problems(480)
        sides = {
            "ours, adamw": partial(ours, recipe, train),
            "ours, bert_adam": partial(ours, replace(recipe, optimizer="bert_adam"), train),
            "CrossEncoder": partial(peers.cross_encoder_fit, recipe, train, "cpu"),
        }
        rounds = [{name: per_step(side, time.perf_counter) for name, side in sides.items()} for _ in range(ROUNDS)]
        best = {name: min(times[name] for times in rounds) for name in sides}
        print("One step of 16 problems, 12 layers of width 4")
        for name, side in sides.items():
            ratio = best[name] / best["CrossEncoder"]
            with Counting() as counting:
                operations = per_step(side, lambda: counting.operations)
            print(f"  {name:16} {operations:6.0f} operations  {1000 * best[name]:5.1f} ms  {ratio:.2f}x")


if __name__ == "__main__":
    main()
