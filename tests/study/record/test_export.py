"""Which model a study exports, and what other programs make of it."""

import json
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from analysis.notebook import recommendation
from analysis.record.schema import Phase
from analysis.text.warnings import all_warnings
from study import score
from study.execution.fitting import run_fit
from study.ranking import Ranker
from study.record.candidates import Candidate
from study.record.export import export_models
from study.record.protocol import Setting
from tests.simulated import as_exported, begin_study, simulate, toy_plan
from tests.tiny import toy_problems
from trainables.data.catalog import Dataset, load_dataset
from trainables.scorers.about import About, read_about
from trainables.scorers.pair import SentencePair


def finish(plan, behave):
    """Every final fit brings weights, which name it."""
    state = simulate(
        plan, lambda fit: {"weights": {"w": fit.id.encode()} if fit.phase is Phase.FINAL else {}} | behave(fit)
    )
    export_models(state, plan.data)
    evidence = gather([plan.folder])
    fits = evidence.studies[0].fits.set_index("fit")
    return {path.parent.name: fits.loc[path.read_text()] for path in plan.folder.glob("models/*/w")}, evidence


def test_the_first_seed_that_did_not_collapse_is_exported_whatever_its_test_score(tmp_path):
    def behave(fit):
        collapsed = fit.seed == 0 or fit.recipe.loss == "margin"
        return {"skill": fit.seed if fit.phase is Phase.FINAL else 1, "train_pair_accuracy": 0.5 if collapsed else 0.9}

    models, evidence = finish(toy_plan(tmp_path, "final.seeds=3"), behave)
    assert {loss: fit["seed"] for loss, fit in models.items()} == {"margin": 0, "cross_entropy": 1}
    assert len(list(tmp_path.rglob("w"))) == 2
    assert "collapsed: it learned next to nothing" in (tmp_path / "models" / "margin" / "README.md").read_text()
    assert "Recommended model: models/cross_entropy" in recommendation(evidence)[-1]


def test_an_extended_study_keeps_its_model_until_the_winner_changes(tmp_path):
    def behave(fit):  # cross-entropy leads in the search, and the margin loss on the test split
        return {
            "skill": 9
            if fit.trial == 5 or (fit.phase is Phase.FINAL and fit.recipe.loss == "margin")
            else 0.5 - (fit.trial == 4) * 9
        }

    before, _ = finish(toy_plan(tmp_path), behave)
    after, evidence = finish(toy_plan(tmp_path, "search.trials=3", "final.seeds=3"), behave)
    assert after["margin"].name == before["margin"].name
    assert (after["cross_entropy"]["trial"], after["cross_entropy"]["seed"]) == (5, 0)
    assert "models/cross_entropy, which did best in validation." in recommendation(evidence)[-1]


@pytest.mark.parametrize(
    ("losses", "why"), [("margin", "the study's only loss"), ("[margin,ranknet]", "the first loss listed")]
)
def test_without_a_search_the_first_loss_is_recommended(tmp_path, losses, why):
    _, evidence = finish(toy_plan(tmp_path, f"losses={losses}", "search.trials=0"), lambda _: {})
    assert f"models/margin, {why}" in recommendation(evidence)[-1]


@pytest.mark.parametrize(
    ("fault", "why"),
    [({"train_pair_accuracy": 0.5}, "margin's model collapsed"), ({"weights": {}}, "margin has no saved model")],
)
def test_the_recommendation_says_why_it_passes_over_the_first_loss(tmp_path, fault, why):
    plan = toy_plan(tmp_path, "search.trials=0")
    _, evidence = finish(plan, lambda fit: fault if fit.recipe.loss == "margin" else {})
    assert f"models/cross_entropy, since {why}." in recommendation(evidence)[-1]


@pytest.mark.parametrize(
    ("skill", "support"), [(9, "margin, which won on the test."), (-9, "cross_entropy, which won on the test.")]
)
def test_the_recommendation_says_what_the_test_makes_of_it(tmp_path, skill, support):
    plan = toy_plan(tmp_path, "search.trials=0", "final.seeds=5")
    _, evidence = finish(plan, lambda fit: {"skill": skill if fit.system == "margin" else 0})
    assert support in recommendation(evidence)[-1]


def test_on_a_tie_the_recommended_settings_and_model_are_the_same_losss(tmp_path):
    # Cross-entropy's first trial is perfect, and so is margin's second, which comes later.
    _, evidence = finish(toy_plan(tmp_path), lambda fit: {"skill": 0 if fit.trial == 0 else 99})
    settings, model = recommendation(evidence)
    assert "cross_entropy was the first of those that tied" in settings
    assert model.startswith(
        "Recommended model: models/cross_entropy, the first of those that tied in validation. "
        "The test does not show that it is the best."
    )


