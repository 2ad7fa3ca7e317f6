"""Several pairs to a row under a block mask: the padded pass's scores, without its work on padding."""

from collections.abc import Sequence

import torch
from torch import Tensor
from transformers import PreTrainedModel

from trainables.hardware import send
from trainables.scorers.backbone import first_position
from trainables.scorers.encoding import Pair, stack

# The families for which a test shows the same scores and gradients as with padding.
PACKABLE = ("bert", "roberta")
# Narrow rows leave gaps; wide ones spend attention on what is masked.
WIDTHS = range(40, 65)


def arrange(lengths: Sequence[int]) -> list[list[int]]:
    """Deals indices into rows, at the width that leaves the fewest cells."""
    widths = sorted({max(width, *lengths) for width in WIDTHS})
    return min(
        (_first_fit(lengths, width) for width in widths),
        key=lambda rows: len(rows) * max(sum(lengths[index] for index in row) for row in rows),
    )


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


def packed_logits(model: PreTrainedModel, pairs: Sequence[Pair], pad_token: int) -> Tensor:
    """Runs the model on packed rows, and returns each pair's logits."""
    rows = arrange([len(pair.tokens) for pair in pairs])

    def lay_out(values: Sequence[Sequence[int]], fill: int) -> Tensor:
        return stack([[value for index in row for value in values[index]] for row in rows], fill)

    owners = lay_out([[index] * len(pair.tokens) for index, pair in enumerate(pairs)], -1)
    positions = lay_out([range(len(pair.tokens)) for pair in pairs], -1)
    starts = (positions.flatten() == 0).nonzero()[:, 0]
    start_of_pair = starts[owners.flatten()[starts].argsort()]
    read = send(start_of_pair + torch.tensor([pair.read_at for pair in pairs]), model.device)
    together = owners[:, None, :, None] == owners[:, None, None, :]
    inputs = {
        "input_ids": lay_out([pair.tokens for pair in pairs], pad_token),
        "position_ids": positions.clamp(min=0) + first_position(model),
        "token_type_ids": lay_out([pair.types or [0] * len(pair.tokens) for pair in pairs], 0),
        "attention_mask": torch.where(together, 0.0, -torch.inf),
    }

    def one_pair_to_a_row(module: object, states: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        """Keeps only the token that the head reads, since past the last attention no other matters."""
        return tuple(state.flatten(end_dim=1)[read, None] for state in states)

    last_layer = model.base_model.get_submodule(f"encoder.layer.{model.config.num_hidden_layers - 1}")
    with last_layer.get_submodule("attention.output").register_forward_pre_hook(one_pair_to_a_row):
        logits: Tensor = model(**{name: send(rows, model.device) for name, rows in inputs.items()}).logits
    return logits.flatten(start_dim=1)
