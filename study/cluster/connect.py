"""Where the study runs: in a private Ray on this machine, or on a running cluster."""

import logging
import math
import os
import secrets
import shutil
import site
import socket
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from study.cluster import ray_internals
from study.cluster.nodes import Node, alive_nodes, possible_nodes, this_machine
from study.memory import allocator_settings
from study.stopping import StudyError, interrupt_on_signals, raise_if_interrupted
from trainables.shared.environment import environment
from trainables.shared.errors import InputError

# `ray up` leaves the cluster's config on its head, with each node type's resources filled in.
BOOTSTRAP = "ray_bootstrap_config.yaml"

SHARED_ENVIRONMENT = {
    "RAY_TRAIN_HEALTH_CHECK_INTERVAL_S": "0.5",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # or Tune swallows Ctrl-C and returns as if it had finished
    "TOKENIZERS_PARALLELISM": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",  # or every worker calls the Hub, even for a cached model, and may wait 3 s
    "TORCH_DISABLE_NATIVE_JIT": "1",  # or some products are compiled as they run, and an image may have no compiler
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "1",  # a worker that holds no GPU must see none
}
PRIVATE_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # one machine: bind to loopback
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
    "RAY_TRAIN_ENABLE_PREEMPTION_WATCHER": "0",
    "RAY_worker_niceness": "0",  # at Ray's 15, any other busy program all but stops the study
    # Without a dashboard, nothing reads these.
    "RAY_TRAIN_METRICS_ENABLED": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_task_events_report_interval_ms": "0",
    "AWS_EC2_METADATA_DISABLED": "true",
    "GLOO_SOCKET_IFNAME": "lo" if sys.platform == "linux" else "lo0",
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
}


class Cluster:
    """The Ray that a study uses. Build this before anything imports Ray, which reads its environment at import."""

    def __init__(self, address: str | None) -> None:
        self.bootstrap = Path.home() / BOOTSTRAP
        address = address or os.environ.get("RAY_ADDRESS")
        if not address and (self.bootstrap.exists() or _started_here()):
            address = "auto"
        if address and address.startswith("ray://"):
            raise InputError(f"{address} is a client's address; run the command on a node, as with `ray job submit`")
        self.address = None if address == "local" else address
        self.for_workers = SHARED_ENVIRONMENT | allocator_settings()
        os.environ.update(self.for_workers | ({} if self.address else PRIVATE_ENVIRONMENT))
        # A cluster's processes have the environment of its nodes, and Weights & Biases logs from one of them.
        self.for_workers |= {name: value for name, value in os.environ.items() if name.startswith("WANDB_")}

    @property
    def is_described(self) -> bool:
        """Whether all its machines are known. Of a cluster that `ray up` did not begin, only those that are up are."""
        return not self.address or bool(self._config())

    def _config(self) -> dict[str, Any]:
        return (yaml.safe_load(self.bootstrap.read_bytes()) or {}) if self.bootstrap.exists() else {}

    def nodes(self, wait_minutes: float) -> list[Node]:
        """The machines that the study has, or that the autoscaler can add."""
        if not self.address:
            return [this_machine()]
        self._join()
        for second in range(math.ceil(60 * wait_minutes)):
            nodes = possible_nodes(alive_nodes(), self._config())
            if nodes is not None:
                return nodes
            if second % 60 == 0:
                print("Waiting for the cluster's first worker node, to see what it has.", flush=True)
            time.sleep(1)
        raise StudyError(f"no worker node has joined the cluster in {wait_minutes:g} min (workers.wait_minutes)")

    @contextmanager
    def running(self) -> Iterator[Path]:
        """Starts or joins Ray, and yields a scratch folder."""
        import ray

        from study.cluster.cleanup import clean_up_after_driver

        scratch = Path(tempfile.mkdtemp(prefix="study", dir="/tmp"))  # not TMPDIR: a long path breaks Ray's sockets
        try:
            if self.address:
                self._join()
                clean_up_after_driver(scratch)
            else:
                _start_private(scratch)
            interrupt_on_signals()  # Ray has put its own handler in place
            raise_if_interrupted()
            yield scratch
        finally:
            ray.shutdown()
            if not self.address:
                shutil.rmtree(scratch, ignore_errors=True)

    def _join(self) -> None:
        import ray

        if ray.is_initialized():
            return
        try:
            ray.init(self.address, runtime_env={"env_vars": self.for_workers}, logging_level=logging.ERROR)
        except (OSError, ValueError, ray.exceptions.RayError) as error:
            raise InputError(f"cannot join the Ray cluster at {self.address}: {error}") from error
        interrupt_on_signals()


def _started_here() -> bool:
    """Whether this user has started a cluster on this machine with `ray start`, and it still answers."""
    temporary = os.environ.get("RAY_TMPDIR") or (os.environ.get("TMPDIR") if sys.platform == "linux" else None)
    note = Path(temporary or "/tmp", "ray", "ray_current_cluster")
    try:
        host, _, port = note.read_text().strip().rpartition(":")
        if note.stat().st_uid != os.getuid():
            return False
        socket.create_connection((host.strip("[]"), int(port)), timeout=2).close()
    except (OSError, ValueError):
        return False
    return True


def _start_private(scratch: Path) -> None:
    """Starts a Ray that talks to loopback only, and takes orders from this study alone."""
    machine = this_machine()
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
    # Without this file in its home, Ray asks the clouds' metadata services where it runs.
    (scratch / BOOTSTRAP).write_text("{}")
    workers = {"env_vars": {"HOME": str(Path.home())}}
    with environment(HOME=str(scratch), PYTHONUSERBASE=site.getuserbase()):
        try:
            ray_internals.start_private(
                scratch / "ray",
                num_cpus=machine.cpus,
                num_gpus=machine.gpus,
                include_dashboard=False,
                runtime_env=workers,
            )
        except Exception as error:  # Ray raises a plain one when its start times out
            raise_if_interrupted()
            reason = str(error).strip().partition("\n")[0]
            raise StudyError(
                f"Ray did not start, perhaps since the machine is busy; try again. It said: {reason}"
            ) from error
