"""Sizing workers to the machines that there are, or can be."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from study.cluster.nodes import GB, Node
from study.config.schema import Workers
from trainables.errors import InputError

HELPER_MEMORY = 1 * GB  # a running trial's Tune and Train processes, on the driver's node
# On a GPU, a trial of a small model takes about as long to start as to run, so two share one that has the memory.
SMALL_MODEL = 200_000_000  # parameters
ROOMY_GPU = 12e9  # bytes
MAY_GROW = (
    "Only the nodes that are up were counted. If the cluster can grow, as KubeRay's can, say what to ask it for, "
    "such as workers.gpus=1 workers.count=4."
)


@dataclass(frozen=True, kw_only=True)
class Allocation:
    """How many trials run at once, how many workers each has, and what each worker holds."""

    count: int
    cpus: int
    gpus: float
    per_fit: int = 1

    @property
    def trials_per_gpu(self) -> int:
        """How many trials share a GPU, if they use any."""
        return min(self.count, _shares(self.gpus)) if self.gpus else 0

    def describe(self) -> str:
        """What one trial needs."""
        each = f"{self.cpus} CPU and {self.gpus:g} GPU" if self.gpus else f"{self.cpus} CPU"
        return f"a worker with {each}" if self.per_fit == 1 else f"{self.per_fit} workers with {each} each"


def size_workers(
    nodes: Sequence[Node], asked: Workers, *, parameters: int, trials: int, can_grow: bool = False
) -> Allocation:
    """One or two workers per GPU, or else one per core, as far as memory and the trials go. Spare cores become threads.

    On a cluster that `can_grow`, the user's `gpus` and `count` are trusted, whatever nodes there are yet.
    """
    allocate = partial(_allocate, nodes, asked, parameters=parameters, trials=trials, can_grow=can_grow)
    gpus = sum(node.gpus for node in nodes)
    if asked.gpus is not None or not gpus:
        return allocate(gpus=asked.gpus or 0.0)
    are_roomy = all(node.gpu_memory >= ROOMY_GPU for node in nodes if node.gpus)
    if parameters < SMALL_MODEL and are_roomy and asked.per_fit == 1:
        shared = allocate(gpus=0.5)
        if shared.count > gpus:  # or Ray could put two on one GPU while another idles
            return shared
    return allocate(gpus=1.0)


def _allocate(
    nodes: Sequence[Node], asked: Workers, *, gpus: float, parameters: int, trials: int, can_grow: bool
) -> Allocation:
    cpus = asked.cpus or 1

    def most_trials(cpus: int) -> int:
        return sum(_workers_on(node, cpus, gpus) for node in nodes) // asked.per_fit

    is_trusted = can_grow and (asked.gpus is not None or asked.count is not None)
    if most_trials(cpus) < (asked.count or 1) and not is_trusted:
        have = f"{sum(node.cpus for node in nodes)} cores and {sum(node.gpus for node in nodes)} GPUs"
        wanted = {"count": asked.count or 1, "per_fit": asked.per_fit, "cpus": cpus, "gpus": gpus}
        keys = ", ".join(f"workers.{key}={value:g}" for key, value in wanted.items())
        raise InputError(f"{have} cannot hold {keys}. {MAY_GROW}" if can_grow else f"{have} cannot hold {keys}")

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
    return min(node.cpus // cpus, node.gpus * _shares(gpus))


def _shares(gpus: float) -> int:
    """How many shares of this size a GPU has. None spans two devices."""
    return int(1 / gpus + 1e-9)


def _room_in_memory(node: Node, each: float) -> float:
    """How many workers a node's memory can hold. One is always worth a try."""
    if node.driver:
        each += HELPER_MEMORY
    return max(1, node.memory / each)
