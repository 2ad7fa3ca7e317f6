"""Language models as scorers, against the stock causal model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from tokenizers import processors
from transformers import AutoModelForCausalLM, AutoTokenizer

from tests.tiny import save_decoder, toy_problems
from trainables import Problem, Recipe, Scorer, fit
from trainables.losses import LOSSES

DECODERS = {
    "tied": ("llama", {"tie_word_embeddings": True}),
    "untied": ("llama", {"tie_word_embeddings": False}),
    "with absolute positions": ("gpt2", {"resid_pdrop": 0, "embd_pdrop": 0, "attn_pdrop": 0}),
    "with capped logits": ("gemma2", {"final_logit_softcapping": 0.5}),
}


def problem(premise, hypothesis, asks_for):
    return Problem(id="1", premise=premise, hypotheses=(hypothesis, "bad"), grades=(1, 0), asks_for=asks_for)


def plain_score(model, tokenizer, prompt, text):
    start, tokens = len(tokenizer(prompt)["input_ids"]), tokenizer(f"{prompt} {text}")["input_ids"]
    [predicted] = model(torch.tensor([tokens])).logits.log_softmax(dim=-1)
    return sum(predicted[at - 1, tokens[at]] for at in range(start, len(tokens)))


@pytest.mark.parametrize(
    ("asks_for", "prompt", "text"),
    [("effect", "It sat so", "a cat ran."), ("cause", "It sat because", "a cat ran."), (None, "It sat.", "A cat ran.")],
)
def test_an_untrained_score_is_the_log_probability_of_the_hypothesis(tmp_path, asks_for, prompt, text):
    recipe = Recipe(backbone=save_decoder("gpt2", tmp_path), input_format="likelihood", epochs=0)
    scorer = fit(recipe, [])
    [ours, _], *_ = scorer.score([problem("It sat.", "A cat ran.", asks_for), *toy_problems(3)])
    assert ours == pytest.approx(plain_score(scorer.model, scorer.tokenizer, prompt, text).item(), abs=1e-4)


@pytest.mark.parametrize("kind", DECODERS)
def test_a_fit_takes_the_steps_of_the_stock_model(tmp_path, kind):
    family, options = DECODERS[kind]
    save_decoder(family, tmp_path, **options)
    model, tokenizer = AutoModelForCausalLM.from_pretrained(tmp_path), AutoTokenizer.from_pretrained(tmp_path)
    problems = [replace(p, asks_for=None) for p in toy_problems(6)]

    def stock_scores():
        return torch.stack([plain_score(model, tokenizer, p.premise, h) for p in problems for h in p.hypotheses])

    before, optimizer = stock_scores().detach(), torch.optim.AdamW(model.parameters(), weight_decay=0)
    for rate in (2e-3, 1e-3):
        optimizer.zero_grad()
        right = torch.tensor([p.grades.index(1) for p in problems])
        torch.nn.functional.cross_entropy(stock_scores().view(-1, 2), right).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
    recipe = Recipe(backbone=tmp_path, input_format="likelihood", loss="cross_entropy", precision="fp32")
    scorer = fit(replace(recipe, learning_rate=2e-3, epochs=2, warmup=0, weight_decay=0), problems)
    after = stock_scores().detach()
    assert (after - before).abs().max() > 0.1
    np.testing.assert_allclose(np.concatenate(scorer.score(problems)), after, atol=5e-3)


@pytest.mark.parametrize("loss", LOSSES)
def test_it_learns_under_every_loss(tmp_path, loss):
    recipe = Recipe(backbone=save_decoder("llama", tmp_path), input_format="likelihood", loss=loss, precision="fp32")
    train, test = (toy_problems(40, seed=seed, graded=True, short=True) for seed in (0, 1))
    scorer = fit(replace(recipe, learning_rate=5e-3, batch_size=8), train)
    assert [scores.argmax() for scores in scorer.score(test)] == [p.grades.index(5) for p in test]


def test_a_long_premise_loses_its_start_and_the_hypothesis_stays_whole(tmp_path):
    scorer = Scorer(str(save_decoder("llama", tmp_path)), max_length=8, input_format="likelihood")
    [[pair, _]] = scorer.encode([problem("the dog ran and " * 9 + "a cat sat", "a dog slept", "cause")])
    parts = pair.tokens[: pair.read_at], pair.tokens[pair.read_at :]
    assert list(map(scorer.tokenizer.decode, parts)) == ["<s> a cat sat because", " a dog slept"]


def test_a_mixture_of_experts_is_a_decoder_too(tmp_path):
    folder = save_decoder("mixtral", tmp_path, initializer_range=0.5)
    scorer = Scorer(str(folder), max_length=16, input_format="likelihood")
    [[ours, _]] = scorer.score([problem("it sat", "a cat ran", None)])
    assert ours == pytest.approx(plain_score(scorer.model, scorer.tokenizer, "it sat", "a cat ran").item(), abs=1e-3)


def test_the_cards_code_leaves_out_an_end_token_as_the_scorer_does(tmp_path):
    tokenizer = AutoTokenizer.from_pretrained(save_decoder("llama", tmp_path), eos_token="<s>")
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing("<s> $A <s>", None, [("<s>", 0)])
    tokenizer.save_pretrained(tmp_path)
    scorer = Scorer(str(tmp_path), max_length=64, input_format="likelihood")
    exec(scorer.reader.usage.code, card := {"FOLDER": tmp_path})
    assert card["tokenizer"]("a")["input_ids"][-1] == 0
    [[ours, _]] = scorer.score([problem(card["premise"], card["hypotheses"][0], card["asks_for"])])
    assert ours == pytest.approx(card["scores"][0].item(), abs=1e-3)


def test_an_encoder_gives_no_likelihood(backbones):
    with pytest.raises(ValueError, match="not a decoder-only language model"):
        Scorer(str(backbones("bert", masked=True)), max_length=16, input_format="likelihood")


def test_under_another_format_a_decoder_reads_its_texts_apart_or_is_refused(tmp_path):
    bare, padded = (str(save_decoder("gpt2", tmp_path / str(pads), pads=pads)) for pads in (False, True))
    for backbone, fault in [(bare, "has no padding token"), (padded, "runs a pair's texts together")]:
        with pytest.raises(ValueError, match=f"{backbone}.*{fault}.*input_format=likelihood"):
            Scorer(backbone, max_length=16)
    scorer = Scorer(padded, max_length=16, input_format="joined")
    [[pair, _]] = scorer.encode([problem("the cat sat.", "A dog ran", "effect")])
    assert scorer.tokenizer.decode(pair.tokens) == "the cat sat so a dog ran"
