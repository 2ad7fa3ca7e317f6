"""The report: one self-contained page, beside its files for a paper."""

import base64
import json
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import jinja2

from analysis import plots, tables
from analysis.gathering.summary import to_json
from analysis.render.files import Block, as_config, config_path, copa_answers, files_of, paths_of
from analysis.tables.errors import WHOLE, Problems, list_problems
from analysis.tables.table import Table, as_csv
from analysis.text.advice import best_settings, next_steps
from analysis.text.answers import find_answers, pooled_answer
from analysis.text.glossary import explain
from analysis.text.methods import describe_methods
from analysis.text.warnings import all_warnings, caveats
from analysis.text.wording import describe_value, escape_markdown
from analysis.verdicts.evidence import Evidence
from trainables.shared.files import OwnFiles, Writer
from trainables.shared.text import printable

Sections = dict[str, Sequence[Block]]

MOST_WARNINGS = 2  # the rest open on request
MOST_OPEN_ROWS = 16  # a longer table opens on request


def write_report(evidence: Evidence, out: Path) -> Path:
    """Writes the page and all that goes with it, and returns the page's path.

    It deletes what only an earlier report wrote, since a stale table could end up in a paper.
    """
    problems = list_problems(evidence)
    opening = _opening(evidence)
    sections = _sections(evidence, problems)
    blocks = [*opening, *(block for blocks in sections.values() for block in blocks), tables.verdicts(evidence)]
    methods = [describe_methods(evidence, study) for study in evidence.studies]
    files = {
        "summary.json": json.dumps(to_json(evidence), indent=2, allow_nan=False) + "\n",
        "report.html": _render(evidence, opening, sections, methods),
        **{config_path(evidence, study): as_config(study.info) for study in evidence.studies},
        **dict(file for block in filter(None, blocks) for file in files_of(block)),
        **dict(copa_answers(evidence)),
    }
    if evidence.systems:
        files[WHOLE] = as_csv(problems.whole(caveats(evidence))).encode("utf-8-sig", "replace")
    if methods:
        files["methods.md"] = "\n\n".join(map(escape_markdown, methods)) + "\n"
    encoded = {name: text if isinstance(text, bytes) else text.encode(errors="replace") for name, text in files.items()}
    OwnFiles(out, Writer.REPORT).replace_all(encoded)
    return out / "report.html"


def render_first_screen(evidence: Evidence) -> str:
    """The top of the page as a piece of HTML, without links to files, for a notebook."""
    template = _environment().get_template("first_screen.html")
    return template.render(_first_screen(evidence, _opening(evidence)), with_files=False)


def _opening(evidence: Evidence) -> list[Block]:
    return [tables.headline(evidence), plots.forest(evidence) or plots.differences(evidence)]


def _first_screen(evidence: Evidence, opening: list[Block]) -> dict[str, object]:
    return {
        "answers": find_answers(evidence),
        "pooled": pooled_answer(evidence),
        "steps": next_steps(evidence),
        "warnings": all_warnings(evidence),
        "opening": opening,
        "explain": explain,
        "most_warnings": MOST_WARNINGS,
    }


def _sections(evidence: Evidence, problems: Problems) -> Sections:
    e = evidence
    sections: Sections = {
        "Results": [
            tables.pooled(e),
            tables.studies(e),
            tables.results(e),
            tables.transfer(e),
            tables.published(e),
            tables.recasts(e),
            tables.ranking_verdicts(e),
            tables.calibration_verdicts(e),
        ],
        "Accuracy": [plots.seeds(e), tables.accuracy(e), tables.slices(e), tables.seeds(e)],
        "Calibration": [
            tables.confidence(e),
            tables.calibration(e),
            tables.trust(e),
            plots.reliability(e),
            plots.votes(e),
        ],
        "Grades": [tables.agreement(e), plots.distributions(e), tables.by_grade(e), tables.examples(e)],
        "Search": [
            plots.landscape(e, "value"),
            plots.landscape(e, "calibration_loss"),
            plots.margins(e),
            plots.importance(e),
            plots.expected_best(e),
            tables.trials(e),
        ],
        "Errors": [tables.missed_by_all(e, problems), tables.disagreements(e, problems)],
        "Training": [plots.epochs(e), plots.learning_curve(e), plots.curves(e), tables.troubles(e)],
    }
    return {title: list(filter(None, blocks)) for title, blocks in sections.items() if any(blocks)}


def _render(evidence: Evidence, opening: list[Block], sections: Sections, methods: list[str]) -> str:
    template = _environment().get_template("page.html")
    return template.render(
        _first_screen(evidence, opening),
        evidence=evidence,
        best_settings=best_settings(evidence),
        configs=[config_path(evidence, study) for study in evidence.studies],
        sections=sections,
        methods=methods,
        every_problem=WHOLE,
        most_open_rows=MOST_OPEN_ROWS,
        with_files=True,
    )


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("analysis.render", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["links"] = lambda block: {label: quote(path) for label, path in paths_of(block).items()}
    environment.filters["without_folder"] = describe_value
    environment.tests["table"] = lambda block: isinstance(block, Table)
    return environment
