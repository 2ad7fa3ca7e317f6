"""What is left of a study, as the trials that Tune will be given."""

import math
from collections.abc import Iterator

from study.planning.protocol import Job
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
    """The missing finals. A trial is slow to start, so there are only about as many as can run at once.

    While a system's search goes on, its first setting stands in for its winner.
    """
    searching = state.searching()
    winners = [winner for winner in state.winners() if winner.system not in searching]
    winners += map(state.protocol.first_setting, sorted(searching))
    missing = [(winner, state.store.missing(state.protocol.final_fits(winner))) for winner in winners]
    busy = sum(bool(fits) for _, fits in missing)
    jobs = []
    dealt: set[str] = set()
    for winner, fits in missing:
        seeds = [fit.seed for fit in fits if fit.id not in dealt]
        dealt.update(fit.id for fit in fits)
        parts = min(len(seeds), math.ceil(workers / max(1, busy)))
        jobs += [Job(winner, seeds[part::parts]) for part in range(parts)]
    return jobs
