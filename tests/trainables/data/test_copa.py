import re
from collections import Counter
from dataclasses import replace

import pytest

from tests.tiny import toy_problems, write_xml
from trainables import read_problems
from trainables.data import catalog
from trainables.data.catalog import load_dataset
from trainables.problem import checksum

XML = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE copa-corpus SYSTEM "copa.dtd">
<copa-corpus version="1.0">
  <item id="007" asks-for="cause" most-plausible-alternative="2">
    <p> The café was shut. </p>
    <a1>null</a1>
    <a2>The owner was ill &amp; stayed
        at home.</a2>
  </item>
  <item id="8" asks-for="effect" most-plausible-alternative="1">
    <p>It snowed.</p><a1>The roads were white.</a1><a2>The roads were dusty.</a2>
  </item>
</copa-corpus>
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_xml_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "a.xml").write_text(XML, encoding=encoding, newline=newline)
    first, second = read_problems(tmp_path / "a.xml")
    assert (first.id, first.premise, first.asks_for, first.grades) == ("007", "The café was shut.", "cause", (0, 1))
    assert first.hypotheses == ("null", "The owner was ill & stayed at home.")
    assert (second.grades, second.tags) == ((1, 0), {"asks_for": "effect"})


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('alternative="2"', 'alternative="0"', "item 007: most-plausible-alternative must be 1 or 2, not '0'"),
        ('"effect"', '"result"', "item 8: asks-for must be cause or effect, not 'result'"),
        ("<p>It snowed.</p>", "<p> </p>", "item 8 needs exactly one <p>"),
        ("<a1>null</a1>", "", "item 007 needs exactly one <a1>"),
        ('id="8"', 'id="007"', "more than one problem has the id 007"),
        ('id="8"', "", "item number 2 has no id"),
        ("&amp;", "&", "line 7"),
        (XML, "<html/>", "no <item>"),
        (XML, "", "not valid XML"),
    ],
)
def test_a_fault_names_the_file_and_the_item(tmp_path, old, new, message):
    (tmp_path / "a.xml").write_text(XML.replace(old, new))
    with pytest.raises(ValueError, match=r"a\.xml.*" + re.escape(message)):
        read_problems(tmp_path / "a.xml")


def test_items_that_share_a_premise_or_their_alternatives_share_a_group(tmp_path):
    a, b, c, d = toy_problems(4)
    related = [a, b, replace(c, premise=a.premise, hypotheses=b.hypotheses[::-1]), d]
    assert [p.group for p in read_problems(write_xml(tmp_path / "a.xml", related))] == [a.id, a.id, a.id, d.id]


def test_a_checksum_covers_content_but_not_tags():
    [problem] = toy_problems(1)
    assert checksum([problem]) == checksum([replace(problem, tags={"a": "b"})])
    assert checksum([problem]) != checksum([replace(problem, grades=problem.grades[::-1])])


def test_a_fifth_of_a_file_is_held_out_unless_a_test_file_is_given(tmp_path):
    path = str(write_xml(tmp_path / "mine.xml", toy_problems(50)))
    data = load_dataset(path)
    assert (data.name, len(data.train), len(data.test), data.benchmark) == ("mine", 40, 10, None)
    assert len(load_dataset(path, tests={"same": catalog.TestSource(path)}).test) == 50
    assert (
        "50 of 50 test problems also occur in the training split"
        in load_dataset(path, tests={"same": catalog.TestSource(path)}).caveat
    )


def test_the_samples_alternatives_say_nothing_of_the_answer():
    data = load_dataset("sample")
    assert (len(data.train), len(data.test)) == (120, 80)
    assert "SAMPLE" in data.caveat
    for problems in (data.train, data.test):
        uses = Counter((h, g) for p in problems for h, g in zip(p.hypotheses, p.grades, strict=True))
        assert all(uses[hypothesis, 0] == uses[hypothesis, 1] == 1 for hypothesis, _ in uses)
        assert len({p.group for p in problems}) == len(problems) / 2


def test_real_copa(real_data):
    data = load_dataset("copa", data_dir=real_data)
    assert (data.benchmark, data.caveat) == ("copa", "")
    for problems in (data.train, data.test):
        assert Counter(p.grades for p in problems) == {(1, 0): 250, (0, 1): 250}
        assert Counter(p.asks_for for p in problems) == {"cause": 250, "effect": 250}
    assert Counter(p.tags["subset"] for p in data.test) == {"easy": 190, "hard": 310}

    def texts(data):
        return {text.casefold() for p in data.train + data.test for text in (p.premise, *p.hypotheses)}

    assert not texts(data) & texts(load_dataset("sample"))


def test_files_that_are_not_copas_are_marked(tmp_path):
    for seed, name in enumerate(["copa-dev.xml", "copa-test.xml"]):
        write_xml(tmp_path / name, toy_problems(10, seed=seed))
    data = load_dataset("copa", data_dir=tmp_path)
    assert data.benchmark is None
    assert "NOT OFFICIAL COPA" in data.caveat
