"""The user's own tables, as they are really saved."""

import csv
import io
import json
import random
import re

import pandas as pd
import pytest

from trainables import read_problems
from trainables.data.readers import read as read_all
from trainables.data.readers.columns import Columns

CHOICES = [
    ["premise", "choice1", "choice2", "choice3", "question", "label"],
    ["The café shut; it's late.", "null", 'He said "no", twice.', "NA", "cause", "0"],
    ["None", "007", "1,5", "", "effect", "1"],
    ["It snowed.", "a", "b", "=1+1", "effect", "2"],
]
EXPECTED = [
    ("The café shut; it's late.", ("null", 'He said "no", twice.', "NA"), (1, 0, 0), "cause"),
    ("None", ("007", "1,5"), (0, 1), "effect"),
    ("It snowed.", ("a", "b", "=1+1"), (0, 0, 1), "effect"),
]


def delimited(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


@pytest.fixture
def read(tmp_path):
    def read(text, name="mine.csv", **columns):
        (tmp_path / name).write_text(text)
        return read_problems(tmp_path / name, columns=columns)

    return read


def content(problems):
    return [(p.premise, p.hypotheses, p.grades, p.asks_for) for p in problems]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, encoding, delimiter):
    header = [" Premise", "Choice 1", "CHOICE_2 ", "choice3", "Question", "Label"]
    rows = [["Answers, spring; draft"], [], header, CHOICES[1], [""] * 6, *CHOICES[2:], []]
    (tmp_path / "a.csv").write_bytes(delimited(rows, delimiter).encode(encoding))
    problems = read_problems(tmp_path / "a.csv")
    assert content(problems) == EXPECTED
    assert [p.id for p in problems] == ["1", "2", "3"]


