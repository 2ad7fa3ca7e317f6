"""What goes with an exported model: its scale, its card, and its scorer.json."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.measures.temperature import OF_AN_AVERAGE, HeldOut, shipped_temperature
from analysis.record.folder import read_fit
from analysis.record.schema import FitRecord, Phase
from analysis.record.scores import clean_scores
from analysis.record.study import Study
from analysis.text.wording import count, describe_settings, describe_value, escape_markdown
from analysis.verdicts.measured import Measured, measure_system
from analysis.verdicts.systems import SystemScores, split_systems
from study.config.schema import Config
from study.record.protocol import Fit
from trainables.data.catalog import Dataset
from trainables.data.splits import take_share
from trainables.scorers import INPUT_FORMATS
from trainables.scorers.about import ABOUT, About
from trainables.scorers.card import CARD, Card
from trainables.scorers.weights import WEIGHTS, has_bias, rescale


@dataclass(frozen=True, kw_only=True)
class Model:
    """A fit that is being exported. `tested` is the fit itself, or for a refit the final that speaks for it, if any."""

    fit: Fit
    tested: Fit | None
    study: Study
    data: Dataset
    config: Config

    def files(self, weights: Mapping[str, bytes]) -> dict[str, bytes]:
        """Its folder, given the files that the fit left. A classification head takes the temperature in."""
        record, files = self._record, dict(weights)
        about = About(
            input_format=self.fit.recipe.input_format,
            temperature=self._temperature,
            fit=self.fit.id,
            seed=None if record.is_deterministic else self._seed,
            train_pair_accuracy=record.train_pair_accuracy,
            columns=self.config.columns.changes(),
        )
        if record.last_layer and self._held_out and self._temperature:
            centre = float(self._held_out.scores.mean()) if has_bias(files[WEIGHTS], record.last_layer) else 0.0
            factor = 1 / self._temperature
            files[WEIGHTS] = rescale(files[WEIGHTS], record.last_layer, factor=factor, shift=-centre * factor)
            about = replace(about, temperature=1.0, raw_temperature=self._temperature, raw_centre=centre)
        card = self._card(about, json.loads(files.get("config.json", b"{}")).get("transformers_version"))
        return files | {CARD: card.to_markdown(), ABOUT: about.to_json()}

    @cached_property
    def _record(self) -> FitRecord:
        return read_fit(self.study.folder, self.fit.id).record

    @property
    def _finals(self) -> tuple[Fit, ...]:
        """The trained fits that it is made of."""
        return self.fit.parents if self.fit.phase is Phase.AVERAGE else (self.fit,)

    @property
    def _seed(self) -> int | str:
        return Phase.AVERAGE.value if self.fit.phase is Phase.AVERAGE else self.fit.draw

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return self.study.scores[self.study.scores["system"] == self.fit.system]

    @cached_property
    def _held_out(self) -> SystemScores | None:
        """The scores that speak for it: those of the tested fit, or under cross-validation those of all the finals."""
        rows = self._rows[self._rows["test"] == next(iter(self.data.tests))]
        if self.data.is_cross_validated:
            rows = rows[rows["phase"] == Phase.FINAL]
        else:
            rows = rows[rows["fit"] == (self.tested and self.tested.id)].assign(seed="")
        return None if rows.empty else _as_system(rows).without_collapsed()

    @cached_property
    def _validation(self) -> list[HeldOut]:
        """Each fold of its trial. Under cross-validation those are the test problems again, and add nothing."""
        if not self.tested or self.data.is_cross_validated:
            return []
        searched = self._rows[(self._rows["phase"] == Phase.SEARCH) & self._rows["trial"].isin([self.tested.trial])]
        return [_pairs(_as_system(rows)) for _, rows in searched.groupby("fit") if rows["grade"].nunique() > 1]

    @cached_property
    def _temperature(self) -> float | None:
        if not self._held_out:
            return None
        temperature = shipped_temperature(_pairs(self._held_out), self._validation)
        is_from_parents = self.data.is_cross_validated and len(self._finals) > 1
        return OF_AN_AVERAGE * temperature if is_from_parents else temperature

    def _card(self, about: About, transformers: str | None) -> Card:
        recipe, record, data = self.fit.recipe, self._record, self.data
        warnings = [escape_markdown(data.caveat)] if data.caveat else []
        if record.collapsed:
            warnings.append("This fit collapsed: it learned next to nothing of its training data.")
        return Card(
            usage=INPUT_FORMATS[recipe.input_format].reader.usage,
            loss=None if record.is_deterministic else escape_markdown(recipe.loss),
            origin=self._origin(),
            warnings=warnings,
            cut_passages=bool(data.train[0].passage),
            fills_blank=data.fills_blank,
            turned=record.turned,
            transformers=transformers,
            temperature=about.temperature,
            is_scaled=about.raw_temperature is not None,
            temperature_source=self._temperature_source(),
            results=self._results(),
            training=self._training(),
        )

    def _temperature_source(self) -> str:
        if self.data.is_cross_validated:
            return "its recipe's scores in cross-validation"
        whose = "the tested model's scores" if self.fit.phase is Phase.REFIT else "scores"
        return f"{whose} on the test split" + (" and in the search's validation" if self._validation else "")

    def _origin(self) -> str:
        fit, data = self.fit, self.data
        backbone = f"{escape_markdown(describe_value(fit.recipe.backbone))} (revision {fit.revision[:12]})"
        name = escape_markdown(data.name)
        if not fit.recipe.epochs:
            return f"It is {backbone}, tested on {name} without training on it. That model's licence applies to it."
        problems = data.labelled if fit.phase is Phase.REFIT else take_share(data.train, fit.recipe.train_share)
        folds = {final.split.fold for final in self._finals}
        some = "all but a fold of " if len(folds) == 1 and None not in folds else ""
        licences = "The licences of that model and that data apply to it."
        return f"It is {backbone}, fine-tuned on {some}{len(problems)} problems of {name}. {licences}"

    def _results(self) -> str:
        fit, test = self.fit, escape_markdown(next(iter(self.data.tests)))
        no_score = "**This model has no test score of its own,** since it has learned from the test problems too."
        is_cross_validated = self.data.is_cross_validated
        if not self._held_out or (fit.phase is Phase.REFIT and not is_cross_validated):
            return f"{no_score} The study's report has the figures of its recipe, under {escape_markdown(fit.system)}."
        problems = count(len(self.data.test), "problem")
        if is_cross_validated:
            lead = f"In {self.config.final.folds}-fold cross-validation on {problems} of {test}, its recipe got:"
            lead = lead if fit.phase is Phase.FINAL else f"{no_score} {lead}"
        else:
            lead = f"On {problems} of {test} that it was not trained on:"
        measured = measure_system(self._held_out)
        return "\n\n".join(filter(None, [self._choice(), lead, _figures(measured), _trust(measured)]))

    def _choice(self) -> str:
        fit = self.fit
        if fit.phase is Phase.AVERAGE:
            return f"Its weights are the mean of {count(len(fit.parents), 'fit')}. No test score chose among them."
        if fit.phase is not Phase.FINAL or not fit.recipe.epochs:
            return ""
        chosen = "the first with weights" if self._record.collapsed else "the first with weights that did not collapse"
        return f"This is seed {fit.seed}, {chosen}. No test score played a part in choosing it."

    def _training(self) -> str:
        fit, recipe = self.fit, self.fit.recipe
        finals = self._finals
        settings = dict.fromkeys(escape_markdown(describe_settings(final.recipe.in_effect())) for final in finals)
        lines = [f"Its settings: {'; and for another fold, '.join(settings)}."]
        borrowed = {field: escape_markdown(Path(name).name) for field, name in recipe.borrows.items()}
        if start := finals[0].start:
            lines.append(
                f"It was first trained on up to about {recipe.intermediate_size} problems of "
                f"{borrowed['intermediate']}, whose licence applies too; `fits/{start.id}.parquet` holds that recipe."
            )
        if "extra_data" in borrowed and recipe.epochs:
            extra = borrowed["extra_data"]
            lines.append(f"The training problems were joined by those of {extra}, whose licence applies too.")
        lines.append(f"The study's `fits/{fit.id}.parquet` holds the whole recipe and any scores.")
        return "\n".join(lines)


def _figures(measured: Measured) -> str:
    interval = measured.interval["accuracy"]
    ends = f"{interval[0]:.1%} to {interval[1]:.1%}" if interval else "unknown"
    cells = f"{measured.accuracy:.1%} | {ends} | {measured.pair_accuracy:.1%} | {measured.means['scaled_nll']:.3f}"
    return f"| Accuracy | 95% interval | Pair accuracy | Scaled NLL |\n|--:|--:|--:|--:|\n| {cells} |"


def _trust(measured: Measured) -> str:
    lines = [
        "When to trust it, by the probability of its top choice on those problems:",
        "",
        "| Probability | Share of the problems | Accuracy on them |",
        "|---|--:|--:|",
    ]
    for level in measured.trust:
        accuracy = "none" if level.accuracy is None else f"{level.accuracy:.0%}"
        lines.append(f"| {level.confidence:.0%} or more | {level.share:.0%} | {accuracy} |")
    return "\n".join(lines)


def _as_system(rows: pd.DataFrame) -> SystemScores:
    [system] = split_systems(clean_scores(rows.drop(columns="phase")))
    return system


def _pairs(system: SystemScores) -> HeldOut:
    """Those of all its seeds, which share their problems, and so count as no more groups."""
    compared, pairs = system.compared, system.compared.pairs
    return HeldOut(pairs.gaps(compared.scores).ravel(), np.tile(pairs.target, len(system.seeds)), compared.groups)
