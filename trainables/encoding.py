"""From text to the token ids of premise-hypothesis pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from trainables.problem import Problem


class Pair(NamedTuple):
    """One premise with one hypothesis. `types` is empty for a model without token types."""

    tokens: tuple[int, ...]
    types: tuple[int, ...]


def sentence_pairs(problem: Problem) -> list[tuple[str, str]]:
    """The cause goes first."""
    if problem.asks_for == "cause":
        return [(hypothesis, problem.premise) for hypothesis in problem.hypotheses]
    return [(problem.premise, hypothesis) for hypothesis in problem.hypotheses]


def encode(problems: Sequence[Problem], tokenizer: PreTrainedTokenizerBase, *, max_length: int) -> list[list[Pair]]:
    """Each problem's pairs, with the longer text cut first."""
    return [_encode(problem, tokenizer, max_length) for problem in problems]


def _encode(problem: Problem, tokenizer: PreTrainedTokenizerBase, max_length: int) -> list[Pair]:
    sides = zip(*sentence_pairs(problem), strict=True)
    # Tokenizers refuse lone surrogates, which a cut emoji leaves in JSON.
    first, second = ([text.encode(errors="replace").decode() for text in side] for side in sides)
    encoded = tokenizer(first, second, truncation=True, max_length=max_length)
    types = encoded.get("token_type_ids", [()] * len(first))
    return [Pair(tuple(ids), tuple(kinds)) for ids, kinds in zip(encoded["input_ids"], types, strict=True)]


def stack(rows: Sequence[Sequence[int]], fill: int) -> Tensor:
    """Rows of any lengths as one tensor, filled on the right."""
    width = max(map(len, rows))
    return torch.tensor([[*row, *[fill] * (width - len(row))] for row in rows])


def pad(pairs: Sequence[Pair], pad_token: int) -> dict[str, Tensor]:
    """A model's inputs, one pair to a row."""
    inputs = {
        "input_ids": stack([pair.tokens for pair in pairs], pad_token),
        "attention_mask": stack([[1] * len(pair.tokens) for pair in pairs], 0),
    }
    if pairs[0].types:
        inputs["token_type_ids"] = stack([pair.types for pair in pairs], 0)
    return inputs
