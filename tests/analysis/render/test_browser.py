"""The page in a real browser: no table loses rows or columns in silence, and the answer comes first."""

import html
import json
import re
import shutil
import subprocess

import pytest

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
  return [frame.id, {tables, answer, opening, spills: page.documentElement.scrollWidth > view.innerWidth}];
}
onload = () => {
  for (const frame of document.querySelectorAll("iframe:not(#print)"))
    for (const details of frame.contentDocument.querySelectorAll("details:has(table)")) details.open = true;
  setTimeout(() => {
    const found = Object.fromEntries([...document.querySelectorAll("iframe")].map(inspect));
    document.body.textContent = JSON.stringify(found);
  }, 500);
};
</script></body>
"""


@pytest.fixture(params=["graded", "crowded", "trained"])
def shown(request, graded_report, crowded, trained_report, tmp_path):
    folder = {"graded": graded_report, "crowded": crowded[0], "trained": trained_report}[request.param]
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


def test_nothing_is_hidden_at_any_width_or_in_print(shown):
    for width, page in shown.items():
        assert not page["spills"], width
        assert page["answer"] < 150
        for table in page["tables"]:
            assert table["shown"], width
            assert not table["tall"], width
            if width == "print":
                assert not table["wide"]
            else:
                assert (table["says"], table["named"]) == (table["wide"], True), width
    assert any(table["wide"] for table in shown["390"]["tables"])
    assert shown["1366"]["opening"] <= 650


def test_a_trained_studys_page_names_its_model_and_shows_its_errors_as_text(trained_report):
    page = (trained_report / "report.html").read_text()
    assert "Recommended model: models/" in page.partition("<nav>")[0]
    assert "Hypotheses, best first" in page.partition('id="Errors"')[2]
