"""What is left of a study, as the trials that Tune will be given."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from analysis.record.schema import Phase
from study.planning.cost import Cost
from study.record.protocol import Job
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


def next_trials(state: StudyState, cost: Cost, workers: int) -> list[list[Job]]:
    """The trials of the current round: the missing finals, and when none are left, the averages and the refit."""
    finals = deal_finals(state, cost, workers)
    if finals:
        return finals
    refit = state.refit_job()
    jobs = ([refit] if refit else []) + state.missing_averages()
    return _deal([_Piece(job, cost.seconds(job.fits(state.protocol)[0])) for job in jobs], state, workers)


def deal_finals(state: StudyState, cost: Cost, workers: int, seeds: range | None = None) -> list[list[Job]]:
    """The missing finals of the current look, or of these seeds, as trials that keep the workers evenly busy."""
    seeds = seeds or range(state.looks.seeds)
    by_id: dict[str, _Piece] = {}
    for winner in state.trials.expected_winners():
        for setting in state.trials.to_test(winner):
            for fit in state.store.missing(state.protocol.final_fits(setting)[seeds.start : seeds.stop]):
                by_id.setdefault(fit.id, _Piece(Job(setting, Phase.FINAL, [fit.seed]), cost.seconds(fit)))
    return _deal(list(by_id.values()), state, workers)


class _Piece(NamedTuple):
    job: Job  # of one fit
    seconds: float


def _deal(pieces: list[_Piece], state: StudyState, workers: int) -> list[list[Job]]:
    """A trial is slow to start, so each worker's share is one trial. The longest come first."""
    trials = _share_out(pieces, workers)
    if state.config.tracker:  # it shows a trial under one setting, so each setting needs its own
        trials = [of_setting for share in trials for of_setting in _by_setting(share)]
    trials.sort(key=_seconds, reverse=True)
    return [list(map(_join, _by_setting(trial))) for trial in trials]


def _share_out(pieces: list[_Piece], workers: int) -> list[list[_Piece]]:
    """Lays the fits end to end, and cuts that time into equal shares. A fit goes where its middle lies."""
    shares: list[list[_Piece]] = [[] for _ in range(workers)]
    start, total = 0.0, _seconds(pieces)
    for piece in pieces:
        middle = start + piece.seconds / 2
        shares[int(workers * middle / total)].append(piece)
        start += piece.seconds
    return [share for share in shares if share]


def _by_setting(pieces: list[_Piece]) -> list[list[_Piece]]:
    return [list(alike) for _, alike in groupby(pieces, key=lambda piece: (piece.job.setting, piece.job.phase))]


def _join(pieces: list[_Piece]) -> Job:
    """One job for the fits of one setting."""
    return replace(pieces[0].job, seeds=[seed for piece in pieces for seed in piece.job.seeds])


def _seconds(pieces: list[_Piece]) -> float:
    return sum(piece.seconds for piece in pieces)
