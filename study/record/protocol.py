"""Which fits a study is made of."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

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
    """A system with values for its searched fields. Without a search it has no trial number.

    Under cross-validation, the finals of each `fold` have a setting of their own.
    """

    system: str
    trial: int | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    fold: int | None = None


class Split(NamedTuple):
    """What a fit holds out and scores: one fold of so many in the training split, or else the test sets."""

    fold: int | None = None
    folds: int = 1


ON_TEST_SETS = Split()


@dataclass(frozen=True, kw_only=True)
class Fit:
    """The unit of work. Its phase says what it is for, and its split what it scores.

    Two systems with the same recipe have the same fit, which is run once.
    """

    id: str
    system: str
    recipe: Recipe
    revision: str
    trial: int | None
    phase: Phase
    split: Split = ON_TEST_SETS
    seed: int
    parents: "tuple[Fit, ...]" = ()  # those whose weights it is derived from

    @property
    def start(self) -> "Fit | None":
        """The intermediate fit that it continues."""
        return next((parent for parent in self.parents if parent.phase is Phase.INTERMEDIATE), None)

    @property
    def fits_head(self) -> bool:
        is_trained = self.recipe.epochs > 0 and self.phase is not Phase.AVERAGE
        return is_trained and self.recipe.in_effect().get("head") == "fitted"

    @property
    def draw(self) -> int:
        """What its random numbers are seeded with. The folds of a final's seed share no luck."""
        if self.phase is Phase.FINAL and self.split.fold is not None:
            return self.seed * self.split.folds + self.split.fold
        return self.seed


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """All that determines a study's fits."""

    config: Config
    systems: Mapping[str, System]
    checksums: Mapping[str, str]  # by split, and of borrowed data
    layouts: Mapping[str, str] = field(default_factory=dict)  # by checksum
    revisions: Mapping[str, str]  # by backbone
    auto_precision: str = "auto"  # what a recipe's `auto` means; if it is `auto` too, each worker decides
    without_bf16: Collection[str] = ()  # the backbones that cannot train in it

    def precision(self, asked: str, backbone: str) -> str:
        if asked != "auto":
            return asked
        return "fp32" if backbone in self.without_bf16 else self.auto_precision

    @property
    def searched(self) -> list[str]:
        """The systems that get trials."""
        return [name for name in self.systems if self.most_trials(name)]

    def most_trials(self, system: str) -> int:
        """The study's own untrained system gets one, so that validation can show whether training helped."""
        trials = self.config.search.trials
        if self.systems[system].is_trained:
            return trials
        is_the_studys_own = system == UNTRAINED and self.config.untrained
        return min(trials, 1) if is_the_studys_own else 0

    def first_setting(self, system: str) -> Setting:
        """What a system's search begins with."""
        return Setting(system=system, params=first_point(self.systems[system].recipe, self.systems[system].space))

    def search_fits(self, setting: Setting) -> list[Fit]:
        folds = self.config.search.folds
        return [self._fit(setting, Phase.SEARCH, Split(fold, folds), SEARCH_SEED + fold) for fold in range(folds)]

    def final_seeds(self, system: str) -> range:
        seeds = self.config.final.seeds
        return range(seeds if self.systems[system].is_trained else min(seeds, 1))

    def count_finals(self) -> int:
        return self.config.final.folds * sum(len(self.final_seeds(system)) for system in self.systems)

    @property
    def test_folds(self) -> Sequence[int | None]:
        """The folds that the finals score. A held-out test set is the one fold None."""
        folds = self.config.final.folds
        return range(folds) if folds > 1 else [None]

    def final_fits(self, setting: Setting) -> list[Fit]:
        """One for each seed, on the setting's fold."""
        split = Split(setting.fold, self.config.final.folds)
        return [self._fit(setting, Phase.FINAL, split, seed) for seed in self.final_seeds(setting.system)]

    def is_averaged(self, final: Fit) -> bool:
        """Whether a final's weights join its system's average. They must have the same start as the others'."""
        system, recipe = self.systems[final.system], final.recipe
        has_others = len(self.final_seeds(final.system)) * self.config.final.folds > 1
        has_random_head = recipe.in_effect().get("head") == "random" and recipe.intermediate == NONE
        folds_may_differ = self.config.final.folds > 1 and any(name in system.space for name in (*SHAPING, "head"))
        share_a_start = not has_random_head and not folds_may_differ
        is_trained_final = final.phase is Phase.FINAL and system.is_trained
        return self.config.final.average and is_trained_final and has_others and share_a_start

    def features_of(self, fit: Fit) -> str | None:
        """An id for the features that a fit's head is fitted on, if it has such a head and the training split."""
        recipe = fit.recipe
        if not fit.fits_head or fit.phase is Phase.INTERMEDIATE:
            return None
        model = fit.start.id if fit.start else fit.revision
        return digest([model, recipe.input_format, recipe.max_length, recipe.precision])

    def average(self, finals: Sequence[Fit]) -> Fit:
        """The fit whose weights are the mean of these finals'."""
        identity = {"average": sorted(fit.id for fit in finals)}
        return replace(
            finals[0], id=digest(identity), phase=Phase.AVERAGE, split=ON_TEST_SETS, seed=0, parents=tuple(finals)
        )

    def refit(self, setting: Setting) -> Fit:
        on_all_groups = replace(setting, params={**setting.params, "train_share": 1.0})
        final = self._fit(on_all_groups, Phase.FINAL, ON_TEST_SETS, seed=0)
        return replace(final, id=digest({"refit": final.id}), phase=Phase.REFIT)

    def _fit(self, setting: Setting, phase: Phase, split: Split, seed: int) -> Fit:
        recipe = self.systems[setting.system].recipe.with_settings(setting.params)
        identity = self._identify(recipe)
        parents: tuple[Fit, ...] = ()
        if recipe.intermediate != NONE:
            start = self._intermediate_fit(setting.system, recipe)
            identity["intermediate"], parents = start.id, (start,)
        scored: object = list(split)  # each of its three shapes is that of stored ids
        if phase is Phase.FINAL:
            scored = self._tests if split == ON_TEST_SETS else [*split, self._tests]
        return Fit(
            id=digest({"recipe": identity, "train": self.checksums["train"], "scored": scored, "seed": seed}),
            system=setting.system,
            recipe=recipe,
            revision=self.revisions[recipe.backbone],
            trial=setting.trial,
            phase=phase,
            split=split,
            seed=seed,
            parents=parents,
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
            phase=Phase.INTERMEDIATE,
            seed=INTERMEDIATE_SEED,
        )

    def _identify(self, recipe: Recipe) -> dict[str, object]:
        """The recipe's part of a fit's id. The model and borrowed data count by their content, not by their place."""
        unused = set(INTERMEDIATE_FIELDS if recipe.intermediate == NONE else ())
        if "head" not in recipe.in_effect():
            unused.add("head")
        identity: dict[str, object] = {}
        for name, value in recipe.to_json().items():
            if name not in unused and applies(name, recipe.loss) and value != FROZEN_RECIPE[name]:
                identity[name] = value
        identity["backbone"] = self.revisions[recipe.backbone]
        for name, data in recipe.borrows.items():
            identity[name] = self.checksums[f"{name}={data}"]
        return identity


