"""Training low-rank adapters in place of a backbone's own weights."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from transformers.pytorch_utils import Conv1D

from trainables.scorers.base import Reader
from trainables.scorers.classifier import Classifier


@contextmanager
def adapters(reader: Reader, rank: int) -> Iterator[None]:
    """Meanwhile only adapters and a classification head train. They are then merged, which leaves a stock model."""
    if not rank:
        yield
        return
    from peft import LoraConfig, get_peft_model

    model = reader.model
    # BERT's pooler serves only the head, and may be new.
    body = {module for name, part in model.base_model.named_children() if name != "pooler" for module in part.modules()}
    targets = {
        name: module
        for name, module in model.named_modules()
        if module in body and isinstance(module, torch.nn.Linear | Conv1D)
    }
    head = [module for module in model.modules() if module not in body and isinstance(reader, Classifier)]
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    is_transposed = any(isinstance(module, Conv1D) for module in targets.values())
    config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=list(targets), fan_in_fan_out=is_transposed)
    adapted = get_peft_model(model, config)
    for parameter in (parameter for module in head for parameter in module.parameters(recurse=False)):
        parameter.requires_grad_()
    yield
    adapted.merge_and_unload()
    for parameter in trained:
        parameter.requires_grad_()
