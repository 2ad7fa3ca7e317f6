"""The searches that chose the systems' settings, from the search rows of a table of scores."""

from collections.abc import Iterable

import pandas as pd

from analysis.measures.metrics import METRICS, SEARCHABLE
from analysis.measures.scored import Scored
from analysis.measures.search import Search, Trial
from analysis.record.schema import Phase
from analysis.record.scores import as_text, clean_scores
from analysis.verdicts.systems import number_order, split_systems
from trainables.shared.errors import InputError


def read_searches(rows: pd.DataFrame, systems: Iterable[str]) -> tuple[dict[str, Search], dict[str, InputError]]:
    """The search of each of these systems that the rows hold one for, and why any of those cannot be read."""
    names = as_text(rows["system"]).to_numpy()
    searches, faults = {}, {}
    for name in systems:
        if (names == name).any():
            try:
                searches[name] = _read_search(rows[names == name])
            except InputError as error:
                faults[name] = error
    return searches, faults


def _read_search(rows: pd.DataFrame) -> Search:
    """One system's complete trials."""
    metric = _read_metric(rows)
    # A trial that failed, or is still running, lacks some of its scores.
    trial = as_text(rows["trial"]).to_numpy()
    sizes = pd.to_numeric(rows["score"], errors="coerce").groupby(trial).transform("count").to_numpy()
    trials_as_seeds = rows.assign(seed=trial, phase=Phase.FINAL.value, test="", group="")[sizes == sizes.max()]
    [system] = split_systems(clean_scores(trials_as_seeds))
    if METRICS[metric].needs == "votes" and not system.has_votes:
        raise InputError(f"there are no votes, which {metric} needs")

    scored = {}
    for name, scores in zip(system.seeds, system.scores, strict=True):
        scored[name] = Scored(judgments=system.judgments, grouping=system.grouping, scores=scores[None])
    if "repeated_by" in rows:
        for first, repeats in set(zip(trial, as_text(rows["repeated_by"]), strict=True)):
            if first in scored:
                scored |= dict.fromkeys(repeats.split(), scored[first])
    in_order = sorted(scored, key=number_order)
    trials = [Trial(system=system.name, number=number, scored=scored[name]) for number, name in enumerate(in_order)]
    return Search(metric, trials)


def _read_metric(rows: pd.DataFrame) -> str:
    metrics = set(as_text(rows["search_metric"])) - {""} if "search_metric" in rows else set()
    if len(metrics) > 1 or not metrics <= set(SEARCHABLE):
        raise InputError(f"search_metric is not one of {', '.join(SEARCHABLE)}")
    return metrics.pop() if metrics else "pair_accuracy"
