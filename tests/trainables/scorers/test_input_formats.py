"""The joined and cloze formats, against the stock tokenizer and the stock masked-language model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

from tests.tiny import toy_problems
from trainables import Problem, Recipe, Scorer, fit
from trainables.scorers.cloze import Cloze
from trainables.scorers.joined import Joined

MASKED = ["bert", "roberta", "modernbert"]


def problem(premise, hypothesis, asks_for):
    return Problem(id="1", premise=premise, hypotheses=(hypothesis, "bad"), grades=(1, 0), asks_for=asks_for)


@pytest.mark.parametrize(
    ("hypothesis", "asks_for", "joined", "cloze"),
    [
        ("The cat ran.", "effect", "It sat so the cat ran.", "It sat,| the cat ran."),
        ("A cat ran .", "cause", "It sat because a cat ran .", "A cat ran,| it sat."),
        ("I'm off.", None, "It sat so I'm off.", "It sat,| I'm off."),
        ("NASA left.", None, "It sat so NASA left.", "It sat,| NASA left."),
    ],
)
def test_the_texts(hypothesis, asks_for, joined, cloze):
    one = problem("It sat.", hypothesis, asks_for)
    assert ("".join(Joined.texts(one)[0]), "|".join(Cloze.texts(one)[0])) == (joined, cloze)


@pytest.mark.parametrize("family", [*MASKED, "deberta-v2"])
def test_a_joined_pair_is_the_stock_tokenizers_one_sentence(backbones, family):
    scorer = Scorer(str(backbones(family, masked=True)), max_length=40, input_format="joined")
    [[pair, _]] = scorer.encode([problem("the cat sat.", "A dog ran", "cause")])
    assert list(pair.tokens) == scorer.tokenizer("the cat sat because a dog ran")["input_ids"]


@pytest.mark.parametrize("family", MASKED)
def test_a_cloze_has_one_mask_and_keeps_the_hypothesis_whatever_the_text(backbones, family):
    scorer = Scorer(str(backbones(family, masked=True)), max_length=16, input_format="cloze")
    [[pair, _]] = scorer.encode([problem("the [MASK] <mask> cat " * 9, "dog", "effect")])
    masks = [at for at, token in enumerate(pair.tokens) if token == scorer.tokenizer.mask_token_id]
    assert (masks, len(pair.tokens) <= 16) == ([pair.read_at], True)
    assert scorer.tokenizer.decode(pair.tokens[pair.read_at + 1 : -1]).strip() == "dog"


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize("family", MASKED)
def test_a_cloze_fit_takes_the_steps_of_the_stock_model(backbones, tmp_path, family, tied):
    steady = {"tie_word_embeddings": tied}
    if family != "modernbert":
        steady |= {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    torch.manual_seed(0)
    model = AutoModelForMaskedLM.from_pretrained(backbones(family, masked=True), **steady)
    tokenizer = AutoTokenizer.from_pretrained(backbones(family, masked=True))
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    problems = [replace(p, asks_for="effect") for p in toy_problems(8)]
    texts = [f"{p.premise},{tokenizer.mask_token} {h}" for p in problems for h in p.hypotheses]
    inputs = tokenizer(texts, padding=True, return_tensors="pt")
    [so], [but] = tokenizer([" so", " but"], add_special_tokens=False)["input_ids"]

    def stock_scores():
        logits = model(**inputs).logits[inputs["input_ids"] == tokenizer.mask_token_id]
        return (logits[:, so] - logits[:, but]).view(-1, 2)

    before, optimizer = stock_scores().detach(), torch.optim.AdamW(model.parameters(), weight_decay=0)
    for rate in (2e-3, 1e-3):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(
            stock_scores(), torch.tensor([p.grades.index(1) for p in problems])
        ).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.param_groups[0]["lr"] = rate
        optimizer.step()
    recipe = Recipe(backbone=tmp_path, input_format="cloze", loss="cross_entropy", precision="fp32", weight_decay=0)
    scorer = fit(replace(recipe, learning_rate=2e-3, epochs=2, warmup=0), problems)
    # The loss cannot tell a shift of all scores, so Adam's steps in that direction follow rounding.
    ours, theirs = np.diff(scorer.score(problems)), np.diff(stock_scores().detach())
    assert np.abs(theirs - np.diff(before)).max() > 1e-3
    np.testing.assert_allclose(ours, theirs, atol=0.02 * np.abs(theirs).max())


def test_a_backbone_that_cannot_give_a_cloze_is_refused(bert, backbones, tmp_path):
    with pytest.raises(ValueError, match="lacks the masked-word head"):
        Scorer(str(bert), max_length=16, input_format="cloze")
    AutoModelForMaskedLM.from_pretrained(backbones("bert", masked=True)).save_pretrained(tmp_path)
    AutoTokenizer.from_pretrained(bert).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match='lacks the words "so" and "but"'):
        Scorer(str(tmp_path), max_length=16, input_format="cloze")
