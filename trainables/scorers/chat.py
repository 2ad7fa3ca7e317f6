"""A reward model: a chat in the tokenizer's own template, under a classification head."""

import re
from bisect import bisect_right
from collections.abc import Collection, Sequence
from datetime import datetime
from functools import cached_property

from jinja2 import TemplateError

from trainables.problem import Question
from trainables.scorers.card import Usage
from trainables.scorers.classifier import Classifier
from trainables.scorers.encoding import Pair, Texts, encodable
from trainables.shared.chat import ASSISTANT, USER, Turn, as_written, turns_of
from trainables.shared.errors import InputError
from trainables.shared.text import tidy

FIXED_DATE = datetime(2024, 7, 26)
# A template's call for today's date. Its first group is the format, if that is written out.
TODAY = re.compile(r"""strftime_now\(\s*(?:["'](.*?)["']|[^()]*)\s*\)""")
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
        truncation="the longest turns were cut at their ends, but the last question in its middle",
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
        # Or scores would change by the day. The template is saved with the model, so the date holds for any program.
        template = self.tokenizer.get_chat_template()
        if TODAY.search(template):
            self.tokenizer.chat_template = TODAY.sub(_fixed_date, template)

    @staticmethod
    def texts(problem: Question) -> list[Texts]:
        return [(problem.premise, hypothesis) for hypothesis in problem.hypotheses]

    def texts_with_short_passage(self, problem: Question) -> list[Texts]:
        if len(turns_of(problem.premise)) > 1:  # cutting its passage would make one turn of them all
            return self.texts(problem)
        return super().texts_with_short_passage(problem)

    def tokenize(self, texts: Sequence[Texts]) -> list[Pair]:
        chats = (self._turns(premise, hypothesis) for premise, hypothesis in texts)
        return [Pair(tuple(self._within_limit(chat))) for chat in chats]

    def count_cut(self, problems: Sequence[Question]) -> int:
        cut = 0
        for problem in problems:
            for hypothesis in problem.hypotheses:
                chat = self._apply_template(self._turns(problem.premise, hypothesis))
                cut += len(self._token_ids(chat)) > self.max_length
        return cut

    def template_drops_difference(self, premise: str, hypotheses: Collection[str]) -> bool:
        chats = {self._apply_template(self._turns(premise, hypothesis)) for hypothesis in hypotheses}
        return len(chats) < len(set(map(tidy, hypotheses)))

    @cached_property
    def _special_token(self) -> re.Pattern[str]:
        tokens = (token.content for token in self.tokenizer.added_tokens_decoder.values() if token.special)
        return re.compile("|".join(map(re.escape, tokens)) or "(?!)")

    def _turns(self, premise: str, hypothesis: str) -> list[Turn]:
        """A special token in the user's text is broken up, so that no reply can pose as another turn."""

        def defused(text: str) -> str:
            return self._special_token.sub(lambda found: f"{found[0][0]} {found[0][1:]}", encodable(text))

        turns = [*turns_of(premise), Turn(ASSISTANT, as_written(hypothesis))]
        return [Turn(turn.role, defused(turn.content)) for turn in turns]

    def _apply_template(self, turns: Sequence[Turn]) -> str:
        chat = [turn._asdict() for turn in turns]
        try:
            return str(self.tokenizer.apply_chat_template(chat, tokenize=False))
        except TemplateError as error:
            roles = ", ".join(turn.role for turn in turns)
            raise InputError(f"the model's chat template refuses a chat of {roles}: {error}") from error

    def _token_ids(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def _within_limit(self, turns: list[Turn]) -> list[int]:
        """Cuts the turns and not the template, whose last token the head reads."""
        tokens = self._token_ids(self._apply_template(turns))
        if len(tokens) <= self.max_length:
            return tokens
        contents = [self._token_ids(turn.content) for turn in turns]
        lengths = list(map(len, contents))
        of_template = len(tokens) - sum(lengths)
        room = self.max_length - of_template - len(turns) - 1  # each cut may cost a token, and the question has two
        question = max((at for at, turn in enumerate(turns) if turn.role == USER), default=0)
        allowed = _share_out(room, lengths, favoured={question, len(turns) - 1}, least=self.max_length // 3)

        shortened = []
        for at, (turn, content, length) in enumerate(zip(turns, contents, allowed, strict=True)):
            if length == len(content):
                text = turn.content
            elif at == question:  # an instruction may come first, and what is asked comes last
                start, end = content[: length // 2], content[length // 2 - length :]
                text = f"{self.tokenizer.decode(start)} {str(self.tokenizer.decode(end)).lstrip()}"
            else:
                text = str(self.tokenizer.decode(content[:length]))
            shortened.append(Turn(turn.role, text))
        # The template of very many turns is too long by itself, and then the oldest go.
        return self._token_ids(self._apply_template(shortened))[-self.max_length :]


def _fixed_date(call: re.Match[str]) -> str:
    return repr(FIXED_DATE.strftime(call[1] or "%d %b %Y"))


def _share_out(room: int, lengths: Sequence[int], *, favoured: Collection[int], least: int) -> list[int]:
    """How many tokens each turn keeps. The longest are cut to one length, but a favoured one not below `least`."""

    def cut_to(most: int) -> list[int]:
        return [min(length, max(most, least if at in favoured else 1)) for at, length in enumerate(lengths)]

    most_that_fits = bisect_right(range(1, max(lengths) + 1), room, key=lambda most: sum(cut_to(most)))
    return cut_to(most_that_fits)
