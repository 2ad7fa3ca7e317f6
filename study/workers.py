"""Sizing workers to the machines that there are, or can be."""

from collections.abc import Sequence
from dataclasses import dataclass

from study import config

GB = 2**30
HELPER_MEMORY = 1 * GB  # a running trial's Tune and Train processes, on the driver's node


@dataclass(frozen=True, kw_only=True)
class Node:
    """`memory` is what is free for the study, in bytes."""

    cpus: int
    gpus: int = 0
    memory: float = float("inf")
    driver: bool = False


@dataclass(frozen=True, kw_only=True)
class Workers:
    """How many trials run at once, and what each one's worker holds."""

    count: int
    cpus: int
    gpus: float


def size_workers(nodes: Sequence[Node], asked: config.Workers, *, parameters: int, trials: int) -> Workers:
    """One worker per GPU, or else per core, as far as memory and the trials go. Spare cores become threads."""
    gpus = asked.gpus if asked.gpus is not None else float(any(node.gpus for node in nodes))
    cpus = asked.cpus or 1
    # Weights, gradients and AdamW's moments take 16 bytes a parameter, and activations about half as much again.
    memory = 0.4 * GB + parameters * (8 if gpus else 24)

    def seats(node: Node, cpus: int) -> int:
        return min(node.cpus // cpus, node.gpus * int(1 / gpus + 1e-9) if gpus else node.cpus)

    def room(node: Node) -> int:
        return int(min(seats(node, cpus), max(1, node.memory / (memory + node.driver * HELPER_MEMORY))))

    capacity = sum(seats(node, cpus) for node in nodes)
    if capacity < (asked.count or 1):
        have = f"{sum(node.cpus for node in nodes)} cores and {sum(node.gpus for node in nodes)} GPUs"
        raise ValueError(
            f"{have} cannot hold workers.count={asked.count or 1} with workers.cpus={cpus} and workers.gpus={gpus:g}"
        )
    helpers = min((max(1, node.memory / HELPER_MEMORY) for node in nodes if node.driver), default=capacity)
    count = asked.count or int(min(sum(map(room, nodes)), helpers, max(1, trials)))
    if not gpus and not asked.cpus:
        while sum(seats(node, cpus + 1) for node in nodes) >= count:
            cpus += 1
    return Workers(count=count, cpus=cpus, gpus=gpus)
