"""All that we use of Ray beyond its public API. tests/study/cluster/test_ray_internals.py checks each assumption.

Ray is imported late, since it reads its environment at import.
"""

import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

# Each costs a process a trial. No Ray Data is used, and without a dashboard the cleaner never ends.
IDLE_CALLBACKS = ("DatasetsCallback", "PlacementGroupCleanerCallback")
COORDINATOR = "AutoscalingCoordinator"  # the name and the namespace of the actor that asks for nodes
OUT_OF_MEMORY = "low on memory"  # in the message about a worker that Ray ended itself


def count_cpus() -> int:
    """The machine's cores, within a container's limit."""
    from ray._private.utils import get_num_cpus

    return int(get_num_cpus(override_docker_cpu_warning=True))


def total_memory() -> int:
    """The machine's memory in bytes, within a container's limit."""
    from ray._common.utils import get_system_memory

    return int(get_system_memory())


def free_memory() -> int:
    from ray._private.utils import get_used_memory

    return total_memory() - int(get_used_memory())


def start_private(folder: Path, **options: Any) -> None:
    """Starts a new Ray that keeps its files in the folder."""
    import ray

    ray.init(address="local", _temp_dir=str(folder), **options)


def has_ended(job: str) -> bool:
    from ray._private.state import jobs

    return any(entry["JobID"] == job and entry["IsDead"] for entry in jobs())


def remove_placement_group(group: str) -> None:
    """Removes a group of which only the id is known."""
    import ray
    from ray.util.placement_group import PlacementGroup

    ray.util.remove_placement_group(PlacementGroup(ray.PlacementGroupID.from_hex(group)))


def cancel_node_requests(runs: Iterable[str]) -> None:
    """Withdraws what these Train runs have asked of the autoscaler."""
    import ray

    with contextlib.suppress(ValueError):  # there is no such actor until a trainer asks for something
        coordinator = ray.get_actor(COORDINATOR, namespace=COORDINATOR)
        ray.get([coordinator.cancel_request.remote(requester_id=f"train-{run}") for run in runs])


def trainer_class(*, process_group: bool) -> Any:
    """Train's trainer without its idle callbacks. Without a process group, no helper process imports torch."""
    if process_group:
        from ray.train.torch import TorchTrainer as Base
    else:
        from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer as Base

    class Trainer(Base):
        def _create_default_callbacks(self) -> list[Any]:
            callbacks = super()._create_default_callbacks()
            return [callback for callback in callbacks if type(callback).__name__ not in IDLE_CALLBACKS]

    return Trainer


def run_id(trainer: Any) -> str:
    return str(trainer.train_run_context.run_id)


def controller_error(failure: Exception) -> Exception | None:
    """What Train's controller raised, if that is why a run failed."""
    return getattr(failure, "controller_failure", None)


def worker_errors(failure: Exception) -> list[Exception]:
    """What the workers of a failed run raised, or what became of them."""
    return list(getattr(failure, "worker_failures", {}).values())


def has_lost_a_worker(failure: Exception) -> bool:
    """Whether a worker's process died, as opposed to raising an error."""
    return any(getattr(error, "health_check_failure", None) for error in worker_errors(failure))


def ran_out_of_memory(failure: Exception) -> bool:
    """Whether Ray ended a worker because its node was short of memory. Only the message tells."""
    return OUT_OF_MEMORY in str(failure)
