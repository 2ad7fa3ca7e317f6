"""A reward model: a chat in the tokenizer's own template, under a classification head."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from jinja2 import TemplateError

from trainables.problem import Question
from trainables.scorers.base import Usage
from trainables.scorers.classifier import Classifier
from trainables.scorers.encoding import Pair, Texts, encodable
from trainables.shared.chat import ASSISTANT, Turn, as_written, turns_of
from trainables.shared.errors import InputError

CODE = """
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(FOLDER)
model = AutoModelForSequenceClassification.from_pretrained(FOLDER)
premise, hypotheses = "It rained all night.", ["The grass was wet.", "The grass was dry."]
chats = [[{"role": "user", "content": premise}, {"role": "assistant", "content": text}] for text in hypotheses]
inputs = [tokenizer.apply_chat_template(chat, return_tensors="pt")["input_ids"] for chat in chats]
with torch.no_grad():
    scores = torch.cat([model(tokens).logits[:, 0] for tokens in inputs])
"""


class Chat(Classifier):
    usage = Usage(
        task="text-classification",
        tags=("reward-model",),
        explanation="The input is a chat in the tokenizer's own template. The premise is its earlier turns, and the "
        "hypothesis is the assistant's last reply.",
        code=CODE,
        truncation="the longest turns were cut at their ends",
        code_truncates=False,
        keeps_layout=True,
    )

    def check_tokenizer(self, backbone: str) -> None:
        if not self.tokenizer.chat_template:
            raise InputError(
                f"cannot use {backbone!r}: its tokenizer has no chat template, which input_format=chat needs"
            )
        self.tokenizer.split_special_tokens = False  # the template is written with them
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token

    @staticmethod
    def texts(problem: Question) -> list[Texts]:
        return [(problem.premise, hypothesis) for hypothesis in problem.hypotheses]

    def tokenize(self, texts: Sequence[Texts]) -> list[Pair]:
        return [Pair(tuple(self._within_limit(self._turns(*both)))) for both in texts]

    def count_cut(self, problems: Sequence[Question]) -> int:
        chats = (self._turns(*both) for problem in problems for both in self.texts(problem))
        return sum(len(self._apply_template(turns)) > self.max_length for turns in chats)

    @cached_property
    def _special_token(self) -> re.Pattern[str]:
        tokens = (token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special)
        return re.compile("|".join(map(re.escape, tokens)) or "(?!)")

    def _turns(self, premise: str, hypothesis: str) -> list[Turn]:
        """A special token in the user's text is broken up, so that no reply can pose as another turn."""

        def defused(text: str) -> str:
            return self._special_token.sub(lambda found: f"{found[0][0]} {found[0][1:]}", encodable(text))

        return [Turn(role, defused(text)) for role, text in [*turns_of(premise), (ASSISTANT, as_written(hypothesis))]]

    def _apply_template(self, turns: Sequence[Turn]) -> list[int]:
        try:
            text = self.tokenizer.apply_chat_template([turn._asdict() for turn in turns], tokenize=False)
        except TemplateError as error:
            roles = ", ".join(turn.role for turn in turns)
            raise InputError(f"the model's chat template refuses a chat of {roles}: {error}") from error
        return self._token_ids(str(text))

    def _token_ids(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False)["input_ids"])

    def _within_limit(self, turns: list[Turn]) -> list[int]:
        """Cuts the turns and not the template, whose last token the head reads."""
        tokens = self._apply_template(turns)
        if len(tokens) > self.max_length:
            contents = [self._token_ids(turn.content) for turn in turns]
            room = self.max_length - len(tokens) + sum(map(len, contents)) - len(turns)  # a cut may cost a token
            most = bisect_right(
                range(1, self.max_length), room, key=lambda n: sum(min(n, len(own)) for own in contents)
            )
            cut = (str(self.tokenizer.decode(own[: max(1, most)])) for own in contents)
            tokens = self._apply_template([Turn(turn.role, text) for turn, text in zip(turns, cut, strict=True)])
        return tokens[-self.max_length :]
