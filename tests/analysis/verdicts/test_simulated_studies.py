"""False alarms and power of the verdict, over many whole studies. docs/method.md has the figures."""

from dataclasses import replace

import numpy as np
import pytest

from analysis.verdicts.intervals import ALPHA
from study.config.sources import PRESETS
from study.planning.power import detectable_points
from tests.analysis.verdicts.replay import replay_searches
from tests.analysis.verdicts.whole_studies import (
    NOISES,
    PROBLEMS,
    Design,
    design_of,
    equivalent,
    false_alarms,
    found,
    run_finals,
    run_studies,
    with_tpe,
)
from tests.docs.records import noise_of

RUNS = 400
FOUR_LOOKS = Design((5, 10, 20, 40))
# One preset of each design that gets a verdict.
BY_DESIGN = {design_of(preset): preset for preset in PRESETS}
COMPARING = sorted(preset for design, preset in BY_DESIGN.items() if design.losses > 1 and design.looks[0] > 1)


def with_simulation_error(share, runs):
    return share + 2 * np.sqrt(share * (1 - share) / runs)


@pytest.fixture
def real_fits(real_data):
    path = real_data.parent / "surface" / "fits.parquet"
    if not path.is_file():
        pytest.skip("needs the 96 fits that searches are replayed on, as surface/fits.parquet beside the real data")
    return path


def test_a_small_search_seldom_calls_equal_losses_different():
    assert false_alarms(run_studies(60, design_of("quick"), "middling")) <= with_simulation_error(ALPHA, 60)


def test_a_large_gap_costs_few_seeds():
    assert np.mean([study.seeds for study in run_studies(100, FOUR_LOOKS, "steady", gap=6)]) < 5.5


@pytest.mark.parametrize(("noise", "record"), [("steady", "paper-adamw"), ("unsteady", "paper")])
def test_the_noise_is_that_of_the_records(noise, record):
    assert noise_of(record) == pytest.approx(NOISES[noise], abs=0.05)


@pytest.mark.simulation
@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize("preset", COMPARING)
@pytest.mark.parametrize("equal", ["recipes", "losses"])
def test_no_preset_calls_equals_different_too_often(preset, noise, equal):
    design = design_of(preset)
    if equal == "recipes":
        design = Design(design.looks, design.losses)
    outcomes = run_studies(RUNS, design, noise)
    assert false_alarms(outcomes) <= with_simulation_error(ALPHA, RUNS)
    with_one_more_look = ALPHA + ALPHA / (len(design.looks) + 1)
    assert false_alarms(outcomes, after_advice=True) <= with_simulation_error(with_one_more_look, RUNS)


@pytest.mark.simulation
def test_nor_does_a_search_by_real_tpe():
    assert false_alarms(run_studies(200, with_tpe(design_of("copa")), "middling")) <= with_simulation_error(ALPHA, 200)


@pytest.mark.simulation
def test_three_losses_with_middling_noise_are_mostly_settled():
    design = replace(FOUR_LOOKS, losses=3)
    assert found(run_studies(1000, design, "middling", gap=2)) >= 0.9
    assert equivalent(run_studies(1000, design, "middling")) >= 0.83


@pytest.mark.simulation
@pytest.mark.parametrize("noise", NOISES)
def test_the_gap_that_the_plan_names_is_found_four_times_in_five(noise):
    gap = detectable_points(NOISES[noise], PROBLEMS, 10, ALPHA)
    assert 0.75 <= found(run_studies(RUNS, Design((10,)), noise, gap=gap)) <= 0.9


@pytest.mark.simulation
@pytest.mark.parametrize(("noise", "problems"), [("middling", 500), ("unsteady", 500), ("middling", 60)])
def test_a_study_of_the_advised_size_shows_the_gap_four_times_in_five(noise, problems):
    generator, shown = np.random.default_rng(0), []
    for _ in range(RUNS):
        [first] = run_finals(generator, (5,), NOISES[noise], [0, 0], problems=problems).comparisons
        if first.needs and (first.needs.seeds or first.needs.problems):
            gap, seeds, larger = first.needs
            # Two looks at one size have the level of a study that was extended once.
            looks = (seeds or 5,) * 2
            shown.append(run_finals(generator, looks, NOISES[noise], [100 * gap, 0], problems=larger or problems))
    assert len(shown) > RUNS / 2
    assert found(shown) >= 0.8 - 2 * np.sqrt(0.8 * 0.2 / len(shown))


@pytest.mark.simulation
def test_eight_trials_on_real_fits_find_good_and_calibrated_settings(real_fits):
    design = replace(with_tpe(design_of("quick")), trials=8)
    margin, cross_entropy = zip(*replay_searches(real_fits, design, 200), strict=True)
    assert np.mean([each.regret for each in margin]) <= 0.6
    assert np.mean([each.regret for each in cross_entropy]) <= 0.4
    assert np.mean([each.calibration_loss for each in margin]) < 0.05


@pytest.mark.simulation
@pytest.mark.parametrize("trials", [2, 4, 8])
def test_searches_on_real_fits_seldom_make_equal_losses_look_different(real_fits, trials):
    generator, outcomes = np.random.default_rng(0), []
    for replayed in replay_searches(real_fits, replace(design_of("quick"), trials=trials), RUNS):
        searches, regrets, _ = zip(*replayed, strict=True)
        outcomes.append(run_finals(generator, FOUR_LOOKS.looks, NOISES["steady"], -np.array(regrets), searches))
    assert false_alarms(outcomes) <= with_simulation_error(ALPHA, RUNS)
