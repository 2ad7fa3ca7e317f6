"""The machines that a study has, or that an autoscaler can add."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from study.cluster import ray_internals

GB = 2**30
RAY_MEMORY = 0.8 * GB
OBJECT_STORE = 0.3  # the share of a node's memory that Ray sets aside for that by default


@dataclass(frozen=True, kw_only=True)
class Node:
    """A machine, and what it has for the study. Memory is in bytes, and endless where it is not known."""

    cpus: int
    gpus: int = 0
    memory: float = float("inf")  # what is free for workers
    total_memory: float = float("inf")
    gpu_memory: float = float("inf")  # of its smallest GPU
    driver: bool = False


def this_machine() -> Node:
    """The cores, visible CUDA devices and memory that this process may use."""
    import torch

    # Ray knows a container's limits, but ignores CPU affinity and counts Apple Silicon as a GPU.
    cpus = max(1, ray_internals.count_cpus())
    if hasattr(os, "sched_getaffinity"):
        cpus = min(cpus, len(os.sched_getaffinity(0)))
    gpus = torch.cuda.device_count()
    granted = _slurm_memory(cpus, gpus)
    free, total = min(ray_internals.free_memory(), granted) - RAY_MEMORY, min(ray_internals.total_memory(), granted)
    return Node(cpus=cpus, gpus=gpus, memory=free, total_memory=total, gpu_memory=_gpu_memory(), driver=True)


def _slurm_memory(cpus: int, gpus: int) -> float:
    """What Slurm has granted this job. Its limit lies in a control group that Ray does not read."""
    for variable, units in {"SLURM_MEM_PER_NODE": 1, "SLURM_MEM_PER_CPU": cpus, "SLURM_MEM_PER_GPU": gpus}.items():
        megabytes = int(os.environ.get(variable) or 0) * units
        if megabytes:  # --mem=0 grants all
            return megabytes * 2**20
    return float("inf")


def _gpu_memory() -> float:
    """The memory of this machine's smallest GPU, if torch can tell."""
    import torch

    with warnings.catch_warnings(action="ignore"):  # of an old driver, which gets a message of its own
        usable = torch.cuda.device_count() if torch.cuda.is_available() else 0
        return min((torch.cuda.get_device_properties(gpu).total_memory for gpu in range(usable)), default=float("inf"))


def alive_nodes() -> list[Node]:
    import ray

    here = ray.get_runtime_context().get_node_id()
    nodes = [_node(node["Resources"], driver=node["NodeID"] == here) for node in ray.nodes() if node["Alive"]]
    return [replace(node, gpu_memory=_gpu_memory()) if node.driver and node.gpus else node for node in nodes]


def possible_nodes(alive: list[Node], cluster: Mapping[str, Any]) -> list[Node] | None:
    """The nodes at the cluster's full size. None while it expects nodes of which nothing is known yet."""
    head = [node for node in alive if node.driver]
    joined = [node for node in alive if not node.driver]
    addable: list[Node] = []
    undescribed = 0  # the user's own machines are listed without their resources
    for kind in cluster.get("available_node_types", {}).values():
        resources = kind.get("resources", {})
        most = kind.get("max_workers", cluster.get("max_workers", 0))
        if "CPU" not in resources:
            undescribed += most
        elif resources["CPU"]:
            addable += [_node(resources)] * most

    if addable:
        addable.sort(key=lambda node: -node.gpus)
        return head + max(addable[: cluster.get("max_workers")], joined, key=_gpus_and_cpus)
    to_come = undescribed - len(joined)
    if to_come <= 0:
        return alive
    known = [node for node in head + joined if node.cpus]
    if not known:
        return None
    return alive + [replace(known[-1], driver=False)] * to_come  # they are taken to be like the latest one


def _gpus_and_cpus(nodes: list[Node]) -> tuple[int, int]:
    return sum(node.gpus for node in nodes), sum(node.cpus for node in nodes)


def _node(resources: Mapping[str, float], *, driver: bool = False) -> Node:
    cpus, gpus = int(resources.get("CPU", 0)), int(resources.get("GPU", 0))
    memory = resources.get("memory", float("inf"))  # Ray counts the object store apart, and only once a node is up
    store = resources.get("object_store_memory", memory * OBJECT_STORE / (1 - OBJECT_STORE))
    return Node(cpus=cpus, gpus=gpus, memory=memory, total_memory=memory + store, driver=driver)
