"""A decoder-only language model as a scorer: the log-probability of the hypothesis after the premise."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from transformers import AutoModelForCausalLM, PreTrainedModel

from trainables.problem import Question
from trainables.scorers.backbone import load_weights
from trainables.scorers.base import Logits, Reader
from trainables.scorers.card import Usage
from trainables.scorers.encoding import Pair, Texts, encodable, first_clause, later_clause, stack
from trainables.shared.errors import InputError
from trainables.shared.hardware import send

LINKS = {"cause": "because", "effect": "so"}
CODE = r"""
import re
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(FOLDER)
model = AutoModelForCausalLM.from_pretrained(FOLDER)
premise, hypotheses = "It rained all night.", ["The grass was wet.", "The grass was dry."]
asks_for = "effect"  # or "cause", or None
prompt, texts = premise, hypotheses
if asks_for:
    prompt = premise.rstrip(". ") + {"cause": " because", "effect": " so"}[asks_for]
    texts = [re.sub(r"^(?!I\b)[A-Z](?![A-Z])", lambda letter: letter[0].lower(), text) for text in hypotheses]
def encode(text):
    tokens = tokenizer(text)["input_ids"]
    return torch.tensor(tokens[:-1] if tokens[-1] == tokenizer.eos_token_id else tokens)
start = len(encode(prompt))
scores = torch.zeros(len(hypotheses))
for at, text in enumerate(texts):
    tokens = encode(f"{prompt} {text}")
    with torch.no_grad():
        [log_probabilities] = model(tokens[None]).logits.log_softmax(dim=-1)
    scores[at] = log_probabilities[start - 1 : -1].gather(1, tokens[start:, None]).sum()
"""


class Likelihood(Reader):
    """A pair's `read_at` is where its hypothesis starts."""

    usage = Usage(
        task="text-generation",
        explanation='This is a causal language model. The input is "premise so hypothesis", or "premise because '
        'hypothesis" where the hypothesis is a possible *cause*. Where neither is asked for, it is the two texts as '
        "they are, with a space between. The score is the sum of the log-probabilities of the hypothesis's tokens.",
        code=CODE,
        truncation="the premise was cut at its start",
        code_truncates=False,
    )

    def __init__(self, backbone: str, **options: Any) -> None:
        super().__init__(backbone, **options)
        table = self.model.get_input_embeddings().weight
        if self.model.get_output_embeddings().weight is table:
            self.head_tokens = list(range(len(table)))
        # A token that the tokenizer puts before every text is kept. One that it puts after is no part of a hypothesis.
        first_token = self.tokenizer("a")["input_ids"][:1]
        self.opening = first_token if first_token == [self.tokenizer.bos_token_id] else []

    def load_model(self, name: str, **source: Any) -> PreTrainedModel:
        model, new_weights = load_weights(AutoModelForCausalLM, name, **source)
        if new_weights or _reads_ahead(model):
            raise InputError("it is not a decoder-only language model, which input_format=likelihood needs")
        return model

    @staticmethod
    def texts(problem: Question) -> list[Texts]:
        if not problem.asks_for:
            return [(problem.premise, f" {text}") for text in problem.hypotheses]
        prompt = f"{first_clause(problem.premise)} {LINKS[problem.asks_for]}"
        return [(prompt, f" {later_clause(text)}") for text in problem.hypotheses]

    def tokenize(self, texts: Sequence[Texts]) -> list[Pair]:
        # The hypothesis is tokenised after its prompt, since some tokenizers mark the start of a text.
        prompts = self._token_ids([prompt for prompt, _ in texts])
        wholes = self._token_ids(["".join(both) for both in texts])
        room = self.max_length - len(self.opening)
        pairs = []
        for alone, whole in zip(prompts, wholes, strict=True):
            prompt, hypothesis = whole[: len(alone)], whole[len(alone) :]
            hypothesis = hypothesis[: room - 1]  # a cut one would gain, so the prompt gives way first
            room_for_prompt = room - len(hypothesis)
            before = [*self.opening, *prompt[-room_for_prompt:]]
            pairs.append(Pair((*before, *hypothesis), read_at=len(before)))
        return pairs

    def _token_ids(self, texts: Sequence[str]) -> list[list[int]]:
        return list(self.tokenizer(list(map(encodable, texts)), add_special_tokens=False)["input_ids"])

    def score(self, pairs: Sequence[Pair], logits: Logits) -> Tensor:
        """It runs the model itself, and needs no mask: padding comes last, where no token of a text can see it."""
        device = self.model.device
        tokens = stack([pair.tokens for pair in pairs], 0)
        width = tokens.shape[1]
        places: list[int] = []  # of the hypotheses' tokens, counted through all the rows
        for row, pair in enumerate(pairs):
            places += range(row * width + pair.read_at, row * width + len(pair.tokens))
        tokens, scored = send(tokens, device), send(torch.tensor(places, dtype=torch.long), device)

        def only_where_read(_: torch.nn.Module, inputs: tuple[Tensor]) -> Tensor:
            return inputs[0].flatten(end_dim=1)[None, scored - 1]

        with self.model.get_output_embeddings().register_forward_pre_hook(only_where_read):
            [predicted] = self.model(input_ids=tokens, use_cache=False).logits
        by_token = -functional.cross_entropy(predicted.float(), tokens.flatten()[scored], reduction="none")
        by_place = by_token.new_zeros(tokens.numel()).index_copy(0, scored, by_token)
        return by_place.view(-1, width).sum(dim=1)


def _reads_ahead(model: PreTrainedModel) -> bool:
    """Whether a later token changes what it predicts after the first. transformers loads BERT as a causal model too."""
    with torch.inference_mode():
        one, other = (model(input_ids=torch.tensor([[5, later]])).logits[0, 0] for later in (6, 7))
    # In a mixture of experts, the later token changes the first one's rounding.
    return bool((one - other).abs().max() > 1e-5 * one.abs().max())
