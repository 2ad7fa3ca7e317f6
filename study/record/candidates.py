"""Where fits' weights are, and which final stands for a system without an average: its first that did not collapse."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from analysis.record.damage import holds_model
from study.record.means import RunningMean
from study.record.protocol import Fit
from study.record.store import Store
from study.stopping import StudyError
from trainables.scorers.about import read_about
from trainables.scorers.weights import WEIGHTS, rescale


class Candidate(NamedTuple):
    """A final fit that could be exported. Of several, the one that sorts first is."""

    collapsed: bool
    draw: int


def in_order(store: Store, finals: Sequence[Fit]) -> list[Fit]:
    """Those of one system's finals that have given scores, with the one to export first."""
    scored = (fit for fit in finals if store.has(fit.id) and not store.record(fit.id).error)
    return sorted(scored, key=lambda fit: _as_candidate(store, fit))


def best_candidate(store: Store, finals: Sequence[Fit]) -> Candidate | None:
    """The first of those whose weights are at hand."""
    for fit in in_order(store, finals):
        if find_weights(store, fit.id, fit.system):
            return _as_candidate(store, fit)
    return None


def _as_candidate(store: Store, fit: Fit) -> Candidate:
    return Candidate(store.record(fit.id).collapsed, fit.draw)


def find_weights(store: Store, fit: str, system: str) -> Path | None:
    """Where a stored fit's model is, whole: waiting, exported, or exported for a system with the same recipe."""
    if store.has_weights(fit):
        return store.weights(fit)
    record = store.record(fit)
    models = [model_folder(store, system), *store.folder.glob("models/*")]
    return next((model for model in models if holds_model(model, record)), None)


def read_weights(store: Store, fit: str, system: str) -> dict[str, bytes]:
    """The files that a stored fit left, with the scale that it had before any export. Empty if they are gone."""
    folder, record = find_weights(store, fit, system), store.record(fit)
    if not folder:
        return {}
    files = {name: (folder / name).read_bytes() for name in record.weights}
    about = read_about(str(folder))
    if about and about.raw_temperature and record.last_layer:
        files[WEIGHTS] = rescale(
            files[WEIGHTS], record.last_layer, factor=about.raw_temperature, shift=about.raw_centre
        )
    return files


def weights_of_parents(store: Store, fit: Fit) -> Path:
    """The model that a derived fit starts from: an intermediate fit's, or the running mean of an average's parents."""
    if fit.start:
        return store.weights(fit.start.id)
    mean = RunningMean.with_members(store.folder, [parent.id for parent in fit.parents])
    if not mean:
        raise StudyError(f"the running mean of {fit.system}'s finals has gone from {store.folder / 'weights'}")
    return mean.folder


def model_folder(store: Store, system: str) -> Path:
    return store.folder / "models" / system
