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
    hands_over: bool = True  # it sends its weights to the driver
    averaged: bool = True  # where they join a running mean

    @property
    def on_a_gpu(self) -> float:
        """CUDA's own, and 4 bytes a weight, 2 for its copy in bf16, and 12 for its gradient and AdamW's moments."""
        return 1.0 * GB + self.parameters * (18 if self.trains_all else 6) + self.activations

    def on_the_host(self, *, with_gpu: bool) -> float:
        """The larger of two peaks, in bytes a parameter. A model is held in fp32, and so is each copy of it.

        Training on a CPU takes about 8 for activations. Handing over makes a file, a message, and that message's copy
        in Ray's object store.
        """
        training = 4 if with_gpu else 24 if self.trains_all else 12
        return 0.4 * GB + max(self.parameters * training, self._handing_over(with_gpu))

    def with_the_driver(self, *, with_gpu: bool) -> float:
        """On the driver's node, which takes the weights in while the worker still holds them."""
        return max(self.on_the_host(with_gpu=with_gpu), self._handing_over(with_gpu) + self.on_the_driver)

    @property
    def on_the_driver(self) -> float:
        """The file that it is sent, and for a running mean the old file, the tensors of both, and the new file."""
        return HELPER_MEMORY + self.hands_over * self.parameters * (20 if self.averaged else 4)

    def _handing_over(self, with_gpu: bool) -> float:
        return self.hands_over * self.parameters * (12 if with_gpu else 16)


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


def check_memory(nodes: Sequence[Node], workers: Allocation, footprint: Footprint) -> None:
    """Refuses a model that would kill its worker or the driver, perhaps only in the finals, after the whole search."""
    with_gpu = workers.gpus > 0
    for node in nodes:
        if node.driver and footprint.on_the_driver > node.total_memory:
            raise _too_large(footprint, footprint.on_the_driver, node, "the driver")
    shortfalls = []
    hosts = [node for node in nodes if _workers_on(node, workers.cpus, workers.gpus)]
    for node in sorted(hosts, key=lambda node: node.total_memory):
        need = (footprint.with_the_driver if node.driver else footprint.on_the_host)(with_gpu=with_gpu)
        if need <= node.total_memory:
            return
        shortfalls.append(_too_large(footprint, need, node, "a worker"))
    if shortfalls:
        raise shortfalls[-1]


def _too_large(footprint: Footprint, need: float, node: Node, whose: str) -> InputError:
    remedies = "a machine with more memory, or a smaller backbone"
    if node.driver and footprint.averaged:
        remedies += "; final.average=false needs less"
    return InputError(
        f"a model of {footprint.parameters / 1e6:,.0f} million parameters needs about {need / GB:.0f} GB of RAM on "
        f"the machine of {whose}, which has {node.total_memory / GB:.0f} GB. Use {remedies}."
    )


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
