"""What is left of a study, as the trials that Tune will be given."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from study.planning.cost import Cost
from study.record.protocol import Job, Setting
from study.record.state import StudyState


def expected_search(state: StudyState) -> Iterator[Job]:
    """The unfinished trials, and then those that are owed, for which each system's first setting stands in."""
    yield from map(Job, state.unfinished())
    owed = state.owed()
    for system in owed:
        if not state.protocol.systems[system].space:  # its trials would all repeat the first
            owed[system] = int(owed[system] == state.protocol.most_trials(system))
    for turn in range(max(owed.values(), default=0)):
        yield from (Job(state.protocol.first_setting(system)) for system in owed if turn < owed[system])


def next_jobs(state: StudyState, cost: Cost, workers: int) -> list[Job]:
    """The trials of the current round: the missing finals, and when none are left, the refit."""
    return deal_finals(state, cost, workers) or list(filter(None, [state.refit_job()]))


class _Final(NamedTuple):
    winner: Setting
    seed: int
    seconds: float


def deal_finals(state: StudyState, cost: Cost, workers: int, seeds: range | None = None) -> list[Job]:
    """The missing finals of the current look, or of these seeds, as trials that keep the workers evenly busy.

    The longest come first. A trial is slow to start, so each worker's share is split only where the system changes.
    """
    trials = [
        list(of_one_system)
        for share in _share_out(_missing_finals(state, cost, seeds or range(state.looks.seeds)), workers)
        for _, of_one_system in groupby(share, key=lambda final: final.winner)
    ]
    trials.sort(key=_seconds, reverse=True)
    return [Job(finals[0].winner, [final.seed for final in finals]) for finals in trials]


def _share_out(finals: list[_Final], workers: int) -> list[list[_Final]]:
    """Lays the fits end to end, and cuts that time into equal shares. A fit goes where its middle lies."""
    shares: list[list[_Final]] = [[] for _ in range(workers)]
    start, total = 0.0, _seconds(finals)
    for final in finals:
        middle = start + final.seconds / 2
        shares[int(workers * middle / total)].append(final)
        start += final.seconds
    return shares


def _seconds(finals: list[_Final]) -> float:
    return sum(final.seconds for final in finals)


def _missing_finals(state: StudyState, cost: Cost, seeds: range) -> list[_Final]:
    """Each missing fit once. While a system's search goes on, its first setting stands in for its winner."""
    searching = state.searching()
    winners = [winner for winner in state.winners() if winner.system not in searching]
    winners += map(state.protocol.first_setting, sorted(searching))
    by_id: dict[str, _Final] = {}
    for winner in winners:
        for fit in state.store.missing(state.protocol.final_fits(winner)[seeds.start : seeds.stop]):
            by_id.setdefault(fit.id, _Final(winner, fit.seed, cost.seconds(fit)))
    return list(by_id.values())
