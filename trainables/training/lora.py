"""Training low-rank adapters in place of a backbone's own weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from transformers.pytorch_utils import Conv1D

from trainables.scorers.base import Reader
from trainables.scorers.classifier import Classifier
from trainables.shared.errors import InputError


@contextmanager
def adapters(reader: Reader, rank: int) -> Iterator[None]:
    """Meanwhile only adapters and a classification head train. They are then merged, which leaves a stock model."""
    if not rank:
        yield
        return
    from peft import LoraConfig, get_peft_model

    model = reader.model
    body: set[torch.nn.Module] = set()
    for name, part in model.base_model.named_children():
        if name != "pooler":  # BERT's serves only the head, and may be new
            body.update(part.modules())
    targets, head = {}, []
    for name, module in model.named_modules():
        if module in body and isinstance(module, torch.nn.Linear | Conv1D):
            targets[name] = module
        elif module not in body and isinstance(reader, Classifier):
            head += list(module.parameters(recurse=False))
    if not targets:
        raise InputError(f"{model.name_or_path} has no linear layers to adapt; set recipe.lora_rank=0")
    trainable_before = [parameter for parameter in model.parameters() if parameter.requires_grad]
    is_transposed = any(isinstance(module, Conv1D) for module in targets.values())
    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=list(targets), fan_in_fan_out=is_transposed)
    adapted = get_peft_model(model, config)
    for parameter in head:
        parameter.requires_grad_()
    yield
    adapted.merge_and_unload()
    for parameter in trainable_before:
        parameter.requires_grad_()
