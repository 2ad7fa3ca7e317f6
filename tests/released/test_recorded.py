"""The recorded studies are real folders of format version 1, which every later release must open and continue."""

import shlex

import pytest

import analysis
from analysis.record.results import RECORDED
from study.config.earlier_preset import earlier_settings
from study.config.sources import load_config
from study.planning.identity import check_continues
from study.planning.protocol import Protocol
from study.record.state import StudyState
from study.record.store import Store


@pytest.mark.parametrize("preset", sorted(path.name for path in RECORDED.iterdir() if path.is_dir()))
def test_a_recorded_study_continues_under_its_command_and_holds_no_text(preset):
    results = analysis.load(RECORDED / preset)
    assert results.problems[["premise", "hypotheses"]].isna().all(axis=None)
    words = shlex.split(results.info.command)
    source, overrides = words[words.index("--config") + 1], [word for word in words if "=" in word]
    config = load_config(source, overrides, earlier_settings(source, results.info))
    protocol = Protocol(config=config, checksums=results.info.data.checksums, revisions=results.info.revisions)
    check_continues(protocol, results.folder)
    state = StudyState(protocol, Store(results.folder))
    planned = [*state.fits.values(), *map(protocol.final_fits, state.winners())]
    assert set(results.fits["fit"]) <= {own.id for fits in planned for fit in fits for own in (fit, fit.start) if own}
    assert (state.fits_left() == 0) == results.info.finished
