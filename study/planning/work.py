"""What is left of a study, as the trials that Tune will be given."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from analysis.record.schema import Phase
from study.planning.cost import Cost
from study.record.protocol import Job, Setting
from study.record.state import StudyState
from study.record.trials import setting_of


def expected_search(state: StudyState) -> Iterator[Job]:
    """The unfinished trials, and then those that are owed, for which each system's first setting stands in."""
    for trial in state.trials.unfinished():
        yield Job(setting_of(trial))
    owed = state.trials.owed()
    for system in owed:
        if not state.protocol.systems[system].space:  # its trials would all repeat the first
            has_had_none = owed[system] == state.protocol.most_trials(system)
            owed[system] = 1 if has_had_none else 0
    for turn in range(max(owed.values(), default=0)):
        for system in owed:
            if turn < owed[system]:
                yield Job(state.protocol.first_setting(system))


def next_jobs(state: StudyState, cost: Cost, workers: int) -> list[Job]:
    """The trials of the current round: the missing finals, and when none are left, the averages and the refit."""
    finals = deal_finals(state, cost, workers)
    if finals:
        return finals
    refit = state.refit_job()
    return ([refit] if refit else []) + state.missing_averages()


class _Final(NamedTuple):
    winner: Setting
    seed: int
    seconds: float


def deal_finals(state: StudyState, cost: Cost, workers: int, seeds: range | None = None) -> list[Job]:
    """The missing finals of the current look, or of these seeds, as trials that keep the workers evenly busy.

    The longest come first. A trial is slow to start, so each worker's share is split only where the system changes.
    """
    missing = _missing_finals(state, cost, seeds or range(state.looks.seeds))
    trials = []
    for share in _share_out(missing, workers):
        trials += [list(of_one_system) for _, of_one_system in groupby(share, key=lambda final: final.winner)]
    trials.sort(key=_seconds, reverse=True)
    return [Job(finals[0].winner, Phase.FINAL, [final.seed for final in finals]) for finals in trials]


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
    """Each missing fit once."""
    by_id: dict[str, _Final] = {}
    for winner in state.trials.expected_winners():
        for setting in state.trials.to_test(winner):
            for fit in state.store.missing(state.protocol.final_fits(setting)[seeds.start : seeds.stop]):
                by_id.setdefault(fit.id, _Final(setting, fit.seed, cost.seconds(fit)))
    return list(by_id.values())
