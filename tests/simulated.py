"""Scores drawn from known distributions: as tables, and in study folders that the real store and searcher write."""

import numpy as np
import pandas as pd

from study.config.sources import load_config
from study.planning.plan import Plan
from study.planning.protocol import Finished, Protocol
from study.planning.sizing import Workers
from tests.tiny import toy_problems
from trainables.data.catalog import Dataset
from trainables.data.splits import split


def table(system, gaps, *, seeds=None):
    """Two-way problems whose right answer leads by the given gaps, of shape (seeds, problems)."""
    gaps = np.atleast_2d(np.asarray(gaps, dtype=float))
    seed, problem, hypothesis = np.indices((*gaps.shape, 2)).reshape(3, -1)
    right = hypothesis == problem % 2
    return pd.DataFrame(
        {
            "system": system,
            "seed": seed if seeds is None else np.array(seeds, dtype=object)[seed],
            "problem": problem,
            "hypothesis": hypothesis,
            "grade": right.astype(int),
            "score": gaps[seed, problem] * right,
        }
    )


def calibrated_gaps(generator, shape, mean=1.0):
    """A normal gap whose variance is twice its mean is exactly the log-odds of being right."""
    return generator.normal(mean, np.sqrt(2 * mean), shape)


def toy_plan(folder, *overrides, data=None, revision="abc"):
    config = load_config(None, ["search.trials=2", "search.folds=2", "final.seeds=2", *overrides])
    data = data or Dataset(name="toy", train=toy_problems(40), test=toy_problems(30, seed=1))
    protocol = Protocol(config=config, checksums=data.checksums, revisions=dict.fromkeys(config.backbones, revision))
    workers = Workers(count=2, cpus=1, gpus=0)
    return Plan(protocol=protocol, data=data, workers=workers, device="CPU", folder=folder, command="toy", choice="")


def open_ledger(plan):
    from study.record.state import Ledger
    from study.record.store import Store

    store = Store(plan.folder)
    with store.locked():
        store.update_manifest(**plan.manifest(), **plan.provenance(), finished=False)
        store.save_problems(plan.data, keep_text=plan.config.keep_text)
    return Ledger(plan.protocol, store)


def store_fit(plan, store, fit, *, skill=1.0, error=None, train_pair_accuracy=0.9, weights=None):
    folds = plan.config.search.folds
    scored = plan.data.test if fit.fold is None else split(plan.data.train, fold=fit.fold, folds=folds)[1]
    rows = [(p.id, index, grade) for p in scored for index, grade in enumerate(p.grades) if not error]
    columns = {name: [row[i] for row in rows] for i, name in enumerate(["problem", "hypothesis", "grade"])}
    columns["score"] = list(np.random.default_rng(int(fit.id, 16)).normal(skill * np.array(columns["grade"])))
    outcome = {"error": error, "seconds": 1.0, "device": "CPU"}
    if not error:
        outcome |= {"curve": [0.7, 0.5, 0.4], "train_pair_accuracy": train_pair_accuracy, "precision": "fp32"}
    store.save_fit(Finished(fit=fit, outcome=outcome, scores=columns, weights=weights or {}))


def simulate(plan, behave=lambda fit: {}):
    """Runs a study to its end with drawn scores in place of training. `behave` gives store_fit's options."""
    from study.execution.searcher import TakeTurns

    ledger = open_ledger(plan)
    searcher = TakeTurns(ledger)
    while (params := searcher.suggest(name := f"t{len(searcher.resumed)}-{len(ledger.trials)}")) != "FINISHED":
        while missing := ledger.store.missing(ledger.fits[params["trial"]]):
            store_fit(plan, ledger.store, missing[0], **behave(missing[0]))
        searcher.on_trial_complete(name)
    for fits in ledger.begin_finals().values():
        for fit in fits:
            store_fit(plan, ledger.store, fit, **behave(fit))
    ledger.store.update_manifest(finished=True)
    return ledger