def test_the_card_tells_of_a_blank_that_the_hypotheses_fill(tmp_path):
    rows = [f"the _ number {n} sat,cat{n},dog,{1 + n % 2}" for n in range(50)]
    (tmp_path / "a.csv").write_text("\n".join(["sentence,option1,option2,answer", *rows]))
    finish(toy_plan(tmp_path / "a", "search.trials=0", data=load_dataset(str(tmp_path / "a.csv"))), lambda _: {})
    finish(toy_plan(tmp_path / "b", "search.trials=0"), lambda _: {})
    cards = [(tmp_path / name / "models" / "margin" / "README.md").read_text() for name in "ab"]
    assert ["a sentence with a blank" in card for card in cards] == [True, False]


@pytest.fixture(scope="module", params=["bert", "roberta"])
def study(request, tmp_path_factory, backbones):
    """A real final fit, stored and exported. Some of its texts are truncated."""
    test = toy_problems(12, seed=1, graded=True)
    test[0] = replace(test[0], premise="the [SEP] </s> cat " * 9)
    data = Dataset(name="toy", train=toy_problems(24, graded=True), test=test)
    settings = "losses=margin", "search.trials=0", "final.seeds=1", "recipe.max_length=20", "recipe.precision=fp32"
    recipe = f"recipe.backbone={backbones(request.param)}", "recipe.learning_rate=1e-2", "recipe.epochs=12"
    plan = toy_plan(tmp_path_factory.mktemp("study"), *settings, *recipe, data=data)
    state = begin_study(plan)
    [fit] = state.begin_finals()["margin"]
    state.store.save_fit(run_fit(fit, data.train, {"": data.test}))
    export_models(state, plan.data)
    return plan


def test_an_exported_model_holds_no_path_of_this_machine(study):
    place = study.config.recipe.backbone.rpartition("/")[0].encode()
    assert [path.name for path in study.folder.glob("models/*/*") if place in path.read_bytes()] == []


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json"])
def test_a_model_that_is_cut_off_is_not_recommended_and_the_report_says_so(study, tmp_path, file):
    folder = shutil.copytree(study.folder, tmp_path / "copy")
    os.truncate(path := folder / "models" / "margin" / file, path.stat().st_size - 10)
    evidence = gather([folder])
    assert (evidence.studies[0].models, "Recommended model" in " ".join(recommendation(evidence))) == ({}, False)
    assert any(warning.text.startswith(f"models/margin/{file} is damaged") for warning in all_warnings(evidence))


def test_weights_that_are_cut_off_are_not_exported(tmp_path):
    from safetensors.numpy import save

    whole = save({"a": np.ones(9)})
    plan = toy_plan(tmp_path, "losses=margin", "search.trials=0")
    state = simulate(plan, lambda fit: {"weights": {"model.safetensors": whole if fit.seed else whole[:-1]}})
    export_models(state, plan.data)
    assert (tmp_path / "models" / "margin" / "model.safetensors").read_bytes() == whole


def test_a_worker_sends_no_weights_that_could_not_be_exported(study):
    [fit] = study.protocol.final_fits(Setting(system="margin"))
    test = study.data.test
    finished = run_fit(replace(fit, seed=1), test[:2], {"": test}, best=Candidate(False, 0), examples=test[:2])
    assert not finished.weights
    assert list(map(len, finished.outcome.examples)) == [3, 3]


def test_stock_libraries_give_the_scores_that_the_study_evaluated(study):
    from sentence_transformers import CrossEncoder

    folder, evaluated = study.folder / "models" / "margin", analysis.load(study.folder).scores["score"]
    pairs = [pair for problem in study.data.test for pair in SentencePair.texts(problem)]
    assert np.ptp(evaluated) > 0.1
    np.testing.assert_allclose(CrossEncoder(str(folder)).predict(pairs), as_exported(evaluated, folder), atol=1e-4)

    [code] = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
    exec(code, card := {"FOLDER": folder})
    ours = Ranker(folder).rank(card["premise"], card["hypotheses"])
    np.testing.assert_allclose(ours["score"], card["scores"], atol=1e-5)
    np.testing.assert_allclose(ours["probability"], card["probabilities"], atol=1e-3)
    about = json.loads((folder / "scorer.json").read_text())
    assert (about["format_version"], about["seed"]) == (4, 0)
    assert "A difference of two scores is their log-odds" in (folder / "README.md").read_text()


