"""Training only the word embeddings that the data uses. The whole table can be half of a model's weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from transformers import PreTrainedModel


@contextmanager
def only_tokens_in_use(model: PreTrainedModel, tokens: set[int], *, decay: float) -> Iterator[None]:
    """Narrows the embedding table to these tokens' rows while the model trains.

    All that the optimiser would do to the other rows is to shrink them, so in the end they are multiplied by `decay`.
    """
    table = model.get_input_embeddings()
    if type(table) is not torch.nn.Embedding or not table.weight.requires_grad or len(tokens) == len(table.weight):
        yield
        return
    whole, padding = table.weight, table.padding_idx
    used = torch.tensor(sorted({*tokens, padding or 0}), device=whole.device)
    places = torch.zeros(len(whole), dtype=torch.long, device=whole.device)
    places[used] = torch.arange(len(used), device=whole.device)
    table.weight = torch.nn.Parameter(whole.detach()[used])
    table.padding_idx = None if padding is None else int(places[padding])
    with table.register_forward_pre_hook(lambda _, inputs: places[inputs[0]]):
        yield
    whole.data.mul_(decay)
    whole.data[used] = table.weight.detach()
    table.weight, table.padding_idx = whole, padding
