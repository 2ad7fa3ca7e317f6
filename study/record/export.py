"""Exporting each system's model, with its card."""

from pathlib import Path

from analysis.record.damage import damaged_files, holds_model
from analysis.record.folder import exported_fit
from analysis.record.schema import REFIT, Phase
from analysis.record.study import Study
from study.record.candidates import best_candidate, find_weights, in_order, model_folder, read_weights
from study.record.card import Model
from study.record.protocol import Fit
from study.record.state import StudyState
from study.record.store import Store
from trainables.data.catalog import Dataset
from trainables.scorers.about import ABOUT
from trainables.shared.errors import InputError
from trainables.shared.files import OwnFiles, Writer


def export_models(state: StudyState, data: Dataset) -> None:
    """Puts each system's model in place, and then deletes the waiting ones. It can be cut short and run again."""
    store = state.store
    by_system = {winner.system: state.final_fits(winner) for winner in state.trials.winners()}
    to_export = _fits_to_export(state, by_system)
    new = {name: fit for name, fit in to_export.items() if not _is_in_place(store, name, fit)}
    for fit in new.values():
        if not store.has_weights(fit.id):  # they are in another system's model, which may be replaced
            store.save_weights(fit.id, read_weights(store, fit.id, fit.system))
    study = Study.read(store.folder)
    refusals = []
    for name, fit in new.items():
        # A refit scores nothing, so a final of its system speaks for it, even one whose weights are gone.
        tested = in_order(store, by_system[fit.system]) if fit.phase is Phase.REFIT else [fit]
        model = Model(fit=fit, tested=tested[0] if tested else None, study=study, data=data, config=state.config)
        try:
            _replace_model(model_folder(store, name), model.files(read_weights(store, fit.id, fit.system)))
        except InputError as error:
            refusals.append(f"{name}'s new model waits: {error}")
    if refusals:
        raise InputError("\n".join([*refusals, "The same command then exports it."]))
    store.delete_weights()


def _fits_to_export(state: StudyState, finals: dict[str, list[Fit]]) -> dict[str, Fit]:
    """The fits whose weights are at hand, by the names of their models' folders."""
    fits = {}
    for system, of_system in finals.items():
        if best := best_candidate(state.store, of_system):
            fits[system] = of_system[best.draw]
    for job in state.average_jobs():
        [average] = job.fits(state.protocol)
        if find_weights(state.store, average.id, average.system):
            fits[average.system] = average
    if of_refit := state.refit_job():
        refit = state.protocol.refit(of_refit.setting)
        if find_weights(state.store, refit.id, refit.system):
            fits[REFIT] = refit
    return fits


def _is_in_place(store: Store, name: str, fit: Fit) -> bool:
    return holds_model(model_folder(store, name), store.record(fit.id))


def _replace_model(folder: Path, files: dict[str, bytes]) -> None:
    if (folder / ABOUT).exists() and not exported_fit(folder):
        raise InputError(f"{folder} holds a model that the study did not export. Move that away.")
    model = OwnFiles(folder, Writer.MODEL)
    # Cut-off weights hold no work of the user's, but JSON that does not parse may be their edit.
    for path in damaged_files(folder, model.names()):
        may_be_edited = path.suffix == ".json" and path.exists() and path.stat().st_size > 0
        if not may_be_edited:
            model.claim([path.name])
    model.replace_all(files)
