"""A baseline that reads the hypothesis alone."""

from trainables.problem import Question
from trainables.scorers.card import Usage
from trainables.scorers.classifier import Classifier
from trainables.scorers.encoding import Texts

CODE = """
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(FOLDER)
model = AutoModelForSequenceClassification.from_pretrained(FOLDER)
premise, hypotheses = "It rained all night.", ["The grass was wet.", "The grass was dry."]
inputs = tokenizer(hypotheses, padding=True, truncation=True, return_tensors="pt")
with torch.no_grad():
    scores = model(**inputs).logits[:, 0]
"""


class HypothesisOnly(Classifier):
    usage = Usage(
        task="text-classification",
        explanation="The input is the hypothesis alone: this is a baseline, which shows what can be told without the "
        "premise.",
        code=CODE,
    )

    @staticmethod
    def texts(problem: Question) -> list[Texts]:
        return [(hypothesis,) for hypothesis in problem.hypotheses]
