"""From the command's arguments to a checked plan, before any fit runs."""

import importlib.metadata
import platform
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.record.damage import check_folder
from analysis.record.schema import FORMAT_VERSION, Hardware, Manifest, SavedConfig, SavedData
from study.cluster.connect import Cluster
from study.config.schema import Config
from study.execution.tracking import check_installed
from study.planning.borrowing import borrow
from study.planning.checks import check_folds, check_metric, inspect_backbone, load_own_losses
from study.planning.cost import Cost, worker_speed
from study.planning.identity import begun_precision, check_continues
from study.planning.protocol import Protocol
from study.planning.request import read_request
from study.planning.sizing import MAY_GROW, Allocation, size_workers
from trainables.data.catalog import Dataset

LIBRARIES = ("torch", "transformers", "ray", "optuna")


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What a study will run, on what, and where it is recorded."""

    protocol: Protocol
    data: Dataset
    workers: Allocation
    device: str
    cost: Cost
    on_cluster: bool = False
    format_version: int = FORMAT_VERSION
    folder: Path
    command: str
    remarks: Sequence[str] = ()
    cut_example: str = ""  # what the model reads of a pair that is too long

    @property
    def config(self) -> Config:
        return self.protocol.config

    def manifest(self, *, has_fits_to_run: bool) -> Manifest:
        """What this run writes into study.json as it starts. Only one with fits to run says what they ran on."""
        data = self.data
        manifest = Manifest(
            format_version=self.format_version,
            command=self.command,
            config=SavedConfig(**self.config.to_json()),
            data=SavedData(
                name=data.name,
                benchmark=data.benchmark,
                caveat=data.caveat,
                notes=list(data.notes),
                recast=data.recast,
                tests=data.benchmarks,
                **data.checksums,
            ),
            revisions=dict(self.protocol.revisions),
            finished=False,
        )
        if not has_fits_to_run:
            return manifest
        versions = {"python": platform.python_version()} | {
            name: importlib.metadata.version(name) for name in LIBRARIES
        }
        hardware = Hardware(device=self.device, workers=self.workers.count, threads=self.workers.cpus)
        return manifest.model_copy(update={"versions": versions, "hardware": hardware})


def make_plan(args: Namespace, cluster: Cluster) -> Plan:
    """Fetches the data and the model, and checks all that can be checked without training."""
    request = read_request(args, cluster)
    config = request.config
    remarks = [*request.remarks, *check_folder(request.folder)]
    check_installed(config.tracker)
    if config.search.trials:
        check_folds(request.data, config.search.folds)
        check_metric(config.search.metric, request.data)
    data = borrow(request.data, config, args.data_dir)
    own_losses = load_own_losses(config)

    pinned = request.saved.revisions if request.saved else {}
    backbones = {name: inspect_backbone(name, pinned.get(name), config, data) for name in config.backbones}
    revisions = {name: backbone.revision for name, backbone in backbones.items()}
    protocol = Protocol(
        config=config,
        checksums=data.checksums,
        revisions=revisions,
        own_losses=own_losses,
        auto_precision=begun_precision(request.folder),
    )
    check_continues(protocol, request.folder)

    workers = size_workers(
        cluster.nodes(config.workers.wait_minutes),
        config.workers,
        parameters=max(backbone.parameters for backbone in backbones.values()),
        trials=max(len(protocol.searched) * config.search.trials, protocol.count_finals()),
        can_grow=bool(cluster.address),
    )
    if not cluster.is_described and config.workers.count is None:
        remarks.append(MAY_GROW)
    remarks += _of_new_tests(request.saved, data)
    speed = worker_speed(workers, protocol.precision(config.recipe.precision))
    pair_seconds = {name: backbone.operations / speed for name, backbone in backbones.items()}
    notes = dict.fromkeys(note for backbone in backbones.values() for note in backbone.notes)
    return Plan(
        protocol=protocol,
        data=data.noting(*notes),
        workers=workers,
        device=_describe_device(protocol, workers, cluster),
        cost=Cost(data=data, folds=config.search.folds, pair_seconds=pair_seconds),
        on_cluster=bool(cluster.address),
        format_version=_format_version(request.saved, config, data),
        folder=request.folder,
        command=request.command,
        remarks=remarks,
        cut_example=next((backbone.cut_example for backbone in backbones.values() if backbone.cut_example), ""),
    )


def _of_new_tests(saved: Manifest | None, data: Dataset) -> list[str]:
    if not saved or not any(saved.finals.values()):
        return []
    new = [name for name, checksum in data.test_checksums.items() if checksum not in saved.data.checksums.values()]
    rerun = "the finals are trained again, since their models were not all kept, and the search is not"
    return [f"To score {' and '.join(new)}, {rerun}."] if new else []


def _format_version(saved: Manifest | None, config: Config, data: Dataset) -> int:
    """A folder keeps its version until it gains what an older release would misread."""
    if not saved or config.systems or data.other_tests:
        return FORMAT_VERSION
    return saved.format_version


def _describe_device(protocol: Protocol, workers: Allocation, cluster: Cluster) -> str:
    import torch

    from trainables.hardware import choose_precision, device_name

    asked = list(dict.fromkeys(map(protocol.precision, protocol.config.choices("precision"))))
    if cluster.address:
        precision = " and ".join(asked).replace("auto", "bf16 where native, else fp32")
        return f"the cluster's {'GPUs' if workers.gpus else 'CPUs'}, {precision}"
    device = torch.device("cuda" if workers.gpus else "cpu")
    return f"{device_name(device)}, {' and '.join(dict.fromkeys(choose_precision(each, device) for each in asked))}"
