"""Studies and tables of scores, gathered and measured once for a report or a notebook."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.measures.metrics import METRICS
from analysis.measures.tuning import edge_warnings
from analysis.record.files import read_scores
from analysis.record.folder import exported_fit
from analysis.record.results import Results, load
from analysis.record.scores import TAG, clean_scores
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.matching import grade_clashes
from analysis.verdicts.searches import search_rows
from analysis.verdicts.sentences import describe_comparison
from analysis.verdicts.summary import examine
from analysis.verdicts.systems import System
from analysis.verdicts.tolerance import TOLERANCE
from analysis.wording import describe_settings


@dataclass(frozen=True, kw_only=True)
class Evidence:
    studies: list[Results]
    systems: list[System]
    comparisons: list[Comparison]
    summary: dict[str, Any]

    def label(self, study: Results, text: str) -> str:
        """Among several studies, what belongs to one carries its name, as its systems do."""
        return "/".join(filter(None, [study.name, text])) if len(self.studies) > 1 else text

    def verdicts(self, *metrics: str) -> list[Comparison]:
        """The comparisons on some metrics: by default on the paper's claims, and on what a search maximised."""
        searched = (study.metric for study in self.studies)
        metrics = metrics or ("pair_accuracy", "calibration_loss", "spearman_across", *searched)
        return [comparison for comparison in self.comparisons if comparison.metric in metrics]

    def sentences(self, *metrics: str) -> list[str]:
        return [describe_comparison(comparison) for comparison in self.verdicts(*metrics)]

    def within(self, study: Results, *metrics: str) -> list[Comparison]:
        """The verdicts between two of a study's own systems."""
        own = {system.name for system in self.systems if system.study == study.name}
        return [comparison for comparison in self.verdicts(*metrics) if {comparison.a, comparison.b} <= own]

    @property
    def next_steps(self) -> list[str]:
        """For each study that more seeds alone would settle, the command that adds them."""
        steps = []
        for study in self.studies:
            needs = [comparison.needs for comparison in self.within(study) if comparison.needs]
            seeds = max((need.seeds or 0 for need in needs if not need.problems), default=0)
            if seeds > study.manifest["config"]["final"]["seeds"]:
                words = [word for word in shlex.split(study.manifest["command"]) if not word.startswith("final.seeds=")]
                command = shlex.join([*words, f"final.seeds={seeds}", "--out", str(study.folder)])
                steps.append(f"To add the seeds, once, since each further look risks a false alarm: {command}")
        return steps

    @property
    def recommendations(self) -> list[str]:
        """Each search's best trial of all, and the model to take away."""
        searches = [
            f"The search{f' of {study.name}' * (len(self.studies) > 1)} recommends the {best['loss']} loss with "
            f"{describe_settings(best['params'])}: {best['value']:.1%} {METRICS[study.metric].label} in validation."
            for study in self.studies
            for best in _best_trial(study)
        ]
        return searches + [_recommend_model(study, len(self.studies) > 1) for study in self.studies if study.models]

    @property
    def caveats(self) -> list[str]:
        """What must go with every table and figure, such as that the data is only the sample."""
        own = {study.name: study.manifest["data"]["caveat"] for study in self.studies}
        shared = len(set(own.values())) == 1
        caveats = [caveat if shared else f"({name}) {caveat}" for name, caveat in own.items() if caveat]
        caveats += [
            f"UNFINISHED: {s.name} has fits left to run." for s in self.studies if not s.manifest.get("finished")
        ]
        return list(dict.fromkeys(filter(None, caveats)))

    @property
    def warnings(self) -> list[str]:
        of_studies = [warning for study in self.studies for warning in study.warnings]
        of_searches = [
            self.label(study, warning)
            for study in self.studies
            for warning in (
                *self._reversals(study),
                *edge_warnings(study.trials, study.manifest["config"]["search"]["space"]),
            )
        ]
        return list(dict.fromkeys(of_studies + self.summary["warnings"] + of_searches))

    def _reversals(self, study: Results) -> Iterator[str]:
        """A small search can hand one loss poor settings, and the verdict then seems to be about the loss."""
        losers = {comparison.loser for comparison in self.within(study, study.metric)}
        for best in _best_trial(study):
            if self.label(study, best["loss"]) in losers:
                yield (
                    f"{best['loss']} won the search but lost on the test split. The verdict compares each loss's "
                    "chosen settings, so it may reflect the search's luck more than the loss."
                )


