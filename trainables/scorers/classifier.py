"""The base of the input formats that score with a stock classification head."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForSequenceClassification, PreTrainedModel

from trainables.scorers.backbone import load_weights
from trainables.scorers.base import Logits, Reader
from trainables.scorers.encoding import Pair
from trainables.scorers.precision import in_fp32
from trainables.shared.errors import InputError
from trainables.shared.hardware import send

FOR_A_DECODER = "For a language model, set recipe.input_format=likelihood, or chat if it has a chat template."


class Classifier(Reader):
    """A reader with a classification head. Unless it is kept, a head with several outputs gives way to a new one.

    The score is the sum of the head's outputs, each times its weight in `readout`.
    """

    def __init__(self, backbone: str, **options: Any) -> None:
        super().__init__(backbone, **options)
        if self.trained and self._new_weights:  # not while loading, where a fault is taken for a half-filled cache
            raise InputError(
                f"cannot use {backbone!r}: it has no trained classification head, so its scores would be random"
            )
        self.check_tokenizer(backbone)
        if self.tokenizer.pad_token is None:
            raise InputError(f"cannot use {backbone!r}: its tokenizer has no padding token. {FOR_A_DECODER}")
        if getattr(self.model.config, "pad_token_id", None) is None:  # a decoder's head finds a text's end by it
            self.model.config.pad_token_id = self.tokenizer.pad_token_id
        readout = _readout(self.model)
        if self.trained and not readout:
            classes = ", ".join(_labels(self.model)[:10]).lower()
            raise InputError(f"{self.model.name_or_path} has the classes {classes}, which give no one score")
        self.has_trained_head = bool(readout) and not self._new_weights
        # A head that would be kept, but has nothing to say, starts from zero.
        is_blank = self.keeps_head and not self.has_trained_head
        self.readout = torch.zeros(len(_labels(self.model))) if is_blank else torch.tensor(readout)

    def check_tokenizer(self, backbone: str) -> None:
        if self.trained and self.is_stock and self.tokenizer.chat_template:
            raise InputError(f"cannot use {backbone!r}: it expects a chat template, so set input_format=chat")

    def load_model(self, name: str, **source: Any) -> PreTrainedModel:
        if not self.keeps_head:
            source |= {"num_labels": 1, "problem_type": None, "ignore_mismatched_sizes": True}
        model, self._new_weights = load_weights(AutoModelForSequenceClassification, name, **source)
        return model

    @property
    def class_order(self) -> str:
        if len(self.readout) == 1 or not self.trained:
            return ""
        labels = _labels(self.model)
        better, worse = labels[int(self.readout.argmax())], labels[int(self.readout.argmin())]
        return f"its class {better} counts as better than its class {worse}"

    def prefer(self, label: str) -> None:
        labels = [own.lower() for own in _labels(self.model)]
        if len(labels) != 2:
            return super().prefer(label)
        if label.lower() not in labels:
            raise InputError(f"the model's classes are {' and '.join(_labels(self.model))}, not {label}")
        self.readout = torch.tensor([1.0 if own == label.lower() else -1.0 for own in labels])

    @property
    def last_layer(self) -> torch.nn.Linear:
        layers = []
        for part in self.model.children():
            if part is not self.model.base_model:
                layers += [module for module in part.modules() if isinstance(module, torch.nn.Linear)]
        return layers[-1]

    def give_one_output(self) -> None:
        """Folds the readout into the last layer of a stock head that has several outputs."""
        if self.readout.tolist() == [1]:
            return
        last = self.last_layer
        for parameter in last.parameters():
            parameter.data = self.readout.to(parameter.device)[None] @ parameter.data
        last.out_features = 1
        self.readout = torch.ones(1)
        self.model.config.update({"id2label": {0: "LABEL_0"}, "label2id": {"LABEL_0": 0}, "problem_type": None})

    def turn(self) -> None:
        """Negates every score. The weights change, so a saved copy is turned for any program that loads it."""
        self.give_one_output()
        for parameter in self.last_layer.parameters():
            parameter.data.neg_()

    def score(self, pairs: Sequence[Pair], logits: Logits) -> Tensor:
        with in_fp32(self.last_layer):
            by_class = logits(self.model, pairs, self.tokenizer.pad_token_id)
        return (by_class * send(self.readout, by_class.device)).sum(dim=1)


def _labels(model: PreTrainedModel) -> list[str]:
    return [str(label) for _, label in sorted((model.config.id2label or {}).items())]


def _readout(model: PreTrainedModel) -> list[float]:
    """The weights that make one score of a head's outputs, if any do: the log-odds of the best class to the worst."""
    labels = [label.lower() for label in _labels(model)]
    if len(labels) == 1:
        return [1.0]
    if {"entailment", "contradiction"} <= set(labels):
        return [{"entailment": 1.0, "contradiction": -1.0}.get(label, 0.0) for label in labels]
    if len(labels) > 2:
        return []
    return [1.0, -1.0] if labels[0] == "entailment" else [-1.0, 1.0]
