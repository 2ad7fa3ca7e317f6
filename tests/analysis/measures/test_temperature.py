import numpy as np
import pytest

from analysis.measures.calibration import fit_temperature
from analysis.measures.temperature import HeldOut, shipped_temperature
from tests.docs.records import gaps_by_fold, results
from tests.simulated import calibrated_gaps


def held_out(gaps):
    return HeldOut(gaps, np.ones(len(gaps)), len(gaps))


def test_much_data_gives_the_true_temperature_whatever_the_scale_in_validation():
    tested, fold = calibrated_gaps(np.random.default_rng(0), (2, 20_000), mean=2)
    assert shipped_temperature(held_out(3 * tested), [held_out(fold / 10)]) == pytest.approx(3, rel=0.03)


@pytest.mark.parametrize("gaps", [np.zeros(9), np.ones(9), -np.ones(9)])
def test_it_is_finite_and_positive(gaps):
    assert 0 < shipped_temperature(held_out(gaps)) < 100


def share_within_half_again(study, draws=40):
    """Of draws of 60 test problems, over the study's systems."""
    generator, scores, close = np.random.default_rng(0), results(study).scores, []
    for system, [first, *_] in results(study).info.finals.items():
        by_grade = scores[scores["fit"] == first].pivot(index="problem", columns="grade", values="score")
        gaps = (by_grade[1] - by_grade[0]).to_numpy(float)
        folds = [held_out(fold) for fold, _ in gaps_by_fold(study, results(study).tested_trial(system) or 0)]
        drawn = [shipped_temperature(held_out(generator.choice(gaps, 60, replace=False)), folds) for _ in range(draws)]
        close += list(np.abs(np.log(np.array(drawn) / fit_temperature(gaps))) < np.log(1.5))
    return np.mean(close)


@pytest.mark.parametrize("study", ["quick", "copa"])
def test_nine_small_test_splits_in_ten_come_close_to_the_whole_ones_temperature(study):
    assert share_within_half_again(study) >= 0.9
