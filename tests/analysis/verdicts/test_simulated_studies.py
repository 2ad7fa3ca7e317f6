"""False alarms and power of the verdict, over many whole studies. docs/method.md has the figures."""

import numpy as np
import pytest

from analysis.verdicts.intervals import ALPHA
from study.config.sources import PRESETS
from study.planning.power import detectable_points
from tests.analysis.verdicts.whole_studies import NOISES, PROBLEMS, Design, equivalent, false_alarms, found, run_studies
from tests.docs.records import noise_of
from tests.simulated import config_of

RUNS = 400
FOUR_LOOKS = Design((5, 10, 20, 40))


def design_of(preset):
    config = config_of(preset)
    losses = sum(system.is_trained for system in config.contenders.values())
    return Design(
        tuple(config.final.rounds), losses, config.search.trials, config.search.folds if config.search.trials else 1
    )


DESIGNS = {design for design in map(design_of, PRESETS) if design.losses > 1 and design.looks[0] > 1}


def with_simulation_error(share, runs):
    return share + 2 * np.sqrt(share * (1 - share) / runs)


def test_a_small_search_seldom_calls_equal_losses_different():
    assert false_alarms(run_studies(100, design_of("quick"), "steady")) <= with_simulation_error(ALPHA, 100)


@pytest.mark.simulation
@pytest.mark.parametrize("noise", ["steady", "unsteady"])
@pytest.mark.parametrize("design", sorted(DESIGNS), ids=str)
def test_no_preset_calls_equal_losses_different_too_often_even_if_its_advice_is_followed(design, noise):
    assert false_alarms(run_studies(RUNS, design, noise)) <= with_simulation_error(ALPHA, RUNS)


@pytest.mark.simulation
def test_nor_does_a_search_by_real_tpe():
    design = Design((5, 10, 20), trials=8, folds=3, with_tpe=True)
    assert false_alarms(run_studies(200, design, "steady")) <= with_simulation_error(ALPHA, 200)


@pytest.mark.simulation
def test_four_looks_find_two_points_and_call_equal_losses_equivalent():
    assert found(run_studies(1000, FOUR_LOOKS, "middling", gap=2)) >= 0.85
    assert equivalent(run_studies(1000, FOUR_LOOKS, "middling")) == pytest.approx(0.75, abs=0.04)


def test_a_large_gap_costs_few_seeds():
    assert np.mean([study.seeds for study in run_studies(100, FOUR_LOOKS, "steady", gap=6)]) < 5.5


@pytest.mark.parametrize("noise", NOISES)
def test_the_gap_that_the_plan_names_is_found_four_times_in_five_or_a_little_more(noise):
    gap = detectable_points(NOISES[noise], PROBLEMS, 10, ALPHA)
    assert 0.76 <= found(run_studies(RUNS, Design((10,)), noise, gap=gap)) <= 0.92


@pytest.mark.parametrize(("noise", "record"), [("steady", "paper-adamw"), ("unsteady", "paper")])
def test_the_noise_is_that_of_the_records(noise, record):
    assert noise_of(record) == pytest.approx(NOISES[noise], abs=0.05)
