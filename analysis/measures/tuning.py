"""What a search's trials say of its settings and its budget."""

import warnings

import numpy as np
import pandas as pd

from analysis.measures.pairs import Floats
from trainables.system import Range, Space

LEAST_FOR_IMPORTANCE = 4
# Optuna's own tenth is one trial of a small search, and one trial makes all settings look equally important.
BEST_SHARE = 1 / 3


def expected_best(values: Floats) -> Floats:
    """For k from 1 to n, the mean over all subsets of k values of the subset's best."""
    n, ordered = len(values), np.sort(values)
    among_lowest = np.ones(n + 1)  # for each r, the chance that all k values are among the r lowest
    means = []
    for k in range(n):
        among_lowest *= np.maximum(0, np.arange(n + 1) - k) / (n - k)
        means.append(np.diff(among_lowest) @ ordered)
    return np.array(means)


def importances(trials: pd.DataFrame, space: Space) -> dict[str, float]:
    """Optuna's importances for one system's complete trials; empty when there is too little to go on."""
    with warnings.catch_warnings(action="ignore"):  # in a notebook, Optuna's progress bar asks for widgets
        import optuna
        from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

    if len(trials) < LEAST_FOR_IMPORTANCE or trials["value"].nunique() < 2 or len(trials["params"].iloc[0]) < 2:
        return {}
    distributions: dict[str, BaseDistribution] = {}
    for name in trials["params"].iloc[0]:
        values = space[name]
        if isinstance(values, Range):
            distributions[name] = FloatDistribution(values.low, values.high, log=values.log)
        else:
            distributions[name] = CategoricalDistribution(values)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize")
    for params, value in zip(trials["params"], trials["value"], strict=True):
        study.add_trial(optuna.trial.create_trial(params=params, distributions=distributions, value=value))
    with warnings.catch_warnings(action="ignore"):  # of small samples, which the figure's caption covers
        evaluator = optuna.importance.PedAnovaImportanceEvaluator(target_quantile=BEST_SHARE)
        shares = optuna.importance.get_param_importances(study, evaluator=evaluator)
    return {name: float(share) for name, share in shares.items()}