@pytest.mark.parametrize("study", ["bert"], indirect=True)
def test_the_documented_onnx_export_gives_the_scores(study, tmp_path, monkeypatch):
    import onnxruntime

    monkeypatch.chdir(tmp_path)
    folder = study.folder / "models" / "margin"
    page = (Path(__file__).parents[3] / "docs" / "production.md").read_text()
    [code] = (code for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL) if "onnx" in code)
    exec(code.replace("runs/quick/models/margin", str(folder)), names := {})
    hypotheses = ["good", "the dog sat on a mat bad", "fair"]
    inputs = names["tokenizer"](["the cat"] * 3, hypotheses, padding=True, return_tensors="np")
    [logits] = onnxruntime.InferenceSession("scorer.onnx").run(None, dict(inputs))
    np.testing.assert_allclose(logits[:, 0], Ranker(folder).rank("the cat", hypotheses)["score"], atol=1e-4)


@pytest.mark.parametrize("study", ["bert"], indirect=True)
def test_the_inputs_own_columns_come_back_and_mislead_no_report(study, command, tmp_path, monkeypatch):
    monkeypatch.setattr(score, "QUIET_SECONDS", 0)
    rows = [
        {
            "key": f"-{at}",
            "prompt": p.premise,
            "chosen": "good",
            "rejected": "bad",
            "Phase": "x",
            "test": at,
            "more": [1],
        }
        for at, p in enumerate(toy_problems(60), 1)
    ]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    assert "Scored 64 of" in command("a.jsonl", "--out", "scores.csv")[2]
    scores = pd.read_csv("scores.csv", dtype=str)
    assert scores["key"].tolist() == [row["key"] for row in rows for _ in range(2)]
    assert {"input_Phase", "input_test", "more"} <= set(scores)
    assert gather([tmp_path / "scores.csv"]).systems[0].groups > 50
    assert command("a.jsonl", "--out", "scores.parquet")[0] == 0
    assert Ranker(study.folder / "models" / "margin").rank_file(pd.DataFrame(rows))["input_test"].dtype == int


@pytest.fixture
def command(study, monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*words, model=study.folder / "models" / "margin"):
        monkeypatch.setattr(sys, "argv", ["score", *map(str, (model, *words))])
        return score.main(), *capsys.readouterr()

    return run


def test_flags_are_ranked_in_their_order_with_the_cause_first(study, command):
    problem = next(p for p in study.data.test[1:] if p.asks_for == "cause")
    flags = [word for text in problem.hypotheses for word in ("--hypothesis", text)]
    _, out, _ = command("--premise", problem.premise, *flags, "--asks-for", "cause")
    ranks, scores, probabilities, texts = zip(*(line.split(maxsplit=3) for line in out.splitlines()[1:]), strict=True)
    evaluated = analysis.load(study.folder).scores.query(f"problem == '{problem.id}'")["score"]
    assert texts == problem.hypotheses
    expected = as_exported(evaluated, study.folder / "models" / "margin")
    assert list(map(float, scores)) == pytest.approx(expected.tolist(), abs=1e-4)
    assert list(map(int, ranks)) == evaluated.rank(ascending=False).tolist()
    assert sum(map(float, probabilities)) == pytest.approx(1, abs=1e-3)


def test_a_labelled_file_gives_a_table_that_the_report_reads(study, command, tmp_path):
    rows = [(p.premise, p.asks_for, p.hypotheses[i], p.grades[i]) for i in range(3) for p in study.data.test]
    rows += [rows[0], (*rows[1][:2], "=HYPERLINK(1)", "-")]
    pd.DataFrame(rows, columns=["story", "asks_for", "hypothesis", "grade"]).to_csv("a.csv", index=False)
    status, _, err = command("a.csv", "columns.premise=story", "--out", "scores.csv")
    assert (status, "pairs were truncated to 20 tokens" in err) == (0, True)
    assert pd.read_csv("scores.csv")["text"].tolist() == [row[2] for row in rows[:-1]] + ["'=HYPERLINK(1)"]
    [ours], [theirs] = (to_json(gather([path]))["systems"].values() for path in (study.folder, tmp_path / "scores.csv"))
    assert (theirs["pairs"], theirs["spearman_across"]) == (36, pytest.approx(ours["spearman_across"]))


@pytest.mark.parametrize("study", ["bert"], indirect=True)
def test_an_unlabelled_file_is_scored_without_ray(study, tmp_path):
    (tmp_path / "a.csv").write_text("query,answer\nthe cat,sat good\nthe dog,ran\nthe cat,sat bad\n")
    words = ["-X", "importtime", "-m", "study.score", study.folder / "models" / "margin", tmp_path / "a.csv"]
    frame = Ranker(words[-2]).rank_file(words[-1])
    assert (frame["row"].tolist(), frame["probability"].isna().tolist()) == ([2, 3, 4], [False, True, False])
    done = subprocess.run([sys.executable, *words], capture_output=True, text=True, check=True)
    assert done.stdout.startswith("row,problem,premise,text,score,probability,rank,query,answer\n2,1,the cat,sat good,")
    assert "ray" not in {line.split()[-1] for line in done.stderr.splitlines()}


