"""What goes with an exported model: its card, and its scorer.json."""

from pathlib import Path

import jinja2
import pandas as pd

from analysis.measures.temperature import HeldOut, shipped_temperature
from analysis.record.folder import read_fit
from analysis.record.results import Results
from analysis.record.schema import Phase
from analysis.record.scores import clean_scores
from analysis.text.wording import describe_settings, describe_value, escape_markdown
from analysis.verdicts.measured import measure_system
from analysis.verdicts.systems import SystemScores, split_systems
from study.config.schema import Config
from study.record.protocol import Fit
from trainables.data.catalog import Dataset
from trainables.data.splits import take_share
from trainables.scorers import INPUT_FORMATS
from trainables.scorers.about import ABOUT, About


def describe_model(fit: Fit, tested: Fit | None, study: Results, data: Dataset, config: Config) -> dict[str, bytes]:
    """The two files. `tested` is the fit itself, or for a refit the final that speaks for it, if there is one."""
    recipe, record = fit.recipe, read_fit(study.folder, fit.id).record
    scores = study.scores[study.scores["system"] == fit.system]
    test, temperature, folds = None, None, []
    if tested:
        on_test = _as_system(scores[(scores["fit"] == tested.id) & (scores["test"] == next(iter(data.tests)))])
        searched = scores[(scores["phase"] == Phase.SEARCH) & scores["trial"].isin([tested.trial])]
        folds = [_held_out(_as_system(rows)) for _, rows in searched.groupby("fit") if rows["grade"].nunique() > 1]
        test, temperature = measure_system(on_test), shipped_temperature(_held_out(on_test), folds)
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
        problems=len(data.train + data.test if fit.refit else take_share(data.train, recipe.train_share)),
        collapsed=record.collapsed,
        test=test,
        temperature=temperature,
        has_folds=bool(folds),
        data=data,
    )
    about = About(
        input_format=recipe.input_format,
        temperature=temperature,
        fit=fit.id,
        seed=None if record.is_deterministic else fit.seed,
        train_pair_accuracy=record.train_pair_accuracy,
        columns=config.columns.changes(),
    )
    return {"README.md": card.encode(errors="replace") + b"\n", ABOUT: about.to_json()}


def _as_system(rows: pd.DataFrame) -> SystemScores:
    [system] = split_systems(clean_scores(rows.drop(columns="phase")))
    return system


def _held_out(system: SystemScores) -> HeldOut:
    compared = system.compared
    return HeldOut(compared.pairs.gaps(compared.scores[0]), compared.pairs.target, compared.groups)
