"""Training only the word embeddings that the data uses. The whole table can be half of a model's weights."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from torch.nn import functional
from transformers import PreTrainedModel


@contextmanager
def only_tokens_in_use(model: PreTrainedModel, tokens: set[int], *, decay: Callable[[], float]) -> Iterator[None]:
    """Narrows the embedding table to these tokens' rows while the model trains.

    All that the optimiser would do to the other rows is to shrink them, and `decay` gives that factor so far.
    """
    table = _plain_table(model)
    if table is None or not table.weight.requires_grad or len(tokens) == len(table.weight):
        yield
        return
    whole, padding = table.weight, table.padding_idx
    used = torch.tensor(sorted({*tokens, padding or 0}), device=whole.device)
    places = torch.zeros(len(whole), dtype=torch.long, device=whole.device)
    places[used] = torch.arange(len(used), device=whole.device)
    padding_place = None if padding is None else int(places[padding])

    def look_up(ids: Tensor) -> Tensor:
        rows = functional.embedding(places[ids], table.weight, padding_place)
        if table.training:
            return rows
        is_used = used[places[ids]] == ids  # between epochs, the model may score text with other tokens
        return torch.where(is_used[..., None], rows, whole[ids] * decay())

    table.weight = torch.nn.Parameter(whole.detach()[used])
    table.forward = look_up  # type: ignore[method-assign, assignment]
    yield
    del table.forward
    whole.data.mul_(decay())
    whole.data[used] = table.weight.detach()
    table.weight = whole


def _plain_table(model: PreTrainedModel) -> torch.nn.Embedding | None:
    """The table of word embeddings, if it is a plain one and the only way in which the model looks a token up."""
    try:
        table = model.get_input_embeddings()
    except NotImplementedError:  # CANINE hashes characters
        return None
    if type(table) is not torch.nn.Embedding:
        return None
    tables = [module for module in model.modules() if isinstance(module, torch.nn.Embedding)]
    has_twin = any(other is not table and other.weight is table.weight for other in tables)  # as in T5
    return None if has_twin else table
