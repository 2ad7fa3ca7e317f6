"""From text to the token ids of premise-hypothesis pairs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from trainables.shared.hardware import send

BATCH_CHARACTERS = 200_000  # to tokenise at once, since a tokenizer holds about 150 bytes for each token
Texts = tuple[str, ...]  # what the model reads of one hypothesis: one text, or two


class Pair(NamedTuple):
    """One premise with one hypothesis. `types` is empty for a model without token types."""

    tokens: tuple[int, ...]
    types: tuple[int, ...] = ()
    read_at: int = 0  # the position that the head reads


def first_clause(sentence: str) -> str:
    """The sentence without its full stop."""
    return sentence.rstrip(". ")


def later_clause(sentence: str) -> str:
    """The sentence without its capital, unless it starts like "I" or "NASA". The model cards repeat this rule."""
    return re.sub(r"^(?!I\b)[A-Z](?![A-Z])", lambda letter: letter[0].lower(), sentence)


def as_segments(texts: Sequence[Texts], tokenizer: PreTrainedTokenizerBase, max_length: int) -> list[Pair]:
    """Tokenises in the stock way, with a separator between two texts. The longer text is cut first."""
    encoded = _tokenize(texts, tokenizer, max_length)
    types = encoded.get("token_type_ids", [()] * len(texts))
    return [Pair(tuple(ids), tuple(kinds)) for ids, kinds in zip(encoded["input_ids"], types, strict=True)]


def as_one_sentence(
    texts: Sequence[Texts], tokenizer: PreTrainedTokenizerBase, max_length: int, *, blank: int | None = None
) -> list[Pair]:
    """Tokenises two texts as one. A `blank` token goes between them, and the head reads it."""
    # They are cut as a pair, so that a long first text never crowds out the second. Then the separator is taken out.
    encoded = _tokenize(texts, tokenizer, max_length)
    length = separator_length(tokenizer)
    pairs = []
    for ids, is_special in zip(encoded["input_ids"], encoded["special_tokens_mask"], strict=True):
        separator = is_special.index(1, 1) if length else 0  # a decoder's tokenizer may have none
        before, after = ids[:separator], ids[separator + length :]
        if blank is None:
            pairs.append(Pair((*before, *after)))
        else:
            pairs.append(Pair((*before, blank, *after), read_at=len(before)))
    return pairs


def separator_length(tokenizer: PreTrainedTokenizerBase) -> int:
    """How many tokens it puts between a pair's texts."""
    return int(tokenizer.num_special_tokens_to_add(pair=True) - tokenizer.num_special_tokens_to_add())


def encodable(text: str) -> str:
    """Tokenizers refuse lone surrogates, which a cut emoji leaves in JSON."""
    return text.encode(errors="replace").decode()


def in_batches(inputs: Iterable[Texts]) -> Iterator[list[Texts]]:
    """The inputs in their order, as many at a time as a tokenizer should be given."""
    batch: list[Texts] = []
    characters = 0
    for texts in inputs:
        batch.append(texts)
        characters += sum(map(len, texts))
        if characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _tokenize(
    texts: Sequence[Texts], tokenizer: PreTrainedTokenizerBase, max_length: int
) -> dict[str, list[list[int]]]:
    """What the tokenizer gives with `truncation=True`."""
    sides = [list(map(encodable, side)) for side in zip(*texts, strict=True)]
    first, second = sides if len(sides) == 2 else (sides[0], None)
    if second is None or not tokenizer.is_fast:
        return dict(tokenizer(first, second, truncation=True, max_length=max_length, return_special_tokens_mask=True))
    # A fast tokenizer would also pair every piece that it cuts off one text with every piece of the other.
    encoded = tokenizer(first, second, return_special_tokens_mask=True, verbose=False)
    for row, tokens in enumerate(encoded["input_ids"]):
        if len(tokens) > max_length:
            kept = _places_to_keep(encoded.sequence_ids(row), max_length, tokenizer.truncation_side)
            for column in encoded.values():
                column[row] = [column[row][place] for place in kept]
    return dict(encoded)


def _places_to_keep(owners: Sequence[int | None], max_length: int, side: str) -> list[int]:
    """The stock rule for a pair that is too long. A token's owner is 0 or 1 for its text, or None if it is special."""
    places: dict[int | None, list[int]] = {None: [], 0: [], 1: []}
    for place, owner in enumerate(owners):
        places[owner].append(place)
    kept = places[None]
    room = max_length - len(kept)
    shorter, longer = sorted([places[0], places[1]], key=len)
    of_shorter = min(len(shorter), room // 2)
    for text, length in ((shorter, of_shorter), (longer, room - of_shorter)):
        start = len(text) - length if side == "left" else 0
        kept += text[start : start + length]
    return sorted(kept)


def count_too_long(inputs: Sequence[Texts], tokenizer: PreTrainedTokenizerBase, max_length: int) -> int:
    """How many inputs have more than so many tokens. Each distinct text is tokenised once."""
    are_pairs = any(len(texts) == 2 for texts in inputs)
    room = max_length - tokenizer.num_special_tokens_to_add(pair=are_pairs)
    # A token takes at least a byte, but for the mark that some tokenizers put before each text.
    suspects = [texts for texts in inputs if len("".join(texts).encode(errors="replace")) + 2 > room]
    distinct = {(text,) for texts in suspects for text in texts}
    lengths: dict[str, int] = {}
    for batch in in_batches(distinct):
        encoded = tokenizer([encodable(text) for (text,) in batch], add_special_tokens=False, verbose=False)
        for (text,), tokens in zip(batch, encoded["input_ids"], strict=True):
            lengths[text] = len(tokens)
    return sum(sum(lengths[text] for text in texts) > room for texts in suspects)


def stack(rows: Sequence[Sequence[int]], fill: int) -> Tensor:
    """Rows of any lengths as one tensor, filled on the right."""
    width = max(map(len, rows))
    return torch.tensor([[*row, *[fill] * (width - len(row))] for row in rows])


def padded_logits(model: PreTrainedModel, pairs: Sequence[Pair], pad_token: int) -> Tensor:
    """Runs the model in the stock way, with one pair to a row."""
    inputs = {
        "input_ids": stack([pair.tokens for pair in pairs], pad_token),
        "attention_mask": stack([[1] * len(pair.tokens) for pair in pairs], 0),
    }
    if pairs[0].types:
        inputs["token_type_ids"] = stack([pair.types for pair in pairs], 0)
    logits: Tensor = model(**{name: send(rows, model.device) for name, rows in inputs.items()}).logits
    if logits.ndim == 3:  # this head gives logits at every position
        read_at = send(torch.tensor([pair.read_at for pair in pairs]), model.device)
        return logits[torch.arange(len(pairs), device=model.device), read_at]
    return logits


def unpadded_logits(model: PreTrainedModel, pairs: Sequence[Pair], pad_token: int) -> Tensor:
    """Runs the model on the pairs of each length by themselves, for one whose scores padding would change."""
    order = sorted(range(len(pairs)), key=lambda at: len(pairs[at].tokens))
    alike = groupby((pairs[at] for at in order), key=lambda pair: len(pair.tokens))
    logits = torch.cat([padded_logits(model, list(batch), pad_token) for _, batch in alike])
    return logits[send(torch.tensor(order).argsort(), model.device)]
