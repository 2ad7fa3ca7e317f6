"""The named data sets, with the traps that each holds, and data sets in the Hub's layout."""

import hashlib
import json
from collections import Counter
from dataclasses import replace

import pytest

from tests.tiny import toy_problems, write_xml
from trainables import Problem, read_problems
from trainables.data.catalog import Dataset, load_dataset
from trainables.data.catalog import TestSource as Source
from trainables.data.catalog.dataset import OwnTestNote, count_overlap
from trainables.data.splits import split
from trainables.problem import cause_first

NLI = ["entailment", "neutral", "contradiction"]


def u(premise):
    return int(hashlib.sha256(premise.encode()).hexdigest(), 16)


def pairs(problems):
    return sum(a > b for p in problems for a in p.grades for b in p.grades)


@pytest.fixture
def joci(tmp_path):
    rows = [f"Context {n} .,H{grade} .,{grade},a,b,AGCI" for n in range(30) for grade in range(6)]
    rows += ["context 0,h5,1,a,b,SNLI", "Leaked.,Yes.,5,a,b,COPA", "Leaked.,No.,3,a,b,COPA"]
    (tmp_path / "joci").mkdir()
    header = "CONTEXT,HYPOTHESIS,LABEL,CONTEXT_FROM,HYPOTHESIS_FROM,SUBSET"
    (tmp_path / "joci" / "joci.csv").write_text("\n".join([header, *rows]))
    return tmp_path


@pytest.mark.parametrize(("name", "grades"), [("joci", (1, 2, 3, 4, 5)), ("joci1", (3, 4, 5))])
def test_joci_has_no_label_0_no_copa_subset_and_no_repeats(joci, name, grades):
    data = load_dataset(name, data_dir=joci)
    assert [p.grades for p in data.train + data.test] == [grades] * 30
    assert {p.premise for p in data.test} == {f"Context {n} ." for n in range(30) if u(f"context{n}") % 5 == 0}


def test_jocis_0_is_no_grade_in_the_users_copy_either(joci):
    assert read_problems(joci / "joci" / "joci.csv")[0].grades == (1, 2, 3, 4, 5)


