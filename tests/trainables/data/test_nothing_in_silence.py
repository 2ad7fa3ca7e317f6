"""Files that could be read wrongly without a word. Each is read rightly, or refused with the setting to use."""

import json
import re
import zipfile

import datasets
import pandas as pd
import pytest
from openpyxl import Workbook

from trainables import read_problems
from trainables.data.readers import read
from trainables.data.readers.columns import Columns

LANGUAGES = {
    "cp1254": ("Şoför yağmurda ıslandığı için üşüdü", "Sıcak bir çay içti ve ısındı", "Dışarıda güneşlenmeyi seçti"),  # noqa: RUF001
    "gbk": ("昨天晚上下了一整夜的大雨", "今天早上外面的草地都是湿的", "今天早上外面的草地非常干燥"),
    "cp874": ("เมื่อคืนนี้ฝนตกหนักตลอดทั้งคืน", "ตอนเช้าสนามหญ้าจึงเปียก", "ตอนเช้าสนามหญ้าแห้งสนิท"),
}


@pytest.fixture
def jsonl(tmp_path):
    def write(records):
        (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
        return tmp_path / "a.jsonl"

    return write


@pytest.mark.parametrize("encoding", LANGUAGES)
def test_a_csv_file_as_excel_saves_it_keeps_its_letters(tmp_path, encoding):
    premise, right, wrong = LANGUAGES[encoding]
    rows = [f"{premise} {n},{right},{wrong},0" for n in range(10)]
    (tmp_path / "a.csv").write_bytes("\r\n".join(["premise,choice1,choice2,label", *rows]).encode(encoding))
    first = read_problems(tmp_path / "a.csv")[0]
    assert (first.premise, first.hypotheses) == (f"{premise} 0", (right, wrong))


@pytest.mark.parametrize(
    "text", ["Add ½ cup of milk to the dough.", "Les élèves déçus ont fermé la fenêtre.", "Der Bär aß Müsli."]
)
def test_an_ordinary_file_in_windows_1252_needs_no_setting(tmp_path, text):
    (tmp_path / "a.csv").write_bytes(f"premise,choice1,choice2,label\n{text},It rises.,It falls.,A".encode("cp1252"))
    assert read_problems(tmp_path / "a.csv")[0].premise == text


def test_two_encodings_that_fit_about_as_well_are_both_shown(tmp_path):
    text = "premise,choice1,choice2,label\r\nThe naïve man paid £5.,The dog ran,He said no,0"
    (path := tmp_path / "a.csv").write_bytes(text.encode("cp1252"))
    with pytest.raises(ValueError, match="its encoding is unclear") as refusal:
        read_problems(path)
    shown = re.findall(r"'The (\w+) [^']*' with columns.encoding=([\w-]+)", str(refusal.value))
    assert sorted(shown) == [("naïve", "Windows-1252"), ("naďve", "Windows-1250")]
    assert read_problems(path, columns={"encoding": "Windows-1252"})[0].premise == "The naïve man paid £5."


@pytest.mark.parametrize("word", ["café", "Straße", "Дождь", "it\N{RIGHT SINGLE QUOTATION MARK}s"])
def test_one_stray_byte_does_not_garble_a_file_in_utf_8(tmp_path, word):
    (path := tmp_path / "a.csv").write_bytes(f"premise,A,B,label\n{word},{word},b,A\n".encode() + b"th\xe9,c,d,B")
    with pytest.raises(ValueError, match=rf"'{word},.*' with columns\.encoding=utf-8"):
        read_problems(path)


def test_a_list_of_grades_is_no_list_of_right_answers(jsonl):
    path = jsonl([{"query": "q", "candidates": list("abcd"), "labels": [0, 0, 3, 1]}])
    assert read_problems(path)[0].grades == (0, 0, 3, 1)


def test_a_list_that_could_be_grades_or_ranks_asks_which(jsonl):
    path = jsonl([{"query": "q", "candidates": list("abc"), "label": [1, 2, 3]}])
    with pytest.raises(ValueError, match=r"columns\.grade=label.*columns\.rank=label"):
        read_problems(path)
    assert read_problems(path, columns={"rank": "label"})[0].grades == (-1, -2, -3)


@pytest.mark.parametrize(("taken", "lost"), [("question", "text"), ("question", "body"), ("context", "instruction")])
def test_a_second_part_of_the_premise_is_never_dropped(jsonl, taken, lost):
    records = [
        {
            taken: "Which must be true?",
            lost: f"All of the {n} sheds in the yard are red.",
            "A": "x",
            "B": "y",
            "label": "A",
        }
        for n in range(4)
    ]
    with pytest.raises(ValueError, match=rf"columns\.premise=\[{lost},{taken}\]"):
        read_problems(jsonl(records))


def test_what_the_label_1_means_is_said_and_can_be_set(jsonl):
    path = jsonl([{"premise": f"p{n}", "left": "x", "right_one": "y", "label": n} for n in (0, 1)])
    columns = {"choices": ["left", "right_one"]}
    assert "1 means right_one" in read(path, Columns(**columns)).describe()
    assert [p.grades for p in read_problems(path, columns=columns | {"choice_labels": [1, 0]})] == [(0, 1), (1, 0)]


@pytest.mark.parametrize("key", ["sheet", "best_to_worst", "names"])
def test_no_columns_key_is_ignored(jsonl, key):
    with pytest.raises(ValueError, match=rf"columns\.{key} would have no effect"):
        read_problems(jsonl([{"prompt": "p", "chosen": "x", "rejected": "y"}]), columns={key: "a"})


def test_code_that_differs_in_indentation_is_not_averaged(jsonl):
    codes = {"if a:\n  b\n  c": 5, "if a:\n  b\nc": 1}
    [problem] = read_problems(jsonl([{"prompt": "p", "response": code, "score": codes[code]} for code in codes]))
    assert problem.grades == (5, 1)


def test_a_workbook_that_unpacks_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("trainables.data.formats.MOST_BYTES", 2**20)
    Workbook().save(path := tmp_path / "a.xlsx")
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/large.xml", " " * 2**21)
    with pytest.raises(ValueError, match="unpacked, it is over the limit"):
        read_problems(path)


def test_a_frame_and_a_dataset_are_read_as_a_file_is():
    rows = {"premise": ["p"] * 3, "hypothesis": ["x", "y", "z"], "label": [0, 2, 1]}
    classes = datasets.ClassLabel(names=["entailment", "neutral", "contradiction"])
    dataset = datasets.Dataset.from_dict(rows).cast_column("label", classes).select([1, 0])
    [problem] = read_problems(dataset)
    assert (problem.hypotheses, problem.grades) == (("y", "x"), (0, 2))
    assert read_problems(pd.DataFrame(rows, index=[7, 7, 3]), columns={"grade": "label"})[0].grades == (0, 2, 1)
