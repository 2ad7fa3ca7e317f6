"""The machines that a study has, or that an autoscaler can add."""

import os
from collections.abc import Mapping
from typing import Any

from study.planning.sizing import GB, Node

RAY_MEMORY = 0.8 * GB
UNLIMITED = 1000  # nodes, for a group without a cap


def this_machine() -> Node:
    """The cores, visible CUDA devices and memory that this process may use."""
    import torch
    from ray._common.utils import get_system_memory
    from ray._private.utils import get_num_cpus, get_used_memory

    # Ray knows a container's limits, but ignores CPU affinity and counts Apple Silicon as a GPU.
    cpus = max(1, int(get_num_cpus(override_docker_cpu_warning=True)))
    if hasattr(os, "sched_getaffinity"):
        cpus = min(cpus, len(os.sched_getaffinity(0)))
    memory = get_system_memory() - get_used_memory() - RAY_MEMORY
    return Node(cpus=cpus, gpus=torch.cuda.device_count(), memory=memory, driver=True)


def alive_nodes() -> list[Node]:
    import ray

    here = ray.get_runtime_context().get_node_id()
    return [_node(node["Resources"], driver=node["NodeID"] == here) for node in ray.nodes() if node["Alive"]]


def autoscaler_config() -> dict[str, Any]:
    """What an autoscaler such as KubeRay's has told Ray of its groups, in the form of a cluster.yaml."""
    from ray._private.state import state

    groups = getattr(state.get_cluster_config(), "node_group_configs", [])
    caps = (UNLIMITED if group.max_count < 0 else min(group.max_count, UNLIMITED) for group in groups)
    kinds = {g.name: {"resources": dict(g.resources), "max_workers": cap} for g, cap in zip(groups, caps, strict=True)}
    return {"available_node_types": kinds}


def possible_nodes(alive: list[Node], cluster: Mapping[str, Any]) -> list[Node] | None:
    """The nodes at the cluster's full size. None while it expects nodes of which nothing is known yet."""
    kinds = cluster.get("available_node_types", {}).values()
    caps = [(kind.get("resources", {}), kind.get("max_workers", cluster.get("max_workers", 0))) for kind in kinds]
    head, joined = [node for node in alive if node.driver], [node for node in alive if not node.driver]
    if addable := [_node(resources) for resources, cap in caps if resources.get("CPU") for _ in range(cap)]:
        addable = sorted(addable, key=lambda node: -node.gpus)[: cluster.get("max_workers")]
        return head + max(addable, joined, key=lambda nodes: (sum(n.gpus for n in nodes), sum(n.cpus for n in nodes)))
    # The user's own machines are listed without their resources. Those to come are taken to be like one that has.
    expected = sum(cap for resources, cap in caps if "CPU" not in resources) - len(joined)
    known = [Node(cpus=node.cpus, gpus=node.gpus, memory=node.memory) for node in head + joined if node.cpus]
    return None if expected > 0 and not known else alive + known[-1:] * expected


def _node(resources: Mapping[str, float], *, driver: bool = False) -> Node:
    cpus, gpus = int(resources.get("CPU", 0)), int(resources.get("GPU", 0))
    return Node(cpus=cpus, gpus=gpus, memory=resources.get("memory", float("inf")), driver=driver)
