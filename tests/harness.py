"""Running the real command, and real clusters of several nodes on loopback."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from study.cluster.connect import BOOTSTRAP, PRIVATE_ENVIRONMENT
from tests.tiny import toy_problems, write_xml

# A loss that a test can hold in the middle of a fit, or that kills its worker.
GATED = """
import ctypes, os, pathlib, sys, time

def gated(scores, grades, fatal=False, hangs=False):
    if sys.argv[0].endswith("default_worker.py"):
        if fatal:
            os.kill(os.getpid(), 9)
        if hangs:
            ctypes.PyDLL(None).sleep(10_000)  # it holds the interpreter's lock
        while os.path.isdir({gate!r}):
            try:
                pathlib.Path({gate!r}, str(os.getpid())).touch()
            except OSError:
                pass
            time.sleep(0.2)
    return -(grades.softmax(0) * scores.log_softmax(0)).sum()
"""

# On a node with this as sitecustomize.py, the CPU passes for a GPU. Its memory is full once for each file in a folder.
PRETENDED_GPU = """
import os, pathlib, sys
if any(word.endswith("default_worker.py") for word in sys.orig_argv):
    import torch, trainables.shared.hardware, trainables.training.optimizers

    def step(optimizer, rate, step=trainables.training.optimizers.AdamW.step):
        for fault in pathlib.Path(__file__).parent.glob("full/*"):
            fault.unlink()
            raise torch.OutOfMemoryError("CUDA out of memory.")
        step(optimizer, rate)

    trainables.shared.hardware.check_gpu, trainables.training.optimizers.AdamW.step = lambda: None, step
    trainables.shared.hardware.device_name = lambda device: "a pretended GPU"
