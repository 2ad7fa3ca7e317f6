import os
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

# Tests talk to loopback only, and to no cluster of the user's. These are read at import.
os.environ |= {"HF_HUB_OFFLINE": "1", "RAY_ADDRESS": "local", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
os.environ["OMP_NUM_THREADS"] = "1"  # on tiny models, threads only wait for each other
DATA = os.environ.pop("PLAUSIBILITY_DATA", None)

with suppress(ModuleNotFoundError):  # `make test-gpu` does without
    from hypothesis import HealthCheck, settings

    settings.register_profile(
        "seeded",
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=40,
        suppress_health_check=[HealthCheck.too_slow],
    )
    settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not DATA or not Path(DATA, "copa", "copa-test.xml").is_file():
        pytest.skip("needs real COPA: set PLAUSIBILITY_DATA to a folder that holds copa/")
    return Path(DATA).resolve()


@pytest.fixture(scope="session")
def backbones(tmp_path_factory):
    """Gives the folder of a tiny real transformer of a family."""
    from tests.tiny import save_backbone, save_decoder

    def save(family, masked=False):
        folder = root / f"{family}{'-lm' * masked}"
        if folder.exists():
            return folder
        return save_decoder(family, folder) if family == "llama" else save_backbone(family, folder, masked)

    root = tmp_path_factory.mktemp("backbones")
    return save


@pytest.fixture(scope="session")
def bert(backbones):
    return backbones("bert")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def command(monkeypatch, capsys, tmp_path, bert, empty_cache):
    """Runs the command in this process, where COPA cannot be downloaded."""
    from study import search
    from study.cluster.connect import Cluster
    from study.cluster.nodes import Node
    from trainables.data.catalog import public

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("study.search.interrupt_on_signals", lambda: None)
    monkeypatch.setattr(Cluster, "nodes", lambda *_: [Node(cpus=2)])

    def run(*words, backbone=bert):
        first = [f"recipe.backbone={backbone}"] if backbone else []
        monkeypatch.setattr(sys, "argv", ["search", *first, *map(str, words)])
        return search.main(), *capsys.readouterr()

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/copa.tgz"
        monkeypatch.setattr(public, "COPA", replace(public.COPA, urls=(url,)))
        yield run


@pytest.fixture
def simulated(command, monkeypatch):
    """The command, with drawn scores in place of Ray and training. It stops as by Ctrl-C after `fits` fits."""
    from analysis.record.schema import Phase
    from tests.simulated import run_without_ray

    def run(*words, fits=None, behave=lambda fit: {}, **options):
        left = iter(range(10**6 if fits is None else fits))

        def until_interrupted(fit):
            if next(left, None) is None:
                raise KeyboardInterrupt
            return {"weights": {"w": fit.id.encode()} if fit.phase is not Phase.SEARCH else {}} | behave(fit)

        monkeypatch.setattr(
            "study.execution.run.run_study", lambda plan, state, *_: run_without_ray(plan, state, until_interrupted)
        )
        return command(*words, **options)

    return run
