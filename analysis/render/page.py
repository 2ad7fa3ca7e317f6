"""The report's files: one self-contained page, and its tables and figures for a paper."""

import base64
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2

from analysis import plots, tables
from analysis.evidence import Evidence
from analysis.published.copa import format_answers, is_on_copa_test
from analysis.render.chart import Chart
from analysis.render.table import Table
from analysis.render.wording import duration
from analysis.verdicts.sentences import describe_comparison

Sections = dict[str, Sequence[Table | Chart]]


def write_report(evidence: Evidence, out: Path) -> Path:
    """Writes the page, summary.json, the tables and the figures. Returns the page's path."""
    sections = _sections(evidence)
    files = {
        "summary.json": json.dumps(evidence.summary, indent=2, allow_nan=False) + "\n",
        "report.html": _render(evidence, sections),
        **dict(_exports(evidence, sections)),
    }
    index = out / ".report-files"
    _remove_stale(out, index, keep=set(files))
    files[index.name] = "\n".join(files)
    for name, content in files.items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_bytes(content if isinstance(content, bytes) else content.encode(errors="replace"))
    return out / "report.html"


def _remove_stale(out: Path, index: Path, keep: set[str]) -> None:
    """Deletes what only an earlier report wrote, as its index lists. A stale table could end up in a paper."""
    stale = set(index.read_text().splitlines()) - keep if index.exists() else set()
    for path in out.glob("*/*"):
        if path.relative_to(out).as_posix() in stale:
            path.unlink()


def _sections(evidence: Evidence) -> Sections:
    e = evidence
    sections: Sections = {
        "Results": [
            tables.studies(e),
            tables.results(e),
            tables.transfer(e),
            tables.published(e),
            tables.recasts(e),
            tables.verdicts(e),
        ],
        "Accuracy": [plots.seeds(e), tables.accuracy(e), tables.slices(e), tables.seeds(e)],
        "Calibration": [tables.confidence(e), tables.calibration(e), plots.reliability(e), plots.votes(e)],
        "Grades": [tables.agreement(e), plots.distributions(e), tables.by_grade(e), tables.examples(e)],
        "Search": [
            plots.landscape(e, "value"),
            plots.landscape(e, "calibration_loss"),
            plots.importance(e),
            plots.expected_best(e),
            tables.trials(e),
        ],
        "Disagreements": [tables.disagreements(e)],
        "Training": [plots.curves(e), tables.troubles(e)],
    }
    return {title: list(filter(None, blocks)) for title, blocks in sections.items() if any(blocks)}


def _render(evidence: Evidence, sections: Sections) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("analysis.render", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"base64": lambda content: base64.b64encode(content).decode(), "duration": duration}
    environment.filters["in_words"] = describe_comparison
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment.get_template("page.html").render(evidence=evidence, sections=sections)


def _exports(evidence: Evidence, sections: Sections) -> Iterator[tuple[str, str | bytes]]:
    for block in (block for blocks in sections.values() for block in blocks):
        if isinstance(block, Table):
            yield f"tables/{block.name}.csv", block.to_csv().encode("utf-8-sig", "replace")  # or Excel garbles ξ
            yield f"tables/{block.name}.md", block.to_markdown()
            yield f"tables/{block.name}.tex", block.to_latex()
        else:
            for panel in block.panels:
                yield f"figures/{_file_name(block.name, panel)}.pdf", block.render(panel, "pdf")
    for system in evidence.systems:
        if system.study and is_on_copa_test(system):
            for seed, answers in format_answers(system).items():
                yield f"answers/{_file_name(system.name, f'seed{seed}')}.test", answers


def _file_name(*parts: str) -> str:
    """Joins the parts into a name that stays in its folder, whatever a system is called."""
    name = "-".join(filter(None, parts)).replace("/", "--").replace(" ", "-").replace("ξ", "margin")
    return quote(name, safe="")[:200]
