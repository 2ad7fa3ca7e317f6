"""The report's files: one self-contained page, and its tables and figures for a paper."""

import base64
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2

from analysis import plots, tables
from analysis.evidence import Evidence
from analysis.evidence.answers import find_answers
from analysis.evidence.methods import describe_methods
from analysis.published.copa import format_answers, is_on_copa_test
from analysis.render.brief import MOST_WARNINGS, next_steps
from analysis.render.chart import Chart
from analysis.render.glossary import Glossary
from analysis.render.latex import fits_a_page
from analysis.render.table import Table, escape_markdown
from trainables.text import printable

Block = Table | Chart
Sections = dict[str, Sequence[Block]]
File = tuple[str, str | bytes]

MOST_OPEN_ROWS = 16  # a longer table opens on request
MOST_PAPER_COLUMNS = 14


def write_report(evidence: Evidence, out: Path) -> Path:
    """Writes the page, summary.json, methods.md, the tables and the figures. Returns the page's path."""
    opening: list[Block] = [tables.headline(evidence), plots.differences(evidence)]
    sections = _sections(evidence)
    blocks = [*opening, *(block for blocks in sections.values() for block in blocks), tables.verdicts(evidence)]
    methods = [describe_methods(evidence, study) for study in evidence.studies]
    files = {
        "summary.json": json.dumps(evidence.summary, indent=2, allow_nan=False) + "\n",
        "report.html": _render(evidence, opening, sections, methods),
        **dict(file for block in filter(None, blocks) for file in _files_of(block)),
        **dict(_copa_answers(evidence)),
    }
    if methods:
        files["methods.md"] = "\n\n".join(map(escape_markdown, methods)) + "\n"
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
    for path in [out / "methods.md", *out.glob("*/*")]:
        if path.relative_to(out).as_posix() in stale:
            path.unlink(missing_ok=True)


def _sections(evidence: Evidence) -> Sections:
    e = evidence
    sections: Sections = {
        "Results": [
            tables.studies(e),
            tables.results(e),
            tables.transfer(e),
            tables.published(e),
            tables.recasts(e),
            tables.ranking_verdicts(e),
            tables.calibration_verdicts(e),
        ],
        "Accuracy": [plots.seeds(e), tables.accuracy(e), tables.slices(e), tables.seeds(e)],
        "Calibration": [tables.confidence(e), tables.calibration(e), plots.reliability(e), plots.votes(e)],
        "Grades": [tables.agreement(e), plots.distributions(e), tables.by_grade(e), tables.examples(e)],
        "Search": [
            plots.landscape(e, "value"),
            plots.landscape(e, "calibration_loss"),
            plots.margins(e),
            plots.importance(e),
            plots.expected_best(e),
            tables.trials(e),
        ],
        "Disagreements": [tables.disagreements(e)],
        "Training": [plots.curves(e), tables.troubles(e)],
    }
    return {title: list(filter(None, blocks)) for title, blocks in sections.items() if any(blocks)}


def _render(evidence: Evidence, opening: list[Block], sections: Sections, methods: list[str]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("analysis.render", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["links"] = lambda block: {label: quote(path) for label, path in _paths_of(block).items()}
    environment.tests["table"] = lambda block: isinstance(block, Table)
    answers = find_answers(evidence)
    return environment.get_template("page.html").render(
        evidence=evidence,
        answers=answers,
        steps=next_steps(evidence, answers),
        opening=opening,
        sections=sections,
        methods=methods,
        explain=Glossary().explain,
        most_warnings=MOST_WARNINGS,
        most_open_rows=MOST_OPEN_ROWS,
    )


def _paths_of(block: Block) -> dict[str, str]:
    """A block's files, by what its links call them. A table that no page of a paper would hold has no LaTeX."""
    if isinstance(block, Chart):
        return {f"{panel} PDF".strip(): f"figures/{_file_name(block.name, panel)}.pdf" for panel in block.panels}
    paths = {"CSV": f"tables/{block.name}.csv", "Markdown": f"tables/{block.name}.md"}
    if len(block.columns) <= MOST_PAPER_COLUMNS and fits_a_page(block.cells()):
        paths["LaTeX"] = f"tables/{block.name}.tex"
    return paths


def _files_of(block: Block) -> Iterator[File]:
    paths = _paths_of(block)
    if isinstance(block, Chart):
        yield from zip(paths.values(), (block.render(panel, "pdf") for panel in block.panels), strict=True)
        return
    yield paths["CSV"], block.to_csv().encode("utf-8-sig", "replace")  # or Excel garbles ξ
    yield paths["Markdown"], block.to_markdown()
    if "LaTeX" in paths:
        yield paths["LaTeX"], block.to_latex()


def _copa_answers(evidence: Evidence) -> Iterator[File]:
    on_any_test = (system for findings in evidence.findings.tests.values() for system in findings.systems)
    for system in on_any_test:
        if system.study and is_on_copa_test(system):
            for seed, answers in format_answers(system).items():
                yield f"answers/{_file_name(system.name, f'seed{seed}')}.test", answers


def _file_name(*parts: str) -> str:
    """Joins the parts into a name that stays in its folder, whatever a system is called."""
    name = "-".join(filter(None, parts)).replace("/", "--").replace(" ", "-").replace("ξ", "margin")
    return quote(name, safe="")[:200]
