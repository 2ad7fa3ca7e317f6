"""What a head's last layer is given for each pair, before any training. No fold, seed, rate or loss changes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainables.problem import Problem
from trainables.scorers.encoding import Pair
from trainables.scorers.scorer import Scorer

Features = dict[Pair, Tensor]


def read_features(scorer: Scorer, layer: torch.nn.Linear, on_batch: Callable[[], None], pairs: set[Pair]) -> Features:
    """One pass over the pairs, in the precision that the scorer will be trained in."""

    def give_inputs(module: object, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        on_batch()
        return inputs[0].float()

    with layer.register_forward_hook(give_inputs):
        return scorer.read_all(pairs, scorer.logits, precision=scorer.history.precision)


@dataclass
class SharedFeatures:
    """The features of some problems, for fits with the same backbone, input format, length and precision.

    The first fit reads them all, even those that it holds out. Rounding depends on the batch, so a fit's result would
    otherwise depend on which fit came first.
    """

    problems: Sequence[Problem]
    rows: NDArray[np.float32] | None = None  # one for each pair, in the pairs' own order

    def of_pairs(self, pairs: set[Pair], read: Callable[[set[Pair]], Features]) -> Features:
        """`pairs` are those of the problems, and so the same for every fit."""
        in_order = sorted(pairs)
        if not in_order:
            return {}
        if self.rows is None:
            features = read(pairs)
            self.rows = torch.stack([features[pair] for pair in in_order]).numpy()
        return dict(zip(in_order, torch.tensor(self.rows), strict=True))
