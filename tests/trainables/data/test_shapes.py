"""The shapes in which this field's data sets are published."""

import json
import re

import pandas as pd
import pytest
from openpyxl import Workbook

from trainables import read_problems
from trainables.data.catalog import TestSource as Source
from trainables.data.catalog import load_dataset
from trainables.data.readers import read
from trainables.data.readers.columns import Columns

# Each row's premise, its two choices, and which of them is right.
ROWS = [("It rained.", "Wet.", "Dry.", 0), ("It froze.", "Steam.", "Ice.", 1), ("It burnt.", "Ash.", "Snow.", 0)]
RIGHT = [("It rained.", "Wet."), ("It froze.", "Ice."), ("It burnt.", "Ash.")]
SHAPES = {
    "a list of records": lambda p, a, b, n: {
        "question": {"stem": p, "choices": [{"text": a, "label": "A"}, {"text": b, "label": "B"}]},
        "answerKey": "AB"[n],
    },
    "nested and numbered": lambda p, a, b, n: {"label": n, "item": {"body": {"premise": p, "hyp1": a, "hyp2": b}}},
    "a map to grades": lambda p, a, b, n: {"input": p, "target_scores": {a: 1 - n, b: n}},
    "records with grades": lambda p, a, b, n: {
        "query": p,
        "answers": [{"text": a, "correct": not n}, {"text": b, "correct": bool(n)}],
    },
    "a mark for each choice": lambda p, a, b, n: {"question": p, "mc": {"choices": [a, b], "labels": [1 - n, n]}},
    "chosen and rejected": lambda p, a, b, n: {"prompt": p, "chosen": (a, b)[n], "rejected": (b, a)[n]},
    "a map to grades, and a label": lambda p, a, b, n: {
        "input": p,
        "target_scores": {a: 1 - n, b: n},
        "answer": (a, b)[n],
    },
    "chats": lambda p, a, b, n: {
        "prompt": p,
        "chosen": [{"role": "user", "content": p}, {"role": "assistant", "content": (a, b)[n]}],
        "rejected": [{"role": "user", "content": p}, {"role": "assistant", "content": (b, a)[n]}],
    },
    "lists of each": lambda p, a, b, n: {"query": p, "pos": [(a, b)[n]], "neg": [(b, a)[n], "Other."]},
    "distractors": lambda p, a, b, n: {
        "question": p,
        "correct_answer": (a, b)[n],
        "distractor1": "x",
        "distractor2": "y",
    },
    "a label in a list": lambda p, a, b, n: {"question": p, "options": [a, b], "label": ["AB"[n]]},
    "other digits": lambda p, a, b, n: {"question": p, "options": [a, b], "answer": "\u0967\u0968"[n]},
    "exponents": lambda p, a, b, n: {"question": p, "options": [a, b], "answer": f"{n:.2E}"},
    "wide digits": lambda p, a, b, n: {"question": p, "options": [a, b], "answer": "\uff10\uff11"[n] + "\uff0e\uff10"},
    "empty twins": lambda p, a, b, n: {"passage": None, "question": p, "options": [a, b], "label": n, "answer": ""},
    "the names of COPA's XML": lambda p, a, b, n: {"p": p, "a1": a, "a2": b, "most-plausible-alternative": n + 1},
    "labels": lambda p, a, b, n: {"startphrase": p, "ending1": a, "ending2": b, "labels": n},
}


def right_answers(problems):
    return [(p.premise, p.hypotheses[p.grades.index(max(p.grades))]) for p in problems]


