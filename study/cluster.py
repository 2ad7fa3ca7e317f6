"""Where the study runs: in a private Ray on this machine, or on a running cluster."""

import logging
import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import yaml

from study.stopping import interrupt_on_signals
from study.workers import GB, Node

# `ray up` leaves the cluster's config on its head, with each node type's resources filled in.
BOOTSTRAP = "ray_bootstrap_config.yaml"
RAY_MEMORY = 0.8 * GB

SHARED_ENVIRONMENT = {
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # or Tune swallows Ctrl-C and returns as if it had finished
    "TOKENIZERS_PARALLELISM": "false",
    # glibc would hand every step's large tensors back to the system, and fault them in again.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(4 * GB),
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "1",  # a worker that holds no GPU must see none
}
PRIVATE_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # one machine: bind to loopback
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
    # Without a dashboard, nothing reads these.
    "RAY_TRAIN_METRICS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "AWS_EC2_METADATA_DISABLED": "true",
}


class Cluster:
    """Build this before anything imports Ray, which reads the loopback setting at import."""

    def __init__(self, address: str | None) -> None:
        self.bootstrap = Path.home() / BOOTSTRAP
        address = address or os.environ.get("RAY_ADDRESS") or ("auto" if self.bootstrap.exists() else None)
        self.address = None if address == "local" else address
        os.environ.update(SHARED_ENVIRONMENT if self.address else SHARED_ENVIRONMENT | PRIVATE_ENVIRONMENT)

    def nodes(self) -> list[Node]:
        """The machines that the study has, or that the autoscaler can add."""
        if not self.address:
            return [this_machine()]
        import ray

        self._join()
        here = ray.get_runtime_context().get_node_id()
        alive = [_node(node["Resources"], driver=node["NodeID"] == here) for node in ray.nodes() if node["Alive"]]
        addable = addable_nodes(yaml.safe_load(self.bootstrap.read_bytes()) or {}) if self.bootstrap.exists() else []
        return [node for node in alive if node.driver] + addable if addable else alive

    @contextmanager
    def running(self) -> Iterator[Path]:
        """Starts or joins Ray, and yields a scratch folder."""
        import ray

        # Not TMPDIR: a long path breaks Ray's sockets.
        with tempfile.TemporaryDirectory(prefix="study", dir="/tmp", ignore_cleanup_errors=True) as scratch:
            try:
                if self.address:
                    self._join()
                else:
                    _start_private(Path(scratch))
                interrupt_on_signals()  # Ray has put its own handler in place
                yield Path(scratch)
            finally:
                ray.shutdown()

    def _join(self) -> None:
        import ray

        if ray.is_initialized():
            return
        try:
            ray.init(self.address, runtime_env={"env_vars": SHARED_ENVIRONMENT}, logging_level=logging.ERROR)
        except (OSError, ValueError, ray.exceptions.RayError) as error:
            raise ValueError(f"cannot join the Ray cluster at {self.address}: {error}") from error


def this_machine() -> Node:
    """The cores, visible CUDA devices and memory that this process may use."""
    import torch
    from ray._common.utils import get_system_memory
    from ray._private.utils import get_num_cpus, get_used_memory

    # Ray knows a container's limits, but ignores CPU affinity and counts Apple Silicon as a GPU.
    cpus = max(1, int(get_num_cpus(override_docker_cpu_warning=True)))
    if hasattr(os, "sched_getaffinity"):
        cpus = min(cpus, len(os.sched_getaffinity(0)))
    memory = get_system_memory() - get_used_memory() - RAY_MEMORY
    return Node(cpus=cpus, gpus=torch.cuda.device_count(), memory=memory, driver=True)


def addable_nodes(cluster: dict[str, Any]) -> list[Node]:
    """The most worker nodes that a cluster's config allows, GPU nodes first."""
    nodes = [
        _node(kind["resources"])
        for name, kind in cluster.get("available_node_types", {}).items()
        if name != cluster.get("head_node_type") and kind.get("resources", {}).get("CPU")
        for _ in range(kind.get("max_workers", cluster.get("max_workers", 0)))
    ]
    return sorted(nodes, key=lambda node: -node.gpus)[: cluster.get("max_workers")]


def _node(resources: dict[str, float], *, driver: bool = False) -> Node:
    cpus, gpus = int(resources.get("CPU", 0)), int(resources.get("GPU", 0))
    return Node(cpus=cpus, gpus=gpus, memory=resources.get("memory", float("inf")), driver=driver)


def _start_private(scratch: Path) -> None:
    import ray

    machine = this_machine()
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    # Without this file in its home, Ray asks the clouds' metadata services where it runs.
    (scratch / BOOTSTRAP).write_text("{}")
    workers = {"env_vars": {"HOME": str(Path.home())}}
    with mock.patch.dict(os.environ, HOME=str(scratch), PYTHONUSERBASE=site.getuserbase()):
        ray.init(
            address="local",
            num_cpus=machine.cpus,
            num_gpus=machine.gpus,
            include_dashboard=False,
            runtime_env=workers,
            _temp_dir=str(scratch / "ray"),
        )
