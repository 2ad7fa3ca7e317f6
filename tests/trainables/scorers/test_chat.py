import hashlib
import json
import re
import shutil

import numpy as np
import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from study.ranking import Ranker
from tests.tiny import save_chat_model, toy_problems
from trainables import Problem, Recipe, Scorer, fit
from trainables.scorers.backbone import find_revision
from trainables.shared.chat import Turn, from_turns


@pytest.fixture(scope="module")
def reward_model(tmp_path_factory):
    return save_chat_model(tmp_path_factory.mktemp("reward"))


def plain_score(folder, chat):
    tokens = AutoTokenizer.from_pretrained(folder).apply_chat_template(chat, return_tensors="pt")["input_ids"]
    with torch.no_grad():
        return AutoModelForSequenceClassification.from_pretrained(folder)(tokens).logits.item()


def run_card(folder):
    [code] = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
    exec(code, names := {"FOLDER": folder})
    return names


def with_template(model, folder, template):
    (shutil.copytree(model, folder) / "chat_template.jinja").write_text(template)
    return folder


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
    card = run_card(tmp_path / "saved")
    ours = Ranker(tmp_path / "saved").rank(card["premise"], card["hypotheses"])["score"]
    np.testing.assert_allclose(ours, card["scores"], atol=1e-4)


def test_a_model_without_a_template_is_refused(bert):
    with pytest.raises(ValueError, match="has no chat template"):
        Scorer(bert, input_format="chat")


@pytest.mark.parametrize("earlier_exchanges", [0, 3, 40])
def test_a_long_chat_keeps_both_ends_of_its_last_question_and_a_short_reply(reward_model, earlier_exchanges):
    scorer = Scorer(reward_model, max_length=60, trained=True)
    history = [Turn("user", "a cat " * 20), Turn("assistant", "a dog " * 20)] * earlier_exchanges
    premise = from_turns([*history, Turn("user", f"good mat {'the cat sat ' * 40} dog slept")])
    [[pair, _]] = scorer.encode([Problem(id="1", premise=premise, hypotheses=("fair and bad", "a"), grades=(1, 0))])
    assert re.search(r"<s>u good mat .* dog slept<s>a fair and bad$", scorer.tokenizer.decode(list(pair.tokens)))
    assert 45 < len(pair.tokens) <= 60


def test_a_template_that_writes_the_date_gets_a_fixed_one_here_and_in_the_card(reward_model, tmp_path):
    turns = "{% for turn in messages %}{{ turn.content }}{% endfor %}"
    scorer = Scorer.load(with_template(reward_model, tmp_path / "dated", "{{ strftime_now('%Y-%m-%d') }}" + turns))
    [[pair, _]] = scorer.encode([Problem(id="1", premise="a", hypotheses=("b", "c"), grades=(1, 0))])
    assert scorer.tokenizer.decode(list(pair.tokens)) == "2024-07-26ab"
    scorer.save(tmp_path / "saved")
    card = run_card(tmp_path / "saved")
    assert card["tokenizer"].decode(card["inputs"][0][0]).startswith("2024-07-26It rained")


@pytest.mark.parametrize(
    ("content", "hypotheses", "cause"),
    [
        ("turn.content if turn.role == 'document'", ["good", "bad"], "its chat template leaves out"),
        ("turn.content.split('</think>')[-1]", ["good</think>sat", "bad</think>sat"], "its chat template leaves out"),
        ("turn.content", ["cat " * 99 + "good", "cat " * 99 + "bad"], "they differ only past 64 tokens"),
    ],
)
def test_a_template_that_makes_rivals_tie_is_named(reward_model, tmp_path, content, hypotheses, cause):
    folder = with_template(reward_model, tmp_path / "m", "{% for turn in messages %}<s>{{" + content + "}}{% endfor %}")
    assert f"in 1 of 1 problems: {cause}" in str(Ranker(folder).rank("the cat", hypotheses).attrs["notes"])


def test_an_edited_template_is_another_revision_but_an_older_study_keeps_its_own(reward_model, tmp_path):
    edited = with_template(reward_model, tmp_path / "edited", "{{ messages[-1].content }}")
    revision = find_revision(str(reward_model))
    assert find_revision(str(edited), known=[revision]) != revision
    files = sorted(path for path in reward_model.iterdir() if path.name != "chat_template.jinja")
    earlier = hashlib.sha256(b"".join(hashlib.sha256(path.read_bytes()).digest() for path in files)).hexdigest()
    assert find_revision(str(reward_model), known=[earlier]) == earlier != revision
    assert find_revision(str(reward_model), known=[earlier, revision]) == revision


def test_an_adapter_is_scored_with_its_own_head_and_refused_without_one(tmp_path):
    base = save_chat_model(tmp_path / "base", with_head=False)
    adapted = {}
    for name, task in {"with": "SEQ_CLS", "without": None}.items():
        model = AutoModelForSequenceClassification.from_pretrained(base, num_labels=1, pad_token_id=0)
        config = LoraConfig(r=4, target_modules=["v_proj"], task_type=task, init_lora_weights=False)
        adapted[name] = get_peft_model(model, config)
        adapted[name].save_pretrained(tmp_path / name)
        AutoTokenizer.from_pretrained(base).save_pretrained(tmp_path / name)
    tokens = AutoTokenizer.from_pretrained(base)("<s>u the cat<s>a sat", add_special_tokens=False, return_tensors="pt")
    Scorer.load(tmp_path / "with").save(tmp_path / "merged")
    for name in ("with", "merged"):
        [score] = Ranker(tmp_path / name).rank("the cat", ["sat"])["score"]
        assert score == pytest.approx(adapted["with"](**tokens).logits.item(), abs=1e-6)
    with pytest.raises(ValueError, match="has no trained classification head"):
        Ranker(tmp_path / "without")
    with pytest.raises(ValueError, match="is an adapter, and a study can neither track nor ship its base model"):
        find_revision(str(tmp_path / "with"))
