"""From the command's arguments to a checked plan, before any fit runs."""

import importlib.metadata
import platform
import shlex
from argparse import Namespace
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from analysis.record.folder import FORMAT_VERSION, Record
from study.cluster.connect import Cluster
from study.config.earlier_preset import earlier_settings
from study.config.schema import Config
from study.config.sources import load_config, own_data, parse_overrides
from study.config.space import Range, first_point, space_of
from study.execution.tracking import check_installed
from study.planning.borrowing import borrow
from study.planning.identity import check_continues
from study.planning.protocol import Protocol
from study.planning.sizing import Workers, size_workers
from study.record.store import Store
from trainables.data.catalog import Dataset, load_dataset
from trainables.data.download import UnavailableError
from trainables.data.splits import split
from trainables.recipe import Recipe
from trainables.scorers import INPUT_FORMATS

LIBRARIES = ("torch", "transformers", "ray", "optuna")
LARGE = 10_000  # hypotheses in the training split, of which a fifth is enough to validate on


@dataclass(frozen=True, kw_only=True)
class Plan:
    protocol: Protocol
    data: Dataset
    workers: Workers
    device: str
    folder: Path
    command: str
    choice: str  # why this preset, when the user named none or it has changed

    @property
    def config(self) -> Config:
        return self.protocol.config

    def manifest(self) -> Record:
        """What study.json says of the study itself."""
        data = self.data
        return {
            "format_version": FORMAT_VERSION,
            "command": self.command,
            "config": self.config.to_json(),
            "data": {"name": data.name, "benchmark": data.benchmark, "caveat": data.caveat, **data.checksums}
            | {"notes": list(data.notes), "recast": data.recast},
            "revisions": self.protocol.revisions,
        }

    def provenance(self) -> Record:
        """What study.json says of the latest run that had fits to do."""
        return {
            "versions": {"python": platform.python_version()} | {n: importlib.metadata.version(n) for n in LIBRARIES},
            "hardware": {"device": self.device, "workers": self.workers.count, "threads": self.workers.cpus},
        }


def make_plan(args: Namespace, cluster: Cluster) -> Plan:
    """Fetches the data and the model. Whatever is wrong with the request is a ValueError."""
    source, choice, config, data = _choose(args, cluster)
    overrides = args.overrides
    check_installed(config.tracker)
    large = sum(len(problem.hypotheses) for problem in data.train) >= LARGE
    if large and not args.config and "search.folds" not in parse_overrides(overrides):
        overrides = [*overrides, "search.folds=1"]
        config = load_config(source, overrides, data=args.data, test=args.test)
    other_data = "" if config.data == own_data(source) else f"-{data.name}"
    if config.choices("input_format") == ["hypothesis"]:
        other_data += "-hypothesis-only"
        data = data.noting(caveat="HYPOTHESIS ONLY: these scorers never see the premise.")
    other_data += "-subsample" * bool(config.subsample.train or config.subsample.test)
    folder = args.out or Path("runs") / f"{Path(source).stem}{other_data}"
    saved = Store(folder).manifest()
    if not saved and folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
        raise ValueError(f"{folder} holds something other than a study; choose a new or empty folder with --out")
    if earlier := earlier_settings(source, saved):
        config = load_config(source, overrides, earlier, data=args.data, test=args.test)
        kept = f"This study keeps the preset {source} as it was when the study began; a new --out gets today's."
        choice = "\n".join(filter(None, [choice, kept]))
    if config.search.trials:
        _check_folds(data, config.search.folds)

    config, data = _with_absolute_backbones(config), borrow(data, config, args.data_dir)
    own_losses = {loss: _own_loss(loss, config) for loss in config.loss_files}
    models = {name: _inspect(name, saved.get("revisions", {}).get(name), config, data) for name in config.backbones}
    revisions = {name: model.revision for name, model in models.items()}
    protocol = Protocol(config=config, checksums=data.checksums, revisions=revisions, own_losses=own_losses)
    check_continues(protocol, folder)
    trials = len(config.losses) * max(config.search.trials, config.final.seeds)
    parameters = max(model.parameters for model in models.values())
    nodes = cluster.nodes(config.workers.wait_minutes)
    workers = size_workers(nodes, config.workers, parameters=parameters, trials=trials, can_grow=bool(cluster.address))
    flags = {"--config": source, "--data": args.data, "--test": args.test}
    words = [word for flag, value in flags.items() if value for word in (flag, value)]
    return Plan(
        protocol=protocol,
        data=data.noting(*dict.fromkeys(model.cut for model in models.values() if model.cut)),
        workers=workers,
        device=_describe_device(config, workers, cluster),
        folder=folder,
        command=shlex.join(["python", "-m", "study.search", *words, *overrides]),
        choice=choice,
    )


