"""Which final fit's model a system leaves behind: its first seed that did not collapse. No test score plays a part."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from analysis.record.damage import holds_model
from study.record.protocol import Fit
from study.record.store import Store


class Candidate(NamedTuple):
    """A final fit that could be exported. Of several, the one that sorts first is."""

    collapsed: bool
    seed: int


def in_order(store: Store, finals: Sequence[Fit]) -> list[Fit]:
    """Those of one system's finals that have given scores, with the one to export first."""
    scored = (fit for fit in finals if store.has(fit.id) and not store.record(fit.id).error)
    return sorted(scored, key=lambda fit: _as_candidate(store, fit))


def best_candidate(store: Store, finals: Sequence[Fit]) -> Candidate | None:
    """The first of those whose weights are at hand."""
    for fit in in_order(store, finals):
        if find_weights(store, fit):
            return _as_candidate(store, fit)
    return None


def _as_candidate(store: Store, fit: Fit) -> Candidate:
    return Candidate(store.record(fit.id).collapsed, fit.seed)


def find_weights(store: Store, fit: Fit) -> Path | None:
    """Where a stored fit's model is, whole: waiting, exported, or exported for a system with the same recipe."""
    if store.has_weights(fit.id):
        return store.weights(fit.id)
    record = store.record(fit.id)
    models = [model_folder(store, fit.system), *store.folder.glob("models/*")]
    return next((model for model in models if holds_model(model, record)), None)


def model_folder(store: Store, system: str) -> Path:
    return store.folder / "models" / system
