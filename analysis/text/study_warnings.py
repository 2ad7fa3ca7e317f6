"""What went wrong in a study, or qualifies its results, in words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from analysis.record.damage import damaged_files
from analysis.record.folder import exported_fit, fit_path
from analysis.record.schema import REFIT, FitRecord, Manifest, Phase, TrialRecord
from analysis.text.wording import count, listed

BEING_EXTENDED = "An extension of this study is unfinished. Until it is finished, these are the results from before it."


def describe_caveats(manifest: Manifest) -> str:
    return " ".join(map(str, manifest.data.caveats))


def describe_troubles(manifest: Manifest, trials: Sequence[TrialRecord], fits: Sequence[FitRecord]) -> Iterator[str]:
    if manifest.data.caveats:
        yield describe_caveats(manifest)
    if not manifest.finished:
        yield (
            f"The study is unfinished, with {_describe_progress(manifest, fits)}, so these results may change. "
            "If it is not running, the command that began it continues it."
        )
    yield from _of_missing_files(manifest, trials, fits)

    failed = {fit.id for fit in fits if fit.error}
    crashed = sum(fit.never_ended and fit.start not in failed for fit in fits)
    if crashed:
        yield f"{count(crashed, 'fit')} kept killing the worker process or stalling, and counted as failed."

    in_phase = {phase: [fit for fit in fits if fit.phase(manifest) == phase] for phase in Phase}
    for system in manifest.systems:
        own_trials = [trial for trial in trials if trial.system == system]
        if own_trials and all(failed.intersection(trial.fits) for trial in own_trials):
            yield f"{system}: every trial failed, so it has no winner to test."
    yield from _of_finals(in_phase[Phase.FINAL])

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


def _describe_progress(manifest: Manifest, fits: Sequence[FitRecord]) -> str:
    done = len({fit.id for fit in fits if not fit.intermediate})
    return f"{done:,} of up to {manifest.most_fits:,} fits done" if manifest.most_fits else f"{count(done, 'fit')} done"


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


def _of_finals(finals: Sequence[FitRecord]) -> Iterator[str]:
    seeds = Counter(fit.system for fit in finals)

    def shares(troubled: Iterable[FitRecord]) -> str:
        counts = Counter(fit.system for fit in troubled)
        return listed([f"{number} of {seeds[system]} for {system}" for system, number in counts.items()])

    if collapsed := shares(fit for fit in finals if fit.collapsed):
        yield (
            f"Some final seeds collapsed, and so learned next to nothing: {collapsed}. They are counted, "
            "and lower accuracy, yet can look well calibrated."
        )
    if failed := shares(fit for fit in finals if fit.error):
        yield f"Some final seeds failed and gave no scores, which flatters the rest: {failed}."


def model_warnings(folder: Path, manifest: Manifest, records: Sequence[FitRecord]) -> Iterator[str]:
    yield from damaged_models(folder, records)
    if (
        manifest.finished
        and exported_fit(folder / "models" / REFIT) not in (None, manifest.refit)
        and REFIT not in manifest.systems
    ):
        yield f"models/{REFIT} is from an earlier run, and may not have the recipe that is now recommended."
    for record in records:
        if record.id == manifest.refit and record.error:
            yield f"The refit failed: {record.error}."
    for system in manifest.systems if manifest.finished else ():
        fit = exported_fit(folder / "models" / system)
        if fit and fit not in manifest.finals.get(system, []):
            yield f"models/{system} is still the model of an earlier final, so these results are not its own."


def damaged_models(folder: Path, records: Iterable[FitRecord]) -> Iterator[str]:
    """A sentence on each model that is there, but not whole."""
    exported = {exported_fit(model): model for model in folder.glob("models/*")}
    for record in records:
        model = exported.get(record.id, folder / "weights" / record.id)
        damaged = damaged_files(model, record.weights) if model.is_dir() and not record.intermediate else []
        if damaged:
            yield (
                f"{damaged[0].relative_to(folder)} is damaged or missing, so that model is not used. Delete "
                f"{fit_path(Path(), record.id)}, and the study's command will train it again."
            )
