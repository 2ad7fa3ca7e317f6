"""A study's records as pandas frames. docs/formats.md describes their columns."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.measures.search import Search
from analysis.record.schema import SCORES, FitRecord, Manifest, Phase, StoredFit, TrialRecord
from analysis.record.scores import REQUIRED, TAG
from trainables.shared import upgrade
from trainables.system import System

FIT_COLUMNS = {
    "fit": "str",
    "phase": "str",
    "system": "str",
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
    "by_epoch": "object",
    "recipe": "object",
    "examples": "object",
    "start": "str",
    "failed": "bool",
    "collapsed": "bool",
}
# What each score's row repeats of its fit's.
OF_FIT = ["system", "fit", "phase", "trial", "fold", "seed", "precision", "train_pair_accuracy"]
TRIAL_MEASURES = ["pair_accuracy", "calibration_loss", "scaled_nll"]


def fits_frame(records: Sequence[FitRecord]) -> pd.DataFrame:
    """One row per fit, and per system if several share it."""
    rows = []
    for record in records:
        row = record.to_json() | {"fit": record.id, "loss": record.loss, "phase": record.phase.value}
        row |= {"start": record.start, "by_epoch": record.by_epoch}
        rows.append(row | {"failed": record.error is not None, "collapsed": record.collapsed})
    return pd.DataFrame(rows, columns=list(FIT_COLUMNS), dtype=object).astype(FIT_COLUMNS)


def problems_frame(table: pa.Table, written_for: Manifest, shown: Manifest) -> pd.DataFrame:
    """One row per problem of the training split and of each test set that the shown study has, by its name there."""
    problems: pd.DataFrame = upgrade.problems(table.to_pandas(), written_for.data.primary_test)
    names = {checksum: name for name, checksum in shown.data.test_checksums.items()}
    renamed = {old: names[checksum] for old, checksum in written_for.data.test_checksums.items() if checksum in names}
    return problems.assign(test=problems["test"].map({"": ""} | renamed)).dropna(subset="test", ignore_index=True)


def scores_frame(
    stored: Sequence[StoredFit], fits: pd.DataFrame, problems: pd.DataFrame, manifest: Manifest
) -> pd.DataFrame:
    """One row per fit and hypothesis, with what is known of both. `fits` has a row for each of `stored`."""
    tables = [SCORES.empty_table(), *(fit.scores for fit in stored)]
    scores: pd.DataFrame = pa.concat_tables(tables, promote_options="default").to_pandas()
    if scores["votes"].isna().all():
        del scores["votes"]
    position_of_fit = np.repeat(np.arange(len(fits)), [len(fit.scores) for fit in stored]).astype(int)
    of_fit = fits.assign(seed=fits["seed"].mask(np.array([fit.record.is_deterministic for fit in stored], dtype=bool)))
    scores[OF_FIT] = of_fit[OF_FIT].iloc[position_of_fit].reset_index(drop=True)
    scores["search_metric"] = manifest.config.search.metric
    scores["looks"] = manifest.looks
    primary = manifest.data.primary_test
    names = {checksum: name for name, checksum in manifest.data.test_checksums.items()}
    scores["test"] = scores["test"].map(names).astype(str).fillna(primary).where(scores["phase"] != Phase.SEARCH, "")

    if manifest.is_cross_validated:
        scores = _across_folds(scores, manifest)

    tags = pd.DataFrame(map(json.loads, problems["tags"])).add_prefix(TAG)
    of_problem = problems[["test", "problem", "group", "fingerprint"]].join(tags)
    of_problem["benchmark"] = of_problem["test"].map(manifest.data.tests).astype(str).fillna("")
    scores = scores.merge(of_problem, on=["test", "problem"], how="left")
    first = [*REQUIRED, "group"]
    return scores[[*first, *scores.columns.drop(first)]]


def _across_folds(scores: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """The folds of a seed together score the primary test set once. On any other, each model is a seed of its own."""
    is_final = scores["phase"] == Phase.FINAL
    on_others = is_final & (scores["test"] != manifest.data.primary_test)
    scores["test_fold"] = scores["fold"].where(is_final & ~on_others)
    scores["seed"] = scores["seed"].mask(on_others, scores["seed"] * manifest.config.final.folds + scores["fold"])
    is_repeat = on_others & scores["seed"].isna() & (scores["fold"] > 0)  # of a model that was not trained
    return scores[~is_repeat.fillna(False)]


def later_trials(trials: Sequence[TrialRecord]) -> dict[int, str]:
    """For each trial, the numbers of its system's later ones that repeated its settings, and so share its fits."""
    sharing: dict[tuple[str, ...], list[int]] = {}
    for trial in trials:
        sharing.setdefault((trial.system, *trial.fits), []).append(trial.trial)
    return {first: " ".join(map(str, later)) for first, *later in sharing.values()}


def trials_frame(search: Search, systems: Mapping[str, System]) -> pd.DataFrame:
    """One row per trial: its settings and its validation measures."""
    rows = []
    for trial in search.trials:
        row = {"trial": trial.number, "system": trial.system, "loss": systems[trial.system].loss, **trial.params}
        row |= {"state": trial.state.value, "value": search.value(trial)}
        row |= {measure: trial.measure(measure) for measure in TRIAL_MEASURES}
        row |= {"params": trial.params, "best": trial is search.winners.get(trial.system)}
        rows.append(row)
    searched = dict.fromkeys(name for trial in search.trials for name in trial.params)
    numbers = ["value", *TRIAL_MEASURES]
    frame = pd.DataFrame(rows, columns=["trial", "system", "loss", *searched, "state", *numbers, "params", "best"])
    return frame.astype(dict.fromkeys(numbers, float) | {"best": bool})
