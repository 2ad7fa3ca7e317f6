"""What the user asks for, by the command or from Python, and the study that this comes to."""

import json
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from analysis.record.folder import stored_fits
from analysis.record.schema import Manifest
from study.cluster.connect import Cluster
from study.config.keys import DOT, Settings
from study.config.schema import Config, Workers
from study.config.sources import Source, load_config, mentions, own_data, preset_of
from study.record.store import Store
from trainables.data.catalog import NAMED, Dataset, InMemory, check_columns, load_dataset, name_of
from trainables.data.caveat import Caveat
from trainables.data.download import UnavailableError
from trainables.recipe import BORROWING
from trainables.shared.errors import InputError

LARGE = 10_000  # hypotheses in the training split, of which a fifth is enough to validate on
HUGE = 100_000
ENOUGH_TO_TEST = 500  # problems; where a fifth would be fewer, every problem is tested
TEST_FOLDS = 3
FULL_STUDY = "The full study is --config copa"


@dataclass(frozen=True, kw_only=True)
class Request:
    """The user's own words, with no default filled in."""

    source: Source
    changes: Settings
    in_memory: Mapping[str, InMemory] = field(default_factory=dict)  # by the names that the settings give them
    out: Path | None
    data_dir: Path | None
    address: str | None
    dry_run: bool


@dataclass(frozen=True, kw_only=True)
class Setup:
    """A request with all that it left open filled in."""

    config: Config
    data: Dataset
    folder: Path
    saved: Manifest | None  # None for a new study
    preset: str | None
    command: str
    remarks: list[str]


def find_study(request: Request, cluster: Cluster) -> Setup:
    """Chooses the preset, finds the folder, and fetches the data."""
    source, changes, remarks = request.source, request.changes, []
    if source is None and not (request.out and Store(request.out).exists()):
        source, reason = _choose_preset(request, cluster)
        remarks.append(reason)
    folder = request.out or _folder(source, load_config(source, changes))
    store = Store(folder)
    manifest = store.manifest()
    saved = store.begun() if source is None or stored_fits(folder) else None  # without a fit, a config replaces it
    if not manifest and not store.is_free():
        raise InputError(f"{folder} holds something other than a study; choose a new or empty folder with --out")
    # The text stays out of a folder until the user says otherwise, whatever else changes.
    if manifest and not manifest.config.keep_text and not mentions(source, "keep_text"):
        changes = {"keep_text": False} | changes

    config = load_config(source, changes, saved=saved)
    data = _load_data(request, config)
    if not saved:
        suited = _suited_to(data, config, source, changes, is_default=request.source is None)
        config = load_config(source, suited | changes)
        if "final.folds" in suited:
            data = _load_data(request, config)
    if saved and saved != manifest:
        remarks.append("The last extension has no stored fit, so it counts only as far as it is asked for again.")
    if manifest:
        remarks += _of_dropped_workers(manifest, config)
    return Setup(
        config=_with_absolute_backbones(config),
        data=data,
        folder=folder,
        saved=saved,
        preset=preset_of(source) or (saved.preset if saved else None),
        command=saved.command if saved and source is None else _command(source, changes),
        remarks=remarks,
    )


def _of_dropped_workers(manifest: Manifest, config: Config) -> list[str]:
    """Workers are sized anew for each run, since a folder may have moved to another machine."""
    before = Workers(**manifest.config.to_json()["workers"]).model_dump(exclude_defaults=True)
    dropped = [
        f"workers.{key}={value:g}" for key, value in before.items() if key not in config.workers.model_fields_set
    ]
    if not dropped:
        return []
    return [f"Workers are sized anew for each run. To keep those of the last one, add {' '.join(dropped)}."]


def _choose_preset(request: Request, cluster: Cluster) -> tuple[str, str]:
    """The preset that suits the hardware and the data at hand, and why. Data that the user named is never replaced."""
    # Loaded first, so that a mistake in the settings need not wait for a look at the hardware.
    asked = load_config("quick", request.changes).workers
    try:
        if "data" not in request.changes:
            NAMED["copa"](request.data_dir)
    except UnavailableError:
        absent = f"is not in {request.data_dir / 'copa'} and " if request.data_dir else ""
        reason = f"Chose the preset sample because COPA {absent}cannot be downloaded."
        return "sample", f"{reason} {FULL_STUDY}, which says where to put the files."
    if asked.gpus or (asked.gpus is None and any(node.gpus for node in cluster.nodes(asked.wait_minutes))):
        if "data" in request.changes:
            return "large", "Chose the preset large, for a good scorer of your data, because there are GPUs."
        return "copa", "Chose the preset copa, the full study, because there are GPUs."
    return "quick", f"Chose the preset quick because there is no GPU. {FULL_STUDY}."


