"""A masked-language model as a scorer: how much more it expects "so" than "but" between a cause and its effect."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

WORDS = (" so", " but")


def word_ids(tokenizer: PreTrainedTokenizerBase) -> list[int]:
    if tokenizer.mask_token is None:
        raise OSError("its tokenizer has no mask token, which a cloze needs")
    encoded = tokenizer(list(WORDS), add_special_tokens=False)["input_ids"]
    if any(len(ids) != 1 or ids[0] == tokenizer.unk_token_id for ids in encoded):
        raise OSError('its vocabulary lacks the words "so" and "but", which a cloze needs')
    return [ids[0] for ids in encoded]


@contextmanager
def one_logit(model: PreTrainedModel, words: list[int]) -> Iterator[None]:
    """Meanwhile the model gives the first word's logit minus the second's, and spares itself all the others."""
    decoder, ids = model.get_output_embeddings(), torch.tensor(words, device=model.device)

    def difference(states: Tensor) -> Tensor:
        # Tied rows come through the input table, which training may have narrowed to the tokens in use.
        first, second = model.get_input_embeddings()(ids) if model.config.tie_word_embeddings else decoder.weight[ids]
        bias = 0 if decoder.bias is None else decoder.bias[words[0]] - decoder.bias[words[1]]
        logit: Tensor = (states.float() * (first - second)).sum(dim=-1, keepdim=True) + bias
        return logit

    decoder.forward = difference
    try:
        yield
    finally:
        del decoder.forward
