"""What is left of a study, as the trials that Tune will be given."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from study.planning.protocol import Job, Setting
from study.record.state import StudyState


def expected_search(state: StudyState) -> Iterator[Job]:
    """The unfinished trials, and then those that are owed, for which each system's first setting stands in."""
    yield from map(Job, state.unfinished())
    owed = state.owed()
    for system in owed:
        if not state.protocol.systems[system].space:  # its trials would all repeat the first
            owed[system] = int(owed[system] == state.config.search.trials)
    for turn in range(max(owed.values(), default=0)):
        yield from (Job(state.protocol.first_setting(system)) for system in owed if turn < owed[system])


def deal_finals(state: StudyState, workers: int) -> list[Job]:
    """The missing finals, as trials that keep the workers evenly busy, the longest first.

    A trial is slow to start, so each worker's share of the fits is split only where the system changes.
    """
    finals = _missing_finals(state)
    jobs = []
    for share in np.array_split(np.arange(len(finals)), workers):
        for winner, group in groupby((finals[index] for index in share), key=lambda final: final.winner):
            jobs.append(Job(winner, [final.seed for final in group]))
    return sorted(jobs, key=lambda job: len(job.seeds or ()), reverse=True)


class _Final(NamedTuple):
    winner: Setting
    seed: int


def _missing_finals(state: StudyState) -> list[_Final]:
    """Each missing fit once. While a system's search goes on, its first setting stands in for its winner."""
    searching = state.searching()
    winners = [winner for winner in state.winners() if winner.system not in searching]
    winners += map(state.protocol.first_setting, sorted(searching))
    by_id: dict[str, _Final] = {}
    for winner in winners:
        for fit in state.store.missing(state.protocol.final_fits(winner)):
            by_id.setdefault(fit.id, _Final(winner, fit.seed))
    return list(by_id.values())
