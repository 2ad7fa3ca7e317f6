"""Other people's predictions. harness/ is what lm-evaluation-harness 0.4.13 logged on invented tasks."""

import json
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


def write_log(folder, *, right, by_norm=None, day=1, without_context=False, measures=("acc", "acc_norm")):
    """Ten problems whose first choice is the right one. The model gets the first so many right."""
    lines = []
    for number in range(10):
        requests = [[f"Item {number}", " yes"], [f"Item {number}", " no"]]
        scores = [-1, -2] if number < right else [-2, -1]
        if without_context:
            requests, scores = [*requests, ["", " yes"], ["", " no"]], [*scores, -0.5, -9]
        correct = {"acc": number < right, "acc_norm": number < (right if by_norm is None else by_norm)}
        line = {"doc_id": number, "target": 0, "arguments": requests, "filtered_resps": [[s, False] for s in scores]}
        lines.append(json.dumps(line | {measure: float(correct[measure]) for measure in measures}))
    folder.mkdir(exist_ok=True)
    (folder / f"samples_toy_2025-03-0{day}T10-00-00.0.jsonl").write_text("\n".join(lines))


def test_requests_for_mutual_information_are_no_choices(tmp_path):
    write_log(tmp_path / "a", right=7, without_context=True)
    measured = gather([tmp_path]).measured["a"]
    assert (measured.accuracy, measured.chance, measured.choices_only) == (0.7, 0.5, False)


def test_acc_norm_is_named_where_it_differs_and_can_be_gone_by(tmp_path):
    write_log(tmp_path / "a", right=8, by_norm=3)
    write_log(tmp_path / "b", right=4, by_norm=9)
    evidence = gather([tmp_path])
    assert evidence.comparisons[0].means == (0.8, 0.4)
    assert "acc_norm gives a 30.0%, b 90.0%" in evidence.score_warnings[0].text
    assert gather([tmp_path], metric="acc_norm").verdicts()[0].means == (0.3, 0.9)


def test_all_logs_go_by_acc_norm_if_one_has_nothing_else(tmp_path):
    write_log(tmp_path / "a", right=8, by_norm=3)
    write_log(tmp_path / "b", right=4, by_norm=9, measures=["acc_norm"])
    assert gather([tmp_path]).verdicts()[0].means == (0.3, 0.9)
    write_log(tmp_path / "c", right=4, measures=["acc"])
    with pytest.raises(ValueError, match="has no acc_norm"):
        gather([tmp_path])


def test_runs_of_one_model_are_its_seeds(tmp_path):
    for day, right in enumerate([5, 6, 10], 1):
        write_log(tmp_path / "a", right=right, day=day)
    measured = gather([tmp_path]).measured["a"]
    assert (measured.seeds, measured.accuracy) == (3, pytest.approx(0.7))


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
        read_scores([tmp_path / "a.txt"])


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
