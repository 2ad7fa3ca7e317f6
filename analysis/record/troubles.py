"""What went wrong in a study, or qualifies its results, in words."""

from collections.abc import Iterator, Sequence

from analysis.record.schema import FitRecord, Manifest, Phase, TrialRecord
from analysis.render.wording import count


def describe_troubles(manifest: Manifest, trials: Sequence[TrialRecord], fits: Sequence[FitRecord]) -> Iterator[str]:
    if manifest.data.caveat:
        yield manifest.data.caveat
    if not manifest.finished:
        yield "The study is unfinished, so these results may change. The command that began it continues it."

    failed = {fit.id for fit in fits if fit.error}
    crashed = sum(fit.never_ended and fit.start not in failed for fit in fits)
    if crashed:
        yield f"{count(crashed, 'fit')} kept killing the worker process, and counted as failed."

    in_phase = {phase: [fit for fit in fits if fit.phase(manifest) == phase] for phase in Phase}
    for loss in manifest.config.losses:
        own_trials = [trial for trial in trials if trial.loss == loss]
        if own_trials and all(failed.intersection(trial.fits) for trial in own_trials):
            yield f"{loss}: every trial failed, so it has no winner to test."
        yield from _of_finals(loss, [fit for fit in in_phase[Phase.FINAL] if fit.loss == loss])

    for phase in (Phase.SEARCH, Phase.FINAL):
        starts = {fit.start for fit in in_phase[phase]}
        for fit in in_phase[Phase.INTERMEDIATE]:
            if fit.collapsed and fit.id in starts:
                yield f"{fit.loss}: {phase} fits started from an intermediate model that had learned next to nothing."

    superseded = len(in_phase[Phase.SUPERSEDED])
    if superseded:
        yield f"The test split was also scored by {count(superseded, 'fit')} of earlier winners, not counted here."


def _of_finals(loss: str, finals: Sequence[FitRecord]) -> Iterator[str]:
    seeds = count(len(finals), "final seed")
    collapsed = sum(fit.collapsed for fit in finals)
    if collapsed:
        yield (
            f"{loss}: {collapsed} of {seeds} collapsed. Such seeds count in every figure and weaken the verdict: "
            "they lower accuracy, yet can look well calibrated."
        )
    failed = sum(fit.error is not None for fit in finals)
    if failed:
        yield f"{loss}: {failed} of {seeds} failed and gave no scores, which flatters the rest."
