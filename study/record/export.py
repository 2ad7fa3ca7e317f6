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
from study.record.files import write_atomically
from study.record.state import StudyState
from trainables.data.catalog import Dataset
from trainables.export import ABOUT, About
from trainables.losses import describe_loss
from trainables.scorers import INPUT_FORMATS


def export_models(state: StudyState, data: Dataset) -> None:
    """Moves each system's model into place, and deletes all other weights. It can be cut short and run again."""
    store = state.store
    scores = load(store.folder).scores
    for winner in state.winners():
        folder = model_folder(store, winner.system)
        finals = state.protocol.final_fits(winner)
        best = best_candidate(store, finals)
        if best is None:
            if exported_fit(folder):  # that of an earlier winner
                shutil.rmtree(folder)
            continue
        fit = finals[best.seed]
        source = find_weights(store, fit)
        if source == folder:
            continue
        if source and source != store.weights(fit.id):
            shutil.rmtree(store.weights(fit.id), ignore_errors=True)
            shutil.copytree(source, store.weights(fit.id))
        own = scores[(scores["fit"] == fit.id) & (scores["system"] == fit.system)]
        _describe(store.weights(fit.id), fit, store.record(fit.id), data, own, state.config)
        shutil.rmtree(folder, ignore_errors=True)
        folder.parent.mkdir(exist_ok=True)
        store.weights(fit.id).rename(folder)
    shutil.rmtree(store.folder / "weights", ignore_errors=True)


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
        reading_rules=config.columns.rules,
    )
    write_atomically(folder / ABOUT, about.to_json())
