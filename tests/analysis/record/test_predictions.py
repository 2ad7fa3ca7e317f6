"""Other people's predictions. harness/ is what lm-evaluation-harness 0.4.13 logged on invented tasks."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis import summarize
from analysis.gathering.gather import gather
from analysis.record.files import read_scores

HARNESS = Path(__file__).with_name("harness")
# The table that the harness printed. The last task's choices are contexts, and its log does not say which is right.
ITS_ACC = {"by_index": 1 / 6, "by_text": 1 / 6, "by_context": 0.5}


def test_the_harnesss_folder_gives_its_own_accuracies():
    tests = gather([HARNESS]).tests
    assert {task: found.measured["tiny"].accuracy for task, found in tests.items()} == pytest.approx(ITS_ACC)
    assert [task for task, found in tests.items() if found.measured["tiny"].choices_only] == ["by_context"]


def test_targets_that_do_not_give_its_accuracy_are_not_trusted(tmp_path):
    [logged] = HARNESS.glob("tiny/samples_by_index*")
    (tmp_path / "a.jsonl").write_text(logged.read_text().replace('"acc": 0.0', '"acc": 1.0', 1))
    measured = gather([tmp_path / "a.jsonl"]).measured["a"]
    assert (measured.accuracy, measured.choices_only) == (pytest.approx(2 / 6), True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '{"doc_id": 0, "arguments": [], "filtered_resps": ["42"], "exact_match": 1}',
            "line 1 is no sample of a multiple",
        ),
        ('{"doc_id": 0, "filtered_resps": [', "line 1 is not JSON"),
        ('{"results": {}}', "none of the files that a report reads"),
        ("id,prediction\n1,A\n", "lm-evaluation-harness"),
        ("system,seed,problem,correct\na,,1,1\na,,2,0.5\n", "correct is 0 or 1, not '0.5': row 3"),
        ("system,seed,problem,correct\na,,1,1\na,,2,\n", "correct is 0 or 1, not '': row 3"),
    ],
)
def test_any_other_file_is_told_what_is_read(tmp_path, text, message):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(ValueError, match=message):
        read_scores(tmp_path / "a.txt")


@pytest.mark.parametrize("words", [(0, 1), (0.0, 1.0), (False, True), ("no", "Yes")])
def test_a_column_that_says_what_was_correct_is_enough(tmp_path, words):
    correct = {"a": [1] * 30 + [0] * 10, "b": [1] * 10 + [0] * 30}
    rows = [(name, "", at, words[right]) for name, own in correct.items() for at, right in enumerate(own)]
    pd.DataFrame(rows, columns=["system", "seed", "problem", "correct"]).to_csv(tmp_path / "a.csv", index=False)
    evidence = gather([tmp_path / "a.csv"])
    [found] = evidence.verdicts()
    assert (found.metric, found.means, found.verdict, evidence.measured["a"].chance) == (
        "accuracy",
        (0.75, 0.25),
        "better",
        None,
    )


def test_outcomes_are_compared_with_scores_of_four_choices_by_accuracy_alone(tmp_path):
    problem, hypothesis = np.indices((20, 4)).reshape(2, -1)
    scored = pd.DataFrame({"system": "a", "seed": "", "problem": problem, "hypothesis": hypothesis})
    scored.assign(grade=(hypothesis == 3) * 1, score=hypothesis).to_csv(tmp_path / "a.csv")
    outcomes = pd.DataFrame({"system": "b", "seed": "", "problem": range(20), "correct": [0, 1] * 10})
    outcomes.to_csv(tmp_path / "b.csv")
    assert [(each.metric, each.means) for each in gather(sorted(tmp_path.iterdir())).comparisons] == [
        ("accuracy", (1, 0.5))
    ]
    assert summarize(outcomes)["systems"]["b"]["accuracy"] == 0.5
