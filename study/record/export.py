"""The model that each loss leaves behind: its first seed that did not collapse. No test score plays a part."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from analysis.record.folder import COLLAPSED_BELOW, Record, exported_fit, read_fit
from study.planning.protocol import Fit
from study.record.store import Store, write_atomically
from trainables.export import ABOUT, About

if TYPE_CHECKING:
    from analysis.evidence import Evidence
    from study.record.state import Ledger


class Merit(NamedTuple):
    """The least is exported."""

    collapsed: bool
    seed: int


def merit(fit: Fit, outcome: Record) -> Merit:
    return Merit(outcome["train_pair_accuracy"] < COLLAPSED_BELOW, fit.seed)


def candidates(store: Store, loss: str, finals: Sequence[Fit]) -> dict[Merit, Fit]:
    """The stored finals whose weights are at hand."""
    exported = exported_fit(store.folder / "models" / loss)
    kept = [fit for fit in finals if store.has(fit.id) and (fit.id == exported or store.has_weights(fit.id))]
    return {merit(fit, read_fit(store.folder, fit.id)[0]): fit for fit in kept}


def export_models(ledger: "Ledger", evidence: "Evidence") -> None:
    """Moves each loss's model into place, and deletes all other weights. It can be cut short and run again."""
    store = ledger.store
    for winner in ledger.winners():
        folder = store.folder / "models" / winner.loss
        kept = candidates(store, winner.loss, ledger.protocol.final_fits(winner))
        if kept and store.has_weights(kept[min(kept)].id):
            waiting = store.weights(kept[min(kept)].id)
            _describe(waiting, kept[min(kept)], min(kept).collapsed, evidence)
            shutil.rmtree(folder, ignore_errors=True)
            folder.parent.mkdir(exist_ok=True)
            waiting.rename(folder)
        elif not kept and exported_fit(folder):  # that of an earlier winner
            shutil.rmtree(folder)
    shutil.rmtree(store.folder / "weights", ignore_errors=True)


def _describe(folder: Path, fit: Fit, collapsed: bool, evidence: "Evidence") -> None:
    import jinja2

    from analysis.render.table import escape_markdown

    [study] = evidence.studies
    [test] = (seed for seed in evidence.summary["systems"][fit.recipe.loss]["per_seed"] if seed["seed"] == fit.seed)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("study.record", ""), undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["text"] = lambda value: escape_markdown(str(value))
    card = environment.get_template("card.md").render(
        fit=fit,
        borrowed={field: Path(name).name for field, name in fit.recipe.borrows.items()},
        collapsed=collapsed,
        test=test,
        data=study.manifest["data"],
        sizes=study.problems["split"].value_counts(),
    )
    write_atomically(folder / "README.md", card.encode(errors="replace") + b"\n")
    write_atomically(
        folder / ABOUT,
        About(input_format=fit.recipe.input_format, temperature=test["temperature"], fit=fit.id).to_json(),
    )