"""

# As ray.cluster_utils adds a node. `ray start` adds none to a Ray that is confined to loopback.
NODE = """
from ray._private import node, parameter
settings = parameter.RayParams(
    gcs_address="127.0.0.1:{port}", node_ip_address="127.0.0.1", num_cpus={cpus}, num_gpus={gpus},
    object_store_memory=10**8, dashboard_agent_listen_port=0, min_worker_port=0, max_worker_port=0,
)
node.Node(settings, shutdown_at_exit=False, spawn_reaper=False)
"""

IDLE = """
import ray
from ray.core.generated.autoscaler_pb2 import GetClusterResourceStateReply
ray.init("auto", logging_level="ERROR")
reply = ray._private.worker.global_worker.gcs_client.get_cluster_resource_state()
state = GetClusterResourceStateReply.FromString(reply).cluster_resource_state
asked = [request for c in state.cluster_resource_constraints for request in c.resource_requests]
assert not [*asked, *state.pending_resource_requests, *state.pending_gang_resource_requests], state
groups = list(ray.util.placement_group_table().values())
assert {group["state"] for group in groups} <= {"REMOVED"}, groups
alive = {actor["ActorClassName"] for actor in ray._private.state.actors().values() if actor["State"] != "DEAD"}
assert alive <= {"_AutoscalingCoordinatorActor"}, alive  # which is Ray's own
assert all(ray.available_resources().get(name) == ray.cluster_resources().get(name) for name in ("CPU", "GPU"))
"""


def wait_for(condition, seconds=600):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def marked(mark):
    """Processes are known by a mark in their environment."""
    return [p for p in psutil.process_iter(["environ"]) if (p.info["environ"] or {}).get("TEST_MARK") == mark]


def kill_marked(mark):
    while processes := marked(mark):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def environment(mark):
    # With a title, a process's environment could not be read.
    return os.environ | {"TEST_MARK": mark, "SPT_NOENV": "1", "PYTHONPATH": str(Path(__file__).parents[1])}


class Study:
    """Runs the command in a folder."""

    def __init__(self, home, backbone):
        self.home, self.folder, self.gate, self.mark = home, home / "my study", home / "gate", secrets.token_hex(8)
        self.environment, self.command = environment(self.mark), [sys.executable, "-m", "study.search"]
        self.settings = ["recipe.precision=fp32", "workers.gpus=0", "workers.cpus=1", "search.folds=2", "final.seeds=2"]
        write_xml(home / "train.xml", toy_problems(40))
        write_xml(home / "test.xml", toy_problems(20, seed=1))
        (home / "gated.py").write_text(GATED.format(gate=str(self.gate)))
        shutil.copytree(backbone, home / "model")

    def start(self, *overrides):
        out = self.folder.relative_to(self.home)
        words = ["--data", "train.xml", "--test", "test.xml", "--out", out, "recipe.backbone=model"]
        return subprocess.Popen(
            [*self.command, *words, *self.settings, *overrides],
            cwd=self.home,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # even if the tests run under nohup
        )

    def run(self, *overrides):
        process = self.start(*overrides)
        out, err = process.communicate(timeout=900)
        return process.returncode, out, err

    def hold(self, process, workers=1):
        """Waits until so many workers stand at the closed gate, each in the middle of a fit."""
        wait_for(lambda: len(list(self.gate.iterdir())) >= workers or process.poll() is not None)
        assert process.poll() is None, process.communicate()

    def release(self):
        self.gate.rename(self.home / secrets.token_hex(4))

    def fits(self):
        return {path.name: path.stat().st_mtime_ns for path in self.folder.glob("fits/*.parquet")}

    def processes(self):
        return marked(self.mark)

    def workers(self, kind="RayTrainWorker"):
        return [p for p in self.processes() if kind in " ".join(p.as_dict(["cmdline"])["cmdline"] or [])]


class LocalCluster:
    """A head without CPUs, started by `ray start`, and nodes that can come and go."""

    def __init__(self):
        self.home = Path(tempfile.mkdtemp(prefix="c", dir="/tmp"))  # a long path breaks Ray's sockets
        (self.home / BOOTSTRAP).write_text("{}")  # or Ray asks the clouds' metadata services where it runs
        self.settings = {"RAY_TMPDIR": str(self.home), "RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        self.settings |= PRIVATE_ENVIRONMENT | {"RAY_ADDRESS": ""}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.marks = []
        head = "start", "--head", f"--port={self.port}", "--num-cpus=0", "--include-dashboard=false"
        ports = "--dashboard-agent-listen-port=0", "--min-worker-port=0", "--max-worker-port=0"
        self._start("-m", "ray.scripts.scripts", *head, *ports, "--object-store-memory=100000000")

    def _start(self, *words, **variables):
        self.marks.append(mark := secrets.token_hex(8))
        with (log := self.home / f"{mark}.log").open("w") as file:
            env = environment(mark) | self.settings | {"HOME": str(self.home)} | variables
            done = subprocess.run([sys.executable, *words], env=env, stdout=file, stderr=file, cwd=self.home)
        assert done.returncode == 0, log.read_text()
        return mark

    def add_node(self, cpus=1, gpus=0, **variables):
        """Returns the node's mark, which `kill_marked` takes to end it without warning."""
        return self._start("-c", NODE.format(port=self.port, cpus=cpus, gpus=gpus), **variables)

    def add_pretended_gpu(self, cpus):
        (self.home / "sitecustomize.py").write_text(PRETENDED_GPU)
        return self.add_node(cpus, gpus=1, PYTHONPATH=f"{self.home}:{Path(__file__).parents[1]}")

    def fill_gpu(self, times):
        (self.home / "full").mkdir(exist_ok=True)
        for number in range(times):
            (self.home / "full" / str(number)).touch()

    def is_idle(self):
        """Nothing holds a resource, or asks for one."""
        env = environment(self.marks[0]) | self.settings
        done = subprocess.run([sys.executable, "-c", IDLE], env=env, capture_output=True, text=True)
        print(done.stderr[-1500:])
        return done.returncode == 0

    def close(self):
        for mark in self.marks:
            kill_marked(mark)
        shutil.rmtree(self.home, ignore_errors=True)
