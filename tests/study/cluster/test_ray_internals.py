"""What we assume of Ray's private parts, so that an upgrade which changes one fails here, by name."""

import inspect
import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
import ray.train
from ray.train.v2._internal.exceptions import WorkerHealthCheckFailedError

from study.cluster import ray_internals
from tests.harness import environment, kill_marked

# One private Ray answers all that only a running one can.
ON_A_RUNNING_RAY = """
import json
import os
from study.cluster import ray_internals
from study.cluster.connect import Cluster

with Cluster("local").running() as scratch:
    import ray.train
    from ray.data._internal.cluster_autoscaler import default_autoscaling_coordinator as autoscaling

    group = ray.util.placement_group([{"CPU": 1}])
    ray_internals.remove_placement_group(group.id.hex())
    ray_internals.cancel_node_requests(["before there is a coordinator"])
    coordinator = autoscaling.get_or_create_autoscaling_coordinator()
    ray_internals.cancel_node_requests(["never made"])
    trainer = ray_internals.trainer_class(process_group=False)(print)
    stock = type(trainer).__base__._create_default_callbacks(trainer)
    job = ray.get_runtime_context().get_job_id()
    print(json.dumps({
        "has its folder": (scratch / "ray" / "session_latest").is_dir(),
        "group": ray.util.placement_group_table(group)["state"],
        "group's id ends with its job's": group.id.hex().endswith(job),
        "worker's extra niceness": ray.get(ray.remote(lambda: os.nice(0)).remote()) - os.nice(0),
        "has ended": ray_internals.has_ended(job),
        "job is listed": job in [entry["JobID"] for entry in ray._private.state.jobs() if "IsDead" in entry],
        "coordinator": ray.get_actor(ray_internals.COORDINATOR, namespace=ray_internals.COORDINATOR) == coordinator,
        "run": ray_internals.run_id(trainer),
        "stock callbacks": [type(callback).__name__ for callback in stock],
        "our callbacks": [type(callback).__name__ for callback in trainer._create_default_callbacks()],
    }))
"""


@pytest.fixture(scope="module")
def found():
    mark = f"internals-{os.getpid()}"
    done = subprocess.run(
        [sys.executable, "-c", ON_A_RUNNING_RAY], env=environment(mark), capture_output=True, text=True
    )
    kill_marked(mark)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_machines_cores_and_memory():
    assert 1 <= ray_internals.count_cpus() <= os.cpu_count()
    assert 0 < ray_internals.free_memory() < psutil.virtual_memory().total


def test_a_private_rays_workers_have_the_priority_of_the_command(found):
    assert found["worker's extra niceness"] == 0


def test_a_private_ray_keeps_its_files_where_it_is_told(found):
    assert found["has its folder"]


def test_a_placement_group_is_removed_by_its_id(found):
    assert (found["group"], found["group's id ends with its job's"]) == ("REMOVED", True)


def test_a_running_job_is_listed_and_has_not_ended(found):
    assert (found["job is listed"], found["has ended"]) == (True, False)


def test_a_runs_request_for_nodes_goes_by_its_id(found):
    policies = Path(find_spec("ray.train.v2._internal.execution.scaling_policy").origin).parent
    assert any('f"train-{' in path.read_text() for path in policies.glob("*.py"))
    assert found["coordinator"]
    assert found["run"].isalnum()


def test_the_trainer_leaves_out_the_idle_callbacks_and_no_others(found):
    assert set(found["stock callbacks"]) - set(found["our callbacks"]) == set(ray_internals.IDLE_CALLBACKS)


def test_a_failure_tells_its_cause():
    cause = OSError("full")
    assert ray_internals.controller_error(ray.train.ControllerError(cause)) is cause
    raised = ray.train.WorkerGroupError("", {0: cause})
    assert (ray_internals.worker_errors(raised), ray_internals.has_lost_a_worker(raised)) == ([cause], False)
    died = WorkerHealthCheckFailedError("", failure=ray.exceptions.ActorDiedError())
    assert ray_internals.has_lost_a_worker(ray.train.WorkerGroupError("", {0: died}))


def test_the_raylet_words_a_lack_of_memory_as_we_expect():
    raylet = Path(inspect.getfile(ray)).parent / "core" / "src" / "ray" / "raylet" / "raylet"
    assert ray_internals.OUT_OF_MEMORY.encode() in raylet.read_bytes()
