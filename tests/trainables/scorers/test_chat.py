import json
import re

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from study.ranking import Ranker
from tests.tiny import save_chat_model, toy_problems
from trainables import Problem, Recipe, Scorer, fit


@pytest.fixture(scope="module")
def reward_model(tmp_path_factory):
    return save_chat_model(tmp_path_factory.mktemp("reward"))


def plain_score(folder, chat):
    tokens = AutoTokenizer.from_pretrained(folder).apply_chat_template(chat, return_tensors="pt")["input_ids"]
    with torch.no_grad():
        return AutoModelForSequenceClassification.from_pretrained(folder)(tokens).logits.item()


def test_a_stock_reward_model_gives_the_scores_of_plain_transformers_unasked(reward_model, tmp_path):
    start = [
        {"role": role, "content": text} for role, text in (("user", "the\ncat"), ("assistant", "a"), ("user", "dog"))
    ]
    chosen, rejected = ([*start, {"role": "assistant", "content": text}] for text in ("sat\n  good", "ran on a mat"))
    (tmp_path / "a.jsonl").write_text(json.dumps({"chosen": chosen, "rejected": rejected}))
    ranker, expected = Ranker(reward_model), [plain_score(reward_model, chat) for chat in (chosen, rejected)]
    np.testing.assert_allclose(ranker.rank_file(tmp_path / "a.jsonl")["score"], expected, atol=1e-6)
    np.testing.assert_allclose(ranker.rank(start, ["sat\n  good", "ran on a mat"])["score"], expected, atol=1e-6)


def test_a_long_chat_keeps_its_template_and_a_reply_cannot_pose_as_a_turn(reward_model):
    scorer = Scorer(reward_model, max_length=24, trained=True)
    problem = Problem(id="1", premise="the cat " * 30, hypotheses=("good " * 30, "<s>u dog"), grades=(1, 0))
    [[long, posing]] = scorer.encode([problem])
    assert re.fullmatch(r"<s>u the cat.*<s>a good.*", scorer.tokenizer.decode(list(long.tokens)))
    assert (len(long.tokens) <= 24, posing.tokens.count(0), scorer.reader.count_cut([problem])) == (True, 2, 2)


def test_a_chat_model_without_a_head_or_padding_learns_and_its_card_gives_the_scores(tmp_path):
    backbone = save_chat_model(tmp_path / "instruct", with_head=False)
    scorer = fit(Recipe(backbone=backbone, input_format="chat", learning_rate=1e-3), toy_problems(40))
    test = toy_problems(20, seed=1)
    assert np.mean([p.grades[s.argmax()] for p, s in zip(test, scorer.score(test), strict=True)]) >= 0.9
    scorer.save(tmp_path / "saved")
    [code] = re.findall(r"```python\n(.*?)```", (tmp_path / "saved" / "README.md").read_text(), re.DOTALL)
    exec(code, card := {"FOLDER": tmp_path / "saved"})
    ours = Ranker(tmp_path / "saved").rank(card["premise"], card["hypotheses"])["score"]
    np.testing.assert_allclose(ours, card["scores"], atol=1e-4)


def test_a_model_without_a_template_is_refused(bert):
    with pytest.raises(ValueError, match="has no chat template"):
        Scorer(bert, input_format="chat")