def _suited_to(data: Dataset, config: Config, source: Source, changes: Settings, *, is_default: bool) -> Settings:
    """The defaults of a new study that depend on the size of its data."""
    settings = _sized_to(data, config) if is_default else {}
    if _is_better_cross_validated(data, config, source, changes):
        settings |= _cross_validating(config, source, changes)
    return settings


def _is_users_choice(key: str, source: Source, changes: Settings) -> bool:
    return key in changes or (not preset_of(source) and mentions(source, key))


def _is_better_cross_validated(data: Dataset, config: Config, source: Source, changes: Settings) -> bool:
    """Whether we held a test split out of the user's own data, it is small, and the user has not asked for that."""
    if config.data in NAMED or data.has_own_test or config.test_sources or not config.final.seeds:
        return False
    has_one_split = config.search.folds == 1 and _is_users_choice("search.folds", source, changes)
    if has_one_split or _is_users_choice("final.folds", source, changes):
        return False
    is_subsampled = config.subsample.train or config.subsample.test
    return len(data.test) < ENOUGH_TO_TEST and not is_subsampled


def _cross_validating(config: Config, source: Source, changes: Settings) -> Settings:
    """The settings that test by cross-validation, with no more fits than a held-out test could have taken."""
    folds = config.search.folds if _is_users_choice("search.folds", source, changes) else TEST_FOLDS
    settings: Settings = {"final.folds": folds, "search.folds": folds}
    if not any(_is_users_choice(key, source, changes) for key in ("final.seeds", "final.looks")):
        # A seed is now a fit for each fold, and the search may have more folds too.
        settings["final.looks"] = sorted({max(2, seeds // (2 * folds)) for seeds in config.final.rounds})
    return settings


def _sized_to(data: Dataset, config: Config) -> Settings:
    """A smaller search for larger data."""
    hypotheses = sum(len(problem.hypotheses) for problem in data.train)
    if hypotheses >= HUGE:
        return {"search.folds": 1, "search.trials": min(config.search.trials, 3)}
    return {"search.folds": 1} if hypotheses >= LARGE else {}


def _folder(source: Source, config: Config) -> Path:
    parts = [Path(source).stem if isinstance(source, str) else "study"]
    if config.data != own_data(source):
        parts.append(name_of(config.data))
    if not config.sees_premise:
        parts.append("hypothesis-only")
    if config.subsample.train or config.subsample.test:
        parts.append("subsample")
    return Path("runs", "-".join(parts))


def _load_data(request: Request, config: Config) -> Dataset:
    borrowed = [name for key in BORROWING for name in config.choices(key)]
    check_columns(config.columns, [config.data, *borrowed], config.test_sources, request.in_memory)
    data = load_dataset(
        config.data,
        tests=config.test_sources,
        in_memory=request.in_memory,
        data_dir=request.data_dir,
        columns=config.columns,
        drop_overlap=config.overlap == "drop",
        most_train=config.subsample.train,
        most_test=config.subsample.test,
        cross_validate=config.final.folds > 1,
    )
    if config.sees_premise:
        return data
    return data.noting(Caveat("HYPOTHESIS ONLY", "these scorers never see the premise."))


def _command(source: Source, changes: Settings) -> str:
    words = ["python", "-m", "study.search", *(["--config", source] if isinstance(source, str) else [])]
    for key, value in changes.items():
        words.append(f"{key.replace(DOT, '.')}={value if isinstance(value, str) else json.dumps(value, default=str)}")
    return shlex.join(words)


def _with_absolute_backbones(config: Config) -> Config:
    """The config with each backbone's folder as an absolute path, since workers run in other directories."""

    def locate(name: str) -> str:
        folder = Path(name).expanduser()
        return str(folder.resolve()) if folder.is_dir() else name

    tree = config.to_json()
    for settings in (tree["recipe"], *tree["systems"].values()):
        if "backbone" in settings:
            settings["backbone"] = locate(settings["backbone"])
    for space in (tree["search"]["space"], *(system.get("space", {}) for system in tree["systems"].values())):
        if space.get("backbone"):
            space["backbone"] = list(map(locate, space["backbone"]))
    return Config.model_validate(tree)
