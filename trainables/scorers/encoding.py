"""From text to the token ids of premise-hypothesis pairs."""

import re
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

BATCH = 1000  # texts to tokenise at once


class Question(Protocol):
    """A problem, which for scoring needs no grades."""

    @property
    def premise(self) -> str: ...
    @property
    def hypotheses(self) -> Sequence[str]: ...
    @property
    def asks_for(self) -> str | None: ...


class Pair(NamedTuple):
    """One premise with one hypothesis. `types` is empty for a model without token types."""

    tokens: tuple[int, ...]
    types: tuple[int, ...] = ()
    read_at: int = 0  # the position that the head reads


def sentence_pairs(problem: Question, input_format: str = "pair") -> list[tuple[str, ...]]:
    """What the model reads of each hypothesis. In a pair and a cloze the cause goes first."""
    if input_format == "hypothesis":
        return [(hypothesis,) for hypothesis in problem.hypotheses]
    if input_format == "joined":
        link = " because " if problem.asks_for == "cause" else " so "
        return [(problem.premise.rstrip(". "), link + _lower(hypothesis)) for hypothesis in problem.hypotheses]
    pairs = [(h, problem.premise) if problem.asks_for == "cause" else (problem.premise, h) for h in problem.hypotheses]
    return [(f"{a.rstrip('. ')},", f" {_lower(b)}") if input_format == "cloze" else (a, b) for a, b in pairs]


def _lower(sentence: str) -> str:
    """As the middle of a sentence. "I" and "NASA" stay. The model card repeats this rule."""
    return re.sub(r"^(?!I\b)[A-Z](?![A-Z])", lambda letter: letter[0].lower(), sentence)


def encode(
    problems: Sequence[Question], tokenizer: PreTrainedTokenizerBase, *, max_length: int, input_format: str
) -> list[list[Pair]]:
    """Each problem's pairs, with the longer text cut first."""
    texts = [pair for problem in problems for pair in sentence_pairs(problem, input_format)]
    batches = (texts[start : start + BATCH] for start in range(0, len(texts), BATCH))
    pairs = (pair for batch in batches for pair in _encode(batch, tokenizer, max_length, input_format))
    return [list(islice(pairs, len(problem.hypotheses))) for problem in problems]


def _encode(
    texts: Sequence[tuple[str, ...]], tokenizer: PreTrainedTokenizerBase, max_length: int, input_format: str
) -> list[Pair]:
    sides = zip(*texts, strict=True)
    # Tokenizers refuse lone surrogates, which a cut emoji leaves in JSON.
    first, *second = ([text.encode(errors="replace").decode() for text in side] for side in sides)
    encoded = tokenizer(
        first, second[0] if second else None, truncation=True, max_length=max_length, return_special_tokens_mask=True
    )
    if input_format in ("joined", "cloze"):
        # Cut as a pair, so that a long first text never crowds out the second. Then the separator gives way.
        link = [tokenizer.mask_token_id] if input_format == "cloze" else []
        width = tokenizer.num_special_tokens_to_add(pair=True) - tokenizer.num_special_tokens_to_add()
        separators = (special.index(1, 1) for special in encoded["special_tokens_mask"])
        return [
            Pair((*ids[:at], *link, *ids[at + width :]), read_at=at if link else 0)
            for ids, at in zip(encoded["input_ids"], separators, strict=True)
        ]
    types = encoded.get("token_type_ids", [()] * len(first))
    return [Pair(tuple(ids), tuple(kinds)) for ids, kinds in zip(encoded["input_ids"], types, strict=True)]


def count_cut(
    problems: Sequence[Question], tokenizer: PreTrainedTokenizerBase, *, max_length: int, input_format: str
) -> int:
    """How many pairs of texts are too long. Each distinct text is tokenised once."""
    room = max_length - tokenizer.num_special_tokens_to_add(pair=input_format != "hypothesis")
    # A token takes at least a byte, but for the mark that some tokenizers put before each text.
    every = (pair for problem in problems for pair in sentence_pairs(problem, input_format))
    pairs = [pair for pair in every if len("".join(pair).encode(errors="replace")) + 2 > room]
    texts, lengths = list({text for pair in pairs for text in pair}), dict[str, int]()
    for start in range(0, len(texts), BATCH):
        batch = texts[start : start + BATCH]
        encoded = tokenizer(batch, add_special_tokens=False, truncation=True, max_length=max_length)
        lengths.update(zip(batch, map(len, encoded["input_ids"]), strict=True))
    return sum(sum(map(lengths.__getitem__, pair)) > room for pair in pairs)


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
