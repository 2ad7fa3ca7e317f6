"""Scores drawn from known distributions: as tables, and in study folders that the real protocol writes."""

import json
import tempfile
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

import analysis
from analysis.measures.kinds import Judgments
from analysis.measures.scored import Grouping, Scored
from analysis.measures.search import Search, Trial
from analysis.record.schema import Outcome
from study.config.sources import as_settings, load_config, parse_overrides
from study.planning.borrowing import problems_of
from study.planning.checks import resolve_systems
from study.planning.cost import Cost
from study.planning.plan import Plan
from study.planning.sizing import Allocation
from study.planning.work import next_trials
from study.record.protocol import Protocol, trial_params
from study.record.state import StudyState
from study.record.store import Finished, Store, score_columns
from tests.tiny import toy_problems
from trainables.data.catalog import Dataset

# Scores are drawn by a fit's id, so they would change with any default.
PINNED = {
    "recipe": {"margin": 0.37, "batch_size": 40, "max_length": 128, "head": "random"},
    "search": {
        "metric": "pair_accuracy",
        "space": {
            "learning_rate": {"low": 1e-5, "high": 1e-4, "log": True},
            "margin": {"low": 0.05, "high": 5, "log": True},
        },
    },
}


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


def search_of(gaps, metric="pair_accuracy", folds=None):
    """One system's search, whose trials put the right answers of two-way problems ahead by these gaps, a row each."""
    problems = np.shape(gaps)[1]
    judgments = Judgments(np.repeat(np.arange(problems), 2), np.tile([1.0, 0.0], problems))
    names = np.array(list(map(str, range(problems))), dtype=object)
    grouping = Grouping(np.arange(problems), names, np.zeros(problems, int) if folds is None else folds)
    trials = []
    for number, row in enumerate(gaps):
        scores = np.column_stack([row, np.zeros(problems)]).reshape(1, -1)
        scored = Scored(judgments=judgments, grouping=grouping, scores=scores)
        trials.append(Trial(system="a", number=number, scored=scored))
    return Search(metric, trials)


def config_of(source, overrides=(), *, saved=None, **flags):
    return load_config(source, as_settings(parse_overrides(overrides) | flags), saved=saved)


def toy_plan(folder, *overrides, data=None, revision="abc"):
    config = config_of(PINNED, ["search.trials=2", "search.folds=2", "final.seeds=2", *overrides])
    data = data or Dataset(name="toy", train=toy_problems(40), test=toy_problems(30, seed=1))
    revisions = dict.fromkeys(config.backbones, revision)
    protocol = Protocol(config=config, systems=resolve_systems(config), checksums=data.checksums, revisions=revisions)
    workers = Allocation(count=2, cpus=1, gpus=0)
    cost = Cost(data=data, pair_seconds=dict.fromkeys(config.backbones, 0.1))
    return Plan(protocol=protocol, data=data, workers=workers, device="CPU", cost=cost, folder=folder, command="toy")


def begin_study(plan):
    store = Store(plan.folder)
    with store.locked():
        state = StudyState(plan.protocol, store)
        state.begin(plan.manifest(has_fits_to_run=True), plan.data)
    return state


def store_fit(
    plan, store, fit, *, skill=1.0, error=None, train_pair_accuracy=0.9, weights=None, device="CPU", seconds=1.0
):
    """Stores a fit with drawn scores. Without a device, it is one that no worker reported."""
    if error:
        store.save_fit(Finished(fit=fit, outcome=Outcome(error=error, seconds=1.0, device=device)))
        return
    _, scored = problems_of(fit, plan.data)
    grades = np.array([grade for problems in scored.values() for problem in problems for grade in problem.grades])
    columns = score_columns(scored, np.random.default_rng(int(fit.id, 16)).normal(skill * grades))
    outcome = Outcome(
        error=None,
        seconds=seconds,
        device=device,
        curve=[0.7, 0.5, 0.4],
        train_pair_accuracy=train_pair_accuracy if fit.recipe.epochs else None,
        precision="fp32",
    )
    store.save_fit(Finished(fit=fit, outcome=outcome, scores=columns, weights=weights or {}))


def simulate(plan, behave=lambda fit: {}):
    """Runs the real searcher and trials without Ray, and draws scores in place of training.

    `behave` gives store_fit's options for a fit.
    """
    state = begin_study(plan)
    run_without_ray(plan, state, behave)
    if not state.fits_left():
        state.finish()
    return state


def run_without_ray(plan, state, behave):
    run_in_this_process(plan, state, lambda fit, best: store_fit(plan, state.store, fit, **behave(fit)))


def run_in_this_process(plan, state, run_and_store):
    from study.execution.searcher import TakeTurns
    from study.execution.trainer import Context
    from study.execution.trial import run_trial
    from study.stopping import StudyError

    def train(work, status_file, context):
        run_and_store(work[0].fits[0], work[0].best)

    def run(params):
        result = run_trial(params, context, train)
        if "error" in result:
            raise StudyError(result["error"])

    searcher = TakeTurns(state)
    with tempfile.TemporaryDirectory() as scratch:
        context = Context(
            protocol=plan.protocol, payload=None, workers=plan.workers, store=state.store, scratch=Path(scratch)
        )
        for name in map(str, count()):
            params = searcher.suggest(name)
            if params == searcher.FINISHED:
                break
            run(params)
            searcher.on_trial_complete(name)
        while state.advance_finals():
            for jobs in next_trials(state, plan.cost, plan.workers.count):
                run(trial_params(jobs, plan.protocol))


def export(study, path, system):
    scores = analysis.load(study).scores.query("phase == 'final' and system == 'margin'").assign(system=system)
    scores[["system", "seed", "problem", "hypothesis", "grade", "score"]].to_csv(path, index=False)
    return path


def as_exported(scores, model):
    """A fit's stored scores, on the scale that its exported model has."""
    about = json.loads((model / "scorer.json").read_text())
    return (scores - about["raw_centre"]) / (about["raw_temperature"] or 1)
