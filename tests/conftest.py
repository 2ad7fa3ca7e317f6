import os
from contextlib import suppress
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
