"""What the search found."""

import warnings
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from analysis.measures.accuracy import pair_credit
from analysis.measures.calibration import cross_fit, deal_folds, pair_nll
from analysis.measures.metrics import credit
from analysis.measures.pairs import Floats, ordered_pairs
from analysis.record.folder import Record
from analysis.wording import NAMES

MEASURES = ["value", "pair_accuracy", "calibration_loss", "scaled_nll"]
EDGE = 0.05  # of a range's width
LEAST_FOR_IMPORTANCE = 4


def measure_trials(trials: Sequence[Record], fits: pd.DataFrame, scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """One row per trial: its settings and its out-of-fold measures. `best` marks each loss's highest `value`."""
    failed, positions = set(fits["fit"][fits["failed"]]), scores.groupby("fit").indices
    problem = pd.factorize(scores["problem"])[0]
    searched = (scores["phase"] == "search").to_numpy()
    group, groups = pd.factorize(scores["group"].where(searched))
    fold = np.append(deal_folds(groups), 0)[group]
    grade, score = scores["grade"].to_numpy(float), scores["score"].to_numpy(float)

    def measure(trial: Record) -> Record:
        if failed.intersection(trial["fits"]):
            return {"state": "failed"}
        if not all(fit in positions for fit in trial["fits"]):
            return {"state": "unfinished"}
        rows = np.concatenate([positions[fit] for fit in trial["fits"]])
        better, worse = (rows[side] for side in ordered_pairs(problem[rows], grade[rows]))
        gaps = score[better] - score[worse]
        scaled_nll = pair_nll(cross_fit(gaps, fold[better])).mean()
        value = credit(metric, pd.factorize(problem[rows])[0], grade[rows], score[rows]).mean()
        values = value, pair_credit(gaps).mean(), pair_nll(gaps).mean() - scaled_nll, scaled_nll
        return {"state": "complete", **dict(zip(MEASURES, values, strict=True))}

    params = list(dict.fromkeys(name for trial in trials for name in trial["params"]))
    frame = pd.DataFrame(
        [trial | trial["params"] | measure(trial) for trial in trials],
        columns=["trial", "loss", *params, "state", *MEASURES, "params"],
    ).astype(dict.fromkeys(MEASURES, float))
    winners = frame[frame["state"] == "complete"].groupby("loss")["value"].idxmax()  # the earliest of equals
    return frame.assign(best=frame.index.isin(winners))


def expected_best(values: Floats) -> Floats:
    """For k from 1 to n, the mean over all subsets of k values of the subset's best."""
    n, rank = len(values), np.arange(len(values) + 1)
    # The best of k is among the r lowest when all k are.
    return np.array([np.diff(hypergeom.pmf(k, n, rank, k)) @ np.sort(values) for k in range(1, n + 1)])


def importances(trials: pd.DataFrame, space: Record) -> dict[str, float]:
    """Optuna's importances for one loss's complete trials; empty when there is too little to go on."""
    with warnings.catch_warnings(action="ignore"):  # in a notebook, Optuna's progress bar asks for widgets
        import optuna
        from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

    if len(trials) < LEAST_FOR_IMPORTANCE or trials["value"].nunique() < 2 or len(trials["params"].iloc[0]) < 2:
        return {}
    distributions: dict[str, BaseDistribution] = {
        name: FloatDistribution(**space[name])
        if isinstance(space[name], dict)
        else CategoricalDistribution(space[name])
        for name in trials["params"].iloc[0]
    }
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize")
    for params, value in zip(trials["params"], trials["value"], strict=True):
        study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=value))
    with warnings.catch_warnings(action="ignore"):  # of small samples, which the figure's caption covers
        return {name: float(share) for name, share in optuna.importance.get_param_importances(study).items()}


def edge_warnings(trials: pd.DataFrame, space: Record) -> Iterator[str]:
    for winner in trials[trials["best"]].to_dict("records"):
        for name, value in winner["params"].items():
            if isinstance(span := space[name], dict):
                low, high, at = (np.log(x) if span["log"] else x for x in (span["low"], span["high"], value))
                if min(at - low, high - at) <= EDGE * (high - low):
                    yield (
                        f"{winner['loss']}: the best {NAMES.get(name, name)}, {value:.3g}, lies at the edge of its "
                        f"range ({span['low']:g} to {span['high']:g}). A wider range may do better."
                    )
