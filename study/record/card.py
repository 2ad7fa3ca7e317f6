"""What goes with an exported model: what the study knows for its card, and its scorer.json."""

from pathlib import Path

import pandas as pd

from analysis.measures.temperature import HeldOut, shipped_temperature
from analysis.record.folder import read_fit
from analysis.record.schema import Phase
from analysis.record.scores import clean_scores
from analysis.record.study import Study
from analysis.text.wording import describe_settings, describe_value, escape_markdown
from analysis.verdicts.measured import measure_system
from analysis.verdicts.systems import SystemScores, split_systems
from study.config.schema import Config
from study.record.protocol import Fit
from trainables.data.catalog import Dataset
from trainables.data.splits import take_share
from trainables.scorers import INPUT_FORMATS
from trainables.scorers.about import ABOUT, About
from trainables.scorers.card import CARD, Card


def describe_model(fit: Fit, tested: Fit | None, study: Study, data: Dataset, config: Config) -> dict[str, bytes]:
    """The two files. `tested` is the fit itself, or for a refit the final that speaks for it, if there is one."""
    recipe, record = fit.recipe, read_fit(study.folder, fit.id).record
    on_test, folds, temperature = None, [], None
    if tested:
        scores = study.scores[study.scores["system"] == fit.system]
        on_test = _as_system(scores[(scores["fit"] == tested.id) & (scores["test"] == next(iter(data.tests)))])
        searched = scores[(scores["phase"] == Phase.SEARCH) & scores["trial"].isin([tested.trial])]
        folds = [_held_out(_as_system(rows)) for _, rows in searched.groupby("fit") if rows["grade"].nunique() > 1]
        temperature = shipped_temperature(_held_out(on_test), folds)

    warnings = [escape_markdown(data.caveat)] if data.caveat else []
    if record.collapsed:
        warnings.append("This fit collapsed: it learned next to nothing of its training data.")
    temperature_source = (
        "the tested model's scores on the test split" if fit.phase is Phase.REFIT else "scores on the test split"
    )
    if folds:
        temperature_source += " and in the search's validation"
    card = Card(
        usage=INPUT_FORMATS[recipe.input_format].reader.usage,
        loss=None if record.is_deterministic else escape_markdown(recipe.loss),
        origin=_origin(fit, data),
        warnings=warnings,
        cut_passages=bool(data.train[0].passage),
        fills_blank=data.fills_blank,
        turned=record.turned,
        temperature=temperature,
        temperature_source=temperature_source,
        results=_results(fit, on_test, data, collapsed=record.collapsed),
        training=_training(fit),
    )
    about = About(
        input_format=recipe.input_format,
        temperature=temperature,
        fit=fit.id,
        seed=None if record.is_deterministic else fit.seed,
        train_pair_accuracy=record.train_pair_accuracy,
        columns=config.columns.changes(),
    )
    return {CARD: card.to_markdown(), ABOUT: about.to_json()}


def _origin(fit: Fit, data: Dataset) -> str:
    backbone = f"{escape_markdown(describe_value(fit.recipe.backbone))} (revision {fit.revision[:12]})"
    name = escape_markdown(data.name)
    if not fit.recipe.epochs:
        return f"It is {backbone}, tested on {name} without training on it. That model's licence applies to it."
    problems = data.train + data.test if fit.phase is Phase.REFIT else take_share(data.train, fit.recipe.train_share)
    licences = "The licences of that model and that data apply to it."
    return f"It is {backbone}, fine-tuned on {len(problems)} problems of {name}. {licences}"


def _results(fit: Fit, on_test: SystemScores | None, data: Dataset, *, collapsed: bool) -> str:
    if fit.phase is Phase.REFIT or on_test is None:
        return (
            "**This model has no test score of its own,** since it was trained on the test problems too. The study's "
            f"report has the figures of its recipe, under {escape_markdown(fit.system)}."
        )
    lines = []
    if fit.recipe.epochs:
        chosen = "the first with weights" if collapsed else "the first with weights that did not collapse"
        lines.append(f"This is seed {fit.seed}, {chosen}. No test score played a part in choosing it.")
    measured = measure_system(on_test)
    lines += [
        f"On {len(data.test)} test problems of {escape_markdown(next(iter(data.tests)))}:",
        "",
        "| Accuracy | Pair accuracy | NLL, without the temperature |",
        "|--:|--:|--:|",
        f"| {measured.accuracy:.1%} | {measured.pair_accuracy:.1%} | {measured.means['nll']:.3f} |",
    ]
    return "\n".join(lines)


def _training(fit: Fit) -> str:
    recipe = fit.recipe
    borrowed = {field: escape_markdown(Path(name).name) for field, name in recipe.borrows.items()}
    lines = [f"Its settings: {escape_markdown(describe_settings(recipe.in_effect()))}."]
    if fit.start:
        lines.append(
            f"It was first trained on up to about {recipe.intermediate_size} problems of {borrowed['intermediate']}, "
            f"whose licence applies too; `fits/{fit.start.id}.parquet` holds that recipe."
        )
    if "extra_data" in borrowed and recipe.epochs:
        lines.append(
            f"The training problems were joined by those of {borrowed['extra_data']}, whose licence applies too."
        )
    lines.append(f"The study's `fits/{fit.id}.parquet` holds the whole recipe and the scores.")
    return "\n".join(lines)


def _as_system(rows: pd.DataFrame) -> SystemScores:
    [system] = split_systems(clean_scores(rows.drop(columns="phase")))
    return system


def _held_out(system: SystemScores) -> HeldOut:
    compared = system.compared
    return HeldOut(compared.pairs.gaps(compared.scores[0]), compared.pairs.target, compared.groups)
