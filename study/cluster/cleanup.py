"""Letting go of what a trial or a study holds on the cluster, however it ends.

A trainer that is cut short while it waits leaves its placement group pending and its request with the autoscaler, which
would go on buying nodes.
"""

import shutil
import time
from pathlib import Path
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from study.cluster import ray_internals

SWEEPS = 5  # a second apart, since the job's actors take a moment to go


def holds_cores() -> bool:
    """Whether any of this study's workers has been given its place."""
    groups = _placement_groups(ray.get_runtime_context().get_job_id()).values()
    placed = [bundle for group in groups if group["state"] == "CREATED" for bundle in group["bundles"].values()]
    return any(bundle.get("CPU") for bundle in placed)


def _placement_groups(job: str) -> dict[str, Any]:
    """A job's groups, by their ids, each of which ends with the job's."""
    return {group: about for group, about in ray.util.placement_group_table().items() if group.endswith(job)}


def note_request(scratch: Path, run: str) -> None:
    """Notes that a Train run may ask the autoscaler for nodes."""
    (scratch / f"request-{run}").touch()


def clean_up_after_driver(scratch: Path) -> None:
    """Starts an actor that outlives the driver, lets go of all that the study held, and deletes `scratch`."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    cleaner = ray.remote(Cleaner).options(num_cpus=0, lifetime="detached", scheduling_strategy=here).remote()
    ray.get(cleaner.start.remote(scratch))


class Cleaner:
    def start(self, scratch: Path) -> None:
        """Begins to watch. The actor calls itself, since a call of the driver's would end with the driver."""
        ray.get_runtime_context().current_actor.watch.remote(scratch)

    def watch(self, scratch: Path) -> None:
        job = ray.get_runtime_context().get_job_id()
        while not ray_internals.has_ended(job):
            time.sleep(1)
        for _ in range(SWEEPS):
            for group, about in _placement_groups(job).items():
                if about["state"] != "REMOVED":
                    ray_internals.remove_placement_group(group)
            ray_internals.cancel_node_requests(path.name.removeprefix("request-") for path in scratch.glob("request-*"))
            time.sleep(1)
        shutil.rmtree(scratch, ignore_errors=True)
        ray.actor.exit_actor()
