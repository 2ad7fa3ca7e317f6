"""Which fits a study is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from analysis.record.schema import Phase
from study.config.schema import Config
from study.config.space import first_point, space_of
from trainables.problem import digest
from trainables.recipe import INTERMEDIATE_FIELDS, NONE, Recipe

# Finals count their seeds from zero, so they never reuse one that the search chose on.
SEARCH_SEED = 1_000_000
INTERMEDIATE_SEED = SEARCH_SEED - 1
# Intermediate training takes these from the trial and the rest from the loss's first, so that trials share it.
SHAPING = ("backbone", "input_format", "max_length", *INTERMEDIATE_FIELDS)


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
class Protocol:
    """All that determines a study's fits."""

    config: Config
    checksums: Mapping[str, str]  # by split, and of borrowed data
    revisions: Mapping[str, str]  # by backbone
    own_losses: Mapping[str, Recipe] = field(default_factory=dict)  # with their source and first options

    def recipe(self, loss: str) -> Recipe:
        return self.own_losses.get(loss) or replace(self.config.recipe, loss=loss)

    def first_setting(self, loss: str) -> Setting:
        """What a loss's search begins with."""
        search = self.config.search
        space = space_of(loss, search.space) if search.trials else {}
        return Setting(loss=loss, params=first_point(self.recipe(loss), space))

    def search_fits(self, setting: Setting) -> list[Fit]:
        return [self._fit(setting, fold, SEARCH_SEED + fold) for fold in range(self.config.search.folds)]

    def final_fits(self, setting: Setting) -> list[Fit]:
        return [self._fit(setting, None, seed) for seed in range(self.config.final.seeds)]

    def _fit(self, setting: Setting, fold: int | None, seed: int) -> Fit:
        recipe = self.recipe(setting.loss).with_settings(setting.params)
        start = self._intermediate_fit(recipe) if recipe.intermediate != NONE else None
        identity = self._identify(recipe)
        if start:
            identity["intermediate"] = start.id
        scored = self.checksums["test"] if fold is None else [fold, self.config.search.folds]
        return Fit(
            id=digest({"recipe": identity, "train": self.checksums["train"], "scored": scored, "seed": seed}),
            recipe=recipe,
            revision=self.revisions[recipe.backbone],
            trial=setting.trial,
            fold=fold,
            seed=seed,
            start=start,
        )

    def _intermediate_fit(self, of_trial: Recipe) -> Fit:
        first = self.recipe(of_trial.loss).with_settings(self.first_setting(of_trial.loss).params)
        shape = {name: getattr(of_trial, name) for name in SHAPING}
        recipe = replace(first, **shape, epochs=of_trial.intermediate_epochs, extra_data=NONE)
        return Fit(
            id=digest(self._identify(recipe)),
            recipe=recipe,
            revision=self.revisions[recipe.backbone],
            trial=None,
            fold=None,
            seed=INTERMEDIATE_SEED,
            intermediate=True,
        )

    def _identify(self, recipe: Recipe) -> dict[str, object]:
        """The recipe's part of a fit's id. The model and borrowed data count by their content, not by their place."""
        identity = recipe.changes()
        if recipe.intermediate == NONE:
            identity = {name: value for name, value in identity.items() if name not in INTERMEDIATE_FIELDS}
        identity["backbone"] = self.revisions[recipe.backbone]
        for name, data in recipe.borrows.items():
            identity[name] = self.checksums[f"{name}={data}"]
        return identity


@dataclass(frozen=True)
class Job:
    """One of Tune's trials: a setting's folds, or some seeds of its finals."""

    setting: Setting
    seeds: Sequence[int] | None = None

    def fits(self, protocol: Protocol) -> list[Fit]:
        if self.seeds is None:
            return protocol.search_fits(self.setting)
        return [fit for fit in protocol.final_fits(self.setting) if fit.seed in self.seeds]

    def to_params(self) -> dict[str, Any]:
        """The job as Tune and its loggers see it."""
        setting = self.setting
        params = {"loss": setting.loss, "trial": setting.trial, "params": dict(setting.params)}
        if self.seeds is None:
            return {"phase": Phase.SEARCH.value, **params}
        return {"phase": Phase.FINAL.value, **params, "seeds": list(self.seeds)}

    @classmethod
    def from_params(cls, params: dict[str, Any]) -> "Job":
        return cls(Setting(loss=params["loss"], trial=params["trial"], params=params["params"]), params.get("seeds"))
