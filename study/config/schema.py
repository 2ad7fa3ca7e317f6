"""A study's settings. Each part checks itself when it is built."""

from collections import Counter
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ModelWrapValidatorHandler, field_validator, model_validator

from analysis.measures.metrics import PRIMARY, SEARCHABLE
from analysis.record.schema import REFIT
from analysis.verdicts.question import TOLERANCE
from study.config.space import parse_space
from study.config.systems import SystemSettings, check_names
from trainables.data.catalog import NAMED, TestSource, name_of
from trainables.data.readers.columns import Columns
from trainables.losses import LOSSES
from trainables.losses.sources import read_own_loss
from trainables.recipe import NONE, OF_OWN_LOSS, SWITCHED_OFF, Recipe
from trainables.scorers import INPUT_FORMATS
from trainables.shared.errors import InputError, blaming
from trainables.system import Range, System

UNTRAINED = "untrained"
MOST_SEEDS = 10_000


def _one_of(measures: list[str], metric: str) -> str:
    if metric.lower() not in measures:
        raise InputError(f"it must be one of {', '.join(measures)}, not {metric!r}")
    return metric.lower()


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Search(Section):
    trials: int = Field(default=8, ge=0, le=10_000)
    folds: int = Field(default=3, ge=1)
    metric: str = "scaled_nll"
    minutes: float | None = Field(default=None, gt=0)
    seed: int = Field(default=0, ge=0, le=1_000_000)
    space: dict[str, Range | list[Any]] = {}

    @field_validator("metric")
    @classmethod
    def _check_metric(cls, metric: str) -> str:
        return _one_of(SEARCHABLE, metric)

    @field_validator("space", mode="before")
    @classmethod
    def _check_space(cls, space: Any) -> Any:
        space = parse_space(space)
        return {name: values for name, values in space.items() if values} if isinstance(space, dict) else space


class Subsample(Section):
    """About how many problems of each split to keep."""

    train: int | None = Field(default=None, ge=1)
    test: int | None = Field(default=None, ge=1)


class Final(Section):
    seeds: int = Field(default=5, ge=0, le=MOST_SEEDS)  # with looks, the most
    looks: list[Annotated[int, Field(ge=2, le=MOST_SEEDS)]] | None = Field(default=None, min_length=1)
    folds: int = Field(default=1, ge=1)  # more than one tests by cross-validation
    average: bool = True
    refit: bool = False

    @field_validator("looks", mode="before")
    @classmethod
    def _split_looks(cls, looks: Any) -> Any:
        return str(looks).split(",") if isinstance(looks, str | int) else looks

    @model_validator(mode="wrap")
    @classmethod
    def _take_seeds_from_looks(cls, given: Any, validate: ModelWrapValidatorHandler["Final"]) -> "Final":
        final = validate(given)
        if not final.looks:
            return final
        if final.looks != sorted(set(final.looks)):
            raise InputError(f"looks are rising numbers of seeds, such as [5, 10, 20], not {final.looks}")
        if "seeds" in final.model_fields_set and final.seeds != final.looks[-1]:
            raise InputError("give either seeds or looks")
        return final.model_copy(update={"seeds": final.looks[-1]})

    @property
    def rounds(self) -> list[int]:
        """The number of seeds at each look."""
        return self.looks or [self.seeds]


class Workers(Section):
    """The workers that the user asks for. Whatever is left unset is sized from the hardware."""

    count: int | None = Field(default=None, ge=1)
    cpus: int | None = Field(default=None, ge=1)
    gpus: float | None = Field(default=None, ge=0, le=1)
    per_fit: int = Field(default=1, ge=1)
    retries: int = Field(default=3, ge=0)
    wait_minutes: float = Field(default=30, gt=0)
    stall_minutes: float = Field(default=30, gt=0, le=1_000_000)

    @model_validator(mode="after")
    def _check_sharing(self) -> "Workers":
        if self.per_fit > 1 and self.gpus not in (None, 0, 1):
            raise InputError(f"per_fit={self.per_fit} needs a whole GPU for each worker, not gpus={self.gpus:g}")
        return self


