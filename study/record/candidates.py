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


def best_candidate(store: Store, finals: Sequence[Fit]) -> Candidate | None:
    """The best of one system's stored finals whose weights are at hand."""
    at_hand = [fit for fit in finals if store.has(fit.id) and find_weights(store, fit)]
    return min((Candidate(store.record(fit.id).collapsed, fit.seed) for fit in at_hand), default=None)


def find_weights(store: Store, fit: Fit) -> Path | None:
    """Where a stored fit's model is, whole: waiting, exported, or exported for a system with the same recipe."""
    if store.has_weights(fit.id):
        return store.weights(fit.id)
    record = store.record(fit.id)
    models = [model_folder(store, fit.system), *store.folder.glob("models/*")]
    return next((model for model in models if holds_model(model, record)), None)


def model_folder(store: Store, system: str) -> Path:
    return store.folder / "models" / system
