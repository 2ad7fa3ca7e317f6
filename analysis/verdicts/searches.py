"""The searches that chose the systems' settings, from the search rows of a table of scores."""

from dataclasses import replace

import pandas as pd

from analysis.measures.metrics import METRICS, SEARCHABLE
from analysis.record.schema import Phase
from analysis.record.scores import as_text, clean_scores
from analysis.verdicts.systems import SystemScores, Validation, number_order, split_systems
from trainables.shared.errors import InputError


def with_searches(systems: list[SystemScores], rows: pd.DataFrame) -> tuple[list[SystemScores], dict[str, InputError]]:
    """The systems, each with its search if the rows hold one, and by system, why a search cannot be read."""
    names = as_text(rows["system"]).to_numpy()
    searches, faults = {}, {}
    for name in dict.fromkeys(system.name for system in systems):
        if (names == name).any():
            try:
                searches[name] = _read_search(rows[names == name])
            except InputError as error:
                faults[name] = error
    return [replace(system, search=searches.get(system.name)) for system in systems], faults


def _read_search(rows: pd.DataFrame) -> Validation:
    metrics = set(as_text(rows["search_metric"])) - {""} if "search_metric" in rows else set()
    if len(metrics) > 1 or not metrics <= set(SEARCHABLE):
        raise InputError(f"search_metric is not one of {', '.join(SEARCHABLE)}")
    # A trial that failed, or is still running, lacks some of its scores.
    trial = as_text(rows["trial"]).to_numpy()
    scored = pd.to_numeric(rows["score"], errors="coerce").groupby(trial).transform("count").to_numpy()
    complete = rows.assign(seed=trial, phase=Phase.FINAL.value, test="")[scored == scored.max()]
    [validation] = split_systems(clean_scores(complete))
    metric = min(metrics, default="pair_accuracy")
    if METRICS[metric].needs == "votes" and not validation.has_votes:
        raise InputError(f"there are no votes, which {metric} needs")
    return Validation(metric=metric, scored=validation, order=_trial_order(validation.seeds, rows))


def _trial_order(scored: list[str], rows: pd.DataFrame) -> list[int]:
    """For each complete trial in order, the position in `scored` of the first one that had its settings."""
    positions = {trial: position for position, trial in enumerate(scored)}
    if "repeated_by" in rows:
        for trial, repeats in set(zip(as_text(rows["trial"]), as_text(rows["repeated_by"]), strict=True)):
            if trial in scored:
                positions |= dict.fromkeys(repeats.split(), scored.index(trial))
    return [positions[trial] for trial in sorted(positions, key=number_order)]
