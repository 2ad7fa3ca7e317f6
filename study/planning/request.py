"""What the command asks for: its config, its data and its folder."""

import shlex
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from analysis.record.schema import Manifest
from study.cluster.connect import Cluster
from study.config.earlier_preset import earlier_settings
from study.config.keys import Settings
from study.config.schema import Config
from study.config.sources import load_config, own_data, parse_overrides
from study.record.store import Store
from trainables.data.catalog import Dataset, load_dataset, name_of
from trainables.data.download import UnavailableError
from trainables.errors import InputError

LARGE = 10_000  # hypotheses in the training split, of which a fifth is enough to validate on
WORKING_FILES = ("problems.parquet", "trials", "fits", "tune", "ray.log", "optuna.journal")
RESULTS = (
    "weights",
    "models",
    "report.html",
    "summary.json",
    "methods.md",
    "tables",
    "figures",
    "answers",
    "mlflow.db",
)
FULL_STUDY = "The full study is --config copa"


@dataclass(frozen=True, kw_only=True)
class Request:
    """A command with its defaults filled in."""

    config: Config
    data: Dataset
    folder: Path
    saved: Manifest | None  # None for a new study
    command: str
    remarks: list[str]  # on the preset, if the user named none or it has changed


@dataclass(frozen=True)
class _Choice:
    source: str  # a preset or a file
    data: Dataset
    reason: str = ""


def read_request(args: Namespace, cluster: Cluster) -> Request:
    """Chooses the preset, fetches the data, and finds the folder."""
    choice = _Choice(args.config, _load_data(args, args.config)) if args.config else _choose_preset(args, cluster)
    source, data = choice.source, choice.data
    remarks = [choice.reason] if choice.reason else []

    overrides = list(args.overrides)
    is_large = sum(len(problem.hypotheses) for problem in data.train) >= LARGE
    if is_large and not args.config and "search.folds" not in parse_overrides(overrides):
        overrides.append("search.folds=1")
    config = _load_config(args, source, overrides)
    if not config.sees_premise:
        data = data.noting(caveat="HYPOTHESIS ONLY: these scorers never see the premise.")

    folder = _folder(args, source, config)
    saved = Store(folder).manifest()
    if not saved:
        _check_unused(folder)
    elif earlier := earlier_settings(source, saved):
        config = _load_config(args, source, overrides, earlier)
        remarks.append(
            f"This study keeps the preset {source} as it was when the study began; a new --out gets today's."
        )

    command = _command(args, source, overrides)
    config = _with_absolute_backbones(config)
    return Request(config=config, data=data, folder=folder, saved=saved, command=command, remarks=remarks)


def _load_config(args: Namespace, source: str, overrides: list[str], earlier: Settings | None = None) -> Config:
    test = args.test[0] if len(args.test) == 1 else args.test
    return load_config(source, overrides, earlier, data=args.data, test=test)


def _load_data(args: Namespace, source: str) -> Dataset:
    config = _load_config(args, source, args.overrides)
    return load_dataset(
        config.data,
        tests=config.test_sources,
        data_dir=args.data_dir,
        columns=config.columns,
        most_train=config.subsample.train,
        most_test=config.subsample.test,
    )


def _choose_preset(args: Namespace, cluster: Cluster) -> _Choice:
    """The preset that suits the hardware and the data at hand. Data that the user named is never replaced."""
    # Loaded first, so that a mistake in the overrides need not wait for a look at the hardware.
    asked = load_config("quick", args.overrides).workers
    if asked.gpus or (asked.gpus is None and any(node.gpus for node in cluster.nodes(asked.wait_minutes))):
        preset, reason = "copa", "Chose the preset copa, the full study, because there are GPUs."
    else:
        preset, reason = "quick", f"Chose the preset quick because there is no GPU. {FULL_STUDY}."
    try:
        return _Choice(preset, _load_data(args, preset), reason)
    except UnavailableError:
        if args.data or "data" in parse_overrides(args.overrides):
            raise
    absent = f"is not in {args.data_dir / 'copa'} and " if args.data_dir else ""
    reason = f"Chose the preset sample because COPA {absent}cannot be downloaded."
    return _Choice("sample", _load_data(args, "sample"), f"{reason} {FULL_STUDY}, which says where to put the files.")


def _folder(args: Namespace, source: str, config: Config) -> Path:
    if args.out:
        return Path(args.out)
    parts = [Path(source).stem]
    if config.data != own_data(source):
        parts.append(name_of(config.data))
    if not config.sees_premise:
        parts.append("hypothesis-only")
    if config.subsample.train or config.subsample.test:
        parts.append("subsample")
    return Path("runs", "-".join(parts))


def _check_unused(folder: Path) -> None:
    """Refuses a folder that holds anything but what a study leaves when its study.json is lost."""
    names = {path.name for path in folder.glob("[!.]*")}
    are_remains = names <= {*WORKING_FILES, *RESULTS} and not names.isdisjoint(WORKING_FILES)
    if folder.is_file() or (names and not are_remains):
        raise InputError(f"{folder} holds something other than a study; choose a new or empty folder with --out")


def _command(args: Namespace, source: str, overrides: list[str]) -> str:
    """The command that gives the same study on any machine."""
    words = ["python", "-m", "study.search", "--config", source]
    if args.data:
        words += ["--data", args.data]
    for test in args.test:
        words += ["--test", test]
    return shlex.join(words + overrides)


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
