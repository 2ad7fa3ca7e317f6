import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import pytest
import torch
from safetensors.torch import load_file

from study import stopping
from study.cluster.connect import Cluster
from study.memory import allocator_settings
from study.stopping import StudyError
from trainables.shared.environment import environment


@pytest.mark.parametrize("only_bin", [False, True])
def test_a_cached_backbone_is_loaded_without_a_word_to_the_hub(tmp_path, bert, only_bin):
    cached, commit = tmp_path / "hub" / "models--owner--bert", "a" * 40
    shutil.copytree(bert, cached / "snapshots" / commit)
    if only_bin:
        weights = cached / "snapshots" / commit / "model.safetensors"
        torch.save(load_file(weights), weights.with_name("pytorch_model.bin"))
        weights.unlink()
        (cached / ".no_exist" / commit).mkdir(parents=True)
        for absent in ("model.safetensors", "model.safetensors.index.json"):
            (cached / ".no_exist" / commit / absent).touch()
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(commit)
    command = [sys.executable, "-m", "study.search", "--config", "sample", "--dry-run", "recipe.backbone=owner/bert"]
    switches = ("HF_", "DISABLE_TELEMETRY", "DO_NOT_TRACK")
    online = {name: value for name, value in os.environ.items() if not name.startswith(switches)}

    with socket.create_server(("127.0.0.1", 0)) as hub:
        to_our_hub = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
        subprocess.run([*command, "--out", tmp_path / "study"], env=online | to_our_hub, check=True, timeout=120)
        hub.setblocking(False)
        with pytest.raises(BlockingIOError):  # nobody has called
            hub.accept()


def test_the_users_own_glibc_tunables_are_kept():
    code = "import os; from study.cluster.connect import Cluster; Cluster('local'); print(os.environ['GLIBC_TUNABLES'])"
    own = "glibc.rtld.optional_static_tls=4096"
    tunables = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"GLIBC_TUNABLES": own}, text=True
    )
    *ours, last = tunables.strip().split(":")
    assert ("glibc.malloc.tcache_count=0" in ours, last) == (True, own)


def test_the_users_own_allocator_settings_are_kept(monkeypatch):
    monkeypatch.setenv("MALLOC_MMAP_MAX_", "7")
    assert allocator_settings()["MALLOC_MMAP_MAX_"] == "7"


def test_an_interrupt_that_ray_swallows_as_it_starts_still_ends_the_study(monkeypatch):
    def start(*_, **__):
        with suppress(KeyboardInterrupt):
            stopping._interrupt(signal.SIGINT, None)

    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(stopping, "_last_signal", None)
    monkeypatch.setattr("study.cluster.ray_internals.start_private", start)
    with environment(), pytest.raises(KeyboardInterrupt), Cluster("local").running():
        pass


def test_a_start_that_times_out_is_one_message(monkeypatch):
    def start(*_, **__):
        raise Exception("The current node timed out during startup.\nMore.")

    monkeypatch.setattr("study.cluster.ray_internals.start_private", start)
    with environment(), pytest.raises(StudyError, match=r"did not start.*startup\.$"), Cluster("local").running():
        pass


@pytest.mark.cluster
def test_wandb_gets_the_users_settings_on_a_cluster_that_began_without_them(study, cluster):
    cluster.add_node()
    study.environment |= {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", "WANDB_TAGS": "tag-of-mine"}
    status, _, err = study.run("tracker=wandb", "search.trials=0", "losses=margin", "final.seeds=1")
    assert (status, err) == (0, "")
    [logged] = [path for home in (study.home, cluster.home) for path in home.rglob("offline-run-*/*.wandb")][:1]
    assert b"tag-of-mine" in logged.read_bytes()
