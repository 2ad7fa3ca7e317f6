"""Core-minutes until a search of two losses is near their best settings, beside stock Optuna that goes by accuracy.

The trials that it takes come from a replay on real fits of the small NLI model. A trial's cost is timed here.
"""

import json
import os
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tests.benchmarks.fit import race_fits
from tests.benchmarks.search import LOSSES, our_search
from tests.benchmarks.synthetic import problems, save_model, usual_precision
from tests.benchmarks.timing import seconds_of, show, use_one_core
from trainables import Recipe
from trainables.system import Range

REGRETS = 0.75, 0.5  # points below a loss's best setting, on average
RUNS, MOST_TRIALS = 200, 24
PROBLEMS, FOLDS = 500, 2  # as in the preset quick


def regrets(surface, design, seed, validation):
    """For our search and for the stock one, the regret after each trial. Both have the same space."""
    import optuna

    from study.config.space import distributions
    from tests.analysis.verdicts.whole_studies import run_search

    def validate(taken, point):
        taken.append(surface.nearest(point, taken))
        return surface.gaps[taken[-1], validation]

    truth = surface.smoother @ (100 * np.mean(surface.gaps[:, ~validation] > 0, axis=1))

    def after_each(taken, values):
        return [truth.max() - truth[taken[np.argmax(values[:trials])]] for trials in range(1, len(taken) + 1)]

    ours, theirs = [], []
    search = run_search(design, list(surface.places), seed, partial(validate, ours))
    space = {name: {"learning_rate": design.rates, "margin": design.margins}[name] for name in surface.places}
    stock = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    for _ in range(design.trials):
        trial = stock.ask(distributions(space))
        stock.tell(trial, np.mean(validate(theirs, trial.params) > 0))
    our_values = [-search.value(trial) for trial in search.trials]  # a lower NLL is better
    return after_each(ours, our_values), after_each(theirs, [trial.value for trial in stock.trials])


def mean_regrets(path):
    """By side and by the number of trials."""
    from tests.analysis.verdicts.replay import Surface
    from tests.analysis.verdicts.whole_studies import design_of, with_tpe

    # Not the presets' space or start, which were chosen on these very fits.
    whole = {"rates": Range(low=1e-5, high=4e-4, log=True), "margins": Range(low=0.05, high=8, log=True)}
    first = Recipe().learning_rate, Recipe().margin
    design = replace(with_tpe(design_of("quick")), trials=MOST_TRIALS, first=first, **whole)
    generator, surfaces, replays = np.random.default_rng(0), [Surface(path, loss) for loss in LOSSES], []
    for seed in range(RUNS):
        validation = generator.permutation(surfaces[0].gaps.shape[1]) < PROBLEMS
        replays += [regrets(surface, design, seed, validation) for surface in surfaces]
    return np.mean(replays, axis=0)


def trials_needed(by_trials, regret):
    """The fewest trials from which on the regret stays that low. One more than were replayed, if it never does."""
    trials = len(by_trials)
    while trials and by_trials[trials - 1] <= regret:
        trials -= 1
    return trials + 1


def describe(trials, seconds):
    over = "over " if trials > MOST_TRIALS else ""
    return f"{over}{seconds / 60:.1f} core-minutes, {over}{min(trials, MOST_TRIALS)} trials a loss"


def time_our_search(folder, backbone):
    """The core-seconds of a real study: those that it takes anyway, and those of one trial for each loss."""
    began = time.time()
    study = our_search(folder, "quick", backbone, PROBLEMS, "search.trials=1")
    seconds = time.time() - began
    first_trial = min(file.stat().st_mtime for file in study.glob("trials/*.json"))
    in_trials = max(file.stat().st_mtime for file in study.glob("fits/*")) - first_trial
    hardware = json.loads((study / "study.json").read_text())["hardware"]
    cores = hardware["workers"] * hardware["threads"]
    return cores * (seconds - in_trials), cores * in_trials


def time_stock_trials(backbone):
    """The core-seconds of one trial for each loss, by the fastest peer. Its imports are not counted."""
    from tests.benchmarks.peers import cross_encoder_scorer

    recipe, fold = Recipe(backbone=backbone, precision=usual_precision()), problems(PROBLEMS // FOLDS)
    training = min(race_fits("small-nli", recipe, fold).values())
    pairs = [(problem.premise, text) for problem in fold for text in problem.hypotheses]
    scoring = seconds_of(partial(cross_encoder_scorer(backbone, recipe.precision).predict, pairs))
    return len(LOSSES) * FOLDS * (training + scoring)


def main():
    with tempfile.TemporaryDirectory() as folder:
        backbone = save_model(Path(folder, "model"), "small-nli")
        our_start, our_round = time_our_search(folder, backbone)
        use_one_core()
        their_round = time_stock_trials(backbone)
    path = Path(os.environ.get("PLAUSIBILITY_DATA", "data")).parent / "surface" / "fits.parquet"
    if not path.is_file():
        return show("A search's regret", "Not run: it needs surface/fits.parquet beside the folder PLAUSIBILITY_DATA")
    by_side = mean_regrets(path)
    for regret in REGRETS:
        ours, theirs = (trials_needed(by_trials, regret) for by_trials in by_side)
        our_seconds = our_start + min(ours, MOST_TRIALS) * our_round
        their_seconds = min(theirs, MOST_TRIALS) * their_round
        result = f"{'Over ' if theirs > MOST_TRIALS else ''}{their_seconds / our_seconds:.2f} times as fast"
        show(
            f"Searching until the regret is {regret} points",
            describe(ours, our_seconds),
            f"Stock Optuna on accuracy, {describe(theirs, their_seconds)}",
            result if ours <= MOST_TRIALS else "Not reached",
        )


if __name__ == "__main__":
    main()
