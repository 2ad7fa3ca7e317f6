"""What went wrong in a study, or qualifies its results, in words."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from analysis.record.folder import fit_path
from analysis.record.schema import FitRecord, Manifest, Phase, TrialRecord
from analysis.render.wording import count


def describe_troubles(manifest: Manifest, trials: Sequence[TrialRecord], fits: Sequence[FitRecord]) -> Iterator[str]:
    if manifest.data.caveat:
        yield manifest.data.caveat
    if not manifest.finished:
        yield (
            f"The study is unfinished, with {_describe_progress(manifest, trials, fits)}, so these results may change. "
            "If it is not running, the command that began it continues it."
        )
    yield from _of_missing_files(manifest, trials, fits)

    failed = {fit.id for fit in fits if fit.error}
    crashed = sum(fit.never_ended and fit.start not in failed for fit in fits)
    if crashed:
        yield f"{count(crashed, 'fit')} kept killing the worker process or stalling, and counted as failed."

    in_phase = {phase: [fit for fit in fits if fit.phase(manifest) == phase] for phase in Phase}
    for system in manifest.config.names:
        own_trials = [trial for trial in trials if trial.system == system]
        if own_trials and all(failed.intersection(trial.fits) for trial in own_trials):
            yield f"{system}: every trial failed, so it has no winner to test."
        yield from _of_finals(system, [fit for fit in in_phase[Phase.FINAL] if fit.system == system])

    for phase in (Phase.SEARCH, Phase.FINAL):
        starts = {fit.start for fit in in_phase[phase]}
        for fit in in_phase[Phase.INTERMEDIATE]:
            if fit.collapsed and fit.id in starts:
                yield f"{fit.system}: {phase} fits started from an intermediate model that had learned next to nothing."

    # A final that was trained again, to score one more test set, is no earlier winner.
    current = [fit.recipe for fit in in_phase[Phase.FINAL]]
    superseded = sum(fit.recipe not in current for fit in in_phase[Phase.SUPERSEDED])
    if superseded:
        yield f"The test split was also scored by {count(superseded, 'fit')} of earlier winners, not counted here."


def _describe_progress(manifest: Manifest, trials: Sequence[TrialRecord], fits: Sequence[FitRecord]) -> str:
    config = manifest.config
    trained = sum(map(config.is_trained, config.names))
    untried = max(0, trained * config.search.trials - len(trials))
    search = len(_missing_folds(trials, fits)) + untried * config.search.folds
    finals = trained * config.final.seeds + (len(config.names) - trained) * min(1, config.final.seeds)
    if not search:
        finals -= sum(fit.phase(manifest) == Phase.FINAL for fit in fits)
    return f"{len(fits):,} of {len(fits) + search + finals:,} fits done"


def _missing_folds(trials: Sequence[TrialRecord], fits: Sequence[FitRecord]) -> set[str]:
    """The fits that the trials lack. A failed fold ends its trial."""
    failed = {fit.id for fit in fits if fit.error}
    return {fit for trial in trials if failed.isdisjoint(trial.fits) for fit in trial.fits} - {fit.id for fit in fits}


def _of_missing_files(manifest: Manifest, trials: Sequence[TrialRecord], fits: Sequence[FitRecord]) -> Iterator[str]:
    if not manifest.finished:
        return
    stored = {fit.id for fit in fits}
    missing = {f"{system}'s finals": set(finals) - stored for system, finals in manifest.finals.items()}
    for owner, ids in (missing | {"the search": _missing_folds(trials, fits)}).items():
        if ids:
            yield (
                f"The folder is missing {count(len(ids), 'fit')} of {owner}, such as {fit_path(Path(), min(ids))}, "
                "so these results are incomplete. The study's command runs what is missing."
            )
    strays = sum(fit.fold is not None and fit.trial is None for fit in fits)
    if strays:
        yield f"A file in trials/ is missing, so the search leaves out {count(strays, 'stored fit')}."


def _of_finals(system: str, finals: Sequence[FitRecord]) -> Iterator[str]:
    seeds = count(len(finals), "final seed")
    collapsed = sum(fit.collapsed for fit in finals)
    if collapsed:
        yield (
            f"{system}: {collapsed} of {seeds} collapsed, and so learned next to nothing. Such seeds count in every "
            "figure and weaken the verdict: they lower accuracy, yet can look well calibrated."
        )
    failed = sum(fit.error is not None for fit in finals)
    if failed:
        yield f"{system}: {failed} of {seeds} failed and gave no scores, which flatters the rest."
