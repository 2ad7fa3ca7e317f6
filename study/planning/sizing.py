"""Sizing workers to the machines that there are, or can be."""

from collections.abc import Sequence
from dataclasses import dataclass

from study.cluster.nodes import GB, Node
from study.config.schema import Workers
from trainables.errors import InputError

HELPER_MEMORY = 1 * GB  # a running trial's Tune and Train processes, on the driver's node


@dataclass(frozen=True, kw_only=True)
class Allocation:
    """How many trials run at once, how many workers each has, and what each worker holds."""

    count: int
    cpus: int
    gpus: float
    per_fit: int = 1

    def describe(self) -> str:
        """What one trial needs."""
        each = f"{self.cpus} CPU and {self.gpus:g} GPU" if self.gpus else f"{self.cpus} CPU"
        return f"a worker with {each}" if self.per_fit == 1 else f"{self.per_fit} workers with {each} each"


def size_workers(
    nodes: Sequence[Node], asked: Workers, *, parameters: int, trials: int, can_grow: bool = False
) -> Allocation:
    """One worker per GPU, or else per core, as far as memory and the trials go. Spare cores become threads.

    On a cluster that `can_grow`, the user may ask for more trials at once than there is room for yet.
    """
    gpus = asked.gpus if asked.gpus is not None else float(any(node.gpus for node in nodes))
    cpus = asked.cpus or 1

    def most_trials(cpus: int) -> int:
        return sum(_workers_on(node, cpus, gpus) for node in nodes) // asked.per_fit

    if most_trials(cpus) < (1 if can_grow else asked.count or 1):
        have = f"{sum(node.cpus for node in nodes)} cores and {sum(node.gpus for node in nodes)} GPUs"
        wanted = {"count": asked.count or 1, "per_fit": asked.per_fit, "cpus": cpus, "gpus": gpus}
        raise InputError(f"{have} cannot hold {', '.join(f'workers.{key}={value:g}' for key, value in wanted.items())}")

    # Weights, gradients and AdamW's moments take 16 bytes a parameter, and activations about half as much again.
    memory = 0.4 * GB + parameters * (8 if gpus else 24)
    workers = sum(int(min(_workers_on(node, cpus, gpus), _room_in_memory(node, memory))) for node in nodes)
    helpers = min((node.memory / HELPER_MEMORY for node in nodes if node.driver), default=trials)
    count = asked.count or int(max(1, min(workers // asked.per_fit, helpers, trials)))
    if not gpus and not asked.cpus:
        while most_trials(cpus + 1) >= count:
            cpus += 1
    return Allocation(count=count, cpus=cpus, gpus=gpus, per_fit=asked.per_fit)


def _workers_on(node: Node, cpus: int, gpus: float) -> int:
    """How many workers of this size a node's cores and GPUs can hold."""
    if not gpus:
        return node.cpus // cpus
    per_gpu = int(1 / gpus + 1e-9)  # no share spans two devices
    return min(node.cpus // cpus, node.gpus * per_gpu)


def _room_in_memory(node: Node, each: float) -> float:
    """How many workers a node's memory can hold. One is always worth a try."""
    if node.driver:
        each += HELPER_MEMORY
    return max(1, node.memory / each)