def _choose(args: Namespace, cluster: Cluster) -> tuple[str, str, Config, Dataset]:
    """The preset or file, why it was chosen, its config and its data. What the user named is never replaced."""

    def load(source: str, choice: str = "") -> tuple[str, str, Config, Dataset]:
        config = load_config(source, args.overrides, data=args.data, test=args.test)
        sizes = {"most_train": config.subsample.train, "most_test": config.subsample.test}
        data = load_dataset(config.data, test=config.test, data_dir=args.data_dir, columns=config.columns, **sizes)
        return source, choice, config, data

    if args.config:
        return load(args.config)
    # Loaded first, so that a mistake in the overrides need not wait for a look at the hardware.
    asked = load_config("quick", args.overrides).workers
    full = "The full study is --config copa"
    try:
        if asked.gpus != 0 and any(node.gpus for node in cluster.nodes(asked.wait_minutes)):
            return load("copa", "Chose the preset copa, the full study, because there are GPUs.")
        return load("quick", f"Chose the preset quick because there is no GPU. {full}.")
    except UnavailableError:
        if args.data or "data" in parse_overrides(args.overrides):
            raise
        place = f"is not in {args.data_dir / 'copa'} and " if args.data_dir else ""
        why = f"Chose the preset sample because COPA {place}cannot be downloaded."
        return load("sample", f"{why} {full}, which says where to put the files.")


def _check_folds(data: Dataset, folds: int) -> None:
    try:
        split(data.train, fold=0, folds=folds)
    except ValueError as error:
        raise ValueError(f"search.folds: {error} in the training split of {data.name}") from error


def _with_absolute_backbones(config: Config) -> Config:
    """Workers run in other directories."""

    def locate(name: str) -> str:
        folder = Path(name).expanduser()
        return str(folder.resolve()) if folder.is_dir() else name

    space = {k: list(map(locate, config.backbones)) if k == "backbone" else v for k, v in config.search.space.items()}
    recipe = replace(config.recipe, backbone=locate(config.recipe.backbone))
    return config.model_copy(update={"recipe": recipe, "search": config.search.model_copy(update={"space": space})})


def _own_loss(loss: str, config: Config) -> Recipe:
    """The recipe with the loss's source, and its options at their defaults, moved into the search space."""
    from trainables.losses.own import check_own_loss, default_options

    recipe = replace(config.recipe, loss=f"{config.loss_files[loss]}:{loss}")
    options = {name: values for name, values in space_of(loss, config.search.space).items() if "." in name}
    recipe = recipe.with_settings(first_point(replace(recipe, loss_options=default_options(recipe)), options))
    check_own_loss(recipe)
    return recipe


class Inspected(NamedTuple):
    revision: str
    parameters: int
    cut: str  # how many texts are too long for it, if any are


def _inspect(backbone: str, revision: str | None, config: Config, data: Dataset) -> Inspected:
    """Loading a backbone here finds its faults once, and leaves it in the cache."""
    from trainables.scorers.backbone import find_revision

    searched = config.search.space.get("max_length", []) if config.search.trials else []
    asked = int(searched.low) if isinstance(searched, Range) else min(searched, default=config.recipe.max_length)
    problems = data.train + data.test
    kinds = [INPUT_FORMATS[name].reader for name in config.choices("input_format")]
    readers = [kind(backbone, max_length=asked, revision=revision) for kind in kinds]
    model, length = readers[0].model, readers[0].max_length
    cut = max(reader.count_cut(problems) for reader in readers)
    pairs = sum(len(problem.hypotheses) for problem in problems)
    note = f"{cut:,} of {pairs:,} premise-hypothesis pairs are truncated to {length} tokens (recipe.max_length)"
    return Inspected(find_revision(backbone, revision), model.num_parameters(), note if cut else "")


def _describe_device(config: Config, workers: Workers, cluster: Cluster) -> str:
    import torch

    from trainables.hardware import choose_precision, device_name

    if cluster.address:
        precision = "bf16 where native, else fp32" if config.recipe.precision == "auto" else config.recipe.precision
        return f"the cluster's {'GPUs' if workers.gpus else 'CPUs'}, {precision}"
    device = torch.device("cuda" if workers.gpus else "cpu")
    return f"{device_name(device)}, {choose_precision(config.recipe.precision, device)}"
