"""One fit on several processes of a torch.distributed group, with the update that one process would make."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, distributed

from trainables.problem import Question
from trainables.scorers.encoding import Pair
from trainables.scorers.scorer import Scorer

Forward = Callable[[Sequence[Pair]], Tensor]
Wrap = Callable[[torch.nn.Module], torch.nn.Module]


class _Caller(torch.nn.Module):
    """DDP must see the forward pass, which is more than a call of the model."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, work: Callable[[], Tensor]) -> Tensor:
        return work()


def shared_forward(scorer: Scorer, ddp: Wrap) -> Forward:
    """Each process encodes its share of the pairs, and gets all the scores, so any loss sees the whole batch."""
    wrapped, rank, size = ddp(_Caller(scorer.model)), distributed.get_rank(), distributed.get_world_size()
    # Or all would drop out alike. The CPU's generator reads only 32 bits of a seed.
    torch.manual_seed(torch.initial_seed() + 2**24 * rank)

    def forward(pairs: Sequence[Pair]) -> Tensor:
        mine = pairs[rank::size]
        # A process without a share must still take part in the backward pass.
        share: Tensor = wrapped(lambda: scorer.forward(mine or pairs[:1])).float()[: len(mine)]
        scores = torch.zeros(len(pairs), device=share.device)
        scores[rank::size] = share.detach()
        distributed.all_reduce(scores)
        # This adds zero, with the gradient that DDP's mean over processes turns into a sum.
        scores[rank::size] += size * (share - share.detach())
        return scores

    return forward


def shared_score(scorer: Scorer, problems: Sequence[Question], precision: str) -> list[NDArray[np.float32]]:
    """Each problem is scored by one process, and all get the scores."""
    rank, size = distributed.get_rank(), distributed.get_world_size()
    shares: list[list[NDArray[np.float32]]] = [[] for _ in range(size)]
    distributed.all_gather_object(shares, scorer.score(problems[rank::size], precision=precision))
    return [shares[index % size][index // size] for index in range(len(problems))]
