import csv
import json
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from analysis import plots, report, tables
from analysis.gathering.gather import gather
from analysis.record.schema import Phase
from analysis.record.study import RECORDED
from analysis.render.page import write_report
from analysis.tables.table import Percent, Table
from analysis.text.warnings import all_warnings, caveats
from tests.simulated import begin_study, export, simulate, toy_plan
from tests.tiny import toy_problems
from trainables.data.catalog import Dataset, load_dataset
from trainables.data.caveat import Caveat

TRICKY = "=<b>$x^$ & 100%_|../[a]"


def pairs(evidence):
    return [(c.a, c.b, c.problems) for c in evidence.verdicts("accuracy")]


def test_the_report_is_whole_self_contained_and_needs_neither_torch_nor_ray(tmp_path):
    def behave(fit):
        if fit.phase is Phase.FINAL and fit.recipe.loss == "margin":
            return [{}, {"train_pair_accuracy": 0.54}, {"error": "diverged at step 3"}][fit.seed]
        return {}

    study = tmp_path / "study"
    simulate(
        toy_plan(study, "search.trials=5", "final.seeds=3", "search.space.epochs=[3, 4]", data=load_dataset("sample")),
        behave,
    )
    code = "import sys, analysis.report as r; r.main(); sys.exit(bool({'torch', 'ray'} & set(sys.modules)))"
    done = subprocess.run(
        [sys.executable, "-c", code, study, export(study, tmp_path / "a.csv", TRICKY), "--out", tmp_path / "out"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")

    page = (tmp_path / "out" / "report.html").read_text()
    assert re.findall('<(?:h2|section) id="(.*?)"', page) == [
        "Verdict",
        "Ranking",
        "Calibration",
        "Search",
        "Training",
        "Details",
    ]
    assert all(link.startswith("data:") for link in re.findall('(?:src|<link[^>]*href)="(.*?)"', page))
    assert "<b>" not in page
    assert "published" not in page
    for words in ("next to nothing: 1 of 3 for", "diverged at step 3", "Which setting matters"):
        assert words in page
    assert re.sub('<details class="rerun">.*?</details>', "", page, flags=re.DOTALL).count("SAMPLE DATA") == 1
    assert "SAMPLE DATA" in (tmp_path / "out" / "summary.json").read_text()
    assert all("SAMPLE DATA" in path.read_text() for path in (tmp_path / "out" / "tables").iterdir())
    figures = list((tmp_path / "out" / "figures").iterdir())
    assert len(figures) == page.count("<img")
    assert all(path.read_bytes().startswith(b"%PDF") for path in figures)


def test_a_study_that_has_only_begun_has_a_report(tmp_path):
    begin_study(toy_plan(tmp_path))
    page = write_report(gather([tmp_path]), tmp_path).read_text()
    assert "There is no verdict" in page
    assert "The study is unfinished" in page
    assert json.loads((tmp_path / "summary.json").read_text())["systems"] == {}


def test_a_caveat_names_its_study_unless_all_share_it(tmp_path):
    plain = toy_plan(tmp_path / "plain", "search.trials=0")
    simulate(plain)
    for name in "ab":
        simulate(toy_plan(tmp_path / name, "search.trials=0", data=plain.data.noting(Caveat("SUBSAMPLE", "few."))))
    assert caveats(gather([tmp_path / "plain", tmp_path / "a"]).studies) == [Caveat("SUBSAMPLE (a)", "few.")]
    assert caveats(gather([tmp_path / "a", tmp_path / "b"]).studies) == [Caveat("SUBSAMPLE", "few.")]


def test_a_figure_shows_every_caveat(tmp_path):
    data = load_dataset("sample", most_train=20).noting(Caveat("LEAK", "1 of 80 test problems."))
    simulate(toy_plan(tmp_path, "search.trials=0", data=data))
    [figure] = plots.seeds(gather([tmp_path])).panels.values()
    assert figure.get_suptitle() == "SAMPLE DATA, SUBSAMPLE, LEAK"


def test_a_figure_of_other_data_bears_no_caveat(tmp_path):
    simulate(toy_plan(tmp_path / "sample", "search.trials=0", data=load_dataset("sample")))
    simulate(toy_plan(tmp_path / "plain", "search.trials=0"))
    panels = plots.reliability(gather([tmp_path / "sample", tmp_path / "plain"])).panels
    assert [panels[name].get_suptitle() for name in ("sample/margin", "plain/margin")] == ["SAMPLE DATA", ""]


def test_a_new_report_removes_the_last_ones_files_and_no_others(tmp_path):
    begin_study(toy_plan(tmp_path))
    write_report(gather([tmp_path]), tmp_path)
    assert "UNFINISHED" in (tmp_path / "tables" / "results.tex").read_text()
    (tmp_path / "tables" / "mine.tex").touch()
    write_report(replace(gather([tmp_path]), studies=[]), tmp_path)
    assert [path.name for path in (tmp_path / "tables").iterdir()] == ["mine.tex"]


def test_studies_are_compared_within_themselves_and_across_only_under_a_baseline(tmp_path):
    plan = toy_plan(tmp_path / "a", "search.trials=0")
    simulate(plan)
    simulate(toy_plan(tmp_path / "b", "search.trials=0", data=replace(plan.data, test=plan.data.test[:20])))
    # The same ids, for other problems.
    strangers = [replace(p, id=q.id) for p, q in zip(toy_problems(30, seed=5), plan.data.test, strict=True)]
    simulate(
        toy_plan(
            tmp_path / "c",
            "search.trials=0",
            "losses=margin",
            data=Dataset(name="x", train=plan.data.train, test=strangers),
        )
    )
    folders = [tmp_path / name for name in "abc"]

    evidence = gather(folders)
    assert pairs(evidence) == [("a/margin", "a/cross_entropy", 30), ("b/margin", "b/cross_entropy", 20)]
    chart = plots.seeds(evidence)
    assert chart.colour("a/margin") == chart.colour("c/margin") != chart.colour("a/cross_entropy")
    assert pairs(gather(folders, baseline="a/margin")) == [
        ("a/cross_entropy", "a/margin", 30),
        ("b/margin", "a/margin", 20),
        ("b/cross_entropy", "a/margin", 20),
    ]
    theirs = export(tmp_path / "c", tmp_path / "theirs.csv", "theirs")
    assert [pair for pair in pairs(gather([*folders, theirs])) if "theirs" in pair] == [("c/margin", "theirs", 30)]
    with pytest.raises(ValueError, match="has different grades"):
        gather([tmp_path / "a", theirs])


@pytest.mark.parametrize("test_skill", [9, -9])
def test_a_verdict_against_the_searchs_winner_is_flagged(tmp_path, test_skill):
    def behave(fit):
        return {"skill": (test_skill if fit.phase is Phase.FINAL else 9) if fit.recipe.loss == "margin" else 0}

    simulate(toy_plan(tmp_path, "final.seeds=5"), behave)
    assert any(notice.kind == "reversal" for notice in all_warnings(gather([tmp_path]))) == (test_skill < 0)


def test_the_disagreements_are_the_problems_with_the_widest_gap(tmp_path):
    plan = toy_plan(tmp_path, "search.trials=0")
    simulate(plan, lambda fit: {"skill": 9 if fit.recipe.loss == "margin" else -9})
    row = tables.disagreements(gather([tmp_path])).rows[0]
    assert (row["margin %"], row["cross_entropy %"], row["Premise"]) == (100, 0, plan.data.test[0].premise)
    assert re.fullmatch(".* good / .* bad", row["Hypotheses, best first"])


def test_an_untrained_system_has_no_say_in_where_the_losses_differ():
    rows = tables.disagreements(gather([RECORDED / "quick"])).rows
    assert min(abs(row["margin %"] - row["cross_entropy %"]) for row in rows) > 20


def test_text_stays_text_in_every_format():
    row = {"System": TRICKY, "Gap %": Percent(-1.26), "Interval %": (Percent(-2), Percent(0.5))}
    table = Table(name="t", title="T", note="N", rows=[row])
    assert list(csv.reader(table.to_csv().splitlines())) == [
        ["System", "Gap %", "Interval %, low", "Interval %, high"],
        [f"'{TRICKY}", "-1.26", "-2.0", "0.5"],
    ]
    assert r"| =\<b\>\$x^\$ \& 100%\_\|../\[a\] | -1.3 | -2.0 to 0.5 |" in table.to_markdown()
    assert r"=\textless{}b\textgreater{}\$x\textasciicircum{}\$ \& 100\%\_\textbar{}../{[}a{]} &" in table.to_latex()
    assert "=&lt;b&gt;$x^$ &amp; 100%" in table.to_html()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "study.json").unlink(), "is not a study folder"),
        (lambda folder: (folder / "study.json").write_text('{"format_version": 99}'), "has format version 99"),
        (lambda folder: next(folder.glob("fits/*")).write_text(""), ".parquet is damaged"),
        (
            lambda folder: (folder / "study.json").write_text('{"format_version": 3}'),
            "damaged (command: Field required)",
        ),
        (lambda folder: (folder / "problems.parquet").write_text(""), "problems.parquet is missing or damaged"),
    ],
)
def test_a_folder_that_cannot_be_read_is_one_message_with_status_2(tmp_path, monkeypatch, capsys, damage, message):
    simulate(toy_plan(tmp_path, "search.trials=0"))
    damage(tmp_path)
    monkeypatch.setattr(sys, "argv", ["report", str(tmp_path)])
    assert report.main() == 2
    assert message in capsys.readouterr().err
