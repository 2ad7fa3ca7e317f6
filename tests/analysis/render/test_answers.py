"""The report's opening sentences, where systems were not scored alike."""

import pandas as pd
import pytest

from analysis.gathering.gather import gather
from analysis.text.answers import find_answers
from analysis.text.warnings import all_warnings


def scored(system, wrong, *, problems=40, seeds=3, **more):
    """Two hypotheses a problem, of which the first is right. The system fails the problems in `wrong`."""
    rows = [
        {
            "seed": seed,
            "problem": problem,
            "hypothesis": at,
            "grade": 1 - at,
            "score": at * (2 * (problem in wrong) - 1),
        }
        for seed in range(seeds)
        for problem in range(problems)
        for at in range(2)
    ]
    return pd.DataFrame(rows).assign(system=system, **more)


@pytest.fixture
def report(tmp_path):
    def report(*systems):
        pd.concat(systems).to_csv(tmp_path / "a.csv")
        return gather([tmp_path / "a.csv"])

    return report


def test_two_systems_figures_are_those_on_the_problems_that_they_share(report):
    [answer] = find_answers(report(scored("a", range(20), problems=400), scored("b", range(4))))
    assert answer.headline.startswith("b is better than a: 90.0% accuracy against 50.0%, a difference of +40.0")


def test_a_system_with_one_seed_does_not_cost_the_others_their_verdict(report):
    [answer] = find_answers(report(scored("a", range(24)), scored("b", range(4)), scored("c", [], seeds=1)))
    assert "better than a" in answer.headline
    assert "one seed gets no verdict" in answer.headline


def test_a_system_that_lacks_the_primary_test_set_is_named(report):
    evidence = report(scored("a", [], test="dev"), scored("b", [], test="test"))
    assert any(warning.startswith("b has scores on test and none on the primary") for warning in all_warnings(evidence))


def test_a_system_is_of_log_odds_in_all_its_rows_or_none(report):
    with pytest.raises(ValueError, match="log_odds is true for only some"):
        report(scored("a", [], seeds=1, log_odds=[True, False] * 40))


def test_measures_without_a_verdict_share_one_sentence(report):
    systems = [scored("a", range(8)), scored("b", range(4, 12))]
    [answer] = find_answers(report(*(system.assign(votes=2 + 5 * system["grade"]) for system in systems)))
    assert answer.more.startswith("On calibration, ")
    assert "closeness to people's votes" in answer.more
    assert answer.more.count("inconclusive") == 1
