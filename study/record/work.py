"""What is left of a study, as the trials that Tune will be given."""

import math
from collections.abc import Iterator

from study.config.space import space_of
from study.planning.protocol import Job
from study.record.state import StudyState


def expected_search(state: StudyState) -> Iterator[Job]:
    """The unfinished trials, and then those that are owed, for which each loss's first setting stands in."""
    yield from map(Job, state.unfinished())
    owed = state.owed()
    for loss in owed:
        if not space_of(loss, state.config.search.space):  # its trials would all repeat the first
            owed[loss] = int(owed[loss] == state.config.search.trials > 0)
    for turn in range(max(owed.values())):
        yield from (Job(state.protocol.first_setting(loss)) for loss in owed if turn < owed[loss])


def deal_finals(state: StudyState, workers: int) -> list[Job]:
    """The missing finals. A trial is slow to start, so there are only about as many as can run at once.

    While the search goes on, each loss's first setting stands in for its winner.
    """
    is_searching = state.is_searching()
    winners = list(map(state.protocol.first_setting, state.config.losses)) if is_searching else state.winners()
    jobs = []
    for winner in winners:
        seeds = [fit.seed for fit in state.store.missing(state.protocol.final_fits(winner))]
        parts = min(len(seeds), math.ceil(workers / len(winners)))
        jobs += [Job(winner, seeds[part::parts]) for part in range(parts)]
    return jobs
