"""The files that go with a report's page: tables, figures, answers and configs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

import yaml

from analysis.plots.chart import Chart
from analysis.published.copa import format_answers
from analysis.record.schema import Manifest
from analysis.record.study import Study
from analysis.tables.table import Table
from analysis.verdicts.evidence import Evidence
from trainables.problem import digest

Block = Table | Chart
File = tuple[str, str | bytes]

LONGEST_NAME = 180


def paths_of(block: Block) -> dict[str, str]:
    """A block's files, by what its links call them. A table that no page of a paper would hold has no LaTeX."""
    if isinstance(block, Chart):
        names = _file_names(f"{block.name}-{panel}" if panel else block.name for panel in block.panels).values()
        return {f"{panel} PDF".strip(): f"figures/{name}.pdf" for panel, name in zip(block.panels, names, strict=True)}
    if block.is_excerpt:
        return {}
    paths = {"CSV": f"tables/{block.name}.csv", "Markdown": f"tables/{block.name}.md"}
    if block.to_latex():
        paths["LaTeX"] = f"tables/{block.name}.tex"
    return paths


def files_of(block: Block) -> Iterator[File]:
    paths = paths_of(block)
    if isinstance(block, Chart):
        yield from zip(paths.values(), (block.render(panel, "pdf") for panel in block.panels), strict=True)
        return
    if block.is_excerpt:
        return
    contents: dict[str, str | bytes] = {
        "CSV": block.to_csv().encode("utf-8-sig", "replace"),  # or Excel garbles ξ
        "Markdown": block.to_markdown(),
        "LaTeX": block.to_latex() or "",
    }
    yield from ((path, contents[kind]) for kind, path in paths.items())


def copa_answers(evidence: Evidence) -> Iterator[File]:
    systems = [system for findings in evidence.tests.values() for system in findings.systems]
    names = _file_names(system.name for system in systems)
    for system in systems:
        if system.study and system.is_on_copa_test:
            for seed, scores in zip(system.seeds, system.scores, strict=True):
                yield f"answers/{names[system.name]}-seed{seed}.test", format_answers(system.problems.index, scores)


def config_path(evidence: Evidence, study: Study) -> str:
    names = _file_names(each.name for each in evidence.studies)
    return "config.yaml" if len(names) == 1 else f"configs/{names[study.name]}.yaml"


def as_config(manifest: Manifest) -> str:
    return yaml.safe_dump(manifest.to_config(), sort_keys=False, allow_unicode=True)


def _file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, one that stays in its folder, and that LaTeX can take. A hash tells apart those that are alike."""
    plain = {name: re.sub(r"[^A-Za-z0-9_.-]+", "-", name.replace("/", "--").replace("ξ", "margin")) for name in names}
    uses = Counter(map(str.casefold, plain.values()))
    return {
        name: own if uses[own.casefold()] == 1 and len(own) <= LONGEST_NAME else f"{own[:LONGEST_NAME]}-{digest(name)}"
        for name, own in plain.items()
    }
