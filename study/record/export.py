"""Exporting each system's model, with its card."""

from pathlib import Path

import jinja2
import pandas as pd

from analysis import load
from analysis.record.damage import damaged_files
from analysis.record.folder import exported_fit
from analysis.record.schema import FitRecord
from analysis.record.scores import clean_scores
from analysis.text.wording import describe_settings, describe_value, escape_markdown
from analysis.verdicts.measured import measure_system
from analysis.verdicts.systems import split_systems
from study.config.schema import Config
from study.record.candidates import best_candidate, find_weights, model_folder
from study.record.protocol import Fit
from study.record.state import StudyState
from study.record.store import Store
from trainables.about import ABOUT, About
from trainables.data.catalog import Dataset
from trainables.errors import InputError
from trainables.files import OwnFiles, Writer
from trainables.scorers import INPUT_FORMATS


def export_models(state: StudyState, data: Dataset) -> None:
    """Puts each system's model in place, and then deletes the waiting ones. It can be cut short and run again."""
    store = state.store
    chosen: list[Fit] = []
    for winner in state.winners():
        finals = state.final_fits(winner)
        best = best_candidate(store, finals)
        if best and find_weights(store, finals[best.seed]) != model_folder(store, winner.system):
            chosen.append(finals[best.seed])
    for fit in chosen:
        if not store.has_weights(fit.id):  # they are in another system's model, which may be replaced
            store.save_weights(fit.id, _read_weights(store, fit))
    scores = load(store.folder).scores
    refusals = []
    for fit in chosen:
        own = scores[(scores["fit"] == fit.id) & (scores["system"] == fit.system)]
        description = _describe(fit, store.record(fit.id), data, own, state.config)
        try:
            _replace_model(model_folder(store, fit.system), _read_weights(store, fit) | description)
        except InputError as error:
            refusals.append(f"{fit.system}'s new model waits: {error}")
    if refusals:
        raise InputError("\n".join([*refusals, "The same command then exports it."]))
    store.delete_weights()


def _read_weights(store: Store, fit: Fit) -> dict[str, bytes]:
    folder = find_weights(store, fit)
    assert folder
    return {name: (folder / name).read_bytes() for name in store.record(fit.id).weights}


def _replace_model(folder: Path, files: dict[str, bytes]) -> None:
    if (folder / ABOUT).exists() and not exported_fit(folder):
        raise InputError(f"{folder} holds a model that the study did not export. Move that away.")
    model = OwnFiles(folder, Writer.MODEL)
    # Cut-off weights hold no work of the user's, but JSON that does not parse may be their edit.
    damaged = damaged_files(folder, model.names())
    model.claim(path.name for path in damaged if path.suffix != ".json" or not path.exists() or not path.stat().st_size)
    model.replace_all(files)


def _describe(fit: Fit, record: FitRecord, data: Dataset, scores: pd.DataFrame, config: Config) -> dict[str, bytes]:
    """A model's card and its scorer.json."""
    recipe = fit.recipe
    [system] = split_systems(clean_scores(scores[scores["test"] == next(iter(data.tests))]))
    test = measure_system(system)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("study.record", ""), undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    environment.filters["text"] = lambda value: escape_markdown(str(value))
    card = environment.get_template("card.md").render(
        fit=fit,
        recipe=recipe,
        backbone=describe_value(recipe.backbone),
        usage=INPUT_FORMATS[recipe.input_format].reader.usage,
        settings=describe_settings(recipe.in_effect()),
        borrowed={field: Path(name).name for field, name in recipe.borrows.items()},
        collapsed=record.collapsed,
        test=test,
        data=data,
    )
    about = About(
        input_format=recipe.input_format,
        temperature=test.temperature,
        fit=fit.id,
        seed=None if record.is_deterministic else fit.seed,
        train_pair_accuracy=record.train_pair_accuracy,
        columns=config.columns.changes(),
    )
    return {"README.md": card.encode(errors="replace") + b"\n", ABOUT: about.to_json()}
