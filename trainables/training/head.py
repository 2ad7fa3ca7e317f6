"""Starting a head's last layer from the data. A random one may begin below chance, and a short fit never recovers.

The layer keeps what it was trained to, if anything, at the scale that suits the data. A pairwise logistic regression
on its inputs then adds as much as cross-validation supports.
"""

import random
from collections.abc import Callable, Sequence
from itertools import combinations

import torch
from torch import Tensor
from torch.nn import functional

from trainables.problem import Problem, digest, draw_hypotheses
from trainables.scorers.classifier import Classifier
from trainables.scorers.encoding import Pair
from trainables.scorers.scorer import Scorer

MOST_PROBLEMS = 2000
MOST_HYPOTHESES = 4  # of one problem
FOLDS = 5
PENALTIES = torch.logspace(2, -3, 11, dtype=torch.float64)  # for differences whose mean square is 1
STEPS = 100
NEW_WEIGHT = 0.02  # the standard deviation that a new layer is drawn with


def fit_head(scorer: Scorer, problems: Sequence[Problem], on_batch: Callable[[], None]) -> None:
    """Sets the last layer from one pass over these problems, or a sample of them. No seed plays a part."""
    reader = scorer.reader
    if not isinstance(reader, Classifier):  # a language model's head is trained, and reads its own words
        return
    reader.give_one_output()
    layer = reader.last_layer
    problems = sorted(problems, key=lambda problem: digest(problem.group))[:MOST_PROBLEMS]
    rivals, folds = _rivals(scorer, problems)

    def pass_over(module: object, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        on_batch()
        return inputs[0]

    with layer.register_forward_hook(pass_over):
        features = scorer.read_all({pair for both in rivals for pair in both}, scorer.logits)
    better, worse = (torch.stack([features[pair] for pair in side]).double() for side in zip(*rivals, strict=True))

    differences, own = better - worse, layer.weight.detach()[0].cpu().double()
    own = own * _regress((differences @ own)[:, None], torch.zeros(len(folds)), torch.tensor(folds))
    weight = own + _regress(differences, differences @ own, torch.tensor(folds))
    # Training hardly changes the layer's size, so one smaller than a new layer would keep every gap below the margin.
    weight *= max(1, NEW_WEIGHT * len(weight) ** 0.5 / float(weight.norm() or 1))
    layer.weight.data[0] = weight
    if layer.bias is not None:  # centred scores suit a pointwise loss, and the others cannot tell
        layer.bias.data[0] = -((better + worse) @ weight).mean() / 2


def _rivals(scorer: Scorer, problems: Sequence[Problem]) -> tuple[list[tuple[Pair, Pair]], list[int]]:
    """Pairs of a better and a worse hypothesis, and the fold of each, which is that of its group."""
    sampler, groups = random.Random(0), dict.fromkeys(problem.group for problem in problems)
    fold_of = {group: number % FOLDS for number, group in enumerate(groups)}
    rivals, folds = [], []
    for problem, pairs in zip(problems, scorer.encode(problems), strict=True):
        drawn = draw_hypotheses(problem.grades, MOST_HYPOTHESES, sampler)
        for better, worse in combinations(sorted(drawn, key=lambda at: -problem.grades[at]), 2):
            if problem.grades[better] > problem.grades[worse]:
                rivals.append((pairs[better], pairs[worse]))
                folds.append(fold_of[problem.group])
    return rivals, folds


def _regress(differences: Tensor, offset: Tensor, folds: Tensor) -> Tensor:
    """The weights that make `offset + differences @ weights` likeliest as log-odds, under the best penalty."""
    size = differences.square().sum(dim=1).mean().sqrt()
    if not size:
        return differences.new_zeros(differences.shape[1])
    curvatures, axes = torch.linalg.eigh(differences.T @ differences / size**2)
    rotated = differences @ axes / size

    def solve(is_used: Tensor) -> Tensor:
        """A column of weights for each penalty. The loss curves by a quarter at most, so no step overshoots."""
        rows = rotated[is_used]
        weights: Tensor = rotated.new_zeros(len(axes), len(PENALTIES))
        for _ in range(STEPS):
            slope = PENALTIES * weights - rows.T @ torch.sigmoid(-offset[is_used, None] - rows @ weights)
            weights -= slope / (curvatures[:, None] / 4 + PENALTIES)
        return weights

    held_out = (offset[folds == fold, None] + rotated[folds == fold] @ solve(folds != fold) for fold in folds.unique())
    best = functional.softplus(-torch.cat(list(held_out))).sum(dim=0).argmin()
    weights: Tensor = axes @ solve(folds >= 0)[:, best] / size
    return weights