class Config(Section):
    """All of a study's settings. docs/configuration.md describes them."""

    data: str = "copa"
    test: str | list[str] | None = None
    tests: dict[str, TestSource] = {}
    columns: Columns = Columns()
    subsample: Subsample = Subsample()
    overlap: Literal["drop", "keep"] = "drop"
    losses: list[str] = Field(default=["margin", "cross_entropy"], min_length=1)
    loss_sources: dict[str, str] = {}  # the code of the user's own losses, by name
    systems: dict[str, SystemSettings] = {}
    untrained: bool | None = None  # by default, where the backbone has a trained head
    recipe: Recipe = Recipe()
    search: Search = Search()
    final: Final = Final()
    metric: str | None = None  # the primary measure; by default, the data decides
    tolerance: float = Field(default=TOLERANCE, gt=0, lt=100)  # in points
    workers: Workers = Workers()
    tracker: Literal["mlflow", "wandb"] | None = None
    keep_text: bool = True
    revisions: list[Annotated[str, Field(pattern=".@.")]] = []  # of models on the Hub, as NAME@COMMIT

    @model_validator(mode="before")
    @classmethod
    def _name_losses(cls, tree: dict[str, Any]) -> dict[str, Any]:
        """Splits each FILE.py:FUNCTION into the loss's name and an entry in `loss_sources`."""
        files: dict[str, str] = {}  # empty for a loss that is given by its name alone

        def name_of_loss(loss: object) -> str:
            file, _, name = str(loss).strip().rpartition(":")
            if file and files.get(name, "") not in ("", file):
                raise InputError(f"losses: two of them are called {name}")
            files[name] = file or files.get(name, "")
            return name

        tree = dict(tree)
        given = tree.get("losses")
        if isinstance(given, str | list):
            listed = given.split(",") if isinstance(given, str) else given
            tree["losses"] = list(dict.fromkeys(map(name_of_loss, listed)))
        systems = {name: dict(system) for name, system in (tree.get("systems") or {}).items() if system is not None}
        for system in systems.values():
            if system.get("loss"):
                system["loss"] = name_of_loss(system["loss"])
        elsewhere, known = tree.pop("loss_files", {}), tree.get("loss_sources", {})
        files = {name: file or elsewhere.get(name, "") for name, file in files.items()}
        sources = {name: known[name] for name in files if name in known}
        sources |= dict(read_own_loss(f"{file}:{name}") for name, file in files.items() if file)
        return tree | {"systems": systems, "loss_sources": sources}

    @field_validator("metric")
    @classmethod
    def _check_metric(cls, metric: str | None) -> str | None:
        return metric and _one_of(PRIMARY, metric)

    @field_validator("tests", mode="before")
    @classmethod
    def _drop_null_tests(cls, tests: dict[str, Any] | None) -> dict[str, Any]:
        return {name: source for name, source in (tests or {}).items() if source is not None}

    @model_validator(mode="after")
    def _check_names(self) -> "Config":
        with blaming("systems"):
            check_names(list(self.systems))
        if self.final.refit and REFIT in map(str.casefold, self.systems or self.losses):
            raise InputError(f"final.refit writes models/{REFIT}, so no system can have that name")
        with blaming("tests"):
            check_names(list(self.tests))
        for name, uses in Counter(map(name_of, self._test_files)).items():
            if uses > 1:
                raise InputError(f"two test sets are called {name}; give each a name, as tests.NAME=FILE")
        for name, source in self.test_sources.items():
            if source.columns and not source.data:
                raise InputError(f"tests.{name} has columns but no data; give tests.{name}.data=FILE")
        return self

    @model_validator(mode="after")
    def _check_losses(self) -> "Config":
        named = [("losses", loss) for loss in self.losses]
        named += [(f"systems.{name}.loss", system.loss) for name, system in self.systems.items() if system.loss]
        for key, loss in named:
            if loss not in (*LOSSES, *self.loss_sources):
                raise InputError(f"{key}: each must be one of {', '.join(LOSSES)}, or FILE.py:FUNCTION, not {loss!r}")
        searched = [("search", name) for name in self.search.space]
        searched += [(f"systems.{name}", field) for name, system in self.systems.items() for field in system.space]
        for section, name in searched:
            if "." in name and name.partition(".")[0] not in self.loss_sources:
                raise InputError(f"{section}.space.{name} is no recipe field, and belongs to none of your own losses")
        for system in self.contenders.values():
            name = system.name
            if name in (*LOSSES, *self.loss_sources) and name != system.loss and not self.systems[name].loss:
                raise InputError(f"systems.{name} would inherit the loss {system.loss}; set systems.{name}.loss={name}")
            if system.recipe.loss_options and system.loss in LOSSES:
                raise InputError(f"systems.{system.name}.loss_options are for a loss of your own, not {system.loss}")
        return self

    @model_validator(mode="after")
    def _check_folds(self) -> "Config":
        if self.final.folds > 1 and self.search.folds != self.final.folds:
            raise InputError(f"search.folds must be final.folds, {self.final.folds}, since both use the same parts")
        return self

    @model_validator(mode="after")
    def _check_intermediate(self) -> "Config":
        for system in self.contenders.values():
            for name in ("intermediate_size", "intermediate_epochs", "max_length"):
                if isinstance(system.space.get(name), Range) and system.choices("intermediate") != [NONE]:
                    raise InputError(
                        f"search.space.{name}: each value costs an intermediate training, so list a few: [a, b]"
                    )
        return self

    def to_json(self) -> dict[str, Any]:
        """The settings as a config file would give them. The recipe has no loss: each system fills it in."""
        tree = self.model_dump(mode="json", exclude={"recipe": {"loss", *OF_OWN_LOSS}})
        for system in tree["systems"].values():
            for key in SystemSettings.model_fields:
                if not system[key]:
                    del system[key]
        tree["tests"] = {name: {key: test[key] for key in test if test[key]} for name, test in tree["tests"].items()}
        return tree

    @property
    def contenders(self) -> dict[str, System]:
        """The systems by name, as far as the settings alone resolve them. Without `systems`, one for each loss."""
        systems = self.systems or {loss: SystemSettings(loss=loss) for loss in self.losses}
        contenders = {
            name: settings.resolve(name, self._recipe_under(settings.loss or self.losses[0]), self.search.space)
            for name, settings in systems.items()
        }
        if self.untrained:
            contenders.setdefault(UNTRAINED, System(name=UNTRAINED, recipe=self.untrained_recipe, space={}))
        return contenders

    @property
    def untrained_recipe(self) -> Recipe:
        """The backbone as it was published. A classification head reads pairs, or chats."""
        own = self.recipe.input_format
        input_format = "pair" if INPUT_FORMATS[own].has_new_head and own != "chat" else own
        unused = {"epochs": 0, "extra_data": NONE, "intermediate": NONE, **SWITCHED_OFF}
        return self.recipe.with_settings({"input_format": input_format, **unused})

    def _recipe_under(self, loss: str) -> Recipe:
        return replace(self.recipe, loss=loss, loss_source=self.loss_sources.get(loss, ""))

    @property
    def test_sources(self) -> dict[str, TestSource]:
        """The test sets by name, with those of `test` first. Without any, the data's own test split serves."""
        sources = {}
        for file in self._test_files:
            sources[name_of(file)] = replace(self.tests.get(name_of(file), TestSource()), data=file)
        for name, source in self.tests.items():
            is_another = not source.data and name in NAMED and name != self.data
            sources.setdefault(name, replace(source, data=name) if is_another else source)
        return sources

    @property
    def _test_files(self) -> list[str]:
        return [self.test] if isinstance(self.test, str) else self.test or []

    def choices(self, field: str) -> list[Any]:
        """The values that a recipe field without a range can take, in any system."""
        return list(dict.fromkeys(value for system in self.contenders.values() for value in system.choices(field)))

    @property
    def backbones(self) -> list[str]:
        return self.choices("backbone")

    @property
    def sees_premise(self) -> bool:
        return any(INPUT_FORMATS[name].sees_premise for name in self.choices("input_format"))