@dataclass(frozen=True)
class Job:
    """Some fits of one setting: its folds, some seeds of its finals, their average, or its refit."""

    setting: Setting
    phase: Phase = Phase.SEARCH
    seeds: Sequence[int] = ()  # of finals
    parents: "Sequence[Job]" = ()  # the finals of an average

    def fits(self, protocol: Protocol) -> list[Fit]:
        if self.phase is Phase.SEARCH:
            return protocol.search_fits(self.setting)
        if self.phase is Phase.REFIT:
            return [protocol.refit(self.setting)]
        if self.phase is Phase.AVERAGE:
            return [protocol.average([fit for job in self.parents for fit in job.fits(protocol)])]
        return [fit for fit in protocol.final_fits(self.setting) if fit.seed in self.seeds]

    def to_params(self, protocol: Protocol) -> dict[str, Any]:
        """The job as Tune and its loggers see it."""
        setting = self.setting
        params = {
            "phase": self.phase.value,
            "system": setting.system,
            "loss": protocol.systems[setting.system].loss,
            "trial": setting.trial,
            "params": dict(setting.params),
        }
        if self.phase is Phase.FINAL:
            return params | {"fold": setting.fold, "seeds": list(self.seeds)}
        if self.phase is Phase.AVERAGE:
            return params | {"parents": [job.to_params(protocol) for job in self.parents]}
        return params

    @classmethod
    def from_params(cls, params: dict[str, Any]) -> "Job":
        setting = Setting(
            system=params["system"], trial=params["trial"], params=params["params"], fold=params.get("fold")
        )
        parents = [cls.from_params(parent) for parent in params.get("parents", [])]
        return cls(setting, Phase(params["phase"]), params.get("seeds", ()), parents)


def trial_params(jobs: Sequence[Job], protocol: Protocol) -> dict[str, Any]:
    """The jobs that one worker does in turn, as one of Tune's trials. It is known by the first."""
    first, *others = (job.to_params(protocol) for job in jobs)
    return first | {"then": others} if others else first


def jobs_in(params: dict[str, Any]) -> list[Job]:
    return [Job.from_params(each) for each in [params, *params.get("then", [])]]
