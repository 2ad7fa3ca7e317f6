"""The page in a real browser: no table loses rows or columns in silence, and the answer comes first."""

import html
import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import analysis
from analysis.render.page import write_report
from tests.docs.records import evidence
from tests.docs.toy_world import run_study
from tests.tiny import toy_problems, write_xml

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not BROWSER, reason="needs Chromium")
QUIET = (
    "--headless --no-sandbox --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
)
A4_TEXT = 690  # pixels

# Each frame holds the page at one width. Once they have settled, this page's text is what they show.
FRAMES = """
<body>%s<script>
function inspect(frame) {
  const page = frame.contentDocument, view = frame.contentWindow;
  const tables = [...page.querySelectorAll(".scroll")].map(box => {
    box.scrollLeft = 1e6;
    const name = box.querySelector("td.name").getBoundingClientRect(), edge = box.getBoundingClientRect();
    return {
      wide: box.scrollWidth > box.clientWidth + 1,
      tall: box.scrollHeight > box.clientHeight + 1,
      says: view.getComputedStyle(box, "::before").content.includes("Scroll"),
      named: Math.abs(name.left - edge.left) < 1 && name.width < 0.6 * edge.width,
      shown: box.checkVisibility(),
    };
  });
  const answer = page.querySelector(".answer").getBoundingClientRect().top;
  const parts = [...page.querySelectorAll("#Verdict img, #Verdict table, #Verdict > div > p, #Verdict pre")];
  const opening = Math.max(...parts.map(part => part.getBoundingClientRect().bottom));
  const command = page.querySelector("#Verdict pre")?.innerText;
  const spills = page.documentElement.scrollWidth > view.innerWidth;
  return [frame.id, {tables, answer, opening, command, spills, words: frame.words}];
}
onload = () => {
  for (const frame of document.querySelectorAll("iframe")) frame.words = frame.contentDocument.body.innerText;
  for (const frame of document.querySelectorAll("iframe:not(#print)"))
    for (const details of frame.contentDocument.querySelectorAll("details:has(table)")) details.open = true;
  setTimeout(() => {
    const found = Object.fromEntries([...document.querySelectorAll("iframe")].map(inspect));
    document.body.textContent = JSON.stringify(found);
  }, 500);
};
</script></body>
"""


def show(folder, tmp_path):
    page = (folder / "report.html").read_text()
    pages = {width: (width, page) for width in (390, 1366, 1920)}
    pages["print"] = A4_TEXT, page.replace("@media print", "@media all")
    frames = (
        f'<iframe id="{name}" width="{width}" height="900" srcdoc="{html.escape(text)}"></iframe>'
        for name, (width, text) in pages.items()
    )
    (tmp_path / "frames.html").write_text('<meta charset="utf-8">' + FRAMES % "".join(frames))
    options = f"--user-data-dir={tmp_path}", "--host-resolver-rules=MAP * ~NOTFOUND", "--virtual-time-budget=5000"
    words = [BROWSER, *QUIET.split(), *options, "--window-size=4400,1000", "--dump-dom", tmp_path / "frames.html"]
    out = subprocess.run(words, capture_output=True, text=True, timeout=300).stdout
    return json.loads(re.search(r"<body>(\{.*\})", out)[1])


def check_layout(shown):
    """Nothing is hidden at any width or in print, the answers fit one screen, and the whole is short."""
    for width, page in shown.items():
        assert not page["spills"], width
        assert page["answer"] < 150
        for table in page["tables"]:
            assert table["shown"], width
            assert not table["tall"], width
            if width == "print":
                assert not table["wide"]
            else:
                assert table["says"] == table["wide"], width
                assert table["named"] or not table["wide"], width
    assert any(table["wide"] for table in shown["390"]["tables"])
    assert shown["1366"]["opening"] <= 650
    assert len(shown["1366"]["words"].split()) <= 1200


def test_a_study_with_grades_and_two_test_sets(graded_report, tmp_path):
    check_layout(show(graded_report, tmp_path))


def test_twenty_systems(crowded, tmp_path):
    check_layout(show(crowded[0], tmp_path))


def test_three_losses_and_votes(tmp_path):
    write_report(evidence("chaosnli"), tmp_path / "report")
    check_layout(show(tmp_path / "report", tmp_path))


def test_a_fresh_cross_validated_study_names_its_model_and_a_step_whose_command_runs(command, monkeypatch, tmp_path):
    monkeypatch.setattr("study.execution.run.run_study", run_study)
    write_xml(Path("mine.xml"), toy_problems(60))
    status, _, err = command(
        "--data", "mine.xml", "--out", "mine", "search.trials=1", "final.seeds=2", "recipe.epochs=1"
    )
    assert status == 0, err
    shown = show(Path("mine"), tmp_path)
    check_layout(shown)
    assert all(words in shown["1366"]["words"] for words in ("3-fold cross-validation", "Recommended model: models/"))
    assert toy_problems(60)[0].premise in Path("mine/tables/problems.csv").read_text()

    words = shlex.split(shown["1366"]["command"])
    assert words[:3] == ["python", "-m", "study.search"]
    status, _, err = command(*words[3:], backbone=None)
    assert status == 0, err
    assert analysis.load("mine-longer").info.systems["margin"].recipe.epochs == 2
