"""A study's records as pandas frames. docs/formats.md describes their columns."""

import json
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.measures.calibration import cross_fit, deal_folds
from analysis.measures.pairs import ordered_pairs, pair_credit, pair_nll
from analysis.record.schema import SCORES, FitRecord, Manifest, Phase, StoredFit, TrialRecord, TrialState
from analysis.record.scores import REQUIRED, TAG
from analysis.record.winners import trial_state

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
    "failed": "bool",
    "collapsed": "bool",
}
# What each score's row repeats of its fit's.
OF_FIT = ["fit", "phase", "trial", "fold", "seed", "precision", "train_pair_accuracy"]
TRIAL_MEASURES = ["value", "pair_accuracy", "calibration_loss", "scaled_nll"]


def fits_frame(records: Sequence[FitRecord], manifest: Manifest) -> pd.DataFrame:
    """One row per fit."""
    rows = [
        record.to_json()
        | {"fit": record.id, "loss": record.loss, "phase": record.phase(manifest).value}
        | {"failed": record.error is not None, "collapsed": record.collapsed}
        for record in records
    ]
    return pd.DataFrame(rows, columns=list(FIT_COLUMNS), dtype=object).astype(FIT_COLUMNS)


def scores_frame(
    stored: Sequence[StoredFit], fits: pd.DataFrame, problems: pd.DataFrame, manifest: Manifest
) -> pd.DataFrame:
    """One row per fit and hypothesis, with what is known of both. `fits` has a row for each of `stored`."""
    scores: pd.DataFrame = pa.concat_tables([SCORES.empty_table(), *(fit.scores for fit in stored)]).to_pandas()
    position_of_fit = np.repeat(np.arange(len(fits)), [len(fit.scores) for fit in stored]).astype(int)
    of_fit = fits.iloc[position_of_fit].reset_index(drop=True)
    scores[OF_FIT] = of_fit[OF_FIT]
    scores["search_metric"] = manifest.config.search.metric
    scores["system"] = of_fit["loss"]
    scores["split"] = pd.Series(np.where(scores["phase"] == Phase.SEARCH, "train", "test"), dtype=str)

    tags = pd.DataFrame(map(json.loads, problems["tags"])).add_prefix(TAG)
    of_problem = problems[["split", "problem", "group", "fingerprint"]].join(tags)
    of_problem["benchmark"] = np.where(of_problem["split"] == "test", manifest.data.benchmark or "", "")
    scores = scores.merge(of_problem, on=["split", "problem"], how="left").drop(columns="split")
    first = [*REQUIRED, "group"]
    return scores[[*first, *scores.columns.drop(first)]]


def later_trials(trials: Sequence[TrialRecord]) -> dict[str, str]:
    """For each search fit, the numbers of the trials that repeated its first trial's settings, and so share it."""
    sharing: dict[str, list[str]] = {}
    for trial in trials:
        for fit in trial.fits:
            sharing.setdefault(fit, []).append(str(trial.trial))
    return {fit: " ".join(numbers[1:]) for fit, numbers in sharing.items()}


def trials_frame(
    trials: Sequence[TrialRecord], values: Mapping[int, float | None], best: Collection[int], scores: pd.DataFrame
) -> pd.DataFrame:
    """One row per trial: its settings and its out-of-fold measures. `values` and `best` go by the trials' numbers."""
    rows_of_fit = scores.groupby("fit").indices
    problem = pd.factorize(scores["problem"])[0]
    group, groups = pd.factorize(scores["group"].where(scores["phase"] == Phase.SEARCH))
    scaling_fold = np.append(deal_folds(groups), 0)[group]  # a row outside the search has the group -1
    grade, score = scores["grade"].to_numpy(float), scores["score"].to_numpy(float)

    def measure(trial: TrialRecord) -> dict[str, object]:
        state = trial_state(values[trial.trial])
        if state != TrialState.COMPLETE:
            return {"state": state.value}
        rows = np.concatenate([rows_of_fit[fit] for fit in trial.fits])
        better, worse = (rows[side] for side in ordered_pairs(problem[rows], grade[rows]))
        gaps = score[better] - score[worse]
        scaled_nll = pair_nll(cross_fit(gaps, scaling_fold[better])).mean()
        return {
            "state": state.value,
            "value": values[trial.trial],
            "pair_accuracy": pair_credit(gaps).mean(),
            "calibration_loss": pair_nll(gaps).mean() - scaled_nll,
            "scaled_nll": scaled_nll,
        }

    searched = dict.fromkeys(name for trial in trials for name in trial.params)
    frame = pd.DataFrame(
        [trial.to_json() | trial.params | measure(trial) for trial in trials],
        columns=["trial", "loss", *searched, "state", *TRIAL_MEASURES, "params"],
    )
    return frame.astype(dict.fromkeys(TRIAL_MEASURES, float)).assign(best=frame["trial"].isin(list(best)))
