"""Bringing study folders and files of scores into one table."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.errors import ResultsError
from analysis.evidence.evidence import Evidence
from analysis.record.files import ScoreFile, read_scores
from analysis.record.results import load
from analysis.record.scores import TAG, clean_scores
from analysis.verdicts.matching import grade_clashes
from analysis.verdicts.searches import search_rows
from analysis.verdicts.summary import examine
from analysis.verdicts.tolerance import TOLERANCE


def gather(paths: Sequence[Path], *, baseline: str | None = None, tolerance: float = TOLERANCE) -> Evidence:
    """Reads and compares study folders and files of scores."""
    paths = list({path.resolve(): path for path in paths}.values())
    folders = [path for path in paths if path.is_dir()]
    studies = [load(folder, name=name) for folder, name in zip(folders, _names(folders), strict=True)]
    files = [read_scores(path) for path in paths if not path.is_dir()]

    ours = [clean_scores(study.scores) for study in studies]
    _check_names(files, taken={name for scores in ours for name in scores["system"].unique()})
    known = [scores for scores in [*ours, *(file.finals for file in files)] if _has_fingerprints(scores)]
    theirs = [_identify(file.finals, known) for file in files]
    finals = clean_scores(pd.concat(ours + theirs, ignore_index=True))
    searched = pd.concat([search_rows(study.scores) for study in studies] + [file.searched for file in files])

    findings = examine(finals, searched, baseline, tolerance)
    return Evidence(
        studies=studies, systems=findings.systems, comparisons=findings.comparisons, summary=findings.to_json()
    )


def _names(folders: Sequence[Path]) -> list[str | None]:
    """Folder names, or longer paths where those are alike. A lone study needs none."""
    if len(folders) < 2:
        return [None] * len(folders)
    paths = [folder.resolve() for folder in folders]
    if len({path.name for path in paths}) == len(paths):
        return [path.name for path in paths]
    common = os.path.commonpath([path.parent for path in paths])
    return [str(path.relative_to(common)) for path in paths]


def _check_names(files: Sequence[ScoreFile], taken: set[str]) -> None:
    """Refuses a name that a study uses, or that two files use with the same seed."""
    sources: dict[tuple[str, str], Path] = {}
    for file in files:
        for system, seed in file.finals[["system", "seed"]].drop_duplicates().to_numpy():
            source = sources.setdefault((system, seed), file.path)
            if source != file.path:
                raise ResultsError(f"{source} and {file.path} both hold a system called {system}; rename one")
            if system in taken:
                raise ResultsError(
                    f"{file.path}: the study already has a system called {system}; rename it in this file"
                )


def _has_fingerprints(scores: pd.DataFrame) -> bool:
    return bool((scores["fingerprint"] != "").any())


def _identify(table: pd.DataFrame, known: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Gives a table that has only ids the fingerprints and tags of the known table that it matches best.

    Two data sets may use the same ids, so the grades must agree too.
    """

    def likeness(other: pd.DataFrame) -> tuple[bool, int]:
        shared = len(set(table["problem"].unique()) & set(other["problem"].unique()))
        return shared > 0 and not grade_clashes(table, other), shared

    if not known or _has_fingerprints(table):
        return table
    match = max(known, key=likeness).drop_duplicates("problem")
    identity = ["fingerprint", "benchmark"]
    new_tags = [column for column in match if str(column).startswith(TAG) and column not in table]
    table = table.drop(columns=identity).merge(match[["problem", *identity, *new_tags]], on="problem", how="left")
    return table.fillna({"fingerprint": "unknown to every study"})
