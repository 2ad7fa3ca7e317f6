import math
import sys

import pytest

from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from analysis.text.warnings import all_warnings
from study import counts
from study.baselines.cooccurrence import Counts
from study.baselines.english import Terms, causal_spans


def test_pmi_by_hand():
    counted = Counts([("The rain", "wet sun"), ("wet", "dry")], Terms())
    # Within two words: rain-wet twice, rain-rain, wet-rain, wet-wet, rain-sun, wet-sun, wet-dry and sun-dry.
    counted.add_windows("Rains; the wet rain is wet. Sun, dry.", 2)
    # Of the nine, rain is the cause in four; wet is the effect in three, and sun in two.
    expected = math.log((2 / 9) / (4 / 9 * 3 / 9)) + math.log((1 / 9) / (4 / 9 * 2 / 9))
    assert counted.pmi("The rain", "wet sun") == pytest.approx(expected / 2)
    assert counted.pmi("wet", "dry") == pytest.approx(math.log((1 / 9) / (4 / 9 * 2 / 9)))
    assert counted.pmi("the", "unseen") == 0


def test_a_negated_auxiliary_is_no_term():
    assert Terms(["won win"])("She won't go; he didn\u2019t, and won.") == ["go", "win"]


def test_connectives_say_which_side_is_the_cause():
    text = 'B because A." A, so B! Owing to A, B. A led\nto B. B was caused by A. It was so cold, and so on.'
    assert [(cause.strip(" ,"), effect.strip(" ,")[:1]) for cause, effect in causal_spans(text)] == [("a", "b")] * 5


def test_causal_strength_by_hand():
    text = "Wet because of rain. Rain, so wet mud. He gave up, so he cried."
    plain = Counts([("rain", "wet")], Terms())
    plain.add_connectives(text)
    # The pairs are rain-wet twice, rain-mud and gave-cried.
    necessity, sufficiency = 0.5 / (0.75**0.66 * 0.5), 0.5 / (0.75 * 0.5**0.66)
    assert plain.causal_strength("rain", "wet") == pytest.approx(necessity**0.9 * sufficiency**0.1 / 2)

    # "gave up" adds a fifth pair, and a third term to the question.
    with_predicates = Counts([("gave up", "cried")], Terms(["gave give"], ["give up"]))
    with_predicates.add_connectives(text)
    each = (0.2 / (0.2**0.66 * 0.4)) ** 0.9 * (0.2 / (0.2 * 0.4**0.66)) ** 0.1
    assert with_predicates.causal_strength("gave up", "cried") == pytest.approx(2 * each / 3)


def test_the_command_writes_a_table_that_the_report_reads(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "a.txt").write_text("Rain, so mud. Sun, so heat. " + "Filler, so words. " * 9)
    rows = "story,asks_for,choice1,choice2,label\nrain,effect,mud,heat,0\nheat,cause,words,sun,1\n"
    (tmp_path / "a.csv").write_text(rows)
    monkeypatch.setattr(sys, "argv", ["counts", "corpus", "--data", "a.csv", "--test", "a.csv", "--window", "1"])
    assert counts.main() == 0
    evidence = gather([tmp_path / "counts.csv"])
    assert any(warning.text.startswith("LEAK: 2 of 2") for warning in all_warnings(evidence))
    assert "tag_asks_for" in (tmp_path / "counts.csv").read_text()
    measured = to_json(evidence)["systems"]
    assert {name: test["accuracy"] for name, test in measured.items()} == {"PMI_W1": 1, "CS": 1}
    monkeypatch.setattr(sys, "argv", ["counts", "missing.txt", "--data", "sample"])
    assert counts.main() == 2
