"""The built-in losses. Each takes scores and grades of shape (problems, hypotheses); a NaN grade is padding."""

import torch
from torch import Tensor
from torch.nn import functional


def outranks(grades: Tensor) -> Tensor:
    """[p, i, j] is true when hypothesis i of problem p outranks hypothesis j. Padding compares false."""
    return grades[:, :, None] > grades[:, None, :]


def gaps(scores: Tensor) -> Tensor:
    """[p, i, j] is the score of hypothesis i of problem p minus that of hypothesis j."""
    return scores[:, :, None] - scores[:, None, :]


def mean_where(mask: Tensor, values: Tensor) -> Tensor:
    """The mean of values[mask]. Indexing by a mask would wait for the GPU, to learn the result's size."""
    return torch.where(mask, values, 0).sum() / mask.sum()


def margin(scores: Tensor, grades: Tensor, *, margin: float) -> Tensor:
    return mean_where(outranks(grades), functional.relu(margin - gaps(scores)))


def ranknet(scores: Tensor, grades: Tensor) -> Tensor:
    return mean_where(outranks(grades), functional.softplus(-gaps(scores)))


def cross_entropy(scores: Tensor, grades: Tensor) -> Tensor:
    """-log softmax of each hypothesis among itself and those it outranks, if it outranks any."""
    beaten = outranks(grades)
    rivals = beaten | torch.eye(grades.shape[1], dtype=torch.bool, device=grades.device)
    partition = torch.where(rivals, scores[:, None, :], -torch.inf).logsumexp(dim=2)
    return mean_where(beaten.any(dim=2), partition - scores)


def pointwise(scores: Tensor, grades: Tensor, *, lowest: float, highest: float) -> Tensor:
    targets = ((grades - lowest) / (highest - lowest)).nan_to_num().to(scores.dtype)
    return mean_where(~grades.isnan(), functional.binary_cross_entropy_with_logits(scores, targets, reduction="none"))
