"""Every command that writes, on folders that hold the user's own files."""

import json
import re
import shutil
import sys
import unicodedata
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

import analysis
from analysis.gathering.gather import gather
from analysis.plots import reliability
from analysis.record.folder import exported_fit
from analysis.record.study import RECORDED
from analysis.render.files import copa_answers, paths_of
from analysis.tables import results as results_table
from analysis.verdicts.evidence import Findings
from tests.tiny import toy_problems, write_xml
from trainables import Recipe, Scorer, fit

STUDY = "--config", "sample", "--out", "s", "search.trials=1", "final.seeds=2"


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("mine")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(module, *words):
        monkeypatch.setattr(sys, "argv", [module, *map(str, words)])
        return import_module(module).main(), *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def scorer(bert):
    return fit(Recipe(backbone=bert, input_format="joined", epochs=1), toy_problems(8))


def test_a_report_writes_nothing_if_it_would_replace_a_file_and_names_each(simulated, run, tmp_path):
    simulated(*STUDY)
    put(paper := tmp_path / "paper", "methods.md", "tables/results.tex", "main.tex")
    before = contents(paper)
    status, _, err = run("analysis.report", "s", "--out", "paper")
    assert (status, "paper/methods.md" in err, "paper/tables/results.tex" in err) == (2, True, True)
    assert contents(paper) == before


def test_a_report_replaces_and_deletes_only_what_it_wrote_and_nobody_edited(simulated, run, tmp_path):
    simulated(*STUDY)
    put(paper := tmp_path / "paper", "tables/mine.tex")
    assert run("analysis.report", "s", "--out", "paper")[0] == 0
    put(paper, "tables/trials.tex")
    assert run("analysis.report", RECORDED / "counts.parquet", "--out", "paper")[0] == 0
    assert {path.name for path in paper.glob("tables/[mt][ir][ni]*")} == {"mine.tex", "trials.tex"}
    assert not (paper / "methods.md").exists()


@pytest.mark.parametrize("names", [["tune/notes.txt", "models/a/model.onnx"], ["fits/mine.parquet"], ["ray.log"]])
def test_a_folder_that_only_looks_like_a_studys_is_refused(simulated, tmp_path, names):
    put(tmp_path / "s", *names)
    before = contents(tmp_path / "s")
    status, _, err = simulated(*STUDY)
    assert (status, "holds something other than a study" in err, contents(tmp_path / "s")) == (2, True, before)


def test_an_extension_that_replaces_the_models_keeps_all_of_the_users_files(simulated, tmp_path):
    simulated(*STUDY)
    old = exported_fit(tmp_path / "s/models/margin")
    mine = "models/margin/model.onnx", "weights/mine.bin", "optuna.journal.bak", ".notes.partial", "figures/mine.pdf"
    put(tmp_path / "s", *mine)
    assert simulated(*STUDY, "search.trials=2", behave=lambda fit: {"skill": 99})[0] == 0
    assert exported_fit(tmp_path / "s/models/margin") != old
    assert [(tmp_path / "s" / name).read_text() for name in mine] == ["mine"] * len(mine)
    assert [path.name for path in tmp_path.glob("s/weights/*")] == ["mine.bin"]


def test_an_edited_card_holds_up_the_export_and_costs_no_weights(simulated, tmp_path):
    simulated(*STUDY)
    put(tmp_path / "s", "models/margin/README.md")
    status, _, err = simulated(*STUDY, "search.trials=2", behave=lambda fit: {"skill": 99})
    assert (status, "models/margin/README.md" in err) == (2, True)
    (tmp_path / "s/models/margin/README.md").rename(tmp_path / "kept.md")
    status, out, _ = simulated("--out", "s")
    assert (status, "0 to run" in out, len(analysis.load("s").models)) == (0, True, 2)


def test_a_model_stays_until_its_successor_is_in_place(simulated, tmp_path):
    simulated(*STUDY)
    before = contents(tmp_path / "s/models")
    write_xml(tmp_path / "more.xml", toy_problems(9))
    simulated(*STUDY, "tests={sample: {}, more: more.xml}", behave=lambda fit: {"error": "diverged"})
    assert contents(tmp_path / "s/models") == before
    assert "models/margin is still the model of an earlier final" in " ".join(map(str, analysis.load("s").warnings))


def test_a_system_that_reuses_a_superseded_winners_fits_gets_a_model(simulated):
    words = "--config", "sample", "--out", "s", "final.seeds=2", "systems.a.loss=margin"
    simulated(*words, "search.trials=1")
    simulated(*words, "search.trials=2", behave=lambda fit: {"skill": 99})
    first = "systems.b={loss: margin, learning_rate: 1e-4, margin: 1}"
    simulated(*words, "search.trials=2", first)
    results = analysis.load("s")
    assert set(results.models) == {"a", "b"}
    assert (results.models["b"] / "w").read_text() == results.info.finals["b"][0]


