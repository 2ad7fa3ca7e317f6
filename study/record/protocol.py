"""Which fits a study is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from analysis.record.schema import Phase
from study.config.schema import UNTRAINED, Config
from study.config.space import first_point
from trainables.losses import applies
from trainables.problem import digest
from trainables.recipe import INTERMEDIATE_FIELDS, NONE, Recipe
from trainables.shared.upgrade import FROZEN_RECIPE
from trainables.system import System

# Finals count their seeds from zero, so they never reuse one that the search chose on.
SEARCH_SEED = 1_000_000
INTERMEDIATE_SEED = SEARCH_SEED - 1
# Intermediate training takes these from the trial and the rest from the system's first, so that trials share it.
SHAPING = ("backbone", "input_format", "max_length", *INTERMEDIATE_FIELDS)


@dataclass(frozen=True, kw_only=True)
class Setting:
    """A system with values for its searched fields. Without a search it has no trial number."""

    system: str
    trial: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Fit:
    """The unit of work. With a fold it scores that fold of the training split; without, every test set.

    Two systems with the same recipe have the same fit, which is run once.
    """

    id: str
    system: str
    recipe: Recipe
    revision: str
    trial: int | None
    fold: int | None
    seed: int
    intermediate: bool = False  # then it scores nothing, and is run for its weights
    refit: bool = False  # so is this one, which trains on the primary test set too
    start: "Fit | None" = None  # the intermediate fit that it continues


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """All that determines a study's fits."""

    config: Config
    systems: Mapping[str, System]
    checksums: Mapping[str, str]  # by split, and of borrowed data
    layouts: Mapping[str, str] = field(default_factory=dict)  # by checksum
    revisions: Mapping[str, str]  # by backbone
    auto_precision: str = "auto"  # what a recipe's `auto` means; if it is `auto` too, each worker decides

    def precision(self, asked: str) -> str:
        return self.auto_precision if asked == "auto" else asked

    @property
    def searched(self) -> list[str]:
        """The systems that get trials."""
        return [name for name in self.systems if self.most_trials(name)]

    def most_trials(self, system: str) -> int:
        """The study's own untrained system gets one, so that validation can show whether training helped."""
        if self.systems[system].is_trained:
            return self.config.search.trials
        return min(self.config.search.trials, int(system == UNTRAINED and bool(self.config.untrained)))

    def first_setting(self, system: str) -> Setting:
        """What a system's search begins with."""
        return Setting(system=system, params=first_point(self.systems[system].recipe, self.systems[system].space))

    def search_fits(self, setting: Setting) -> list[Fit]:
        return [self._fit(setting, fold, SEARCH_SEED + fold) for fold in range(self.config.search.folds)]

    def final_seeds(self, system: str) -> range:
        seeds = self.config.final.seeds
        return range(seeds if self.systems[system].is_trained else min(seeds, 1))

    def count_finals(self) -> int:
        return sum(len(self.final_seeds(system)) for system in self.systems)

    def final_fits(self, setting: Setting) -> list[Fit]:
        return [self._fit(setting, None, seed) for seed in self.final_seeds(setting.system)]

    def refit(self, setting: Setting) -> Fit:
        final = self._fit(replace(setting, params={**setting.params, "train_share": 1.0}), None, seed=0)
        return replace(final, id=digest({"refit": final.id}), refit=True)

    def _fit(self, setting: Setting, fold: int | None, seed: int) -> Fit:
        recipe = self.systems[setting.system].recipe.with_settings(setting.params)
        start = self._intermediate_fit(setting.system, recipe) if recipe.intermediate != NONE else None
        identity = self._identify(recipe)
        if start:
            identity["intermediate"] = start.id
        scored = self._tests if fold is None else [fold, self.config.search.folds]
        return Fit(
            id=digest({"recipe": identity, "train": self.checksums["train"], "scored": scored, "seed": seed}),
            system=setting.system,
            recipe=recipe,
            revision=self.revisions[recipe.backbone],
            trial=setting.trial,
            fold=fold,
            seed=seed,
            start=start,
        )

    @cached_property
    def _tests(self) -> str:
        """The test sets' part of a final's id."""
        others = sorted(checksum for name, checksum in self.checksums.items() if name.startswith("test="))
        return " ".join([self.checksums["test"], *others])

    def _intermediate_fit(self, system: str, of_trial: Recipe) -> Fit:
        first = self.systems[system].recipe.with_settings(self.first_setting(system).params)
        shape = {name: getattr(of_trial, name) for name in SHAPING}
        recipe = replace(first, **shape, epochs=of_trial.intermediate_epochs, extra_data=NONE, train_share=1.0)
        return Fit(
            id=digest(self._identify(recipe)),
            system=system,
            recipe=recipe,
            revision=self.revisions[recipe.backbone],
            trial=None,
            fold=None,
            seed=INTERMEDIATE_SEED,
            intermediate=True,
        )

    def _identify(self, recipe: Recipe) -> dict[str, object]:
        """The recipe's part of a fit's id. The model and borrowed data count by their content, not by their place."""
        used = {name: value for name, value in recipe.to_json().items() if applies(name, recipe.loss)}
        identity = {name: value for name, value in used.items() if value != FROZEN_RECIPE[name]}
        if recipe.intermediate == NONE:
            identity = {name: value for name, value in identity.items() if name not in INTERMEDIATE_FIELDS}
        if "head" not in recipe.in_effect():
            identity.pop("head", None)
        identity["backbone"] = self.revisions[recipe.backbone]
        for name, data in recipe.borrows.items():
            identity[name] = self.checksums[f"{name}={data}"]
        return identity


@dataclass(frozen=True)
class Job:
    """One of Tune's trials: a setting's folds, some seeds of its finals, or its refit."""

    setting: Setting
    seeds: Sequence[int] | None = None
    refit: bool = False

    def fits(self, protocol: Protocol) -> list[Fit]:
        if self.refit:
            return [protocol.refit(self.setting)]
        if self.seeds is None:
            return protocol.search_fits(self.setting)
        return [fit for fit in protocol.final_fits(self.setting) if fit.seed in self.seeds]

    def to_params(self, protocol: Protocol) -> dict[str, Any]:
        """The job as Tune and its loggers see it."""
        setting = self.setting
        loss = protocol.systems[setting.system].loss
        params = {"system": setting.system, "loss": loss, "trial": setting.trial, "params": dict(setting.params)}
        if self.seeds is None:
            return {"phase": (Phase.REFIT if self.refit else Phase.SEARCH).value, **params}
        return {"phase": Phase.FINAL.value, **params, "seeds": list(self.seeds)}

    @classmethod
    def from_params(cls, params: dict[str, Any]) -> "Job":
        setting = Setting(system=params["system"], trial=params["trial"], params=params["params"])
        return cls(setting, params.get("seeds"), refit=params["phase"] == Phase.REFIT)
