"""Starting a head's last layer from the data. A random one may begin below chance, and a short fit never recovers.

The layer keeps what it was trained to, if anything, at the scale that suits the data. A pairwise logistic regression
on its inputs then adds as much as cross-validation supports.
"""

import random
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from trainables.problem import Problem, digest, draw_hypotheses
from trainables.scorers.classifier import Classifier
from trainables.scorers.encoding import Pair
from trainables.scorers.scorer import Scorer
from trainables.training.features import SharedFeatures, read_features

MOST_PROBLEMS = 2000
MOST_HYPOTHESES = 4  # of one problem
FOLDS = 5
PENALTIES = torch.logspace(2, -3, 11)  # for differences whose mean square is 1
STEPS = 100
NEW_WEIGHT = 0.02  # the standard deviation that a new layer is drawn with


class Rivals(NamedTuple):
    better: Pair
    worse: Pair


def fit_head(
    scorer: Scorer, problems: Sequence[Problem], shared: SharedFeatures | None, on_batch: Callable[[], None]
) -> None:
    """Sets the last layer from one pass over these problems, or a sample of them. No seed plays a part."""
    reader = scorer.reader
    if not isinstance(reader, Classifier):  # a language model's head is trained, and reads its own words
        return
    reader.give_one_output()
    layer = reader.last_layer
    problems = _sample(problems)

    groups = dict.fromkeys(problem.group for problem in problems)
    fold_of_group = {group: number % FOLDS for number, group in enumerate(groups)}
    rivals, fold_numbers = [], []
    for problem, of_problem in zip(problems, draw_rivals(scorer, problems), strict=True):
        rivals += of_problem
        fold_numbers += [fold_of_group[problem.group]] * len(of_problem)
    folds = torch.tensor(fold_numbers)

    read = partial(read_features, scorer, layer, on_batch)
    features = shared.of_pairs(pairs_in(draw_rivals(scorer, _sample(shared.problems))), read) if shared else {}
    features |= read(pairs_in([rivals]).difference(features))
    better = torch.stack([features[each.better] for each in rivals]).double()
    worse = torch.stack([features[each.worse] for each in rivals]).double()
    differences = better - worse

    pretrained = layer.weight.detach()[0].cpu().double()
    # The scale is negative for a head that points the wrong way.
    scale = _regress((differences @ pretrained)[:, None], torch.zeros(len(folds)), folds)
    kept = pretrained * scale
    weight = kept + _regress(differences, differences @ kept, folds)
    # Training hardly changes the layer's size, so one smaller than a new layer would keep every gap below the margin.
    size_of_new_layer = NEW_WEIGHT * len(weight) ** 0.5
    weight *= max(1, size_of_new_layer / float(weight.norm() or 1))
    layer.weight.data[0] = weight
    if layer.bias is not None:  # centred scores suit a pointwise loss, and the others cannot tell
        layer.bias.data[0] = -((better + worse) @ weight).mean() / 2


def _sample(problems: Sequence[Problem]) -> list[Problem]:
    ordered = [problem for problem in problems if problem.is_ordered]
    return sorted(ordered, key=lambda problem: digest(problem.group))[:MOST_PROBLEMS]


def draw_rivals(scorer: Scorer, problems: Sequence[Problem]) -> list[list[Rivals]]:
    """For each problem, every two of a few of its hypotheses that differ in grade."""
    rivals = []
    for problem, pairs in zip(problems, scorer.encode(problems), strict=True):
        grades, sampler = problem.grades, random.Random(problem.id)  # so that every fold draws the same
        best_first = sorted(draw_hypotheses(grades, MOST_HYPOTHESES, sampler), key=grades.__getitem__, reverse=True)
        rivals.append([Rivals(pairs[a], pairs[b]) for a, b in combinations(best_first, 2) if grades[a] > grades[b]])
    return rivals


def pairs_in(rivals: Sequence[Sequence[Rivals]]) -> set[Pair]:
    pairs: set[Pair] = set()
    for of_problem in rivals:
        pairs.update(*of_problem)
    return pairs


def _regress(differences: Tensor, offset: Tensor, folds: Tensor) -> Tensor:
    """The weights that make `offset + differences @ weights` likeliest as log-odds, under the best penalty."""
    size = differences.square().sum(dim=1).mean().sqrt()
    if not size:
        return differences.new_zeros(differences.shape[1])
    curvatures, axes = torch.linalg.eigh(differences.T @ differences / size**2)
    rank = min(differences.shape)  # the axes come with the flattest first, and the data has no part along the others
    curvatures, axes = curvatures[-rank:].float(), axes[:, -rank:]
    rotated, offset = (differences @ axes / size).float(), offset.float()

    # All regressions are solved at once. Each fold is left out under each penalty, and last of all none is.
    is_held_out = functional.one_hot(folds, FOLDS + 1)[:, :, None].float()  # by row, fold and penalty
    weights = rotated.new_zeros(rank, FOLDS + 1, len(PENALTIES))

    def log_odds() -> Tensor:
        return torch.add(offset[:, None, None], torch.tensordot(rotated, weights, dims=1))

    for _ in range(STEPS):
        errors = torch.sigmoid(-log_odds()) * (1 - is_held_out)
        slope = PENALTIES * weights - torch.tensordot(rotated.T, errors, dims=1)
        weights -= slope / (curvatures[:, None, None] / 4 + PENALTIES)  # the loss curves by a quarter at most
    best_penalty = (functional.softplus(-log_odds()) * is_held_out).sum(dim=(0, 1)).argmin()
    on_every_row: Tensor = axes @ weights[:, FOLDS, best_penalty].double() / size
    return on_every_row
