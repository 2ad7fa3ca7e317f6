import re

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import analysis
from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from analysis.published.copa import KEY, format_answers
from analysis.record.files import read_scores
from analysis.record.study import RECORDED
from analysis.tables.paper import published
from tests.simulated import table
from trainables.data.catalog import load_dataset

CSV = """system,seed,problem,hypothesis,grade,score
café,,007,NA,1,0.5
café,,007,null,0,-1.25
café,,7,NA,0,2e-3
café,,7,null,1,3
"""


def read_one(path):
    [file], _ = read_scores([path])
    return file


@pytest.mark.parametrize(
    "content",
    [
        CSV.encode(),
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.replace(",", "\t").encode("utf-16"),
        CSV.replace(",", ";").replace(".", ",").encode("cp1252"),
        CSV.replace(",", ", ").encode(),
        CSV.replace(",,", ",NA,").encode(),
        CSV.replace("system,seed", '"System", Seed ').replace("\n", ",,\n").encode(),
        ("Scores of my system\n\n" + CSV.replace("\n", "\n,,,,,\n\n")).encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    (tmp_path / "a.csv").write_bytes(content)
    assert read_one(tmp_path / "a.csv").finals[
        ["system", "seed", "problem", "hypothesis", "grade", "score"]
    ].values.tolist() == [
        ["café", "", "007", "NA", 1, 0.5],
        ["café", "", "007", "null", 0, -1.25],
        ["café", "", "7", "NA", 0, 0.002],
        ["café", "", "7", "null", 1, 3],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            CSV.replace("-1.25", "NaN"),
            "the score is NaN, empty or not a number ('NaN'): row 3 (system café, problem 007",
        ),
        ("Title\n" + CSV.replace("-1.25", '"1,250"'), "('1,250'): row 4"),
        (CSV.replace("grade", "label"), "grade is missing"),
        (CSV.replace("grade", "score"), "two columns are called score"),
        (CSV.replace("0.5", "0,5"), "row 2 has 7 cells, and the header has 6"),
        (CSV.splitlines()[0], "no final scores"),
        ("", "no final scores"),
        ("501 1 0\n502 1 1\n", "line 2 is not a COPA answer"),
        ("501 1 0\n501 0 1\n", "line 2: item 501 is repeated"),
        ("1001 1 0\n", "line 1: item 1001 is not in COPA"),
    ],
)
def test_a_fault_names_the_file_and_the_row(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(ValueError, match=r"a\.csv: .*" + re.escape(message)):
        read_one(tmp_path / "a.csv")


def test_two_files_do_not_merge_into_one_system(tmp_path):
    (tmp_path / "PMI.dev").write_text("1 1 0")
    (tmp_path / "PMI.test").write_text("501 1 0")
    with pytest.raises(ValueError, match="both hold a system called PMI"):
        gather([tmp_path / "PMI.dev", tmp_path / "PMI.test"])


def test_probabilities_are_pointed_out(tmp_path):
    (tmp_path / "a.csv").write_text(CSV.replace("-1.25", "0.1").replace(",3", ",0.9"))
    assert "look like probabilities" in to_json(gather([tmp_path / "a.csv"]))["warnings"][0]


def test_our_answers_read_back_with_the_same_accuracy(tmp_path):
    ours = gather([RECORDED / "quick"])
    (tmp_path / "again.test").write_text(format_answers(ours.systems[0].problems.index, ours.systems[0].scores[1]))
    summary = to_json(gather([tmp_path / "again.test"]))
    assert summary["systems"]["again"]["accuracy"] == to_json(ours)["systems"]["margin"]["per_seed"][1]["accuracy"]


def test_a_given_file_is_not_passed_off_as_our_own_run(tmp_path):
    (tmp_path / "theirs.test").write_text("".join(f"{item} 1 0\n" for item in range(501, 1001)))
    table = published(gather([RECORDED / "paper-adamw", tmp_path / "theirs.test"]))
    sources = {row["System"]: row["Source"] for row in table.rows}
    assert sources["margin"] == "measured here: google-bert/bert-base-uncased"
    assert sources["theirs"] == "measured from a given file"


def test_the_published_answers_score_as_published(real_data):
    answers = real_data / "copa" / "answers"
    names = "PMIgutenbergW5.test", "PMIstory_10M_W25.test", "COPA-Sasaki-2017-all.txt"
    summary = to_json(gather([answers / name for name in names]))
    assert [test["accuracy"] for test in summary["systems"].values()] == pytest.approx([0.588, 0.654, 0.712])
    compared = [(c["metric"], c["problems"]) for c in summary["comparisons"]]
    assert compared.count(("accuracy", 500)) == 2  # each against the leader
    assert not {"calibration_loss", "scaled_nll"} & {metric for metric, _ in compared}


def test_the_answer_key_is_that_of_real_copa(real_data):
    key = pd.read_csv(KEY, dtype=str).set_index("problem")
    copa = load_dataset("copa", data_dir=real_data)
    expected = {p.id: [str(p.grades.index(1) + 1), p.group, p.fingerprint, p.asks_for] for p in copa.train + copa.test}
    assert key[["answer", "group", "fingerprint", "tag_asks_for"]].T.to_dict("list") == expected
    assert key["tag_subset"].dropna().to_dict() == {p.id: p.tags["subset"] for p in copa.test}


def test_optional_columns_and_names_are_read_as_a_spreadsheet_spells_them(tmp_path):
    rows = ["System;Seed;Problem;Hypothesis;Grade;Score;Train Pair Accuracy", "caf\u00e9;0;1;0;1;2;0,75"]
    (tmp_path / "a.csv").write_text("\n".join([*rows, "cafe\u0301;0;1;1;0;-1,5;0,75"]))
    finals = read_one(tmp_path / "a.csv").finals
    assert finals[["system", "train_pair_accuracy"]].to_numpy().tolist() == [["caf\u00e9", 0.75]] * 2


@pytest.mark.parametrize("theirs", [["a", "x", "y"], ["a", "b"]])
def test_systems_that_scored_different_hypotheses_are_not_compared(theirs):
    rows = [
        {"system": system, "seed": "", "problem": problem, "hypothesis": name, "grade": name == "a", "score": at}
        for system, names in {"ours": ["a", "b", "c"], "theirs": theirs}.items()
        for problem in range(5)
        for at, name in enumerate(names)
    ]
    with pytest.raises(ValueError, match="ours and theirs scored different hypotheses for problem 0"):
        analysis.summarize(pd.DataFrame(rows))


def test_the_share_of_ties_is_given():
    summary = analysis.summarize(table("coarse", [0, 0, 0, 1, -1]))
    assert summary["systems"]["coarse"]["ties"] == pytest.approx(0.6)
    assert "in 60% of the problems, the best hypothesis ties" in summary["warnings"][0]


def test_long_group_ids_beside_an_empty_cell_stay_apart(tmp_path):
    rows = [
        {"system": "s", "seed": 0, "problem": at, "hypothesis": grade, "grade": grade, "score": 2, "group": group}
        for at, group in enumerate([1234567890123456789, 1234567890123456790, None])
        for grade in (0, 1)
    ]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet")
    groups = read_one(tmp_path / "a.parquet").finals["group"]
    assert groups.unique().tolist() == ["1234567890123456789", "1234567890123456790", "2"]


def test_rows_keep_their_numbers_in_a_long_file_and_may_end_early(tmp_path):
    rows = [f"s,0,{at // 2},{at % 2},{at % 2},{at}" for at in range(1200)]
    lines = ["system,seed,problem,hypothesis,grade,score,group", "", *rows]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    assert read_one(tmp_path / "a.csv").finals["score"].tolist() == list(range(1200))
    (tmp_path / "a.csv").write_text("\n".join([*lines, "s,0,600,0,0,high"]))
    with pytest.raises(ValueError, match="row 1203"):
        read_one(tmp_path / "a.csv")