def _best_trial(study: Results) -> list[dict[Any, Any]]:
    """The best trial of all, if there is one."""
    return study.trials[study.trials["best"]].nlargest(1, "value").to_dict("records")


def _recommend_model(study: Results, named: bool) -> str:
    """By the search and by training alone, so that the model's test score stays a fair estimate."""
    values, models = study.trials.groupby("loss")["value"].max(), study.models
    collapsed = set(study.fits["fit"][study.fits["collapsed"]])
    sound = [loss for loss, path in models.items() if exported_fit(path) not in collapsed]
    loss = max(sound or models, key=lambda loss: values.get(loss, 0))
    order = sorted(study.manifest["config"]["losses"], key=lambda loss: -values.fillna(-1).get(loss, -1))
    why = "the first loss listed, since no search ranked them" if values.empty else "the search's best loss"
    if not sound:
        why = "but every model collapsed in training, so expect little of it"
    elif order[0] != loss:
        why = f"since {order[0]}'s model collapsed" if order[0] in models else f"since {order[0]} has no saved model"
    elif len(order) == 1:
        why = "the study's only loss"
    return f"Recommended model: {f'{study.name}/' * named}models/{loss}, {why}."


def gather(paths: Sequence[Path], *, baseline: str | None = None, tolerance: float = TOLERANCE) -> Evidence:
    """Each path is a study folder or a file of scores."""
    paths = list({path.resolve(): path for path in paths}.values())
    folders = [path for path in paths if path.is_dir()]
    studies = [load(folder, name=name) for folder, name in zip(folders, _names(folders), strict=True)]
    ours = [clean_scores(study.scores) for study in studies]
    files = [read_scores(path) for path in paths if not path.is_dir()]
    tables = [(file.path, file.finals) for file in files]
    sources: dict[tuple[str, str], Path] = {}
    for path, table in tables:
        for system, seed in table[["system", "seed"]].drop_duplicates().to_numpy():
            if (other := sources.setdefault((system, seed), path)) != path:
                raise ValueError(f"{other} and {path} both hold a system called {system}; rename one")
        if taken := set(table["system"].unique()) & {name for scores in ours for name in scores["system"].unique()}:
            raise ValueError(f"{path}: the study already has a system called {min(taken)}; rename it in this file")
    known = [scores for scores in ours + [table for _, table in tables] if (scores["fingerprint"] != "").any()]
    clean = clean_scores(pd.concat(ours + [_identify(table, known) for _, table in tables], ignore_index=True))
    searched = pd.concat([search_rows(study.scores) for study in studies] + [file.searched for file in files])
    findings = examine(clean, searched, baseline, tolerance)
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


def _identify(table: pd.DataFrame, known: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """A plain table has only ids, which two data sets may both use. It joins the one whose grades it shares best."""

    def fit(other: pd.DataFrame) -> tuple[bool, int]:
        shared = len(set(table["problem"].unique()) & set(other["problem"].unique()))
        return shared > 0 and not grade_clashes(table, other), shared

    if not known or (table["fingerprint"] != "").any():
        return table
    match = max(known, key=fit).drop_duplicates("problem")
    facts = ["fingerprint", "benchmark", *(c for c in match if str(c).startswith(TAG) and c not in table)]
    table = table.drop(columns=facts[:2]).merge(match[["problem", *facts]], on="problem", how="left")
    return table.fillna({"fingerprint": "unknown to every study"})
