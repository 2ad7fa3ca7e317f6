"""A model on its own: what it remembers, and what its table of scores says."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from analysis.gathering.gather import gather
from analysis.tables.table import as_csv
from analysis.text.warnings import all_warnings
from study.ranking import Ranker
from tests.tiny import toy_problems, write_xml
from trainables import Recipe, Scorer, fit

OLDER = Path(__file__).parents[1] / "released" / "version-1" / "sample" / "models" / "margin"


@pytest.fixture(scope="module")
def saved(bert, tmp_path_factory):
    scorer = fit(Recipe(backbone=bert, learning_rate=5e-3, batch_size=8, epochs=8), toy_problems(64), seed=3)
    scorer.save(folder := tmp_path_factory.mktemp("saved"))
    return scorer, folder


def edited(folder, copy, **changes):
    about = shutil.copytree(folder, copy) / "scorer.json"
    about.write_text(json.dumps(json.loads(about.read_text()) | changes))
    return copy


def test_a_saved_scorer_gives_its_scores_under_its_seed_and_name(saved, tmp_path):
    scorer, folder = saved
    frame = Ranker(folder, name="mine").rank_file(write_xml(tmp_path / "a.xml", problems := toy_problems(9, seed=1)))
    np.testing.assert_allclose(frame["score"], np.concatenate(scorer.score(problems)), atol=1e-5)
    assert set(zip(frame["system"], frame["seed"], strict=True)) == {("mine", "3")}


def test_bf16_gives_nearly_the_same_scores_or_says_why_not(saved, backbones, tmp_path, monkeypatch):
    def rank(model=saved[1], **options):
        return Ranker(model, **options).rank("the cat", ["sat good", "sat bad"])

    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    assert 0 < (rank(precision="bf16")["score"] / rank()["score"] - 1).abs().max() < 0.05
    with pytest.raises(ValueError, match="precision must be fp32 or bf16, not 'fp16'"):
        rank(precision="fp16")
    Scorer(backbones("deberta")).save(tmp_path)
    with pytest.raises(ValueError, match="fails in bf16, so leave the precision at fp32"):
        rank(tmp_path, precision="bf16")
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert "this hardware lacks bf16" in str(rank(precision="bf16").attrs["notes"])


def test_two_models_are_one_seed_each_and_an_older_one_goes_by_its_fit(saved, tmp_path):
    for name, model in {"new": saved[1], "old": OLDER}.items():
        (frame := Ranker(model, name=name).rank_file("sample")).to_csv(tmp_path / f"{name}.csv")
    assert set(frame["seed"]) == {json.loads((OLDER / "scorer.json").read_text())["fit"]}
    evidence = gather([tmp_path / "new.csv", tmp_path / "old.csv"])
    [comparison] = evidence.verdicts("accuracy")
    assert (comparison.problems, comparison.interval, all_warnings(evidence)[0].text[:11]) == (80, None, "SAMPLE DATA")


def test_a_collapsed_model_says_so(saved, tmp_path):
    ranker = Ranker(edited(saved[1], tmp_path / "copy", train_pair_accuracy=0.51), name="mine")
    assert "mine collapsed: it ranked only 51%" in ranker.rank("the cat", ["sat"]).attrs["notes"][-1]
    assert "collapsed" not in str(Ranker(saved[1]).rank("the cat", ["sat"]).attrs["notes"])


@pytest.mark.parametrize("header", ["Left,Right,Said,premise", "Left,Right,other,premise", "premise,hypothesis,x,y"])
def test_a_model_tries_its_own_columns_first(saved, tmp_path, header):
    columns = {"premise": ["Left"], "hypothesis": "Right", "grade": "Said"}
    (tmp_path / "a.csv").write_text(f"{header}\nthe cat,sat,1,no\nthe cat,ran,0,no")
    frame = Ranker(edited(saved[1], tmp_path / "copy", columns=columns)).rank_file(tmp_path / "a.csv")
    assert (frame["premise"][0], frame["text"][0], "grade" in frame) == ("the cat", "sat", "Said" in header)


def test_an_untrained_scorer_needs_a_trained_head_and_is_saved_with_one_output(bert, tmp_path):
    with pytest.raises(ValueError, match="no trained classification head"):
        fit(Recipe(backbone=bert, epochs=0), [])
    labels = dict(enumerate(["contradiction", "neutral", "entailment"]))
    model = AutoModelForSequenceClassification.from_pretrained(bert, id2label=labels)
    for part in (model, tokenizer := AutoTokenizer.from_pretrained(bert)):
        part.save_pretrained(tmp_path / "nli")
    fit(Recipe(backbone=tmp_path / "nli", epochs=0), []).save(tmp_path / "saved")
    inputs = tokenizer("the cat", "sat", return_tensors="pt")
    [[one]] = AutoModelForSequenceClassification.from_pretrained(tmp_path / "saved")(**inputs).logits.tolist()
    [[contradiction, _, entailment]] = model(**inputs).logits.tolist()
    assert one == pytest.approx(entailment - contradiction, abs=1e-6)
    assert set(Ranker(tmp_path / "saved").rank_file("sample")["seed"]) == {""}


def test_a_head_with_two_classes_says_which_counts_as_better_and_the_user_can_choose(bert, tmp_path):
    model = AutoModelForSequenceClassification.from_pretrained(bert, id2label={0: "relevant", 1: "not_relevant"})
    for part in (model, AutoTokenizer.from_pretrained(bert)):
        part.save_pretrained(tmp_path)
    second, first = (Ranker(tmp_path, better=label).rank("the cat", ["sat"]) for label in (None, "relevant"))
    assert "its class not_relevant counts as better than its class relevant" in second.attrs["notes"][-1]
    assert first["score"][0] == -second["score"][0] != 0
    with pytest.raises(ValueError, match="classes are relevant and not_relevant, not good"):
        Ranker(tmp_path, better="good")


def test_a_frame_is_ranked_and_ties_are_told(saved):
    frame = pd.DataFrame({"premise": "the cat", "hypothesis": ["ฝนตก", "แดดออก"]})
    ranked = Ranker(saved[1]).rank_file(frame)
    assert (ranked["row"].tolist(), ranked["probability"].tolist()) == ([1, 2], [0.5, 0.5])
    assert "try a multilingual backbone" in " ".join(ranked.attrs["notes"])


def test_a_lone_hypothesis_has_no_probability(saved):
    assert Ranker(saved[1]).rank("the cat", ["sat"])["probability"].isna().all()


@pytest.mark.parametrize("kind", [object, "Int64"])
def test_long_keys_stay_exact_beside_an_empty_one(saved, kind):
    keys = [1234567890123456789, 1234567890123456790, None]
    given = pd.DataFrame({"premise": "the cat", "hypothesis": ["sat", "ran", "a"], "key": pd.Series(keys, dtype=kind)})
    given["longer"] = pd.Series([10**30, 10**30 + 1, None], dtype=object)
    ranked = Ranker(saved[1]).rank_file(given)
    assert as_csv(ranked[["key", "longer"]]).split() == [
        "key,longer",
        f"{keys[0]},{10**30}",
        f"{keys[1]},{10**30 + 1}",
        ",",
    ]
    assert pq.read_table(pa.BufferReader(ranked.to_parquet()))["key"].to_pylist() == keys


@pytest.mark.parametrize("kind", ["str", "category", object])
def test_a_formula_is_escaped_in_any_kind_of_column_and_a_number_is_not(kind):
    column = pd.Series(["=1+1", "-1e-05", "-.5", "-1+1"], dtype=kind)
    assert as_csv(pd.DataFrame({"a": column})).split() == ["a", "'=1+1", "-1e-05", "-.5", "'-1+1"]


@pytest.mark.parametrize("layout", ["lists", "written lists", "columns"])
def test_the_output_grows_with_the_number_of_choices_and_not_with_its_square(saved, layout):
    def rank(count):
        choices, grades = [f"cat {number:03}" for number in range(count)], [1] + [0] * (count - 1)
        cells = {
            "lists": {"choices": choices, "label": 0, "weights": grades},
            "written lists": {"choices": str(choices), "label": 0, "weights": " ".join(map(str, grades))},
            "columns": {f"choice{number + 1}": text for number, text in enumerate(choices)} | {"label": choices[0]},
        }
        return Ranker(saved[1]).rank_file([{"key": "[1]", "premise": "the cat", **cells[layout]}])

    few, many = rank(60), rank(240)
    assert many["key"].tolist() == ["[1]"] * 240
    assert len(as_csv(many)) < 4.5 * len(as_csv(few))
