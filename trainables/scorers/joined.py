"""The premise and the hypothesis as one sentence, joined by "so" or "because", under a classification head."""

from collections.abc import Sequence

from trainables.problem import Question
from trainables.scorers.card import Usage
from trainables.scorers.classifier import Classifier
from trainables.scorers.encoding import Pair, Texts, as_one_sentence, first_clause, later_clause

CODE = r"""
import re
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(FOLDER)
model = AutoModelForSequenceClassification.from_pretrained(FOLDER)
premise, hypotheses = "It rained all night.", ["The grass was wet.", "The grass was dry."]
lowered = [re.sub(r"^(?!I\b)[A-Z](?![A-Z])", lambda letter: letter[0].lower(), text) for text in hypotheses]
inputs = tokenizer([premise.rstrip(". ") + " so " + text for text in lowered], padding=True, return_tensors="pt")
with torch.no_grad():
    scores = model(**inputs).logits[:, 0]
"""


class Joined(Classifier):
    usage = Usage(
        task="text-classification",
        explanation='The input is one sentence: "premise so hypothesis", or "premise because hypothesis" where the '
        "hypothesis is a possible *cause* of the premise.",
        code=CODE,
        code_truncates=False,
    )

    @staticmethod
    def texts(problem: Question) -> list[Texts]:
        link = " because " if problem.asks_for == "cause" else " so "
        premise = first_clause(problem.premise)
        return [(premise, link + later_clause(text)) for text in problem.hypotheses]

    def tokenize(self, texts: Sequence[Texts]) -> list[Pair]:
        return as_one_sentence(texts, self.tokenizer, self.max_length)
