"""Which fits a study is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from analysis.record.folder import SCORES
from study.config.schema import Config
from study.config.space import first_point, space_of
from trainables.problem import digest
from trainables.recipe import NONE, Recipe

# Finals count their seeds from zero, so they never reuse one that the search chose on.
SEARCH_SEED = 1_000_000
INTERMEDIATE_SEED = SEARCH_SEED - 1
# Intermediate training takes these from the trial and the rest from the loss's first, so that trials share it.
SHAPING = ("backbone", "input_format", "max_length", "intermediate", "intermediate_size", "intermediate_epochs")


@dataclass(frozen=True, kw_only=True)
class Setting:
    """A loss with values for its searched fields. Without a search it has no trial number."""

    loss: str
    trial: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Fit:
    """The unit of work. With a fold it scores that fold of the training split; without, the test split."""

    id: str
    recipe: Recipe
    revision: str
    trial: int | None
    fold: int | None
    seed: int
    intermediate: bool = False  # then it scores nothing, and is run for its weights
    start: "Fit | None" = None  # the intermediate fit that it continues


@dataclass(frozen=True, kw_only=True)
class Finished:
    """How a fit went, and its scores as columns, and perhaps its model's files. Ray would log them with the repr."""

    fit: Fit
    outcome: dict[str, Any] = field(repr=False)
    scores: dict[str, list[Any]] = field(default_factory=lambda: {name: [] for name in SCORES.names}, repr=False)
    weights: dict[str, bytes] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, kw_only=True)
class Protocol:
    config: Config
    checksums: Mapping[str, str]  # by split, and of borrowed data
    revisions: Mapping[str, str]  # by backbone
    own_losses: Mapping[str, Recipe] = field(default_factory=dict)  # with their source and first options

    def recipe(self, loss: str) -> Recipe:
        return self.own_losses.get(loss) or replace(self.config.recipe, loss=loss)

    def search_fits(self, setting: Setting) -> list[Fit]:
        return [self._fit(setting, fold, SEARCH_SEED + fold) for fold in range(self.config.search.folds)]

    def final_fits(self, setting: Setting) -> list[Fit]:
        return [self._fit(setting, None, seed) for seed in range(self.config.final.seeds)]

    def _fit(self, setting: Setting, fold: int | None, seed: int) -> Fit:
        recipe = self.recipe(setting.loss).with_settings(setting.params)
        start = self._intermediate_fit(recipe) if recipe.intermediate != NONE else None
        identity = {
            "recipe": self._identify(recipe) | ({"intermediate": start.id} if start else {}),
            "train": self.checksums["train"],
            "scored": self.checksums["test"] if fold is None else [fold, self.config.search.folds],
            "seed": seed,
        }
        place: dict[str, Any] = {"trial": setting.trial, "fold": fold, "seed": seed, "start": start}
        return Fit(id=digest(identity), recipe=recipe, revision=self.revisions[recipe.backbone], **place)

    def _intermediate_fit(self, trial: Recipe) -> Fit:
        shape = {name: getattr(trial, name) for name in SHAPING}
        first = self.recipe(trial.loss)
        if self.config.search.trials:
            first = first.with_settings(first_point(first, space_of(trial.loss, self.config.search.space)))
        recipe = replace(first, **shape, epochs=trial.intermediate_epochs, extra_data=NONE)
        place: dict[str, Any] = {"trial": None, "fold": None, "seed": INTERMEDIATE_SEED, "intermediate": True}
        return Fit(id=digest(self._identify(recipe)), recipe=recipe, revision=self.revisions[recipe.backbone], **place)

    def _identify(self, recipe: Recipe) -> dict[str, object]:
        """What the model and the borrowed data are, not where they lie."""
        borrowed = {name: self.checksums[f"{name}={data}"] for name, data in recipe.borrows.items()}
        changes = {k: v for k, v in recipe.changes().items() if "intermediate" in borrowed or "intermediate" not in k}
        return changes | {"backbone": self.revisions[recipe.backbone]} | borrowed
