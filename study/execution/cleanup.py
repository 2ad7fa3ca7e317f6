"""An actor that outlives the driver on a cluster, however that ends, and lets go of what the study left behind.

A trainer that is cut short while it waits leaves its placement group pending and its request with the autoscaler, which
would go on buying nodes.
"""

import contextlib
import shutil
import time
from pathlib import Path

import ray
from ray.util.placement_group import PlacementGroup
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

SWEEPS = 5  # a second apart, since the job's actors take a moment to go


def note_request(scratch: Path, run: str) -> None:
    (scratch / f"request-{run}").touch()


def remove_group(name: str) -> None:
    ray.util.remove_placement_group(PlacementGroup(ray.PlacementGroupID.from_hex(name)))


def hire_janitor(scratch: Path) -> None:
    """It deletes `scratch` too."""
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    janitor = ray.remote(Janitor).options(num_cpus=0, lifetime="detached", scheduling_strategy=here).remote()
    ray.get(janitor.start.remote(scratch))


class Janitor:
    def start(self, scratch: Path) -> None:
        """The actor calls itself, since a call of the driver's would end with the driver."""
        ray.get_runtime_context().current_actor.watch.remote(scratch)

    def watch(self, scratch: Path) -> None:
        job = ray.get_runtime_context().get_job_id()
        while not any(own["JobID"] == job and own["IsDead"] for own in ray._private.state.jobs()):
            time.sleep(1)
        for _ in range(SWEEPS):
            for name, group in ray.util.placement_group_table().items():
                if name.endswith(job) and group["state"] != "REMOVED":  # an id ends with its job's
                    remove_group(name)
            with contextlib.suppress(ValueError):  # no trainer has asked for anything
                coordinator = ray.get_actor("AutoscalingCoordinator", namespace="AutoscalingCoordinator")
                runs = (path.name.removeprefix("request-") for path in scratch.glob("request-*"))
                ray.get([coordinator.cancel_request.remote(requester_id=f"train-{run}") for run in runs])
            time.sleep(1)
        shutil.rmtree(scratch, ignore_errors=True)
        ray.actor.exit_actor()