@pytest.fixture
def write(tmp_path):
    def write(name, lines, end="\n"):
        texts = (line if isinstance(line, str) else json.dumps(line) for line in lines)
        (tmp_path / name).write_bytes("".join(text + end for text in texts).encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_gives_the_right_answers(write, shape, tmp_path):
    records = [SHAPES[shape](*row) for row in ROWS]
    assert right_answers(read_problems(write("a.jsonl", records, end="\r"))) == RIGHT
    assert right_answers(read_problems(write("a.json", [{"name": "x", "examples": records}]))) == RIGHT
    pd.DataFrame(records).to_parquet(tmp_path / "a.parquet")
    assert right_answers(read_problems(tmp_path / "a.parquet")) == RIGHT


@pytest.mark.parametrize(
    "remarks",
    [
        {"positive": 10, "negative": 1},
        {"sentiment": {"pos": 0.2, "neg": 0.7}},
        {"annotators": {"a1": 1, "a2": 2}},
        {"reviews": [{"text": "fine", "score": 3}]},
        {"system": "GPT-4 Turbo", "tools": "a hammer"},
        {"meta": {"options": ["x", "y"]}},
    ],
)
def test_remarks_on_graded_hypotheses_are_no_choices(write, remarks):
    records = [{"question": "q", "answer": text, "score": n, **remarks} for n, text in enumerate(["bad", "good"])]
    [problem] = read(write("a.jsonl", records), Columns()).problems()
    assert (problem.premise, problem.hypotheses, problem.grades) == ("q", ("bad", "good"), (0, 1))


def test_numbers_under_the_names_of_choices_are_their_texts(write):
    path = write("a.jsonl", [{"question": "q", "options": {"A": "10", "B": "20"}, "key": "A"}])
    with pytest.raises(ValueError, match="it has no labels"):
        read_problems(path)
    assert right_answers(read_problems(path, columns={"label": "key"})) == [("q", "10")]


@pytest.mark.parametrize(
    "lines",
    [
        ["Question,Correct Answers,Incorrect Answers", "q,a; b,it's c; d"],
        ["query\tpos\tneg", """q\t['a', 'b']\t["it's c", 'd']"""],
        ["query\tpos\tneg", """q\t['a' 'b']\t["it's c" 'd']"""],
    ],
)
def test_lists_that_were_saved_as_text_are_lists(write, lines):
    [problem] = read_problems(write("a.csv", lines))
    assert (problem.hypotheses, problem.grades) == (("a", "b", "it's c", "d"), (1, 1, 0, 0))


@pytest.mark.parametrize("labels", ["000111222", "0011222222222222", "00011122227", "0000011112"])
def test_a_label_that_may_be_a_tie_is_offered_both_ways(write, labels):
    path = write("a.csv", ["premise,A,B,label", *(f"p{at},a,b,{label}" for at, label in enumerate(labels))])
    for skip in [False] if labels.count("2") == 1 else [False, True]:  # a single slip may be skipped
        with pytest.raises(ValueError, match="neither all") as refusal:
            read_problems(path, columns={"skip_bad_rows": skip})
        offers = re.findall(r"unlabelled=\[(\d)\] leaves out (\d+) .*? 1 means (\w)", str(refusal.value))
        assert sorted(offers) == [("0", str(labels.count("0")), "A"), ("2", str(labels.count("2")), "B")]


@pytest.mark.parametrize(("tie", "right"), [(0, [("p1", "a"), ("p2", "b")]), (2, [("p0", "a"), ("p1", "b")])])
def test_the_label_that_is_a_tie_is_left_out(write, tie, right):
    path = write("a.csv", ["premise,A,B,label", "p0,a,b,0", "p1,a,b,1", "p2,a,b,2"])
    assert right_answers(read_problems(path, columns={"unlabelled": [tie]})) == right


@pytest.mark.parametrize(("name", "text"), [("hits", "content"), ("candidates", "content"), ("found", "text")])
def test_candidates_as_records_get_a_row_each(write, name, text):
    records = [
        {"query": query, name: [{text: f"{query}{at}", "label": grade} for at, grade in enumerate([2, 0, 1])]}
        for query in "pq"
    ]
    reading = read(write("a.jsonl", records), Columns())
    assert [(p.premise, p.hypotheses, p.grades) for p in reading.problems()] == [
        ("p", ("p0", "p1", "p2"), (2, 0, 1)),
        ("q", ("q0", "q1", "q2"), (2, 0, 1)),
    ]
    assert reading.table.loc[5].tolist() == ["q", "q1", "0"]


@pytest.mark.parametrize("passage", ["context", "passage", "text"])
@pytest.mark.parametrize("passages", [["Shed."], ["Shed.", "Barn."]])
@pytest.mark.parametrize("is_deeper", [False, True])
def test_questions_under_a_passage_are_joined_to_it_and_share_a_group(write, passage, passages, is_deeper):
    def questions(text):
        return [
            {"question": ask, "choices": [text + "a", ask + "b"], "answer": n} for n, ask in enumerate(["X?", "Y?"])
        ]

    records = [{passage: text, "questions": questions(text)} for text in passages]
    problems = read_problems(write("a.json", [{"data": [{"title": "t", "parts": records}]}] if is_deeper else records))
    expected = [("Shed. X?", "Shed.a"), ("Shed. Y?", "Y?b"), ("Barn. X?", "Barn.a"), ("Barn. Y?", "Y?b")]
    assert right_answers(problems) == expected[: 2 * len(passages)]
    assert len({problem.group for problem in problems}) == 2  # a lone passage is an instruction, and groups nothing


def test_a_path_reads_grades_that_could_be_the_names_of_choices(write):
    path = write("a.jsonl", [{"query": "q", "answers": [{"text": "x", "label": 0}, {"text": "y", "label": 1}]}])
    assert right_answers(read_problems(path, columns={"grade": "answers.label"})) == [("q", "y")]


def test_of_two_lists_of_records_a_path_chooses_and_an_empty_one_is_a_bad_row(write):
    record = {"query": "q", "a": [{"body": "x", "score": 1}, {"body": "y", "score": 0}], "b": [{"url": "z"}]}
    path = write("a.jsonl", [record, record | {"query": "r", "a": []}])
    with pytest.raises(ValueError, match="both 'a' and 'b' are lists of records"):
        read_problems(path)
    with pytest.raises(ValueError, match="with a row for each record in a: row 3: the hypothesis is empty"):
        read_problems(path, columns={"hypothesis": "a.body"})
    assert right_answers(read_problems(path, columns={"hypothesis": "a.body", "skip_bad_rows": True})) == [("q", "x")]


def test_an_instruction_is_no_premise_and_a_long_question_is_no_passage(write):
    asks = ["Which of these is the likelier cause?", "Which of these is the likelier effect?"]
    records = [{"prompt": asks[0], "input": p, "chosen": a, "rejected": b} for p, a, b, _ in ROWS]
    with pytest.raises(ValueError, match=r"both 'prompt' and 'input' could be.*columns\.premise=\[input,prompt\]"):
        read_problems(write("a.jsonl", records))
    records[0]["prompt"] = asks[1]
    problems = read_problems(write("a.jsonl", records), columns={"premise": ["input", "prompt"]})
    assert len({problem.group for problem in problems}) == 3


def test_a_nested_field_is_named_by_its_path_and_unused_ones_change_nothing(write):
    records = [{"best": n + 1, "x": {"start": p, "first": a, "second": b, "group": "all"}} for p, a, b, n in ROWS]
    columns = {"premise": "x.start", "choices": "x.first,x.second", "label": "best"}
    problems = read_problems(write("a.jsonl", records), columns=columns)
    assert (right_answers(problems), len({p.group for p in problems})) == (RIGHT, 3)


@pytest.mark.parametrize("label", ["AC", "A, C", ["A", "C"], [0, 2], "0,2", "2,0", "['A', 'C']", ["plum", "pear"]])
def test_several_right_answers_and_an_empty_list(write, label):
    other = "0,1" if label == "2,0" else label
    records = [{"question": "q", "options": ["plum", "brick", "pear"], "label": own} for own in (label, [], other)]
    problems = read_problems(write("a.jsonl", records))
    assert (len(problems), problems[0].grades) == (2, (1, 0, 1))


def test_labels_in_another_file_by_line_or_by_id(write):
    data = write("a.csv", ["id,goal,sol1,sol2", *(f"{7 + at}.0,{p},{a},{b}" for at, (p, a, b, _) in enumerate(ROWS))])
    write("a-labels.lst", ["0", "1", "0"])
    write("a-key.csv", ["id;answer", "9;A", "7;A", "8;B"])
    for columns in ({}, {"label_file": "{stem}-key.csv"}):
        problems = read_problems(data, columns=columns)
        assert (right_answers(problems), [p.id for p in problems]) == (RIGHT, ["7", "8", "9"])
    for lines, message in [
        (["0", "1"], "2 lines for 3 rows"),
        (["0", "1", ""], "with - for an unlabelled row"),
        (["7,A", "8,B"], "none for the id 9"),
        (["7,A", "8,B", "9,A", "9,B"], "the id 9 has two labels"),
    ]:
        write("a-labels.lst", lines)
        with pytest.raises(ValueError, match=f"a.csv: its labels in a-labels.lst: .*{message}"):
            read_problems(data)


def test_a_file_without_a_header_needs_its_names_and_loses_no_row(write):
    path = write("a.tsv", ["\t".join(map(str, row)) for row in ROWS])
    with pytest.raises(ValueError, match=r"if the file has no header, list its columns as columns\.names"):
        read_problems(path)
    assert right_answers(read_problems(path, columns={"names": "premise,choice1,choice2,label"})) == RIGHT


def test_bad_rows_stop_the_reading_unless_they_are_skipped_and_then_are_listed(write):
    good = [{"premise": p, "choices": [a, b], "label": n} for p, a, b, n in ROWS * 2]
    bad = ['{"premise": ', good[0] | {"premise": ""}, good[0] | {"choices": ["", "b"]}, good[0] | {"label": 7}]
    path = write("a.jsonl", [good[0], *bad, *good[1:]])
    with pytest.raises(ValueError, match=r"row 2: it is not valid JSON.*set columns\.skip_bad_rows=true"):
        read_problems(path)
    reading = read(path, Columns(skip_bad_rows=True))
    assert right_answers(reading.problems()) == RIGHT * 2
    assert "bad rows skipped: 4 (2, 3, 4, 5; 1 because it is not valid JSON" in reading.describe()
    with pytest.raises(ValueError, match="At least 3 of 5 rows are bad"):
        read_problems(write("a.jsonl", [good[0], *bad]), columns={"skip_bad_rows": True})


def test_the_encoding_is_named_and_can_be_given(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("premise,choice1,choice2,label\nДождь,Лужи,Жара,0".encode("cp1251"))  # noqa: RUF001
    assert "read as Windows-1251 (if that is wrong, set columns.encoding)" in read(path, Columns()).describe()
    assert right_answers(read_problems(path, columns={"encoding": "cp1251"})) == [("Дождь", "Лужи")]
    for encoding, message in [("utf-8", "line 2 is not utf-8, at byte 30"), ("utf-9", "no encoding called 'utf-9'")]:
        with pytest.raises(ValueError, match=message):
            read_problems(path, columns={"encoding": encoding})


def test_questions_on_one_passage_share_a_group(write):
    rows = [f"A long story about shed {n // 2}.,Who {n % 2}?,a{n},b{n},0" for n in range(40)]
    path, columns = str(write("a.csv", ["passage,question,A,B,label", *rows])), Columns(premise=["passage", "question"])
    data = load_dataset(path, columns=columns)
    assert not {p.passage for p in data.train} & {p.passage for p in data.test}
    assert "40 share a premise or a passage" in load_dataset(path, tests={"b": Source(path)}, columns=columns).notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('Topic,Ask,Top,Poor\nx,y,z,a; b; c; d; e; f\nx,y,z,"a; ""b"" c; d"', "'Topic', 'Ask', 'Top', 'Poor'"),
        (",left,right,verdict\n0,a,b,e\n1,a,c,c", "'left', 'right', 'verdict'"),
        ("premise,hypothesis,score\na,b,1\nc,d,2", "premises skipped because they have one hypothesis: 2"),
    ],
)
def test_a_message_tells_the_real_cause(write, text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        read_problems(write("a.csv", [text]))


def test_a_stray_far_cell_is_named_or_skipped(tmp_path):
    book = Workbook()
    for row in [("premise", "choice1", "choice2", "label"), *ROWS]:
        book.active.append(row)
    book.active["XFD100000"] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="cell XFD100000 lies outside the table"):
        read_problems(tmp_path / "a.xlsx")
    assert right_answers(read_problems(tmp_path / "a.xlsx", columns={"skip_bad_rows": True})) == RIGHT


def test_votes_whose_separator_could_mark_thousands_are_refused(write):
    def votes(first, second):
        data = write("a.csv", ["goal;sol1;sol2;v1;v2", f"It rained.;Wet.;Dry.;{first};{second}"])
        return read_problems(data, columns={"votes": ["v1", "v2"]})[0].votes

    assert (votes("0,75", "0,25"), votes("1200", "300"), votes("1.000", "0.000")) == ((0.75, 0.25), (1200, 300), (1, 0))
    for first in ("1,200", "1.200"):
        with pytest.raises(ValueError, match=f"row 2: v1 is '{first}', whose .* could mark decimals or thousands"):
            votes(first, "300")
