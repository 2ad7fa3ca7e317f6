"""A study folder as pandas frames."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.measures.tuning import measure_trials
from analysis.record.folder import (
    COLLAPSED_BELOW,
    GIVEN_UP,
    SCORES,
    Record,
    exported_fit,
    read_fit,
    read_manifest,
    read_trials,
    stored_fits,
)
from analysis.record.scores import TAG
from analysis.wording import count

RECORDED = Path(__file__).parents[1] / "recorded"
FIT_COLUMNS = {
    "fit": "str",
    "phase": "str",
    "loss": "str",
    "trial": "Int64",
    "fold": "Int64",
    "seed": "Int64",
    "error": "str",
    "train_pair_accuracy": "float",
    "seconds": "float",
    "device": "str",
    "precision": "str",
    "curve": "object",
    "recipe": "object",
    "examples": "object",
    "start": "str",
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Results:
    """docs/formats.md describes the frames' columns."""

    name: str
    folder: Path
    manifest: Record
    problems: pd.DataFrame
    fits: pd.DataFrame
    scores: pd.DataFrame
    warnings: list[str]
    _trials: list[Record]

    @property
    def backbone(self) -> str:
        return " or ".join(self.manifest["revisions"])

    @property
    def metric(self) -> str:
        """What the search maximised."""
        return _search_metric(self.manifest)

    @cached_property
    def trials(self) -> pd.DataFrame:
        return measure_trials(self._trials, self.fits, self.scores, self.metric)

    @property
    def models(self) -> dict[str, Path]:
        """The exported models of the current finals, by loss."""
        folders = {loss: self.folder / "models" / loss for loss in self.manifest.get("finals", {})}
        return {loss: path for loss, path in folders.items() if exported_fit(path) in self.manifest["finals"][loss]}


def load(folder: str | PathLike[str], *, name: str | None = None) -> Results:
    """Reads a study, finished or not. With a name, its systems are called NAME/LOSS."""
    folder = Path(folder).expanduser()
    manifest, trials = read_manifest(folder), read_trials(folder)
    losses, finals = manifest["config"]["losses"], {fit for fits in manifest.get("finals", {}).values() for fit in fits}

    def order(record: Record) -> tuple[float, ...]:
        trial = -1 if record["trial"] is None else record["trial"]
        return record["fold"] is None, losses.index(record["recipe"]["loss"]), trial, record["seed"]

    stored = [read_fit(folder, fit) for fit in stored_fits(folder)]
    # Trials with the same settings share their fits, which all count as the first one's.
    first_trial = {fit: trial["trial"] for trial in reversed(trials) for fit in trial["fits"]}
    for record, _ in stored:
        record["trial"] = first_trial.get(record["id"], record["trial"])
    stored.sort(key=lambda fit: order(fit[0]))
    fits = _fits([record for record, _ in stored], finals)
    problems = pd.read_parquet(folder / "problems.parquet")
    prefix = f"{name}/" if name else ""
    warnings = [f"{name}: {line}" if name else line for line in _warnings(manifest, trials, fits)]

    scores = pa.concat_tables([SCORES.empty_table(), *(table for _, table in stored)]).to_pandas()
    owner = fits.iloc[np.repeat(np.arange(len(fits)), [len(table) for _, table in stored]).astype(int)]
    of_fit = ["fit", "phase", "trial", "fold", "seed", "precision", "train_pair_accuracy"]
    scores[of_fit] = owner[of_fit].reset_index(drop=True)
    scores["search_metric"] = _search_metric(manifest)
    scores["system"] = prefix + owner["loss"].reset_index(drop=True)
    scores["split"] = pd.Series(np.where(scores["phase"] == "search", "train", "test"), dtype=str)
    tags = pd.DataFrame(map(json.loads, problems["tags"])).add_prefix(TAG)
    known = problems[["split", "problem", "group", "fingerprint"]].join(tags)
    known["benchmark"] = np.where(known["split"] == "test", manifest["data"]["benchmark"] or "", "")
    scores = scores.merge(known, on=["split", "problem"], how="left").drop(columns="split")
    scores["study"] = name or folder.resolve().name
    scores["warning"] = pd.Series("\n".join(warnings), index=scores.index[scores["phase"] == "final"], dtype=str)
    first = ["system", "seed", "problem", "hypothesis", "grade", "score", "group"]
    return Results(
        name=name or folder.resolve().name,
        folder=folder,
        manifest=manifest,
        problems=problems,
        fits=fits,
        scores=scores[[*first, *scores.columns.drop(first)]],
        warnings=warnings,
        _trials=trials,
    )


def _search_metric(manifest: Record) -> str:
    return str(manifest["config"]["search"].get("metric", "pair_accuracy"))


def _fits(records: list[Record], finals: set[str]) -> pd.DataFrame:
    def phase(record: Record) -> str:
        if record.get("intermediate"):
            return "intermediate"
        return "search" if record["fold"] is not None else "final" if record["id"] in finals else "superseded"

    rows = [
        record | {"fit": record["id"], "loss": record["recipe"]["loss"], "phase": phase(record)} for record in records
    ]
    fits = pd.DataFrame(rows, columns=list(FIT_COLUMNS), dtype=object).astype(FIT_COLUMNS)
    return fits.assign(failed=fits["error"].notna(), collapsed=fits["train_pair_accuracy"] < COLLAPSED_BELOW)


def _warnings(manifest: Record, trials: list[Record], fits: pd.DataFrame) -> Iterator[str]:
    if caveat := manifest["data"]["caveat"]:
        yield caveat
    if not manifest.get("finished"):
        yield "The study is unfinished, so these results may change. The command that began it continues it."
    diverged = set(fits["fit"][fits["failed"]])
    if crashed := int(fits["error"].str.startswith(GIVEN_UP).sum()):
        yield f"{count(crashed, 'fit')} kept killing the worker process, and counted as failed."
    for loss in manifest["config"]["losses"]:
        if {diverged.isdisjoint(trial["fits"]) for trial in trials if trial["loss"] == loss} == {False}:
            yield f"{loss}: every trial failed, so it has no winner to test."
        finals = fits[(fits["phase"] == "final") & (fits["loss"] == loss)]
        seeds = count(len(finals), "final seed")
        if collapsed := finals["collapsed"].sum():
            yield (
                f"{loss}: {collapsed} of {seeds} collapsed. Such seeds count in every figure and weaken the verdict: "
                "they lower accuracy, yet can look well calibrated."
            )
        if failed := finals["failed"].sum():
            yield f"{loss}: {failed} of {seeds} failed and gave no scores, which flatters the rest."
    for phase in ("search", "final"):
        for loss in fits["loss"][fits["collapsed"] & fits["fit"].isin(fits["start"][fits["phase"] == phase])]:
            yield f"{loss}: {phase} fits started from an intermediate model that had learned next to nothing."
    if superseded := int((fits["phase"] == "superseded").sum()):
        yield f"The test split was also scored by {count(superseded, 'fit')} of earlier winners, not counted here."
