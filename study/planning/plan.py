"""From a request to a checked plan, before any fit runs."""

import importlib.metadata
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product, starmap
from pathlib import Path
from statistics import fmean

from analysis.record.schema import Hardware, Manifest, SavedConfig, SavedData
from study.cluster.connect import Cluster
from study.config.schema import Config
from study.planning.borrowing import borrow
from study.planning.checks import (
    Backbone,
    check_folder,
    check_folds,
    check_installed,
    check_leaks,
    check_metrics,
    inspect_backbone,
    resolve_systems,
    unsearched_options,
    with_untrained,
)
from study.planning.cost import Cost, worker_speed
from study.planning.identity import begun_precision, check_continues
from study.planning.request import Request, find_study
from study.planning.shortcuts import by_length
from study.planning.sizing import MAY_GROW, Allocation, Footprint, check_memory, size_workers
from study.record.protocol import Protocol
from trainables.data.catalog import Dataset
from trainables.shared.errors import InputError
from trainables.shared.upgrade import FORMAT_VERSION

LIBRARIES = ("torch", "transformers", "ray", "optuna")
BYTES_PER_OPERATION = 1 / 250  # that a forward pass keeps for the backward one: BERT-base's, doubled for long batches


@dataclass(frozen=True, kw_only=True)
class Plan:
    """What a study will run, on what, and where it is recorded."""

    protocol: Protocol
    data: Dataset
    workers: Allocation
    device: str
    cost: Cost
    on_cluster: bool = False
    folder: Path
    command: str
    preset: str | None = None
    remarks: Sequence[str] = ()
    cut_example: str = ""  # what the model reads of a pair that is too long

    @property
    def config(self) -> Config:
        return self.protocol.config

    def manifest(self, *, has_fits_to_run: bool) -> Manifest:
        """What this run writes into study.json as it starts. Only one with fits to run says what they ran on."""
        data = self.data
        manifest = Manifest(
            format_version=FORMAT_VERSION,
            command=self.command,
            preset=self.preset,
            config=SavedConfig(**self.config.to_json()),
            systems=dict(self.protocol.systems),
            data=SavedData(
                name=data.name,
                benchmark=data.benchmark,
                caveats=list(data.caveats),
                notes=list(data.notes),
                recast=data.recast,
                tests=data.benchmarks,
                by_length={name: by_length(problems) for name, problems in data.tests.items()},
                layouts=data.layouts,
                **data.checksums,
            ),
            revisions=dict(self.protocol.revisions),
        )
        if not has_fits_to_run:
            return manifest
        versions = {"python": platform.python_version()}
        versions |= {name: importlib.metadata.version(name) for name in LIBRARIES}
        hardware = Hardware(device=self.device, workers=self.workers.count, threads=self.workers.cpus)
        return manifest.model_copy(update={"versions": versions, "hardware": hardware})


