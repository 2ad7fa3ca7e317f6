"""Sizing workers to the machines that there are, or can be."""

from collections.abc import Sequence
from dataclasses import dataclass

from study.config import schema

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
    """How many trials run at once, how many workers each has, and what each worker holds."""

    count: int
    cpus: int
    gpus: float
    per_fit: int = 1

    def describe(self) -> str:
        """What one trial needs."""
        each = f"{self.cpus} CPU" + (f" and {self.gpus:g} GPU" if self.gpus else "")
        return f"a worker with {each}" if self.per_fit == 1 else f"{self.per_fit} workers with {each} each"


def size_workers(
    nodes: Sequence[Node], asked: schema.Workers, *, parameters: int, trials: int, can_grow: bool = False
) -> Workers:
    """One worker per GPU, or else per core, as far as memory and the trials go. Spare cores become threads.

    On a cluster that `can_grow`, the user may ask for more trials at once than there is room for yet.
    """
    gpus = asked.gpus if asked.gpus is not None else float(any(node.gpus for node in nodes))
    cpus, per_fit = asked.cpus or 1, asked.per_fit
    # Weights, gradients and AdamW's moments take 16 bytes a parameter, and activations about half as much again.
    memory = 0.4 * GB + parameters * (8 if gpus else 24)

    def seats(node: Node, cpus: int) -> int:
        return min(node.cpus // cpus, node.gpus * int(1 / gpus + 1e-9) if gpus else node.cpus)

    def room(node: Node) -> int:
        return int(min(seats(node, cpus), max(1, node.memory / (memory + node.driver * HELPER_MEMORY))))

    capacity = sum(seats(node, cpus) for node in nodes) // per_fit
    if capacity < (1 if can_grow else asked.count or 1):
        have = f"{sum(node.cpus for node in nodes)} cores and {sum(node.gpus for node in nodes)} GPUs"
        wanted = {"count": asked.count or 1, "per_fit": per_fit, "cpus": cpus, "gpus": gpus}
        raise ValueError(f"{have} cannot hold {', '.join(f'workers.{key}={value:g}' for key, value in wanted.items())}")
    helpers = min((node.memory / HELPER_MEMORY for node in nodes if node.driver), default=capacity)
    count = asked.count or int(max(1, min(sum(map(room, nodes)) // per_fit, helpers, trials)))
    if not gpus and not asked.cpus:
        while sum(seats(node, cpus + 1) for node in nodes) >= count * per_fit:
            cpus += 1
    return Workers(count=count, cpus=cpus, gpus=gpus, per_fit=per_fit)