def test_the_middle_hypothesis_wins_in_one_split_and_loses_in_the_other(joci):
    data = load_dataset("joci2", data_dir=joci)
    upper = [u(f"context{n}") // 5 % 2 == 0 for n in range(30)]
    assert [p.grades for p in data.train] == [(5, 4) if first else (4, 3) for first in upper]
    assert [p.grades for p in data.test] == [(4, 3) if first else (5, 4) for first in upper]
    assert data.caveat == ""


def test_chaosnli_is_read_in_the_order_of_the_story(tmp_path):
    stories = [{"obs1": f"Start {n}.", "obs2": f"End {n}.", "hyp1": "Odd.", "hyp2": "Likely."} for n in range(30)]
    rows = [{"uid": f"u{n}", "label_count": [25, 75], "example": story} for n, story in enumerate(stories)]
    (tmp_path / "chaosnli").mkdir()
    (tmp_path / "chaosnli" / "chaosNLI_alphanli.jsonl").write_text("\n".join(map(json.dumps, rows)))
    data = load_dataset("chaosnli", data_dir=tmp_path)
    [seventh] = (p for p in data.train + data.test if p.id == "u7")
    assert cause_first(seventh) == [("Start 7. Odd.", "End 7."), ("Start 7. Likely.", "End 7.")]
    assert (seventh.grades, seventh.votes) == ((0.25, 0.75), (25, 75))


@pytest.fixture
def hub_copy(tmp_path, monkeypatch):
    """MultiNLI as the Hub holds it: Parquet files whose labels are class numbers."""
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    folder = tmp_path / "multinli" / "multi_nli"
    splits = {"train": range(10), "validation_matched": range(10, 14), "test": range(14, 16)}
    for name, premises in splits.items():
        rows = [
            {"promptID": n, "pairID": f"{n}{word[0]}", "premise": f"P{n}", "hypothesis": word, "genre": "slate"}
            | {"label": -1 if name == "test" or word == "unsure" else NLI.index(word)}
            for n in premises
            for word in ("neutral", "unsure", "contradiction", "entailment")
        ]
        table = datasets.Dataset.from_list(rows).cast_column("label", datasets.ClassLabel(names=NLI))
        table.to_parquet(folder / "data" / f"{name}-00000-of-00001.parquet")
    return folder


def test_multinli_in_the_hubs_schema(hub_copy, tmp_path):
    for data in (load_dataset("mnli1", data_dir=tmp_path), load_dataset(str(hub_copy))):
        assert (len(data.train), len(data.test), data.caveat) == (10, 4, "")
        graded = {(p.hypotheses, p.grades) for p in data.train + data.test}
        assert graded == {(("neutral", "contradiction", "entailment"), (1, 0, 2))}
    assert len(load_dataset("mnli2", data_dir=tmp_path).test) == 10
    assert read_problems(next(hub_copy.glob("data/train*")))[0].grades == (1, 0, 2)


def test_a_data_set_that_is_out_of_reach_is_named():
    with pytest.raises(ValueError, match="cannot load the data set nobody/nothing"):
        load_dataset("nobody/nothing")
    with pytest.raises(ValueError, match="neither a file nor a data set"):
        load_dataset("data/mine.csv")


def test_a_test_problem_that_training_gives_away_is_counted_and_tagged():
    def problem(premise, right, wrong):
        return Problem(id=premise + right, premise=premise, hypotheses=(right, wrong), grades=(1, 0))

    train = [problem("It rained.", "It got wet.", "x"), problem("I like C++", "a", "b")]
    test = [problem("it got wet", "It rained", "y"), problem("It rained.", "c", "d"), problem("I like C#", "a", "b")]
    data = count_overlap(Dataset(name="d", train=train, test=test))
    assert data.notes == ("1 of 3 test problems occur in the training split, and 1 share a premise with it",)
    assert [p.tags["in_training"] for p in data.test] == ["yes", "no", "no"]


def test_a_note_on_the_test_split_goes_when_another_takes_its_place(tmp_path):
    path = str(write_xml(tmp_path / "the test split.xml", toy_problems(20)))
    own_test, of_file, _ = load_dataset(path).notes
    replaced = load_dataset(path, tests={"other": Source("sample"), "own": Source()}).notes
    assert (type(own_test), own_test in replaced, of_file in replaced) == (OwnTestNote, False, True)


def test_a_subsample_keeps_whole_groups_and_says_so(tmp_path):
    twins = [replace(p, id=f"{p.id}{twin}") for p in toy_problems(50) for twin in "ab"]
    data = load_dataset(str(write_xml(tmp_path / "a.xml", twins)), most_train=9, most_test=100)
    assert set(Counter(p.group for p in data.train).values()) == {2}
    assert data.caveat == "SUBSAMPLE: 10 of 80 training problems."


def needs(real_data, folder):
    if not (real_data / folder).is_dir():
        pytest.skip(f"needs {folder}/ under PLAUSIBILITY_DATA")


@pytest.mark.parametrize(
    ("name", "folder", "counts"),
    [
        ("mnli1", "multinli", (7200, 1700)),
        ("mnli2", "multinli", (2490, 2490)),
        ("joci", "joci", (67000, 16400)),
        ("joci1", "joci", (17200, 3900)),
        ("joci2", "joci", (3800, 3900)),
    ],
)
def test_real_recasts_have_the_expected_pairs_and_nothing_of_copa(real_data, name, folder, counts):
    needs(real_data, folder)
    data = load_dataset(name, data_dir=real_data)
    assert (pairs(data.train), pairs(data.test)) == pytest.approx(counts, rel=0.011)
    assert not {p.premise for p in data.train} & {p.premise for p in load_dataset("copa", data_dir=real_data).test}
    assert ("DEV ONLY" in data.caveat) == (folder == "multinli")


def test_real_mirrored_items_share_a_fold(real_data):
    needs(real_data, "balanced-copa")
    data = load_dataset("balanced-copa", data_dir=real_data)
    assert (len(data.train), data.benchmark, data.caveat) == (1000, "copa", "")
    assert "0 of 500 test problems occur in the training split, and 1 share a premise with it" in data.notes
    for fold in range(10):
        held_out = {int(p.id) for p in split(data.train, fold=fold, folds=10)[1]}
        assert {i + 1000 for i in held_out if i <= 500} == {i for i in held_out if i > 500}


def test_real_e_care_leaks(real_data):
    needs(real_data, "e-care")
    assert "LEAK: 278 of 2,132" in load_dataset("e-care", data_dir=real_data).caveat


def test_real_winogrande_twins_share_a_group(real_data):
    needs(real_data, "winogrande")
    data, groups = load_dataset("winogrande", data_dir=real_data), {}
    assert all(groups.setdefault(p.id[:-2], p.group) == p.group for p in data.train + data.test)
    assert len(data.train + data.test) - len(groups) == 958


def test_real_superglue_is_copa(real_data):
    needs(real_data, "copa-superglue")
    ours = read_problems(real_data / "copa-superglue" / "train.jsonl")
    official = read_problems(real_data / "copa" / "copa-dev.xml")[:400]
    assert [replace(p, id="1", group="1") for p in ours] == [replace(p, id="1", group="1") for p in official]
