import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer
from transformers.integrations import hub_kernels

from tests.tiny import FAMILIES, toy_problems
from trainables import Problem, Scorer
from trainables.scorers.backbone import find_revision
from trainables.scorers.speed import kernels
from trainables.scorers.speed.packing import PACKED_LOGITS, arrange


def problem(premise, *hypotheses, asks_for=None):
    return Problem(id="1", premise=premise, hypotheses=hypotheses, grades=(0,) * len(hypotheses), asks_for=asks_for)


def saved(model, tokenizer_folder, folder):
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(tokenizer_folder).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_are_the_stock_models_with_the_cause_first(backbones, family):
    scorer = Scorer(str(backbones(family)), max_length=64)
    texts = "the cat sat", "a dog ran", "the dog slept on a mat"
    effect, cause = scorer.score([problem(*texts, asks_for="effect"), problem(*texts, asks_for="cause")])

    def stock(first, second):
        return scorer.model(
            **scorer.tokenizer(first, second, return_tensors="pt").to(scorer.model.device)
        ).logits.item()

    np.testing.assert_allclose(effect, [stock(texts[0], h) for h in texts[1:]], atol=1e-6)
    np.testing.assert_allclose(cause, [stock(h, texts[0]) for h in texts[1:]], atol=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_any_text_is_scored_within_the_models_limit(backbones, family):
    scorer = Scorer(str(backbones(family)), max_length=10_000)
    odd = problem("cat " * 500, "", "dog " * 500, "猫 🐈 \ud83d", "a [SEP] <pad> </s> [PAD]", "dog " * 500)
    [scores], [pairs] = scorer.score([odd]), scorer.encode([odd])
    assert np.isfinite(scores).all()
    assert scores[1] == scores[4]
    assert max(len(pair.tokens) for pair in pairs) == (62 if family == "roberta" else 64)
    assert scorer.score([]) == []


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_special_tokens_in_the_text_are_text(backbones, family):
    scorer = Scorer(str(backbones(family)), max_length=64)
    [[plain, tricky]] = scorer.encode([problem("cat", "dog", f"dog {scorer.tokenizer.sep_token} dog")])
    assert plain.tokens.count(scorer.tokenizer.sep_token_id) == tricky.tokens.count(scorer.tokenizer.sep_token_id)


@pytest.mark.parametrize("onednn", [False, True])
@pytest.mark.parametrize("input_format", ["pair", "cloze"])
@pytest.mark.parametrize("family", PACKED_LOGITS)
def test_the_quick_pass_gives_the_stock_scores_and_gradients(backbones, family, input_format, onednn, monkeypatch):
    if onednn and not torch.backends.mkldnn.is_available():
        pytest.skip("needs a torch with oneDNN")
    monkeypatch.setattr(kernels, "USES_ONEDNN", onednn)
    check_quick_pass(Scorer(str(backbones(family, input_format == "cloze")), max_length=64, input_format=input_format))


@pytest.mark.parametrize(
    "options",
    [
        {"position_buckets": 256, "max_relative_positions": 512, "share_att_key": True, "norm_rel_ebd": "layer_norm"},
        {"position_buckets": 8},  # the pairs are longer than the table of distances
        {"position_buckets": 256, "max_relative_positions": 512, "position_biased_input": True, "type_vocab_size": 2},
        {"relative_attention": False, "position_biased_input": True},
        {"conv_kernel_size": 3},
    ],
    ids=str,
)
def test_the_quick_pass_suits_every_kind_of_deberta(backbones, tmp_path, options):
    model = AutoModel.from_config(AutoConfig.from_pretrained(backbones("deberta-v2"), **options))
    check_quick_pass(Scorer(saved(model, backbones("deberta-v2"), tmp_path), max_length=64))


def check_quick_pass(scorer):
    torch.manual_seed(0)
    for parameter in scorer.model.parameters():  # large weights, so that a leak between pairs would show
        parameter.data += 0.2 * torch.randn_like(parameter)
    pairs = [pair for encoded in scorer.encode(toy_problems(12, graded=True)) for pair in encoded]
    results = []
    for forward in (scorer.forward, scorer.padded):
        scores = forward(pairs)
        results.append([scores, *torch.autograd.grad(scores.square().sum(), list(scorer.model.parameters()))])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_scores_in_bf16_are_near_those_in_fp32_and_tie_no_more(backbones, tmp_path, monkeypatch, family):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    torch.manual_seed(0)
    config = AutoConfig.from_pretrained(backbones(family), num_labels=1, initializer_range=0.2)
    scorer = Scorer(saved(AutoModelForSequenceClassification.from_config(config), backbones(family), tmp_path))
    scorer.reader.last_layer.bias.data.fill_(100)  # where bf16 counts in halves
    exact, quick = (np.concatenate(scorer.score(toy_problems(100), precision=each)) for each in ("fp32", "bf16"))
    assert 0 < np.abs(exact - quick).max() < 0.25 * exact.std()
    assert len(set(quick)) >= 0.97 * len(set(exact))


def test_hardware_without_bf16_scores_in_fp32(bert, monkeypatch):
    monkeypatch.setattr("trainables.scorers.precision.has_native_bf16", lambda _: False)
    scorer, problems = Scorer(bert), toy_problems(5)
    assert np.array_equal(scorer.score(problems, precision="bf16"), scorer.score(problems))


def test_every_pair_is_packed_once():
    generator = np.random.default_rng(0)
    for _ in range(50):
        lengths = generator.integers(3, generator.integers(5, 130), generator.integers(1, 60)).tolist()
        rows, _ = arrange(lengths, torch.device("cpu"))
        assert sorted(index for row in rows for index in row) == list(range(len(lengths)))
        assert max(sum(lengths[index] for index in row) for row in rows) <= max(64, *lengths)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("outputs", [1, 3])
def test_only_a_head_with_one_output_is_kept(backbones, tmp_path, family, outputs):
    kind = "regression" if outputs == 1 else "single_label_classification"
    model = AutoModelForSequenceClassification.from_pretrained(backbones(family), num_labels=outputs, problem_type=kind)
    name, _ = list(model.named_parameters())[-1]
    model.get_parameter(name).data.fill_(7)
    bias = Scorer(saved(model, backbones(family), tmp_path), max_length=64).model.get_parameter(name)
    assert bias.tolist() == [7 if outputs == 1 else 0]


def test_a_half_precision_checkpoint_is_held_in_fp32(bert, tmp_path):
    scorer = Scorer(saved(AutoModel.from_pretrained(bert).half(), bert, tmp_path), max_length=64)
    assert {parameter.dtype for parameter in scorer.model.parameters()} == {torch.float32}


@pytest.mark.parametrize("fault", ["no weights", "no tokenizer", "too few layers", "no such model"])
def test_a_broken_backbone_is_refused_by_name(bert, tmp_path, fault):
    folder = shutil.copytree(bert, tmp_path / "model")
    for path in folder.glob({"no weights": "*.safetensors", "no tokenizer": "tokenizer*"}.get(fault, "nothing")):
        path.unlink()
    if fault == "too few layers":
        config = folder / "config.json"
        config.write_text(config.read_text().replace('"num_hidden_layers": 2', '"num_hidden_layers": 3'))
    with pytest.raises(ValueError, match=r"cannot load the backbone '.*model'"):
        Scorer("nobody/no-model" if fault == "no such model" else str(folder), max_length=64)


def test_a_folders_revision_follows_its_content_not_its_place(bert, tmp_path):
    copy = shutil.copytree(bert, tmp_path / "copy")
    assert find_revision(str(copy)) == find_revision(str(bert))
    AutoModel.from_pretrained(bert).half().save_pretrained(copy)
    assert find_revision(str(copy)) != find_revision(str(bert))


@pytest.mark.parametrize("input_format", ["pair", "cloze"])
def test_a_model_that_is_told_it_is_on_cuda_asks_the_hub_for_no_kernel(backbones, monkeypatch, input_format):
    asked = []
    monkeypatch.setattr(hub_kernels, "get_device_type", lambda _: "cuda")
    monkeypatch.setattr(hub_kernels, "_kernels_kernelize", lambda *_, device, **__: asked.append(device))
    backbone = str(backbones("bert", masked=True))
    Scorer(backbone, max_length=16, input_format=input_format).model.train().eval()
    assert asked == []
    AutoModel.from_pretrained(backbone).train()  # as transformers would by default
    assert set(asked) == {"cuda"}


@pytest.mark.parametrize("input_format", ["pair", "joined", "cloze"])
@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_a_long_passage_is_cut_and_its_question_and_hypothesis_are_kept(backbones, family, input_format):
    scorer = Scorer(str(backbones(family, masked=True)), max_length=24, input_format=input_format)
    passage = "the cat sat " * 30 + "slept"
    long = replace(problem(f"{passage} a dog ran", "good", "on a mat bad"), passage=passage)
    for pair, hypothesis in zip(*scorer.encode([long]), long.hypotheses, strict=True):
        text = scorer.tokenizer.decode(pair.tokens)
        assert 20 <= len(pair.tokens) <= 24
        assert ("the cat sat" in text, "a dog ran" in text, hypothesis in text, "slept" in text) == (
            True,
            True,
            True,
            False,
        )
    assert "a dog ran" in scorer.reader.show_cut([problem("cat", "a", "a"), long])


def test_a_model_that_reads_its_last_token_scores_a_pair_the_same_in_any_batch(bert, tmp_path):
    torch.manual_seed(0)
    config = AutoConfig.for_model("xlnet", vocab_size=32, d_model=16, n_layer=1, n_head=2, d_inner=16, num_labels=1)
    config.initializer_range = 0.3
    model = AutoModelForSequenceClassification.from_config(config).eval()
    scorer = Scorer(saved(model, bert, tmp_path), max_length=64, trained=True)
    hypotheses = "a dog slept on a mat", "sat", "a dog ran"
    alone = [model(**scorer.tokenizer("the cat", text, return_tensors="pt")).logits.item() for text in hypotheses]
    np.testing.assert_allclose(scorer.score([problem("the cat", *hypotheses)])[0], alone, atol=1e-5)
