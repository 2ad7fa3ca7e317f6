import os
import shutil
import socket
import subprocess
import sys

import pytest


def test_a_cached_backbone_is_loaded_without_a_word_to_the_hub(tmp_path, bert):
    cached, commit = tmp_path / "hub" / "models--owner--bert", "a" * 40
    shutil.copytree(bert, cached / "snapshots" / commit)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text(commit)
    command = [sys.executable, "-m", "study.search", "--config", "sample", "--dry-run", "recipe.backbone=owner/bert"]
    switches = ("HF_", "DISABLE_TELEMETRY", "DO_NOT_TRACK")
    online = {name: value for name, value in os.environ.items() if not name.startswith(switches)}

    with socket.create_server(("127.0.0.1", 0)) as hub:
        to_our_hub = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
        subprocess.run([*command, "--out", tmp_path / "study"], env=online | to_our_hub, check=True)
        hub.setblocking(False)
        with pytest.raises(BlockingIOError):  # nobody has called
            hub.accept()


def test_the_users_own_glibc_tunables_are_kept():
    code = "import os; from study.cluster.connect import Cluster; Cluster('local'); print(os.environ['GLIBC_TUNABLES'])"
    own = "glibc.rtld.optional_static_tls=4096"
    tunables = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"GLIBC_TUNABLES": own}, text=True
    )
    assert tunables.strip().split(":") == ["glibc.malloc.tcache_count=0", "glibc.malloc.mxfast=0", own]