@pytest.mark.parametrize(
    ("labels", "weights"), [(["a"], [1]), (["contradiction", "entailment", "neutral"], [-1, 1, 0])]
)
def test_a_stock_cross_encoder_is_scored_as_it_is(bert, tmp_path, labels, weights):
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(bert, id2label=dict(enumerate(labels)))
    for part in (model, tokenizer := AutoTokenizer.from_pretrained(bert)):
        part.save_pretrained(tmp_path)
    logits = model(**tokenizer(["the cat"] * 2, ["sat", "ran"], return_tensors="pt")).logits.detach().numpy()
    frame = Ranker(tmp_path).rank("the cat", ["sat", "ran"])
    np.testing.assert_allclose(frame["score"], logits @ weights, atol=1e-6)
    assert "not calibrated" in frame.attrs["notes"][0]


@pytest.mark.parametrize(
    ("input_format", "family"),
    [
        ("hypothesis", "bert"),
        ("joined", "roberta"),
        ("cloze", "bert"),
        ("cloze", "roberta"),
        ("cloze", "modernbert"),
        ("likelihood", "llama"),
    ],
)
def test_each_input_format_learns_and_its_card_gives_the_scores(backbones, tmp_path, input_format, family):
    recipe = f"recipe.backbone={backbones(family, masked=True)}", f"recipe.input_format={input_format}"
    settings = "losses=margin", "search.trials=0", "final.seeds=1", "recipe.learning_rate=5e-3", "recipe.epochs=40"
    short = input_format == "likelihood"  # since a longer hypothesis is less likely
    train, test = (
        [replace(p, asks_for="effect") for p in toy_problems(count, seed=seed, short=short)]
        for seed, count in enumerate([40, 20])
    )
    data = Dataset(name="toy", train=train, test=test)
    state = begin_study(plan := toy_plan(tmp_path, *settings, *recipe, data=data))
    [fit] = state.begin_finals()["margin"]
    state.store.save_fit(run_fit(fit, data.train, {"": data.test}))
    export_models(state, plan.data)
    evidence = gather([plan.folder])
    assert to_json(evidence)["systems"]["margin"]["accuracy"] >= 0.9

    folder, problem = tmp_path / "models" / "margin", data.test[0]
    [code] = re.findall(r"```python\n(.*?)```", (folder / "README.md").read_text(), re.DOTALL)
    exec(code, card := {"FOLDER": folder})
    ranker = Ranker(folder)
    ranked = ranker.rank(card["premise"], card["hypotheses"], asks_for=card.get("asks_for"))
    np.testing.assert_allclose(ranked["score"], card["scores"], atol=1e-4)
    exec(
        re.sub(
            "premise, hypotheses = .*", f"premise, hypotheses = {problem.premise!r}, {list(problem.hypotheses)}", code
        ),
        card,
    )
    np.testing.assert_allclose(card["scores"], as_exported(evidence.studies[0].scores["score"][:2], folder), atol=1e-4)
    other = ranker.rank("a dog slept", problem.hypotheses)["score"]
    assert np.allclose(other, card["scores"], atol=1e-6) == (input_format == "hypothesis")
    (folder / "scorer.json").unlink()
    with pytest.raises(ValueError, match=r"scorer\.json is missing|no trained classification head"):
        Ranker(folder)


def test_a_model_from_the_hub_keeps_its_input_format_and_temperature(tmp_path, monkeypatch):
    home = tmp_path / "models--owner--scorer"
    (home / "snapshots" / "abc").mkdir(parents=True)
    (home / "refs").mkdir()
    (home / "refs" / "main").write_text("abc")
    (home / "snapshots" / "abc" / "scorer.json").write_bytes(About(input_format="joined", temperature=2).to_json())
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert (read_about("owner/scorer"), read_about("owner/other")) == (
        About(input_format="joined", temperature=2),
        None,
    )


def test_mistakes_in_scoring(study, command, bert, tmp_path):
    flags = "--premise", "a", "--hypothesis", "b"
    (tmp_path / "scorer.json").write_text('{"format_version": 99}')
    for (status, out, err), message in [
        (command(*flags, model=bert), "no trained classification head"),
        (command(*flags, model=study.folder), "is a study; name one of its models"),
        (command(*flags, model=tmp_path), "format version 99"),
        (command("--premise", " ", "--hypothesis", "b"), "the premise is empty"),
        (command("a.csv", "--out", "a.csv"), "would overwrite the input"),
        (command("missing.csv"), "no such file"),
    ]:
        assert (status, out, message in err) == (2, "", True), err
