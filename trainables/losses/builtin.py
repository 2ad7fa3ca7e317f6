"""The built-in losses. Each takes scores and grades of shape (problems, hypotheses); a NaN grade is padding."""

import torch
from torch import Tensor
from torch.nn import functional


def outranks(grades: Tensor) -> Tensor:
    """[p, i, j] is true when hypothesis i of problem p outranks hypothesis j. Padding compares false."""
    return grades[:, :, None] > grades[:, None, :]


def gaps(scores: Tensor, grades: Tensor) -> Tensor:
    """The better score minus the worse, for every ordered pair."""
    return (scores[:, :, None] - scores[:, None, :])[outranks(grades)]


def margin(scores: Tensor, grades: Tensor, *, margin: float) -> Tensor:
    return functional.relu(margin - gaps(scores, grades)).mean()


def ranknet(scores: Tensor, grades: Tensor) -> Tensor:
    return functional.softplus(-gaps(scores, grades)).mean()


def cross_entropy(scores: Tensor, grades: Tensor) -> Tensor:
    """-log softmax of each hypothesis among itself and those it outranks, if it outranks any."""
    beaten = outranks(grades)
    rivals = beaten | torch.eye(grades.shape[1], dtype=torch.bool, device=grades.device)
    partition = torch.where(rivals, scores[:, None, :], -torch.inf).logsumexp(dim=2)
    return (partition - scores)[beaten.any(dim=2)].mean()


def pointwise(scores: Tensor, grades: Tensor, *, lowest: float, highest: float) -> Tensor:
    real = ~grades.isnan()
    targets = (grades[real] - lowest) / (highest - lowest)
    return functional.binary_cross_entropy_with_logits(scores[real], targets.to(scores.dtype))
