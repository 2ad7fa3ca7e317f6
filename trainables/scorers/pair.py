"""The paper's format: a sentence pair with the cause first, under a classification head."""

from trainables.problem import Question, cause_first
from trainables.scorers.base import Usage
from trainables.scorers.classifier import Classifier
from trainables.scorers.encoding import Texts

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

    @staticmethod
    def texts(problem: Question) -> list[Texts]:
        return list(cause_first(problem))
