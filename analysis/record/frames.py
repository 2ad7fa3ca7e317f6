"""A study's records as pandas frames. docs/formats.md describes their columns."""

import json
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.measures.accuracy import pairs_right
from analysis.measures.calibration import cross_fit, deal_folds
from analysis.measures.pairs import calibration_pairs, count_pairs, pair_nll
from analysis.record.schema import SCORES, FitRecord, Manifest, Phase, StoredFit, TrialRecord, TrialState
from analysis.record.scores import REQUIRED, TAG
from analysis.record.winners import trial_state
from trainables.shared import upgrade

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
TRIAL_MEASURES = ["value", "pair_accuracy", "calibration_loss", "scaled_nll"]


def fits_frame(records: Sequence[FitRecord], manifest: Manifest) -> pd.DataFrame:
    """One row per fit, and per system if several share it."""
    rows = [
        record.to_json()
        | {"fit": record.id, "loss": record.loss, "phase": record.phase(manifest).value}
        | {"failed": record.error is not None, "collapsed": record.collapsed, "by_epoch": record.by_epoch}
        for record in records
    ]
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

    tags = pd.DataFrame(map(json.loads, problems["tags"])).add_prefix(TAG)
    of_problem = problems[["test", "problem", "group", "fingerprint"]].join(tags)
    of_problem["benchmark"] = of_problem["test"].map(manifest.data.tests).astype(str).fillna("")
    scores = scores.merge(of_problem, on=["test", "problem"], how="left")
    first = [*REQUIRED, "group"]
    return scores[[*first, *scores.columns.drop(first)]]


def later_trials(trials: Sequence[TrialRecord]) -> dict[int, str]:
    """For each trial, the numbers of its system's later ones that repeated its settings, and so share its fits."""
    sharing: dict[tuple[str, ...], list[int]] = {}
    for trial in trials:
        sharing.setdefault((trial.system, *trial.fits), []).append(trial.trial)
    return {first: " ".join(map(str, later)) for first, *later in sharing.values()}


def trials_frame(
    trials: Sequence[TrialRecord], values: Mapping[int, float | None], best: Collection[int], scores: pd.DataFrame
) -> pd.DataFrame:
    """One row per trial: its settings and its out-of-fold measures. `values` and `best` go by the trials' numbers."""
    scores = scores[scores["phase"] == Phase.SEARCH].drop_duplicates(["fit", "problem", "hypothesis"])
    rows_of_fit = scores.groupby("fit").indices
    problem = pd.factorize(scores["problem"])[0]
    group, groups = pd.factorize(scores["group"])
    scaling_fold = deal_folds(groups)[group]
    grade, score = scores["grade"].to_numpy(float), scores["score"].to_numpy(float)
    votes = scores["votes"].to_numpy(float) if "votes" in scores and scores["votes"].notna().all() else None

    def measure(trial: TrialRecord) -> dict[str, object]:
        state = trial_state(values[trial.trial])
        if state != TrialState.COMPLETE:
            return {"state": state.value}
        rows = np.concatenate([rows_of_fit[fit] for fit in trial.fits])
        pairs = calibration_pairs(problem[rows], grade[rows], None if votes is None else votes[rows])
        gaps = pairs.gaps(score[rows])
        scaled_nll = pair_nll(cross_fit(gaps, scaling_fold[rows][pairs.first], pairs.target), pairs.target).mean()
        right = pairs_right(problem[rows], grade[rows], score[rows]).sum()
        return {
            "state": state.value,
            "value": values[trial.trial],
            "pair_accuracy": right / max(1, count_pairs(problem[rows], grade[rows]).sum()),
            "calibration_loss": pair_nll(gaps, pairs.target).mean() - scaled_nll,
            "scaled_nll": scaled_nll,
        }

    searched = dict.fromkeys(name for trial in trials for name in trial.params)
    frame = pd.DataFrame(
        [trial.to_json() | trial.params | measure(trial) for trial in trials],
        columns=["trial", "system", "loss", *searched, "state", *TRIAL_MEASURES, "params"],
    )
    return frame.astype(dict.fromkeys(TRIAL_MEASURES, float)).assign(best=frame["trial"].isin(list(best)))