WRITERS = {
    "a.xlsx": lambda frame, path: frame.replace("=1+1", "'=1+1").to_excel(path, startrow=2, startcol=1, index=False),
    "a.parquet": lambda frame, path: frame.to_parquet(path),
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "lines.json": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "records.json": lambda frame, path: frame.to_json(path, orient="records", indent=2),
    "columns.json": lambda frame, path: frame.to_json(path),
    "wrapped.json": lambda frame, path: frame.to_json(path, orient="table", index=False),
    "indexed.csv": lambda frame, path: frame.to_csv(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_problems(tmp_path, name):
    frame = pd.DataFrame(CHOICES[1:], columns=CHOICES[0]).astype({"label": float}).replace("", None)
    WRITERS[name](frame.replace("=1+1", "c"), tmp_path / name)
    assert content(read_problems(tmp_path / name)) == [
        *EXPECTED[:2],
        ("It snowed.", ("a", "b", "c"), (0, 0, 1), "effect"),
    ]


def test_a_workbook_with_two_tables_needs_the_sheets_name(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"Read me": ["about"]}).to_excel(book, sheet_name="Notes")
        for name, rows in (("Train", CHOICES[1:3]), ("Test", CHOICES[1:2])):
            pd.DataFrame(rows, columns=CHOICES[0]).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(ValueError, match=r"columns\.sheet=NAME; it has 'Notes', 'Train', 'Test'"):
        read_problems(tmp_path / "a.xlsx")
    assert content(read_problems(tmp_path / "a.xlsx", columns={"sheet": "train"})) == EXPECTED[:2]


@pytest.mark.parametrize(
    "labels",
    [("0", "1"), ("1", "2"), ("A", "b"), ("wet", "DRY"), ("0.0", "1.0"), ("choice1", "choice2"), ("(a)", "B)")],
)
def test_labels_of_every_style(read, labels):
    problems = read("premise,choice1,choice2,label\nrain,wet,dry,{}\nsun,wet,dry,{}\n".format(*labels))
    assert [p.grades for p in problems] == [(1, 0), (0, 1)]


@pytest.mark.parametrize(
    ("rows", "styles"),
    [
        ("p,a,b,,1\nq,c,d,,1", {"0-based": (0, 1), "1-based": (1, 0)}),
        ("p,a,b,c,1\nq,d,e,f,2", {"0-based": (0, 1, 0), "1-based": (1, 0, 0)}),
        ("p,3,4,5,3", {"1-based": (0, 0, 1), "text": (1, 0, 0)}),
    ],
)
def test_ambiguous_labels_are_refused_until_the_setting_says(read, rows, styles):
    text = f"premise,choice1,choice2,choice3,label\n{rows}"
    with pytest.raises(ValueError, match=" or ".join(f"columns.labels={style}" for style in styles)):
        read(text)
    assert {style: read(text, labels=style)[0].grades for style in styles} == styles


def test_labels_are_read_right_or_refused_whatever_they_are(read):
    generator = random.Random(0)
    for _ in range(100):
        width, base = generator.randint(2, 4), generator.randint(0, 1)
        answers = generator.choices(range(width), k=generator.randint(1, 4))
        rows = [[f"p{n}", *(f"h{n}{i}" for i in range(width)), a + base] for n, a in enumerate(answers)]
        text = delimited([["question", *"ABCD"[:width], "answer"], *rows])
        if (0 if base == 0 else width - 1) in answers:
            assert [p.grades.index(1) for p in read(text)] == answers
        else:
            with pytest.raises(ValueError, match=r"columns\.labels"):
                read(text)


@pytest.mark.parametrize(
    "record",
    [
        {"startphrase": "p", "sent1": "x", "sent2": "y", "ending0": "a", "ending1": "b", "label": 0},
        {"index": "7", "premise": "p", "hypothesis2": "b", "hypothesis1": "a", "label": 0},
        {"query": "p", "choices": ["a", "b"], "answer": "A"},
        {"question": "p", "choices": {"text": ["a", "b"], "label": ["2", "1"]}, "answerKey": "2"},
        {"question": "p", "options": {"A": "a", "B": "b"}, "answer": "A"},
        {"premise": "p", "choice1": "a", "choice 2 (optional)": "b", "label": 0},
        {"goal": "p", "sol1": "a", "sol2": "b", "label": 0},
    ],
)
def test_usual_column_names(read, record):
    assert content(read(json.dumps(record), "a.jsonl")) == [("p", ("a", "b"), (1, 0), None)]


def test_other_names_groups_and_tags_come_from_the_settings(read):
    text = "Story,Ask,Good?,x,y,Author,Topic\ns,q,x,a,b,Kim,cats\nt,q,y,c,d,Kim,dogs\nu,q,y,e,f,Lee,dogs"
    problems = read(text, premise=["story", "ask"], choices="x,y", label="Good?", group="author", tags=["Topic"])
    assert content(problems)[0] == ("s q", ("a", "b"), (1, 0), None)
    assert [(p.group, p.tags["Topic"]) for p in problems] == [
        ("group Kim", "cats"),
        ("group Kim", "dogs"),
        ("group Lee", "dogs"),
    ]


def test_mirrored_problems_share_a_group_but_those_on_a_fixed_scale_do_not(read):
    rows = ["p,a,b,0", "q,b,a,0", *(f"r{n},yes,no,1" for n in range(11))]
    groups = [p.group for p in read("\n".join(["premise,choice1,choice2,label", *rows]))]
    assert groups == ["1", "1", *map(str, range(3, 14))]


def test_winograd_schemas_are_filled_in_and_twins_share_a_group(read):
    first, second, other = read(
        "sentence,option1,option2,answer\n"
        "The cup did not fit the box as the _ was big.,cup,box,1\n"
        "The cup did not fit the box as the _ was small.,cup,box,2\n"
        "_ holds tea.,cup,box,1\n"
    )
    assert second.hypotheses[second.grades.index(1)] == "The cup did not fit the box as the box was small."
    assert other.hypotheses == ("cup holds tea.", "box holds tea.")
    assert first.group == second.group != other.group


@pytest.mark.parametrize(
    ("column", "values", "settings", "grades"),
    [
        ("grade", ["3,5", "1", "\N{MINUS SIGN}1"], {}, (3.5, 1, -1)),
        ("label", ["1", "0", "-1"], {}, (1, 0, -1)),
        ("score", ["0", "1", "2"], {}, (0, 1, 2)),
        ("rating", ["80%", "5 %", "0"], {}, (0.8, 0.05, 0)),
        ("score", ["3.333", "4", "1e-2"], {}, (3.333, 4, 0.01)),
        ("ranking", ["2", "1", "3"], {"grade": "ranking"}, (-2, -1, -3)),
        ("Rank", ["2", "1", "3"], {}, (-2, -1, -3)),
        ("place", ["2", "1", "3"], {"rank": "place"}, (-2, -1, -3)),
        ("gold_label", ["Neutral", "entailment", "contradiction"], {}, (1, 2, 0)),
        ("label", ["0", "1", "2"], {"best_to_worst": [0, 1, 2]}, (2, 1, 0)),
        ("grade", ["so-so", "bad", "Good"], {"best_to_worst": ["good", "so-so", "bad"]}, (1, 0, 2)),
        ("label", ["TRUE", "FALSE", "FALSE"], {}, (1, 0, 0)),
    ],
)
def test_grades_of_every_kind(read, column, values, settings, grades):
    rows = [["premise", "hypothesis", column], *(["p", text, value] for text, value in zip("abc", values, strict=True))]
    assert content(read(delimited(rows, ";"), **settings)) == [("p", ("a", "b", "c"), grades, None)]


def test_judgments_are_gathered_averaged_and_what_is_left_out_is_counted(tmp_path):
    rows = "q,a,0.1\ntie,a,2\nq,none,-\nq,b,0.15\ntie,b,2\nq,a,0.2\nq,c,0\nq,a,"
    (tmp_path / "a.csv").write_text(f"query,answer,relevance\n{rows}")
    reading = read_all(tmp_path / "a.csv", Columns())
    assert content(reading.problems()) == [("q", ("a", "b", "c"), (0.15, 0.15, 0), None)]
    assert reading.describe().endswith(
        "unlabelled rows left out: 1; repeated judgments averaged: 2; premises skipped because all their grades tie: 1"
    )


@pytest.mark.parametrize("mark", ["-1", "-", ""])
def test_an_unlabelled_row_is_reported_and_left_out(tmp_path, mark):
    (tmp_path / "a.csv").write_text(f"premise,choice1,choice2,label\np,a,b,0\nq,c,d,{mark}\n")
    (tmp_path / "b.csv").write_text(f"premise,hypothesis,label\np,a,entailment\np,c,{mark}\np,b,neutral\n")
    for name in ("a.csv", "b.csv"):
        reading = read_all(tmp_path / name, Columns())
        assert [(p.premise, p.hypotheses) for p in reading.problems()] == [("p", ("a", "b"))]
        assert "unlabelled rows left out: 1" in reading.describe()


def test_quotation_marks_in_an_unquoted_tsv_are_text(read):
    [problem] = read('gold_label\tsentence1\tsentence2\nneutral\tp\t"Go," he said\nentailment\tp\t"Stop\n', "a.txt")
    assert problem.hypotheses == ('"Go," he said', '"Stop')
    [problem] = read('premise\thypothesis\tgrade\np\t"Go\t1\np\tb\t2\np\tnow"\t3\n', "a.tsv")
    assert problem.hypotheses == ('"Go', "b", 'now"')


def test_annotators_columns_are_no_choices_and_a_premise_in_another_case_is_kin(read):
    problems = read("premise,hypothesis,grade,a1,a2\nA cat.,x,1,1,2\nA cat.,y,2,2,1\na cat,z,1,1,1\na cat,y,3,1,1")
    assert [(p.hypotheses, p.group) for p in problems] == [(("x", "y"), "1"), (("z", "y"), "1")]


def test_an_error_in_a_workbook_is_no_missing_grade(tmp_path):
    pd.DataFrame({"premise": "p", "hypothesis": ["a", "b"], "grade": [1, "#DIV/0!"]}).to_excel(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match="row 3: grade holds an error, #DIV/0!, in cell D3"):
        read_problems(tmp_path / "a.xlsx", columns={"unlabelled": 0})


PROBLEMS, PAIRS = "title\n\npremise,choice1,choice2,choice3,label\np,a,b,c,0\n", "premise,hypothesis,label\np,a,1\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PROBLEMS + " ,a,b,c,1", "row 5: the premise is empty"),
        (PROBLEMS + "q,a,b,,2", "row 5: the right answer is empty"),
        (PROBLEMS + "q,,b,c,0", "row 5: choice number 1 is empty"),
        (PROBLEMS + "q,a,,,0", "row 5: choice number 2 is empty"),
        (PROBLEMS + "q,a,b,c,7", "row 5: the label '7' points to no choice"),
        (PROBLEMS + "q, indeed,a,b,c,1", "row 5: it has more cells than the header"),
        (PROBLEMS + '"q,a,b,c,1\nr,a,b,c,1', "row 5: a quotation mark is not closed"),
        pytest.param(PROBLEMS + "q" * 200_000 + ",a,b,c,1", "row 5: premise has 200,000 characters", id="long"),
        pytest.param(PAIRS + "".join(f"p,{n},0\n" for n in range(5000)), "row 2: the premise has 5,001", id="many"),
        (PROBLEMS + "q,a,b,1", "row 5: it has fewer cells than the header"),
        pytest.param(PROBLEMS + "q,a,b,c,1\nr,a,b,c,2\n" * 20, "or 1-based with a mistake in row 4", id="slip"),
        ("premise,hypothesis,score,\np,a,3,5", "row 2: it has more cells than the header"),
        ("premise;hypothesis;score\np;a;1.200\np;b;950", "row 2: score is '1.200', whose point could mark"),
        (PAIRS + "p,b,50%", "a percentage among plain numbers"),
        ("text_a,text_b,label\np,a,1\np,b,2", "columns.best_to_worst=[0,1,2]"),
        ("passage,question,A,B,answer\np,q,a,b,A", "columns.premise=[passage,question]"),
        ("premise,hypothesis,Place (1=best)\np,a,1", "unused: Place (1=best)); no column of grades"),
        (PAIRS + "p,,0", "row 3: the hypothesis is empty"),
        (PAIRS + "p,b,good", "row 3: label is 'good', which is not a number; order words with"),
        (PAIRS + "p,b,NaN", "row 3: label is 'nan', which is not a number"),
        (PAIRS + 'p,b,"1,200"', "row 3: label is '1,200', whose comma could mark decimals or thousands"),
        (PAIRS + "p,b,0\np,c,2", "columns.best_to_worst=[0,1,2]"),
        (PAIRS + "p,b,1", "no premise has two different grades"),
        ("premise,hypothesis,label\np,a,neutral\np,b,entailmnet", "row 3: label is 'entailmnet', which is not among"),
        ("premise,hypothesis,label,score\np,a,1,1", "both 'label' and 'score' could be the grade"),
        ("context,question,A,B,answer\np,q,a,b,A", "columns.premise=[context,question]"),
        ("premise,choice1,chioce2,choice3,label\np,a,b,c,0", "unclear which columns hold the choices"),
        ("premise,choice1,choice2,question,label\np,a,b,cause,0\nq,a,b,efect,1", "row 3: a problem asks for"),
        ("left,right,mark\np,a,1", "columns.premise=NAME (the columns are 'left', 'right', 'mark')"),
        ("premise,choice1,choice2\np,a,b", "no column of labels; name one as columns.label=NAME"),
        ("premise,hypothesis,grade\n", "no rows"),
        ("", "empty"),
    ],
)
def test_a_fault_names_the_file_and_the_row_or_the_setting(read, text, message):
    with pytest.raises(ValueError, match=r"mine\.csv: .*" + re.escape(message)):
        read(text)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.jsonl", '{"premise": "p"}\n\n{"premise": }', "line 3"),
        (
            "a.jsonl",
            '{"premise": "p", "choices": ["a", "b"]}\n\n{"choices": ["a", "b"]}',
            "row 3: the premise is empty",
        ),
        ("a.json", "[1, 2]", "row 1: it is not a record"),
        ("a.xlsx", "premise", "cannot be read as an xlsx workbook"),
        ("a.parquet", "premise", "cannot be read as Parquet"),
        ("a.xls", "premise", "save it as xlsx or CSV"),
    ],
)
def test_a_broken_file_is_named(read, name, text, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read(text, name)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(2**31)
    with pytest.raises(ValueError, match=r"is over the limit of 1 GiB"):
        read_problems(tmp_path / "a.csv")
