"""Which final fit's model a loss leaves behind: its first seed that did not collapse. No test score plays a part."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from analysis.record.damage import holds_model
from study.planning.protocol import Fit
from study.record.store import Store


class Candidate(NamedTuple):
    """A final fit that could be exported. Of several, the one that sorts first is."""

    collapsed: bool
    seed: int


def best_candidate(store: Store, finals: Sequence[Fit]) -> Candidate | None:
    """The best of one loss's stored finals whose weights are at hand."""
    candidates = []
    for fit in finals:
        if store.has(fit.id):
            record = store.record(fit.id)
            if holds_model(model_folder(store, fit.recipe.loss), record) or store.has_weights(fit.id):
                candidates.append(Candidate(record.collapsed, fit.seed))
    return min(candidates, default=None)


def model_folder(store: Store, loss: str) -> Path:
    return store.folder / "models" / loss
