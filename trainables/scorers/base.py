"""What every input format does: load a backbone, encode problems, score them, and describe itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from itertools import chain, islice
from statistics import mean
from typing import Any, ClassVar

import torch
from torch import Tensor
from transformers import PreTrainedModel

from trainables.problem import Problem, Question
from trainables.scorers.backbone import length_limit, load_backbone
from trainables.scorers.card import Usage
from trainables.scorers.encoding import Pair, Texts, as_segments, count_too_long, in_batches, padded_logits
from trainables.scorers.passages import cut_passage
from trainables.shared.errors import InputError

PROBE = Problem(id="probe", premise="a", hypotheses=("a", "a cat sat on a mat and slept"), grades=(0, 0))

# Runs a model on pairs, given the padding token. It returns a row of logits for each pair, from its `read_at`.
Logits = Callable[[PreTrainedModel, Sequence[Pair], int], Tensor]


class Reader(ABC):
    """A backbone and its tokenizer, used in the way of one input format. The arguments are those of `Scorer`."""

    usage: ClassVar[Usage]

    def __init__(
        self,
        backbone: str,
        *,
        max_length: int,
        revision: str | None = None,
        trained: bool = False,
        keep_head: bool = False,
    ) -> None:
        self.trained = trained
        self.keeps_head = trained or keep_head
        self.model, self.tokenizer = load_backbone(backbone, revision, self.load_model, trained=trained)
        self.max_length = min(max_length, length_limit(self.model, self.tokenizer))
        self.head_tokens: list[int] = []  # those whose embeddings the head reads, so that training must update them

    @abstractmethod
    def load_model(self, name: str, **source: Any) -> PreTrainedModel:
        """Loads the backbone under this format's head."""

    @staticmethod
    @abstractmethod
    def texts(problem: Question) -> list[Texts]:
        """The one or two texts that the model reads for each hypothesis."""

    @abstractmethod
    def score(self, pairs: Sequence[Pair], logits: Logits) -> Tensor:
        """One differentiable score for each pair."""

    @property
    def is_stock(self) -> bool:
        """Whether anyone but us saved the model."""
        return not hasattr(self.model.config, "input_format")

    @property
    def class_order(self) -> str:
        """In words, which of a stock head's several classes counts as the better."""
        return ""

    @property
    def remark(self) -> str:
        """What a study's plan says of how the score is read."""
        return self.class_order and f"{self.class_order}, unless the training problems clearly show the opposite"

    def prefer(self, label: str) -> None:
        """Makes one of a head's two classes count as the better."""
        raise InputError("only a head with two classes has one to count as better")

    def give_one_output(self) -> None:  # noqa: B027
        """Makes the model's own output the score, as the model card's code expects. Most need no change."""

    def tokenize(self, texts: Sequence[Texts]) -> list[Pair]:
        """Turns texts into token ids. By default each text is a segment of its own."""
        return as_segments(texts, self.tokenizer, self.max_length)

    def encode(self, problems: Sequence[Question]) -> list[list[Pair]]:
        """Each problem's pairs."""
        texts = chain.from_iterable(map(self.texts_with_short_passage, problems))
        pairs = chain.from_iterable(map(self.tokenize, in_batches(texts)))
        return [list(islice(pairs, len(problem.hypotheses))) for problem in problems]

    def texts_with_short_passage(self, problem: Question) -> list[Texts]:
        """As `texts`, with only as much of the premise's passage as there is room for."""
        return cut_passage(problem, self.texts, self.tokenizer, self.max_length)

    def template_drops_difference(self, premise: str, hypotheses: Collection[str]) -> bool:
        """Whether a chat template makes one text of these hypotheses, which have different words."""
        return False

    def count_cut(self, problems: Sequence[Question]) -> int:
        """How many of the problems' pairs are truncated."""
        texts = [texts for problem in problems for texts in self.texts(problem)]
        return count_too_long(texts, self.tokenizer, self.max_length)

    def show_cut(self, problems: Sequence[Question]) -> str:
        """What the model reads of the first problem that is truncated."""
        first = next(problem for problem in problems if self.count_cut([problem]))
        [pairs] = self.encode([first])
        return str(self.tokenizer.decode(list(max(pairs, key=lambda pair: len(pair.tokens)).tokens)))

    def ignores_padding(self) -> bool:
        """Whether a pair scores the same alone and beside a longer one. One that reads its last token may not."""
        pairs = self.tokenize(self.texts(PROBE))
        with torch.inference_mode():
            alone, beside = (self.score(batch, padded_logits)[0] for batch in (pairs[:1], pairs))
        return bool(torch.isclose(alone, beside, rtol=1e-3, atol=1e-4))

    def count_operations(self, problems: Sequence[Question]) -> float:
        """About how many multiplications and additions it takes to score one of the problems' pairs."""
        tokens = mean(len(pair.tokens) for problem in self.encode(problems) for pair in problem)
        return float(2 * tokens * self.model.num_parameters(exclude_embeddings=True))
