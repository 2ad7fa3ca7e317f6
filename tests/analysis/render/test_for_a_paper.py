import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest

from analysis import plots, tables
from analysis.gathering.gather import gather
from analysis.record.study import RECORDED
from analysis.render.brief import describe_briefly
from analysis.tables.table import Percent, PValue, Table
from analysis.text.methods import describe_methods
from analysis.verdicts.contests import find_contests
from tests.simulated import export, simulate, toy_plan

PAPER = r"""
\documentclass[a4paper,twocolumn,10pt]{article}
\usepackage[margin=2.5cm]{geometry}
\usepackage{booktabs,graphicx}
\begin{document}
%s
\end{document}
"""


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_every_latex_table_compiles_and_fits_a_page_of_two_columns(graded_report, crowded, tmp_path):
    for folder in (graded_report, crowded[0]):
        files = sorted(folder.glob("tables/*.tex"))
        assert all(f"\\label{{tab:{path.stem}}}" in path.read_text() for path in files)
        (tmp_path / "paper.tex").write_text(PAPER % "".join(f"x\\input{{{path}}}\\clearpage\n" for path in files))
        done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=tmp_path, capture_output=True)
        log = done.stdout.decode(errors="replace")
        assert (done.returncode, re.findall("Overfull.*|.*too large.*", log), len(files) >= 3) == (0, [], True), log
    assert {"transfer.tex", "results.tex"} <= {path.name for path in graded_report.glob("tables/*")}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_takes_every_figure_by_its_name(graded_report, tmp_path):
    figures = "".join(f"\\includegraphics{{{path}}}\\clearpage\n" for path in graded_report.glob("figures/*"))
    (tmp_path / "paper.tex").write_text(PAPER % figures)
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "paper.tex"], cwd=tmp_path, capture_output=True)
    assert (done.returncode, "reliability-" in figures) == (0, True), done.stdout.decode(errors="replace")


def test_every_part_of_a_split_table_has_the_columns_that_name_its_rows():
    latex = tables.verdicts(gather([RECORDED / "quick"])).to_latex()
    assert latex.count(r"\toprule") == latex.count("Pair & Measure & ") > 1


def test_a_column_has_one_format_with_true_minus_signs_and_no_negative_zero():
    rows = [{"System": "a-1", "Gap": Percent(-1.26), "NLL": -1e-9, "p": PValue(1e-9), "Ends": (-0.5, 2.0)}]
    table = Table(name="t", title="T", note="N", rows=rows)
    assert table.cells() == [["a-1", "-1.3", "0.000", "<0.001", "-0.500 to 2.000"]]
    assert r"a-1 & $-$1.3 & 0.000 & \textless{}0.001 & $-$0.500 to 2.000 \\" in table.to_latex()


def test_every_link_leads_to_a_file_and_every_block_has_one(graded_report):
    page = (graded_report / "report.html").read_text()
    links = [unquote(link) for link in re.findall('<a download href="(.*?)"', page)]
    assert all((graded_report / link).is_file() for link in links)
    assert not re.search('<a href="[^#]', page)
    assert (sum(link.endswith(".csv") for link in links), sum(link.endswith(".pdf") for link in links)) == (
        page.count("<table>") + 1 - page.count("would spoil the test"),  # one file has the tables of problems
        page.count("<img"),
    )


def test_a_name_that_starts_with_an_underscore_stays_in_its_legend(graded_report):
    [figure] = plots.expected_best(gather([graded_report])).panels.values()
    assert [text.get_text() for text in figure.legends[0].get_texts()] == ["_first", "β ≤ 2"]


def test_twenty_systems_open_on_one_answer_and_no_control_character_is_shown(crowded):
    folder, evidence = crowded
    lines = describe_briefly(evidence, folder / "report.html")
    assert (len(evidence.verdicts("accuracy")), len(find_contests(evidence)), len(lines) <= 22) == (19, 1, True)
    # The leader was picked by its test score, so the correction counts every pair.
    assert min(comparison.level for comparison in evidence.comparisons) == 0.05 / 190
    texts = [*lines, *(path.read_text() for path in [folder / "report.html", *folder.glob("tables/*")])]
    assert (any("\x1b" in text for text in texts), any(r"\x1b[2J" in line for line in lines)) == (False, True)


def test_a_given_file_never_changes_the_correction_within_a_study(tmp_path):
    simulate(toy_plan(tmp_path / "a", "search.trials=0", "losses=margin,cross_entropy,ranknet"))
    files = [export(tmp_path / "a", tmp_path / f"{name}.csv", name) for name in ("x", "y")]
    alone, joined = gather([tmp_path / "a"]), gather([tmp_path / "a", *files])
    assert joined.within(joined.studies[0]) == alone.verdicts()
    assert len(joined.verdicts("accuracy")) == 3 + 2


def test_the_recorded_paper_in_brief_and_in_a_paragraph(tmp_path):
    evidence = gather([RECORDED / "paper"])
    setting, *rest = describe_briefly(evidence, tmp_path)
    assert setting == "bert-base-uncased on copa: 10 seeds, with fixed settings."
    assert rest[rest.index("Which ranks better?") + 1] == (
        "  On accuracy, margin against cross_entropy is inconclusive, with a difference of -3.0 points "
        "(95% interval -6.2 to +0.2), which rules out a lead of 2 points for margin."
    )
    assert (
        "ξ 0.37, optimizer bert_adam, learning rate 3e-05, batch size 40"
        in tables.results(evidence).rows[0]["Fixed settings"]
    )
    methods = describe_methods(evidence, evidence.studies[0])
    assert methods.startswith("We used 500 training problems of copa, and tested on 500 test problems of copa.")
    for fact in ("bert-base-uncased", "No setting was tuned", "10 seeds", "AVX2", "Holm"):
        assert fact in methods


@pytest.mark.parametrize(("name", "drew_from_tpe"), [("quick", False), ("copa", True)])
def test_the_paragraph_names_tpe_only_for_a_search_that_went_past_its_opening(name, drew_from_tpe):
    evidence = gather([RECORDED / name])
    assert ("TPE" in describe_methods(evidence, evidence.studies[0])) == drew_from_tpe


def test_a_study_that_trains_nothing_claims_no_seeds(tmp_path):
    evidence = gather([RECORDED / "dev-backbones"])
    setting, *_ = describe_briefly(evidence, tmp_path)
    assert setting.endswith("scored once, with fixed settings.")
    assert "3 seeds" not in describe_methods(evidence, evidence.studies[0])


def test_our_counts_are_told_from_the_published_systems_and_get_no_calibration():
    evidence = gather([RECORDED / "counts.parquet"])
    names = [row["System"] for row in tables.published(evidence).rows]
    assert {"CS (measured here)", "CS (published)"} <= set(names) - {"CS"}
    assert (evidence.verdicts("calibration_loss"), bool(tables.confidence(evidence))) == ([], False)
