import numpy as np
import pytest
from scipy import stats

from analysis.measures.samples import sample_by_resampling, sample_of_mean
from analysis.verdicts.intervals import Estimate, SeedSpread, estimate_difference, holm, holm_levels
from analysis.verdicts.needs import Needs, find_needs, largest_source, seeds_could_settle


def difference(a, b, **options):
    """Of two systems' values, of shape (seeds, problems)."""
    return estimate_difference(*(sample_of_mean(np.ones(a.shape[1]), values) for values in (a, b)), **options)


def assert_same_test(ours, scipys):
    assert ours.p == pytest.approx(scipys.pvalue)
    assert ours.interval() == pytest.approx(tuple(scipys.confidence_interval()))


def test_with_seed_noise_alone_it_is_welchs_test_or_the_paired_one():
    a, b = np.array([0.7, 0.75, 0.8, 0.72]), np.array([0.6, 0.7, 0.72, 0.69])
    rows_a, rows_b = np.tile(a[:, None], 50), np.tile(b[:, None], 50)
    assert_same_test(difference(rows_a, rows_b[:3]), stats.ttest_ind(a, b[:3], equal_var=False))
    assert_same_test(difference(rows_a, rows_b, paired=True), stats.ttest_rel(a, b))


def test_with_problem_noise_alone_it_is_the_paired_test():
    a, b = np.random.default_rng(0).normal(size=(2, 1, 400))
    assert_same_test(difference(a, b), stats.ttest_rel(a[0], b[0]))


def test_the_closed_form_agrees_with_resampling_for_groups_of_unequal_size():
    generator = np.random.default_rng(0)
    counts = generator.integers(1, 20, 300).astype(float)
    sums = generator.binomial(counts.astype(int), generator.uniform(size=300), (3, 300)).astype(float)
    closed = sample_of_mean(counts, sums)
    drawn = sample_by_resampling(lambda weights: sums @ weights / (counts @ weights), 300)
    assert closed.seeds == pytest.approx(drawn.seeds)
    assert np.linalg.norm(closed.deviations, axis=1) == pytest.approx(np.linalg.norm(drawn.deviations, axis=1), rel=0.1)


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm_levels([0.04, 0.01, 0.03, 0.9], 0.05) == pytest.approx([0.05 / 3, 0.05 / 4, 0.05 / 3, 0.05 / 3])


@pytest.mark.parametrize(
    ("value", "lasting", "of_seeds", "expected"),
    [(0, 0.5, 3, True), (0, 1.5, 0.1, False), (2.9, 1.5, 0.1, True), (0, 1.5, 3, True), (1.3, 0.8, 0.01, False)],
)
def test_seeds_can_settle_unless_what_lasts_is_too_wide(value, lasting, of_seeds, expected):
    """With endless seeds, the interval is about ± 1.96 times what lasts."""
    estimate = Estimate(
        value=value, groups=500, problem_variance=lasting**2, seed_spreads=[SeedSpread(of_seeds**2, 0, 5)]
    )
    assert seeds_could_settle(estimate, tolerance=2, alpha=0.05) == expected


# Sizes take each variance one standard error higher: by this for 5 seeds, and by 1.063 for 500 problems.
OF_SEEDS = 1 + (2 / 4) ** 0.5


def needs_of(*, value=0.0, problems=0.0, seeds=0.0, noise=0.0, tolerance=0.02):
    """Of 5 seeds on 500 problems, with each term given as a standard error."""
    spreads = [SeedSpread(seeds**2, noise**2, 5)] if seeds else []
    estimate = Estimate(value=value, groups=500, problem_variance=problems**2, seed_spreads=spreads)
    return largest_source(estimate), find_needs(estimate, tolerance=tolerance, alpha=0.05, problems=500)


def test_what_would_settle_a_question():
    # A paired t test needs 34 seeds for 80% power at half a standard deviation (Cohen's tables).
    assert needs_of(seeds=0.04 / (5 * OF_SEEDS) ** 0.5) == ("seeds", Needs(0.02, seeds=34))
    # 500 (2.8 * 0.0140 / 0.02)² * 1.063 is 2,042.
    assert needs_of(problems=0.014) == ("problems", Needs(0.02, problems=2100))
    assert needs_of(problems=0.001) == ("problems", None)


def test_each_answers_noise_counts_once_and_is_left_to_the_seeds():
    for of_seeds, error in [(0.0, 0.02), (0.02, 0.02), (0.03, 0.03)]:
        spread = SeedSpread(of_seeds**2, 0.02**2, 5)
        estimate = Estimate(value=0, groups=500, problem_variance=0.02**2, seed_spreads=[spread])
        assert (estimate.error, estimate.freedom, largest_source(estimate)) == pytest.approx((error, 4, "seeds"))


def test_seeds_and_problems_may_both_have_to_grow():
    # Both grow by (2.8 / 0.02)² * (1.063 * 0.02² + 1.707 * 0.014²) = 14.9 times, and a little more for t.
    assert needs_of(problems=0.02, seeds=0.014) == ("problems", Needs(0.02, seeds=75, problems=7500))


def test_a_difference_between_zero_and_the_tolerance_is_told_from_the_farther():
    # 500 (2.8 * 0.007 / 0.012)² * 1.063 is 1,418.
    assert needs_of(value=0.008, problems=0.007)[1] == (pytest.approx(0.012), None, 1500)


def test_a_measure_without_a_tolerance_is_told_from_zero():
    assert needs_of(value=-0.012, problems=0.007, tolerance=0)[1] == (0.012, None, 1500)
