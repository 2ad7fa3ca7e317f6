"""Groups and overlap, which must not depend on the form that the data came in."""

import json
from dataclasses import replace

import datasets
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from trainables import Problem, read_problems
from trainables.data.readers import in_memory, read
from trainables.data.readers.columns import Columns
from trainables.data.relatives import count_shared_premises, occur_in

ROWS = [("It rained.", "a", "b"), ("It froze.", "c", "d"), ("it rained", "e", "f"), ("It burnt.", "d", "c")]
PROBLEMS = [
    Problem(id=str(number), premise=premise, hypotheses=(right, wrong), grades=(1, 0))
    for number, (premise, right, wrong) in enumerate(ROWS, 1)
]
LONG_IDS = [1234567890123456789, 1234567890123456790, None]


def groups(data, **columns):
    return [problem.group for problem in read_problems(data, columns=columns)]


def pairs(prompt, *replies):
    return [{"chosen": f"{prompt} {right}", "rejected": f"{prompt} {wrong}"} for right, wrong in replies]


def test_a_list_of_problems_is_grouped_as_a_frame_is():
    frame = pd.DataFrame(ROWS, columns=["premise", "chosen", "rejected"])
    assert groups(PROBLEMS) == groups(frame) == ["1", "2", "1", "2"]


def test_a_given_group_is_kept_whole_and_takes_in_those_with_its_premise():
    first, second, third, _ = PROBLEMS
    other = Problem(id="5", premise="It shone.", hypotheses=("g", "h"), grades=(1, 0), group="mine")
    assert groups([replace(first, group="mine"), second, third, other]) == ["mine", "2", "mine", "mine"]


def test_problems_on_one_passage_share_a_group_and_reading_them_again_changes_nothing():
    passages = ["Shed.", "Shed.", "Barn."]
    given = [
        Problem(id=str(at), premise=f"{text} Who {at}?", passage=text, hypotheses=(f"a{at}", "b"), grades=(1, 0))
        for at, text in enumerate(passages)
    ]
    first, second, third = problems = read_problems(given)
    assert first.group == second.group != third.group
    assert read_problems(problems) == problems


@pytest.mark.parametrize(
    ("prompt", "replies"),
    [
        (
            "How is soup {}?",
            [("It is good.", "No idea."), ("It is good.", "It was bad."), ("It is hot.", "It is bad.")],
        ),
        ("How is soup {}?", [("It is good.", "It is bad."), ("I like it.", "I hate it."), ("So so.", "So bad.")]),
        ("how is soup {}", [("It is good.", "It is bad."), ("Fine.", "Bad."), ("Well. Yes.", "Well. No.")]),
    ],
)
def test_one_prompt_is_one_group_however_its_replies_start(prompt, replies):
    rows = [row for number in range(12) for row in pairs(prompt.format(number), *replies)]
    assert groups(rows) == [str(first) for first in range(1, 37, 3) for _ in range(3)]


def test_a_shared_instruction_makes_no_group():
    rows = [row for number in range(12) for row in pairs(f"Go on. Shed {number} is", ("red.", "tall."))]
    assert len(set(groups(rows))) == 12


def test_overlap_is_found_wherever_two_files_divide_a_text():
    train = read_problems(pairs("How is it?", ("It is good.", "No idea.")))
    test = read_problems(
        [
            *pairs("How is it?", ("It is good.", "It is bad."), ("It was hot.", "It was not.")),
            *pairs("Who is it?", ("It is good.", "No idea.")),
        ]
    )
    assert occur_in(test, train) == [True, False, False]
    assert count_shared_premises(test, train, premises_are_starts=True) == 2


@pytest.mark.parametrize("form", ["parquet", "jsonl", "csv", "dataset", "frame", "rows"])
def test_long_ids_beside_an_empty_cell_stay_apart(tmp_path, form):
    rows = [{"prompt": f"p{at}", "chosen": f"a{at}", "rejected": "b", "group": key} for at, key in enumerate(LONG_IDS)]
    frame = pd.DataFrame(rows).assign(group=pd.array(LONG_IDS, dtype="Int64"))
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    frame.to_csv(tmp_path / "a.csv", index=False)
    given = {"dataset": datasets.Dataset.from_list(rows), "frame": frame, "rows": rows}
    reading = read(in_memory(given[form]) if form in given else tmp_path / f"a.{form}", Columns())
    assert [item.group for item in reading.items] == ["group 1234567890123456789", "group 1234567890123456790", "3"]
    echoed = reading.table["group"].infer_objects().tolist()
    assert list(map(str, echoed[:2])) == ["1234567890123456789", "1234567890123456790"]


def test_ids_that_have_already_lost_digits_are_refused(tmp_path):
    frame = pd.DataFrame({"prompt": ["p", "q", "r"], "chosen": "a", "rejected": "b", "group": LONG_IDS})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    frame.assign(group="1.23457E+18").to_csv(tmp_path / "a.csv", index=False)
    for data in (frame, tmp_path / "a.xlsx", tmp_path / "a.csv"):
        with pytest.raises(ValueError, match=r"group is 1\.2345.*18, which has lost digits"):
            read_problems(data)
