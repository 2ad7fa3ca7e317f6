"""A masked-language model as a scorer: how much more it expects "so" than "but" between a cause and its effect."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForMaskedLM, PreTrainedModel, PreTrainedTokenizerBase

from trainables.problem import Question, cause_first
from trainables.scorers.backbone import load_weights
from trainables.scorers.base import Logits, Reader
from trainables.scorers.card import Usage
from trainables.scorers.encoding import Pair, Texts, as_one_sentence, first_clause, later_clause
from trainables.shared.errors import InputError, blaming
from trainables.shared.hardware import send

WORDS = (" so", " but")
CODE = r"""
import re
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(FOLDER, split_special_tokens=False)
model = AutoModelForMaskedLM.from_pretrained(FOLDER)
premise, hypotheses = "It rained all night.", ["The grass was wet.", "The grass was dry."]
link = f",{tokenizer.mask_token} "
lowered = [re.sub(r"^(?!I\b)[A-Z](?![A-Z])", lambda letter: letter[0].lower(), text) for text in hypotheses]
inputs = tokenizer([premise.rstrip(". ") + link + text for text in lowered], padding=True, return_tensors="pt")
with torch.no_grad():
    logits = model(**inputs).logits[inputs["input_ids"] == tokenizer.mask_token_id]
[so], [but] = tokenizer([" so", " but"], add_special_tokens=False)["input_ids"]
scores = logits[:, so] - logits[:, but]
"""


class Cloze(Reader):
    usage = Usage(
        task="fill-mask",
        explanation='This is a masked-language model. The input is "cause, [MASK] effect", and the score is the logit '
        'of "so" minus that of "but". The premise is the cause, unless the hypothesis is a possible *cause* of it.',
        code=CODE,
        code_truncates=False,
    )

    def __init__(self, backbone: str, **options: Any) -> None:
        super().__init__(backbone, **options)
        with blaming(f"cannot use {backbone!r}"):
            self.head_tokens = _word_ids(self.tokenizer)

    def load_model(self, name: str, **source: Any) -> PreTrainedModel:
        model, new_weights = load_weights(AutoModelForMaskedLM, name, **source)
        if new_weights:
            raise InputError(
                f"its checkpoint lacks the masked-word head that a cloze starts from, such as {min(new_weights)}"
            )
        return model

    @staticmethod
    def texts(problem: Question) -> list[Texts]:
        return [(f"{first_clause(cause)},", f" {later_clause(effect)}") for cause, effect in cause_first(problem)]

    def tokenize(self, texts: Sequence[Texts]) -> list[Pair]:
        return as_one_sentence(texts, self.tokenizer, self.max_length, blank=self.tokenizer.mask_token_id)

    def score(self, pairs: Sequence[Pair], logits: Logits) -> Tensor:
        with _one_logit(self.model, self.head_tokens):
            return logits(self.model, pairs, self.tokenizer.pad_token_id)[:, 0].float()


def _word_ids(tokenizer: PreTrainedTokenizerBase) -> list[int]:
    if tokenizer.mask_token is None:
        raise InputError("its tokenizer has no mask token, which a cloze needs")
    encoded = tokenizer(list(WORDS), add_special_tokens=False)["input_ids"]
    if any(len(ids) != 1 or ids[0] == tokenizer.unk_token_id for ids in encoded):
        raise InputError('its vocabulary lacks the words "so" and "but", which a cloze needs')
    return [ids[0] for ids in encoded]


@contextmanager
def _one_logit(model: PreTrainedModel, words: list[int]) -> Iterator[None]:
    """Makes the model give one logit, the first word's minus the second's, and spare itself all the others."""
    decoder = model.get_output_embeddings()
    ids = send(torch.tensor(words), model.device)

    def difference(states: Tensor) -> Tensor:
        # Tied rows come through the input table, which training may have narrowed to the tokens in use.
        first, second = model.get_input_embeddings()(ids) if model.config.tie_word_embeddings else decoder.weight[ids]
        bias = 0 if decoder.bias is None else decoder.bias[words[0]] - decoder.bias[words[1]]
        logit: Tensor = (states.float() * (first - second)).sum(dim=-1, keepdim=True) + bias
        return logit

    decoder.forward = difference
    try:
        yield
    finally:
        del decoder.forward
