"""Several pairs to a row under a block mask: the padded pass's scores, without its work on padding."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from transformers import PreTrainedModel

from trainables.scorers.backbone import first_position
from trainables.scorers.base import Logits
from trainables.scorers.encoding import Pair, padded_logits
from trainables.scorers.speed.distances import only_distances_in_use
from trainables.shared.hardware import send

# Narrow rows leave gaps; wide ones spend attention on what is masked.
WIDTHS = range(8, 65, 2)
EVEN_WIDTH = 256  # at which attention costs as much as the rest of a small model
# A GPU has arithmetic to spare, and waits for the host, so there the shapes are few and are not searched for.
GPU_WIDTH, GPU_ROWS = 64, 4
PAST_ATTENTION = "encoder.layer.{layer}.attention.output"


class Layout(NamedTuple):
    rows: list[list[int]]  # the pairs in each, by their indices
    width: int


def arrange(lengths: Sequence[int], device: torch.device) -> Layout:
    return _tightest(lengths) if device.type == "cpu" else _in_few_shapes(lengths)


def _tightest(lengths: Sequence[int]) -> Layout:
    """At the width that takes the least work."""
    layouts = []
    for width in sorted({max(width, *lengths) for width in WIDTHS}):
        rows = _first_fit(lengths, width)
        fullest = max(sum(lengths[index] for index in row) for row in rows)
        layouts.append(Layout(rows, fullest))
    return min(layouts, key=lambda layout: len(layout.rows) * layout.width * (EVEN_WIDTH + layout.width))


def _in_few_shapes(lengths: Sequence[int]) -> Layout:
    width = GPU_WIDTH * math.ceil(max(lengths) / GPU_WIDTH)
    rows = _first_fit(lengths, width)
    spare = -len(rows) % GPU_ROWS if len(rows) > GPU_ROWS else 0  # a step that is short of memory has few
    return Layout(rows + [[] for _ in range(spare)], width)


def _first_fit(lengths: Sequence[int], width: int) -> list[list[int]]:
    rows: list[list[int]] = []
    room: list[int] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        row = next((row for row, free in enumerate(room) if free >= lengths[index]), len(rows))
        if row == len(rows):
            rows.append([])
            room.append(width)
        rows[row].append(index)
        room[row] -= lengths[index]
    return rows


class Packed:
    """Pairs laid out in rows. Each tensor but `starts` and `reads` has one value for each cell."""

    def __init__(self, pairs: Sequence[Pair], pad_token: int, device: torch.device) -> None:
        lengths = [len(pair.tokens) for pair in pairs]
        rows, width = arrange(lengths, device)
        starts = np.empty(len(pairs), dtype=np.int64)
        for number, row in enumerate(rows):
            cell = number * width
            for index in row:
                starts[index] = cell
                cell += lengths[index]
        owners = np.repeat(np.arange(len(pairs)), lengths)
        positions = np.concatenate([np.arange(length) for length in lengths])

        def lay_out(values: ArrayLike, fill: int) -> Tensor:
            cells = np.full(len(rows) * width, fill, dtype=np.int64)
            cells[starts[owners] + positions] = values
            return torch.from_numpy(cells.reshape(-1, width))

        self.tokens = lay_out([token for pair in pairs for token in pair.tokens], pad_token)
        self.types = lay_out([kind for pair in pairs for kind in pair.types or [0] * len(pair.tokens)], 0)
        self.owners, self.positions = lay_out(owners, -1), lay_out(positions, 0)
        # Each pair's first cell, and the cell that a head reads, counted through all the rows.
        self.starts = torch.from_numpy(starts)
        self.reads = torch.from_numpy(starts + [pair.read_at for pair in pairs])
        self.device = device

    def mask(self, reach: int | None = None) -> Tensor:
        """On the device: lets each token attend to those of its own pair, or only to those within `reach`."""
        owners = send(self.owners, self.device)
        allowed = owners[:, :, None] == owners[:, None, :]
        if reach is not None:
            positions = send(self.positions, self.device)
            allowed &= (positions[:, :, None] - positions[:, None, :]).abs() <= reach
        return torch.where(allowed, 0.0, -torch.inf)[:, None]


def _like_bert(model: PreTrainedModel, pairs: Sequence[Pair], pad_token: int, *, past_attention: str) -> Tensor:
    packed = Packed(pairs, pad_token, model.device)
    return _read_one_token(model, packed, packed.mask(), past_attention)


def _deberta(model: PreTrainedModel, pairs: Sequence[Pair], pad_token: int) -> Tensor:
    """Its embeddings take only a mask of the padding, so the block mask goes straight to the encoder."""
    encoder = model.base_model.get_submodule("encoder")
    if encoder.conv is not None:  # a convolution would mix neighbouring pairs
        return padded_logits(model, pairs, pad_token)
    packed = Packed(pairs, pad_token, model.device)
    allowed = packed.mask()[:, 0] == 0
    with (
        encoder.register_forward_pre_hook(lambda _, states: (states[0], allowed)),
        only_distances_in_use(encoder, longest=max(len(pair.tokens) for pair in pairs)),
    ):
        return _read_one_token(model, packed, send(packed.owners >= 0, model.device), PAST_ATTENTION)


def _read_one_token(model: PreTrainedModel, packed: Packed, mask: Tensor, past_attention: str) -> Tensor:
    """For a model whose head reads one token. `past_attention` names the module that follows a layer's attention."""
    read = send(packed.reads, model.device)
    inputs = {
        "input_ids": packed.tokens,
        "position_ids": packed.positions + first_position(model),
    }
    if getattr(model.config, "type_vocab_size", 0):
        inputs["token_type_ids"] = packed.types

    def one_pair_to_a_row(module: object, states: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """Keeps only the token that the head reads, since past the last attention no other matters."""
        return tuple(state.flatten(end_dim=1)[read, None] for state in states)

    last = model.base_model.get_submodule(past_attention.format(layer=model.config.num_hidden_layers - 1))
    with last.register_forward_pre_hook(one_pair_to_a_row):
        logits: Tensor = model(
            **{name: send(rows, model.device) for name, rows in inputs.items()}, attention_mask=mask
        ).logits
    return logits.flatten(start_dim=1)


def _modernbert(model: PreTrainedModel, pairs: Sequence[Pair], pad_token: int) -> Tensor:
    """Its head may average a pair's tokens, so only the encoder is packed, and the head sees padded rows."""
    packed, encoder, device = Packed(pairs, pad_token, model.device), model.base_model, model.device
    masks = {"full_attention": packed.mask(), "sliding_attention": packed.mask(reach=model.config.sliding_window)}
    inputs = {
        "input_ids": send(packed.tokens, device),
        "position_ids": send(packed.positions, device),
        "attention_mask": masks,
    }
    # Past a pair's end these are other pairs' cells, which the head takes for padding.
    cells = packed.starts[:, None] + torch.arange(max(len(pair.tokens) for pair in pairs))
    cells = send(cells.clamp(max=packed.tokens.numel() - 1), device)

    def pack(module: object, padded: object, options: dict[str, Any]) -> tuple[tuple[()], dict[str, Any]]:
        return (), options | inputs

    def unpack(module: object, states: tuple[Tensor, ...]) -> Tensor:
        return states[0].flatten(end_dim=1)[cells]

    with (
        encoder.register_forward_pre_hook(pack, with_kwargs=True),
        encoder.get_submodule("final_norm").register_forward_pre_hook(unpack),
    ):
        return padded_logits(model, pairs, pad_token)


_bert = partial(_like_bert, past_attention=PAST_ATTENTION)

# The families for which a test shows the same scores and gradients as with padding.
PACKED_LOGITS: dict[str, Logits] = {
    "bert": _bert,
    "roberta": _bert,
    "xlm-roberta": _bert,
    "electra": _bert,
    "distilbert": partial(_like_bert, past_attention="transformer.layer.{layer}.sa_layer_norm"),
    "deberta-v2": _deberta,
    "modernbert": _modernbert,
}
