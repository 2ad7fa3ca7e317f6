"""The report's opening sentences, where systems were not scored alike."""

import pandas as pd
import pytest

from analysis import tables
from analysis.gathering.gather import gather
from analysis.record.schema import Phase
from analysis.record.study import RECORDED
from analysis.tables.errors import list_problems
from analysis.text.answers import find_answers
from analysis.text.warnings import all_warnings
from tests.simulated import simulate, toy_plan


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
    answer, *_ = find_answers(report(scored("a", range(20), problems=400), scored("b", range(4))))
    assert answer.sentence.startswith("On accuracy, b is better than a, with a lead of 40.0 points")
    assert answer.detail == "On 40 problems, b gets 90.0%, and a 50.0%."


def test_a_system_with_one_seed_does_not_cost_the_others_their_verdict(report):
    answer, *_ = find_answers(report(scored("a", range(24)), scored("b", range(4)), scored("c", [], seeds=1)))
    assert "better than a" in answer.sentence
    assert "one seed gets no verdict" in answer.detail


def test_a_system_that_lacks_the_primary_test_set_is_named(report):
    evidence = report(scored("a", [], test="dev"), scored("b", [], test="test"))
    assert ("not compared", ("b",)) in [(notice.kind, notice.systems) for notice in all_warnings(evidence)]


def test_a_system_is_of_log_odds_in_all_its_rows_or_none(report):
    with pytest.raises(ValueError, match="log_odds is true for only some"):
        report(scored("a", [], seeds=1, log_odds=[True, False] * 40))


def test_a_table_with_a_study_has_one_answer(report):
    systems = (scored(name, range(wrong), study="s") for name, wrong in zip("abcd", (20, 2, 14, 8), strict=True))
    answer, *_ = find_answers(report(*systems))
    assert answer.sentence.startswith("On accuracy, b is better than a")
    assert answer.detail.startswith("On 40 problems, b gets 95.0%, and the others 50.0% to 80.0%.")


def test_a_studys_only_system_is_not_said_to_lack_rivals_that_a_file_gives():
    answer, *_ = find_answers(gather([RECORDED / "best", RECORDED / "counts.parquet"]))
    assert "cross_entropy is better than" in answer.sentence


def test_nothing_is_said_of_the_models_behind_a_tables_test_sets(report):
    evidence = report(*(scored(name, range(9), test=test) for name in "ab" for test in "xy"))
    assert "models" not in tables.transfer(evidence).note


def test_the_answer_goes_by_accuracy_for_multiple_choice_or_by_what_is_asked(tmp_path):
    # a is right on half, and else puts the answer last. b always puts it second of four.
    scores = {"a": lambda problem: [9 if problem % 2 else -9, 1, 2, 3], "b": lambda problem: [2.5, 1, 2, 3]}
    rows = [
        {"system": name, "seed": "", "problem": problem, "hypothesis": at, "grade": int(at == 0), "score": score}
        for name, own in scores.items()
        for problem in range(200)
        for at, score in enumerate(own(problem))
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "a.csv")
    usual, asked = (find_answers(gather([tmp_path / "a.csv"], metric=metric))[0] for metric in (None, "pair_accuracy"))
    assert usual.sentence.startswith("On accuracy, a is better than b, with a lead of 50.0 points")
    assert asked.sentence.startswith("On pair accuracy, b is better than a, with a lead of 16.7 points")
    assert not {"NDCG", "MRR"} & {
        row["Measure"].split()[0] for row in tables.verdicts(gather([tmp_path / "a.csv"])).rows
    }
    with pytest.raises(ValueError, match=r"cannot go by js_distance; .* are pair_accuracy, accuracy"):
        gather([tmp_path / "a.csv"], metric="js_distance")


def test_the_errors_are_listed_whole_and_shown_in_part(report):
    evidence = report(scored("a", range(14)), scored("b", range(16), seeds=2))
    whole = list_problems(evidence).whole().set_index("Problem")
    assert (len(whole), whole.loc["0"].tolist(), whole.loc["15"].tolist()) == (40, [0, 0], [1, 0])
    missed, differing = tables.missed_by_all(evidence), tables.disagreements(evidence)
    assert (len(missed.rows), [row["Problem"] for row in differing.rows]) == (10, ["14", "15"])
    assert "has 4 more such problems. There is no text, since a file of scores holds none" in missed.note


def test_files_alone_are_told_what_to_take_and_what_to_do(report):
    won, lone = (find_answers(report(scored("a", range(24), seeds=n), scored("b", range(4), seeds=n))) for n in (3, 1))
    assert won[-1].sentence == "Take b, which won on the test."
    assert [answer.sentence[:13] for answer in lone[-2:]] == ["None has won ", "Score 5 seeds"]


def test_beating_only_the_baseline_does_not_bear_a_choice_out(tmp_path):
    plan = toy_plan(tmp_path, "losses=margin,cross_entropy,ranknet", "final.seeds=5")
    simulate(plan, lambda fit: {"skill": -9 if fit.system == "ranknet" else 9})
    *_, taking, _ = find_answers(gather([tmp_path], baseline="ranknet"))
    assert taking.detail.startswith("The test does not show that it is the best.")


@pytest.mark.parametrize(
    ("fault", "said"),
    [({"error": "diverged"}, "Mend what made"), ({"train_pair_accuracy": 0.5}, "every model collapsed")],
)
def test_a_study_whose_finals_all_went_wrong_says_so_in_its_answers(tmp_path, fault, said):
    simulate(toy_plan(tmp_path), lambda fit: fault if fit.phase is Phase.FINAL else {})
    sentences = " ".join(answer.sentence for answer in find_answers(gather([tmp_path])))
    assert (said in sentences, "did best" in sentences) == (True, False)
