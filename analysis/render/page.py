"""The report: one self-contained page, beside its files for a paper."""

import base64
import json
from pathlib import Path
from urllib.parse import quote

import jinja2

from analysis import plots, tables
from analysis.gathering.summary import to_json
from analysis.render.files import Block, as_config, config_path, copa_answers, files_of, paths_of
from analysis.render.sections import lay_out
from analysis.tables.errors import WHOLE, list_problems
from analysis.tables.table import Table, as_csv
from analysis.text.answers import answers_of_each, describe_setting, find_answers, has_several_answers
from analysis.text.commands import command_for
from analysis.text.glossary import define_terms, explain_losses
from analysis.text.methods import describe_methods
from analysis.text.warnings import all_warnings, caveats
from analysis.text.wording import describe_value, escape_markdown
from analysis.verdicts.evidence import Evidence
from trainables.shared.files import OwnFiles, Writer
from trainables.shared.text import printable

MOST_WARNINGS = 2  # the rest open on request


def write_report(evidence: Evidence, out: Path) -> Path:
    """Writes the page and all that goes with it, and returns the page's path.

    It deletes what only an earlier report wrote, since a stale table could end up in a paper.
    """
    problems = list_problems(evidence)
    opening, sections = _opening(evidence), lay_out(evidence, problems)
    methods = [describe_methods(evidence, study) for study in evidence.studies]
    configs = [config_path(evidence, study) for study in evidence.studies]
    page = (
        _environment()
        .get_template("page.html")
        .render(
            _first_screen(evidence, opening),
            evidence=evidence,
            sections=sections,
            answers_of_each=answers_of_each(evidence) if has_several_answers(evidence) else [],
            terms=define_terms(evidence),
            methods=methods,
            configs=configs,
            command_for=command_for,
            every_problem=WHOLE,
            with_files=True,
        )
    )

    files: dict[str, str | bytes] = {"report.html": page}
    files["summary.json"] = json.dumps(to_json(evidence), indent=2, allow_nan=False) + "\n"
    files.update(zip(configs, (as_config(study.info) for study in evidence.studies), strict=True))
    files.update(copa_answers(evidence))
    for block in [*opening, *(block for section in sections for block in (*section.shown, *section.folded))]:
        files.update(files_of(block))
    if evidence.systems:
        files[WHOLE] = as_csv(problems.whole(caveats(evidence.studies))).encode("utf-8-sig", "replace")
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
    """Figures from different test sets are never set side by side, so those open on their differences."""
    figure = plots.forest(evidence) if len(evidence.test_sets) > 1 else plots.overview(evidence)
    return [block for block in (figure, tables.headline(evidence)) if block]


def _first_screen(evidence: Evidence, opening: list[Block]) -> dict[str, object]:
    return {
        "setting": describe_setting(evidence, evidence.studies[0]) if len(evidence.studies) == 1 else "",
        "losses": explain_losses(evidence),
        "answers": find_answers(evidence),
        "warnings": all_warnings(evidence),
        "opening": opening,
        "most_warnings": MOST_WARNINGS,
    }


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
