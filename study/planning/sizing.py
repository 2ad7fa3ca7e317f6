"""Sizing workers to the machines that there are, or can be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from study.cluster.nodes import GB, Node
from study.config.schema import Workers
from trainables.shared.errors import InputError

HELPER_MEMORY = 1 * GB  # a running trial's Tune and Train processes, on the driver's node
# A small fit leaves a GPU idle while its host prepares the next step, so trials share one, as far as these allow.
MOST_PER_GPU = 8
CORES_PER_TRIAL = 2  # for its worker, and for its helpers or the next trial's start
UNKNOWN_GPU = 15 * GB  # the memory to assume of one that cannot be asked, as the smallest in today's clouds has
MAY_GROW = (
    "Only the nodes that are up were counted. If the cluster can grow, as KubeRay's can, say what to ask it for, "
    "such as workers.gpus=1 workers.count=4."
)


class Footprint(NamedTuple):
    """How much memory a fit takes."""

    parameters: int
    activations: float = 0.0  # bytes, in one step
    trains_all: bool = True  # or only adapters, which need next to no gradients and moments

    @property
    def on_a_gpu(self) -> float:
        """CUDA's own, and 4 bytes a weight, 2 for its copy in bf16, and 12 for its gradient and AdamW's moments."""
        return 1.0 * GB + self.parameters * (18 if self.trains_all else 6) + self.activations

    def on_the_host(self, *, with_gpu: bool) -> float:
        """On a CPU, activations take about 8 bytes a parameter. So does handing a model over."""
        on_a_cpu = 24 if self.trains_all else 12
        return 0.4 * GB + self.parameters * (8 if with_gpu else on_a_cpu)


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

    def with_larger_share(self, doublings: int) -> "Allocation":
        return replace(self, gpus=min(1.0, self.gpus * 2**doublings))

    def describe(self) -> str:
        """What one trial needs."""
        each = f"{self.cpus} CPU and {self.gpus:g} GPU" if self.gpus else f"{self.cpus} CPU"
        return f"a worker with {each}" if self.per_fit == 1 else f"{self.per_fit} workers with {each} each"


def size_workers(
    nodes: Sequence[Node], asked: Workers, *, footprint: Footprint, trials: int, can_grow: bool = False
) -> Allocation:
    """Up to eight workers per GPU, or else one per core, as memory and the trials allow. Spare cores become threads.

    On a cluster that `can_grow`, the user's `gpus` and `count` are trusted, whatever nodes there are yet.
    """
    allocate = partial(_allocate, nodes, asked, footprint=footprint, trials=trials, can_grow=can_grow)
    gpus = sum(node.gpus for node in nodes)
    if asked.gpus is not None or not gpus:
        return allocate(gpus=asked.gpus or 0.0)
    if asked.per_fit > 1:
        return allocate(gpus=1.0)
    room = min(_trials_per_gpu(node, asked.cpus or CORES_PER_TRIAL, footprint) for node in nodes if node.gpus)
    # No smaller a share than it takes, or Ray could put two on one GPU while another idles.
    at_once = asked.count or allocate(gpus=_share(room)).count
    return allocate(gpus=_share(min(room, math.ceil(at_once / gpus))))


def _trials_per_gpu(node: Node, cores: int, footprint: Footprint) -> int:
    memory = node.gpu_memory if math.isfinite(node.gpu_memory) else UNKNOWN_GPU
    return int(max(1, min(MOST_PER_GPU, node.cpus / node.gpus / cores, memory / footprint.on_a_gpu)))


def _share(trials: int) -> float:
    """A GPU's share for each of so many. Ray counts in ten-thousandths."""
    return math.floor(10_000 / trials) / 10_000


def _allocate(
    nodes: Sequence[Node], asked: Workers, *, gpus: float, footprint: Footprint, trials: int, can_grow: bool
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

    memory = footprint.on_the_host(with_gpu=gpus > 0)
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
