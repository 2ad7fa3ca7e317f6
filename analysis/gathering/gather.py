"""Bringing study folders and files of scores into one table."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from analysis.gathering.examine import examine
from analysis.record.files import ScoreFile, read_scores
from analysis.record.harness import ACC_NORM
from analysis.record.scores import TAG, as_text, clean_scores, constant, join_tables, or_else, other_rows
from analysis.record.study import Study
from analysis.text.warnings import distinct, probability_warning, study_warnings
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.matching import grade_clashes
from analysis.verdicts.question import TOLERANCE, Question
from trainables.shared.errors import InputError


def gather(
    paths: Sequence[Path], *, baseline: str | None = None, tolerance: float | None = None, metric: str | None = None
) -> Evidence:
    """Reads and compares study folders and files of scores. By default, the question is the studies' own."""
    expanded = [path for given in paths for path in _samples_in(given) or [given]]
    paths = list({path.resolve(): path for path in expanded}.values())  # each once
    folders = [path for path in paths if path.is_dir()]
    studies = [Study.read(folder, name=name) for folder, name in zip(folders, _names(folders), strict=True)]
    by_norm = metric == ACC_NORM
    files, notices = read_scores([path for path in paths if not path.is_dir()], by_norm=by_norm)
    evidence = combine(studies, files, baseline=baseline, tolerance=tolerance, metric="accuracy" if by_norm else metric)
    return replace(evidence, score_warnings=notices + evidence.score_warnings)


def combine(
    studies: Sequence[Study],
    files: Sequence[ScoreFile] = (),
    *,
    baseline: str | None = None,
    tolerance: float | None = None,
    metric: str | None = None,
) -> Evidence:
    """As `gather`, for what has been read."""
    if tolerance is None:
        tolerance = min((study.info.config.tolerance or TOLERANCE for study in studies), default=TOLERANCE)
    own_metrics = {study.info.config.metric for study in studies}
    if metric is None and len(own_metrics) == 1:
        [metric] = own_metrics
    ours = [clean_scores(study.scores.drop(columns="warning", errors="ignore")) for study in studies]
    _check_names(files, taken={name for scores in ours for name in scores["system"].unique()})
    known = [scores for scores in [*ours, *(file.finals for file in files)] if _has_fingerprints(scores)]
    tables = ours + [_identify(file.finals, known) for file in files]
    # Files may hold seeds of one system, which must agree.
    finals = tables[0] if len(tables) == 1 else clean_scores(join_tables(tables))
    others = pd.concat([other_rows(study.scores) for study in studies] + [file.others for file in files])

    question = Question(metric=metric, tolerance=tolerance, baseline=baseline)
    evidence = examine(finals, others, question, with_leader=True)

    notices = []
    for study, scores in zip(studies, ours, strict=True):
        if not scores.empty:
            notices += study_warnings(study, named=len(studies) > 1)
    notices += evidence.score_warnings
    notices += [probability_warning(system) for file in files for system in file.like_probabilities]
    return replace(evidence, studies=list(studies), score_warnings=distinct(notices))


def _samples_in(folder: Path) -> list[Path]:
    """The samples that lm-evaluation-harness has logged in a folder that is no study's."""
    if (folder / "study.json").exists():
        return []
    return sorted([*folder.glob("samples_*.jsonl"), *folder.glob("*/samples_*.jsonl")])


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
    sources: dict[tuple[str, str, str], Path] = {}
    for file in files:
        for system, seed, test in file.finals[["system", "seed", "test"]].drop_duplicates().to_numpy():
            source = sources.setdefault((system, seed, test), file.path)
            if source != file.path:
                raise InputError(f"{source} and {file.path} both hold a system called {system}; rename one")
            if system in taken:
                raise InputError(f"{file.path}: the study already has a system called {system}; rename it in this file")


def _has_fingerprints(scores: pd.DataFrame) -> bool:
    return bool((scores["fingerprint"] != "").any())


def _identify(table: pd.DataFrame, known: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Gives a table what it lacks of the known test set that it matches best: its name, fingerprints and tags.

    Two data sets may use the same ids, so the grades must agree too.
    """
    has_fingerprints, has_tests = _has_fingerprints(table), bool((table["test"] != "").any())
    if not known or (has_fingerprints and has_tests):
        return table
    if table["test"].nunique() > 1:
        return join_tables([_identify(part, known) for _, part in table.groupby("test", sort=False)])

    def likeness(other: pd.DataFrame) -> tuple[bool, int]:
        column = "fingerprint" if has_fingerprints else "problem"
        shared = len(set(table[column].unique()) & set(other[column].unique()))
        return shared > 0 and (has_fingerprints or not grade_clashes(table, other)), shared

    tests = [part for scores in known if scores is not table for _, part in scores.groupby("test", sort=False)]
    if not tests:
        return table
    match = max(tests, key=likeness)
    if not has_tests and likeness(match)[0]:
        table = table.assign(test=constant(match["test"].iloc[0], table.index))
    if has_fingerprints:
        return table
    of_problem = match.drop_duplicates("problem").astype({"problem": str}).set_index("problem")
    lacking = [
        "fingerprint",
        "benchmark",
        *(tag for tag in map(str, match) if tag.startswith(TAG) and tag not in table),
    ]
    lent = {column: as_text(table["problem"].map(of_problem[column].astype(str))) for column in lacking}
    lent["fingerprint"] = or_else(lent["fingerprint"], constant("unknown to every study", table.index))
    return table.assign(**lent)
