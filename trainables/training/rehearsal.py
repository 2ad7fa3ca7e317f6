"""Trying a step before a fit relies on it. Not every architecture can train in bf16."""

from collections.abc import Collection

import torch

from trainables.scorers.base import PROBE
from trainables.scorers.scorer import Scorer
from trainables.scorers.speed.packing import PACKED_LOGITS
from trainables.shared.errors import InputError
from trainables.shared.hardware import choose_precision, is_out_of_memory
from trainables.training.bf16 import emulated_where_needed
from trainables.training.lora import adapters
from trainables.training.vocabulary import only_tokens_in_use


class StepError(InputError):
    """A model cannot make a training step."""


def try_step(scorer: Scorer, precision: str) -> None:
    """Goes forward and back through the whole model with two short pairs. It changes no weight, and draws no luck."""
    model, device = scorer.model, scorer.model.device
    [pairs] = scorer.encode([PROBE])
    # These gradients pass through every layer, and take little of the memory that all would.
    first, *others = (parameter for parameter in model.parameters() if parameter.requires_grad)
    wanted = [first, *(parameter for parameter in others if parameter.ndim == 1)]
    gpus = [device] if device.type == "cuda" else []
    model.train()
    try:
        with torch.random.fork_rng(gpus), emulated_where_needed(precision, device):
            with torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16"):
                scores = scorer.forward(pairs)
            torch.autograd.grad(scores.float().sum(), wanted, allow_unused=True)
    except Exception as error:  # A model's own code can raise anything.
        if is_out_of_memory(error):
            raise
        reason = str(error).strip().partition("\n")[0]
        remedy = ". Set recipe.precision to auto or fp32" if precision == "bf16" else ""
        raise StepError(f"{model.name_or_path} fails in a training step in {precision}: {reason}{remedy}") from error
    finally:
        model.eval()


def working_precision(scorer: Scorer, asked: str) -> str:
    """Resolves `auto`, which is bf16 only if both the hardware and the model can do that."""
    precision = choose_precision(asked, scorer.model.device)
    if precision == "bf16" and scorer.model.config.model_type not in PACKED_LOGITS:  # those are known to
        try:
            try_step(scorer, precision)
        except StepError:
            if asked != "auto":
                raise
            return "fp32"
    return precision


def rehearse(scorer: Scorer, *, lora_rank: int, precisions: Collection[str]) -> bool:
    """Tries a step as a fit sets it up, in each precision that `precisions` can mean. Returns whether bf16 works.

    Afterwards, the scorer is not fit for training.
    """
    [pairs] = scorer.encode([PROBE])
    tokens = set(scorer.reader.head_tokens).union(*(pair.tokens for pair in pairs))
    with adapters(scorer.reader, lora_rank), only_tokens_in_use(scorer.model, tokens, decay=lambda: 1.0):
        try_step(scorer, "fp32")
        try:
            if set(precisions) != {"fp32"}:
                try_step(scorer, "bf16")
        except StepError:
            if "bf16" in precisions:
                raise
            return False
    return True
