"""The scorer F(premise, hypothesis)."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainables.hardware import choose_device
from trainables.scorers.backbone import length_limit, load_backbone, readout
from trainables.scorers.cloze import one_logit, word_ids
from trainables.scorers.encoding import Pair, Question, encode, pad
from trainables.speed.kernels import CpuKernels
from trainables.speed.memory import shrink_to_fit
from trainables.speed.packing import PACKABLE, packed_logits

SCORING_BATCH = 64


@dataclass
class History:
    """How training went. `train_pair_accuracy` is that of the last epoch, as it was trained."""

    curve: list[float] = field(default_factory=list)
    train_pair_accuracy: float | None = None
    seconds: float = 0.0
    precision: str = "fp32"


class Scorer:
    """An encoder reads the pair, and a stock head gives one number: the classifier, or the masked-word head."""

    def __init__(
        self,
        backbone: str,
        *,
        max_length: int,
        revision: str | None = None,
        trained: bool = False,
        input_format: str = "pair",
    ) -> None:
        cloze = input_format == "cloze"
        self.model, self.tokenizer = load_backbone(backbone, revision, trained=trained, cloze=cloze)
        if trained and (own := getattr(self.model.config, "input_format", input_format)) != input_format:
            raise ValueError(f"{backbone} reads the input format {own}, but its scorer.json is missing or out of reach")
        self.model.to(choose_device())
        self.words = word_ids(self.tokenizer) if cloze else []  # whose embeddings the head reads
        self._readout = torch.tensor([1.0] if cloze else readout(self.model), device=self.model.device)
        self.max_length = min(max_length, length_limit(self.model, self.tokenizer))
        self.input_format, self.history = input_format, History()

    def encode(self, problems: Sequence[Question]) -> list[list[Pair]]:
        return encode(problems, self.tokenizer, max_length=self.max_length, input_format=self.input_format)

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        """Differentiable scores, by the quickest way that gives those of `padded`."""
        with CpuKernels() if self.model.device.type == "cpu" else nullcontext():
            if self.model.config.model_type not in PACKABLE:
                return self.padded(pairs)
            with self._head():
                return self._read(packed_logits(self.model, pairs, self.tokenizer.pad_token_id))

    def padded(self, pairs: Sequence[Pair]) -> Tensor:
        inputs = pad(pairs, self.tokenizer.pad_token_id)
        with self._head():
            logits = self.model(**{name: rows.to(self.model.device) for name, rows in inputs.items()}).logits
        return self._read(logits[range(len(pairs)), [pair.read_at for pair in pairs]] if self.words else logits)

    def _head(self) -> AbstractContextManager[None]:
        return one_logit(self.model, self.words) if self.words else nullcontext()

    def _read(self, logits: Tensor) -> Tensor:
        return (logits.view(len(logits), len(self._readout)) * self._readout).sum(dim=1)

    def score(self, problems: Sequence[Question]) -> list[NDArray[np.float32]]:
        """One array of raw scores per problem, in fp32 because bf16 makes ties."""
        encoded = self.encode(problems)
        # Equal pairs are scored once, so they tie exactly. Sorted by length, batches need little padding.
        pairs = sorted({pair for problem in encoded for pair in problem}, key=lambda pair: (-len(pair.tokens), pair))

        def in_batches(size: int) -> list[float]:
            batches = (pairs[start : start + size] for start in range(0, len(pairs), size))
            return [score for batch in batches for score in self.forward(batch).tolist()]

        self.model.eval()
        with torch.inference_mode():
            scores = dict(zip(pairs, shrink_to_fit(in_batches, SCORING_BATCH)[0], strict=True))
        return [np.array([scores[pair] for pair in problem], dtype=np.float32) for problem in encoded]