def test_scoring_replaces_only_its_own_earlier_output(run, scorer, tmp_path):
    scorer.save("model")
    (tmp_path / "a.csv").write_text("premise,choice1,choice2\nthe cat,sat,ran\nthe dog,ran,sat\n")
    (tmp_path / "labels.csv").write_text("1\n2\n")
    words = "study.score", "model", "a.csv", "columns.label_file=labels.csv", "--out"
    status, _, err = run(*words, "labels.csv")
    assert (status, "labels.csv" in err, (tmp_path / "labels.csv").read_text()) == (2, True, "1\n2\n")
    assert [run(*words, "scores.csv", "--name", name)[0] for name in "ab"] == [0, 0]
    put(tmp_path, "scores.csv", "corpus.txt")
    assert run(*words, "scores.csv")[0] == 2
    assert run("study.counts", "corpus.txt", "--data", "sample", "--out", "scores.csv")[0] == 2
    assert (tmp_path / "scores.csv").read_text() == "mine"


def test_saving_a_scorer_leaves_no_stale_card_and_replaces_no_backbone(simulated, scorer, bert, tmp_path):
    simulated(*STUDY)
    model = tmp_path / "s/models/margin"
    card = (model / "README.md").read_text()
    scorer.save(model)
    assert card != (model / "README.md").read_text()
    stock = shutil.copytree(bert, tmp_path / "stock")
    before = contents(stock)
    for saved, folder in ((scorer, stock), (Scorer.load(model), model)):
        with pytest.raises(ValueError, match=r"nothing was written|was loaded from"):
            saved.save(folder)
    assert contents(stock) == before
    status, _, err = simulated(*STUDY, "search.trials=2", behave=lambda fit: {"skill": 99})
    assert (status, "did not export" in err, Scorer(model).input_format) == (2, True, "joined")


def test_systems_with_like_or_long_names_have_files_of_their_own(tmp_path):
    scores = analysis.load(RECORDED / "quick").scores.query("phase == 'final' and system == 'margin'")
    evidence = gather([RECORDED / "quick"])
    [system, *_] = evidence.systems
    names = "a b", "a-b", "あ" * 60, "あ" * 59 + "い"
    systems = [replace(system, name=name) for name in names]
    evidence = replace(evidence, systems=systems, tests={"copa": Findings(systems=systems, comparisons=[])})
    answers = [name for name, _ in copa_answers(evidence)]
    assert len(set(answers)) == len(names) * scores["seed"].nunique()
    assert all(re.search(r"-seed\d+\.test$", name) and len(name) < 255 for name in answers)
    assert len(set(paths_of(reliability(evidence)).values())) == len(names)


def test_names_that_differ_only_in_normalisation_are_refused_and_either_alone_gets_its_report(simulated):
    composed, decomposed = (f"systems.{unicodedata.normalize(form, 'é')}.loss=margin" for form in ("NFC", "NFD"))
    status, _, err = simulated(*STUDY, composed, decomposed)
    assert (status, "two of them are called" in err) == (2, True)
    status, out, err = simulated(*STUDY, decomposed, "systems.b.loss=ranknet")
    assert (status, "Recommended model" in out) == (0, True), err
    rows = results_table(gather([Path("s")])).rows
    assert all(row["Test accuracy %"] is not None for row in rows)


@pytest.mark.parametrize("fits", [None, 0])
def test_a_folder_keeps_its_text_out_until_the_user_says_otherwise(simulated, fits):
    simulated(*STUDY, "keep_text=false", fits=fits)
    simulated(*STUDY)
    assert analysis.load("s").problems["premise"].isna().all()
    simulated(*STUDY, "keep_text=true")
    assert analysis.load("s").problems["premise"].notna().all()


def test_no_page_table_or_card_holds_the_path_of_a_backbone(simulated, bert, tmp_path):
    other = shutil.copytree(bert, bert.parent / "other", dirs_exist_ok=True)
    assert simulated(*STUDY, "search.trials=2", f"search.space.backbone=[{bert},{other}]")[0] == 0
    shown = [
        path for pattern in ("*.html", "*.md", "*.tex", "*.csv", "summary.json") for path in tmp_path.rglob(pattern)
    ]
    assert len(shown) > 20
    assert [path.name for path in shown if str(bert.parent) in path.read_text()] == []


def test_a_column_of_groups_leaks_no_text(simulated, tmp_path):
    rows = [f"the secret cat {n // 2},a dog {n},good,bad,0" for n in range(40)]
    (tmp_path / "a.csv").write_text("\n".join(["passage,question,A,B,label", *rows]))
    columns = "columns.premise=[passage,question]", "columns.group=passage"
    assert simulated(*STUDY, "--data", "a.csv", "keep_text=false", *columns)[0] == 0
    problems = analysis.load("s").problems
    assert ("secret" in problems.to_csv(), problems["group"].nunique()) == (False, 20)


def test_an_edit_that_breaks_a_models_json_is_kept(simulated, tmp_path):
    def with_json(skill):
        return lambda fit: {"skill": skill, "weights": {"config.json": json.dumps({"fit": fit.id}).encode()}}

    simulated(*STUDY, behave=with_json(1))
    put(tmp_path / "s", "models/margin/config.json")
    status, _, err = simulated(*STUDY, "search.trials=2", behave=with_json(99))
    assert (status, "models/margin/config.json" in err) == (2, True)
    assert (tmp_path / "s/models/margin/config.json").read_text() == "mine"
