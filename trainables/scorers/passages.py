"""Making room by cutting a premise's passage, so that its question and the hypothesis stay whole."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from transformers import PreTrainedTokenizerBase

from trainables.problem import Question
from trainables.scorers.encoding import Texts

SLACK = 1  # token, since the words at the cut may be tokenised otherwise than apart


class _Plain(NamedTuple):
    premise: str
    hypotheses: Sequence[str]
    asks_for: str | None


def cut_passage(
    problem: Question, texts_of: Callable[[Question], list[Texts]], tokenizer: PreTrainedTokenizerBase, max_length: int
) -> list[Texts]:
    """Each hypothesis's texts, with as much of the passage's start as there is room for."""
    passage = getattr(problem, "passage", "")
    whole = texts_of(problem)
    if not passage or not tokenizer.is_fast:  # only those say where their tokens end
        return whole

    def with_passage(part: str, hypothesis: str) -> Texts:
        premise = " ".join(problem.premise.replace(passage, part, 1).split())
        return texts_of(_Plain(premise, [hypothesis], problem.asks_for))[0]

    def length(texts: Texts) -> int:
        return len(tokenizer(*texts, verbose=False)["input_ids"])

    encoded = tokenizer(
        passage, add_special_tokens=False, return_offsets_mapping=True, truncation=True, max_length=max_length
    )
    ends = [0, *(end for _, end in encoded["offset_mapping"])]  # where the passage's first n tokens end
    fitted = []
    for hypothesis, texts in zip(problem.hypotheses, whole, strict=True):
        if length(texts) > max_length:
            room = max_length - length(with_passage("", hypothesis)) - SLACK
            kept_tokens = min(max(0, room), len(ends) - 1)
            texts = with_passage(passage[: ends[kept_tokens]], hypothesis)
        fitted.append(texts)
    return fitted
