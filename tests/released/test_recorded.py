"""The recorded studies are real folders of every format version, which every later release must open and continue."""

import shlex

import pytest

import analysis
from analysis.record.study import RECORDED
from analysis.render.files import as_config
from study.config.keys import flatten
from study.planning.checks import resolve_systems
from study.planning.identity import check_continues
from study.record.protocol import Protocol
from study.record.state import StudyState
from study.record.store import Store
from tests.simulated import config_of


@pytest.mark.parametrize("preset", sorted(path.name for path in RECORDED.iterdir() if path.is_dir()))
def test_a_recorded_study_continues_under_its_command_and_holds_no_text(preset):
    results = analysis.load(RECORDED / preset)
    assert results.problems[["premise", "hypotheses"]].isna().all(axis=None)
    words = shlex.split(results.info.command)
    source, overrides = words[words.index("--config") + 1], [word for word in words if "=" in word]
    config = config_of(source, overrides, saved=results.info)
    protocol = Protocol(
        config=config,
        systems=resolve_systems(config),
        checksums=results.info.data.checksums,
        revisions=results.info.revisions,
    )
    assert protocol.systems == results.info.systems
    check_continues(protocol, results.folder)
    state = StudyState(protocol, Store(results.folder))
    planned = [*state.trials.fits.values(), *map(protocol.final_fits, state.trials.winners())]
    trained = results.fits.query("phase != 'average'")
    assert set(trained["fit"]) <= {own.id for fits in planned for fit in fits for own in (fit, fit.start) if own}
    assert (state.fits_left() == 0) == results.info.finished


@pytest.mark.parametrize("name", sorted(path.name for path in RECORDED.iterdir() if path.is_dir()))
def test_the_config_that_a_report_writes_gives_the_same_study(name, tmp_path):
    info = analysis.load(RECORDED / name).info
    (tmp_path / "config.yaml").write_text(as_config(info))
    config = config_of(str(tmp_path / "config.yaml"))
    assert resolve_systems(config) == info.systems
    assert dict(pin.split("@") for pin in config.revisions) == info.revisions
    saved = {
        key: value
        for key, value in flatten(info.config.to_json())
        if not key.startswith(("workers.", "loss_", "revisions"))
    }
    assert saved.items() <= dict(flatten(config.to_json())).items()