def make_plan(request: Request, cluster: Cluster) -> Plan:
    """Fetches the data and the model, and checks all that can be checked without training."""
    study = find_study(request, cluster)
    config, saved = study.config, study.saved
    remarks = [*study.remarks, *check_folder(study.folder)]
    check_installed(config.tracker)
    if config.search.trials or study.data.is_cross_validated:
        check_folds(study.data, config.search.folds)
    check_metrics(config, study.data)
    data = borrow(study.data, config, request.data_dir)
    check_leaks(data, config, begun=saved.data.checksums.values() if saved else ())

    begun = saved.revisions if saved else {}
    known = begun | dict(pin.rsplit("@", 1) for pin in config.revisions)
    config = with_untrained(config, known)
    systems = resolve_systems(config)
    if config.search.trials:
        remarks += dict.fromkeys(remark for system in systems.values() for remark in unsearched_options(system))
    backbones = {name: inspect_backbone(name, config, data, known) for name in config.backbones}
    for backbone in backbones.values():
        if backbone.refusals and backbone.revision not in begun.values():
            raise InputError(backbone.refusals[0])
    protocol = Protocol(
        config=config,
        systems=systems,
        checksums=data.checksums,
        layouts=data.layouts,
        revisions={name: backbone.revision for name, backbone in backbones.items()},
        auto_precision=begun_precision(study.folder),
        without_bf16=[name for name, backbone in backbones.items() if not backbone.works_in_bf16],
    )
    check_continues(protocol, study.folder)
    remarks += [f"{Path(name).name} cannot train in bf16, so it trains in fp32." for name in protocol.without_bf16]

    nodes, footprint = cluster.nodes(config.workers.wait_minutes), _footprint(protocol, backbones, data)
    workers = size_workers(
        nodes,
        config.workers,
        footprint=footprint,
        trials=max(sum(map(protocol.most_trials, systems)), protocol.count_finals()),
        can_grow=bool(cluster.address),
    )
    if not (saved and saved.finished):  # or a study that was fetched from a cluster could not be reported again
        check_memory(nodes, workers, footprint)
    if not cluster.is_described and config.workers.count is None:
        remarks.append(MAY_GROW)
    remarks += _of_new_tests(saved, data)
    speed = worker_speed(workers, protocol.precision(config.recipe.precision, config.recipe.backbone))
    pair_seconds = {name: backbone.operations / speed for name, backbone in backbones.items()}
    notes = dict.fromkeys(note for backbone in backbones.values() for note in backbone.notes)
    return Plan(
        protocol=protocol,
        data=data.noting(*notes),
        workers=workers,
        device=_describe_device(protocol, workers, cluster),
        cost=Cost(data=data, pair_seconds=pair_seconds),
        on_cluster=bool(cluster.address),
        folder=study.folder,
        command=study.command,
        preset=study.preset,
        remarks=remarks,
        cut_example=next((backbone.cut_example for backbone in backbones.values() if backbone.cut_example), ""),
    )


def _footprint(protocol: Protocol, backbones: Mapping[str, Backbone], data: Dataset) -> Footprint:
    """That of the largest fit. A search may try larger batches, which then go in pieces or get more room."""
    systems, final = protocol.systems.values(), protocol.config.final
    hypotheses = fmean(len(problem.hypotheses) for problem in data.train)
    pairs = max(each.recipe.batch_size * min(hypotheses, each.recipe.max_hypotheses) for each in systems)
    trained = [system for system in systems if system.is_trained]
    return Footprint(
        parameters=max(backbone.parameters for backbone in backbones.values()),
        activations=pairs * max(backbone.operations for backbone in backbones.values()) * BYTES_PER_OPERATION,
        trains_all=any("lora_rank" in system.space or not system.recipe.lora_rank for system in trained),
        hands_over=protocol.count_finals() > 0,
        averaged=bool(trained) and final.average and final.seeds * final.folds > 1,
    )


def _of_new_tests(saved: Manifest | None, data: Dataset) -> list[str]:
    if not saved or not any(saved.finals.values()):
        return []
    new = [name for name, checksum in data.test_checksums.items() if checksum not in saved.data.checksums.values()]
    rerun = "the finals are trained again, since their models were not all kept, and the search is not"
    return [f"To score {' and '.join(new)}, {rerun}."] if new else []


def _describe_device(protocol: Protocol, workers: Allocation, cluster: Cluster) -> str:
    import torch

    from trainables.shared.hardware import choose_precision, device_name

    recipes = product(protocol.config.choices("precision"), protocol.config.backbones)
    asked = list(dict.fromkeys(starmap(protocol.precision, recipes)))
    if cluster.address:
        precision = " and ".join(asked).replace("auto", "bf16 where native, else fp32")
        return f"the cluster's {'GPUs' if workers.gpus else 'CPUs'}, {precision}"
    device = torch.device("cuda" if workers.gpus else "cpu")
    return f"{device_name(device)}, {' and '.join(dict.fromkeys(choose_precision(each, device) for each in asked))}"
