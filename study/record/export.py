"""Exporting each system's model, with its card."""

import shutil
from pathlib import Path

import jinja2
import pandas as pd

from analysis import load, summarize
from analysis.record.folder import exported_fit
from analysis.record.schema import FitRecord
from analysis.render.table import escape_markdown
from study.config.schema import Config
from study.planning.protocol import Fit
from study.record.candidates import best_candidate, find_weights, model_folder
from study.record.state import StudyState
from study.record.store import Store
from trainables.about import ABOUT, About
from trainables.data.catalog import Dataset
from trainables.files import write_atomically
from trainables.losses import describe_loss
from trainables.scorers import INPUT_FORMATS


def export_models(state: StudyState, data: Dataset) -> None:
    """Moves each system's model into place, and deletes all other weights. It can be cut short and run again."""
    store = state.store
    scores = load(store.folder).scores
    chosen: list[Fit] = []
    outdated: list[Path] = []  # the models of earlier winners, which nothing replaces
    for winner in state.winners():
        finals = state.protocol.final_fits(winner)
        best = best_candidate(store, finals)
        if best and find_weights(store, finals[best.seed]) != model_folder(store, winner.system):
            chosen.append(finals[best.seed])
            _fetch_weights(store, chosen[-1])  # now, since the model that they come from may be replaced
        elif not best and exported_fit(model_folder(store, winner.system)):
            outdated.append(model_folder(store, winner.system))
    for folder in outdated:
        shutil.rmtree(folder)
    for fit in chosen:
        folder = model_folder(store, fit.system)
        _fetch_weights(store, fit)  # again, if a system with the same recipe has just taken them
        own = scores[(scores["fit"] == fit.id) & (scores["system"] == fit.system)]
        _describe(store.weights(fit.id), fit, store.record(fit.id), data, own, state.config)
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(exist_ok=True)
        store.weights(fit.id).rename(folder)
    shutil.rmtree(store.folder / "weights", ignore_errors=True)


def _fetch_weights(store: Store, fit: Fit) -> None:
    """Copies a fit's weights to where they wait for export, if they are only in another system's model."""
    source = find_weights(store, fit)
    if source and source != store.weights(fit.id):
        shutil.rmtree(store.weights(fit.id), ignore_errors=True)
        shutil.copytree(source, store.weights(fit.id))


def _describe(folder: Path, fit: Fit, record: FitRecord, data: Dataset, scores: pd.DataFrame, config: Config) -> None:
    """Writes a model's card and its scorer.json."""
    recipe = fit.recipe
    [test] = summarize(scores)["systems"].values()
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("study.record", ""), undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["text"] = lambda value: escape_markdown(str(value))
    card = environment.get_template("card.md").render(
        fit=fit,
        recipe=recipe,
        backbone=Path(recipe.backbone).name if Path(recipe.backbone).is_absolute() else recipe.backbone,
        usage=INPUT_FORMATS[recipe.input_format].reader.usage,
        loss_settings={name: getattr(recipe, name) for name in describe_loss(recipe.loss).settings},
        borrowed={field: Path(name).name for field, name in recipe.borrows.items()},
        collapsed=record.collapsed,
        test=test,
        data=data,
    )
    write_atomically(folder / "README.md", card.encode(errors="replace") + b"\n")
    about = About(
        input_format=recipe.input_format,
        temperature=test["temperature"],
        fit=fit.id,
        seed=None if record.is_deterministic else fit.seed,
        train_pair_accuracy=record.train_pair_accuracy,
        columns=config.columns.changes(),
    )
    write_atomically(folder / ABOUT, about.to_json())
