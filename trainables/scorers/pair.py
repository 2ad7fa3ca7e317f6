"""The paper's format: a sentence pair with the cause first, under a classification head."""

from typing import Any

from trainables.problem import Question, cause_first
from trainables.scorers.card import Usage
from trainables.scorers.classifier import FOR_A_DECODER, Classifier
from trainables.scorers.encoding import Texts, separator_length
from trainables.shared.errors import InputError

CODE = """
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(FOLDER)
model = AutoModelForSequenceClassification.from_pretrained(FOLDER)
premise, hypotheses = "It rained all night.", ["The grass was wet.", "The grass was dry."]
inputs = tokenizer([premise] * len(hypotheses), hypotheses, padding=True, truncation=True, return_tensors="pt")
with torch.no_grad():
    scores = model(**inputs).logits[:, 0]
"""


class SentencePair(Classifier):
    usage = Usage(
        task="text-ranking",
        tags=("cross-encoder",),
        explanation="The input is the sentence pair (premise, hypothesis). The cause goes first: where the hypothesis "
        "is a possible *cause* of the premise, give (hypothesis, premise).",
        code=CODE,
        remark="`sentence_transformers.CrossEncoder(FOLDER).predict(pairs)` gives the same raw scores.",
    )

    def __init__(self, backbone: str, **options: Any) -> None:
        super().__init__(backbone, **options)
        # A trained one has learnt to read its texts as its tokenizer joins them.
        if not self.trained and not separator_length(self.tokenizer):
            raise InputError(f"cannot use {backbone!r}: its tokenizer runs a pair's texts together. {FOR_A_DECODER}")

    @staticmethod
    def texts(problem: Question) -> list[Texts]:
        return list(cause_first(problem))
