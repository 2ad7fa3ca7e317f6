"""Drawing the training problems in batches."""

import math
import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from trainables.problem import Problem, draw_hypotheses
from trainables.recipe import Recipe
from trainables.scorers.encoding import Pair, stack
from trainables.scorers.scorer import Scorer


class Batch(NamedTuple):
    """What one step trains on. The tensors have a row for each problem, and a column for each of its hypotheses."""

    pairs: list[Pair]  # each once, even if several problems share it
    places: Tensor  # in `pairs`
    grades: Tensor  # padded with NaN


class Batches:
    """The problems as the scorer reads them, in another order each epoch."""

    def __init__(self, scorer: Scorer, problems: Sequence[Problem], recipe: Recipe, seed: int) -> None:
        self._problems, self._recipe = problems, recipe
        self._encoded = scorer.encode(problems)
        self._shuffler = torch.Generator().manual_seed(seed)
        self._sampler = random.Random(seed)
        self.per_epoch = math.ceil(len(problems) / recipe.batch_size)
        self.most_pairs = recipe.batch_size * min(recipe.max_hypotheses, max(map(len, self._encoded)))
        self.tokens = {token for pairs in self._encoded for pair in pairs for token in pair.tokens}

    def draw_epoch(self) -> Iterator[Batch]:
        order = torch.randperm(len(self._problems), generator=self._shuffler)
        for indices in order.split(self._recipe.batch_size):
            yield self._draw(indices.tolist())

    def _draw(self, indices: list[int]) -> Batch:
        place_of: dict[Pair, int] = {}
        places, grades = [], []
        for index in indices:
            problem, pairs = self._problems[index], self._encoded[index]
            drawn = draw_hypotheses(problem.grades, self._recipe.max_hypotheses, self._sampler)
            places.append([place_of.setdefault(pairs[at], len(place_of)) for at in drawn])
            grades.append(torch.tensor([problem.grades[at] for at in drawn], dtype=torch.float64))
        return Batch(list(place_of), stack(places, 0), pad_sequence(grades, batch_first=True, padding_value=math.nan))
