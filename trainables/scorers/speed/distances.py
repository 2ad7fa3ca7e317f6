"""Spares DeBERTa its work on distances that no two tokens of a batch have."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from torch.nn import Module


@contextmanager
def only_distances_in_use(encoder: Any, longest: int) -> Iterator[None]:
    """Every layer weighs each token against a whole table of distances, of which short pairs need only the middle."""
    with ExitStack() as layers:
        for layer in encoder.layer:
            attention = layer.attention.self
            # Past half of the span, distances share rows of the table.
            if attention.relative_attention and longest <= attention.pos_ebd_size // 2:
                layers.enter_context(_with_span(attention, longest))
        yield


@contextmanager
def _with_span(attention: Any, span: int) -> Iterator[None]:
    whole = attention.pos_ebd_size

    def middle_rows(module: Module, states: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        return states, options | {"rel_embeddings": options["rel_embeddings"][whole - span : whole + span]}

    attention.pos_ebd_size = span
    try:
        with attention.register_forward_pre_hook(middle_rows, with_kwargs=True):
            yield
    finally:
        attention.pos_ebd_size = whole
