"""Resuming a study of COPA's size and writing its report, at 1,000 fits and at 10,000."""

import tempfile
import time
from pathlib import Path
from unittest import mock

import numpy as np

from analysis.gathering.gather import gather
from analysis.render.page import write_report
from study.execution.searcher import TakeTurns
from study.planning.identity import check_continues
from tests.benchmarks.synthetic import problems
from tests.simulated import begin_study, store_fit, toy_plan
from trainables.data.catalog import Dataset
from trainables.data.splits import split


def build(folder, fits):
    data = Dataset(name="synthetic", train=problems(500), test=problems(500, seed=1))
    plan = toy_plan(folder, f"search.trials={fits // 20}", "search.folds=10", "final.seeds=10", data=data)
    state, generator = begin_study(plan), np.random.default_rng(0)
    folds = [split(data.train, fold=fold, folds=10) for fold in range(10)]
    quick_split = mock.patch("study.planning.borrowing.split", lambda _, fold, **__: folds[fold])
    with mock.patch("os.fsync", lambda _: None), quick_split:
        for number in range(fits // 10):
            params = {"learning_rate": 10 ** generator.uniform(-5, -4), "margin": generator.uniform(0.1, 2)}
            trial = state.trials.add(
                *(("cross_entropy", dict([*params.items()][:1])) if number % 2 else ("margin", params))
            )
            for fit in state.trials.fits[trial.number]:
                store_fit(plan, state.store, fit)
            state.trials.refresh(trial)
        for fit in (fit for own in state.begin_finals().values() for fit in own):
            store_fit(plan, state.store, fit)
    return plan


def main():
    print("Resuming, and the report")
    for fits in (1000, 10_000):
        with tempfile.TemporaryDirectory() as folder:
            plan, start = build(Path(folder), fits), time.perf_counter()
            check_continues(plan.protocol, plan.folder)
            assert TakeTurns(begin_study(plan)).state.fits_left() == 0
            resumed = time.perf_counter()
            write_report(gather([plan.folder]), plan.folder)
            print(f"  {fits:6,} fits: {resumed - start:.1f} s and {time.perf_counter() - resumed:.1f} s", flush=True)


if __name__ == "__main__":
    main()
