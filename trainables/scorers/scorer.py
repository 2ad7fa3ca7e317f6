"""The scorer F(premise, hypothesis)."""

from collections.abc import Sequence
from contextlib import nullcontext
from os import PathLike
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from trainables.errors import InputError
from trainables.export import ABOUT, About, save_model
from trainables.hardware import choose_device
from trainables.history import History
from trainables.problem import Question
from trainables.scorers import INPUT_FORMATS
from trainables.scorers.base import Logits
from trainables.scorers.encoding import Pair, padded_logits, unpadded_logits
from trainables.speed.kernels import CpuKernels
from trainables.speed.memory import shrink_to_fit
from trainables.speed.packing import PACKED_LOGITS

SCORING_BATCH = 64


class Scorer:
    """A model that gives one number for a premise and a hypothesis, which it reads as its input format says."""

    def __init__(
        self,
        backbone: str,
        *,
        max_length: int,
        revision: str | None = None,
        trained: bool = False,
        input_format: str = "pair",
    ) -> None:
        if input_format not in INPUT_FORMATS:
            raise InputError(f"input_format must be one of {', '.join(INPUT_FORMATS)}, not {input_format!r}")
        self.reader = INPUT_FORMATS[input_format].reader(
            backbone, max_length=max_length, revision=revision, trained=trained
        )
        self.model, self.tokenizer = self.reader.model, self.reader.tokenizer
        saved_as = getattr(self.model.config, "input_format", input_format)
        if trained and saved_as != input_format:
            raise InputError(
                f"{backbone} reads the input format {saved_as}, but its scorer.json is missing or out of reach"
            )
        self._logits = self._choose_logits()
        self.model.to(choose_device())
        self.input_format = input_format
        self.history = History()

    def _choose_logits(self) -> Logits:
        family = self.model.config.model_type
        if family in PACKED_LOGITS:
            return PACKED_LOGITS[family]
        return padded_logits if self.reader.ignores_padding() else unpadded_logits

    @property
    def max_length(self) -> int:
        """The most tokens of a pair that it reads."""
        return self.reader.max_length

    @max_length.setter
    def max_length(self, tokens: int) -> None:
        self.reader.max_length = tokens

    def encode(self, problems: Sequence[Question]) -> list[list[Pair]]:
        """The token ids of each problem's pairs."""
        return self.reader.encode(problems)

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        """Differentiable scores, by the quickest way that gives each pair the score that it has alone."""
        with CpuKernels() if self.model.device.type == "cpu" else nullcontext():
            return self.reader.score(pairs, self._logits)

    def padded(self, pairs: Sequence[Pair]) -> Tensor:
        """Differentiable scores, by the stock model's own way."""
        return self.reader.score(pairs, padded_logits)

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
            values, _ = shrink_to_fit(in_batches, SCORING_BATCH)
        scores = dict(zip(pairs, values, strict=True))
        return [np.array([scores[pair] for pair in problem], dtype=np.float32) for problem in encoded]

    def save(self, folder: str | PathLike[str]) -> None:
        """Writes a Hugging Face folder that `study.score` and `Ranker` read. It has no temperature."""
        folder = Path(folder).expanduser()
        folder.mkdir(parents=True, exist_ok=True)
        save_model(self, folder)
        history = self.history
        about = About(
            input_format=self.input_format, seed=history.seed, train_pair_accuracy=history.train_pair_accuracy
        )
        (folder / ABOUT).write_bytes(about.to_json())
