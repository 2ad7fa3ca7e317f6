"""The figures of the README and of docs/results.md are those of the records. `make docs` mends the tables."""

import re

import pytest

from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from analysis.record.study import RECORDED
from analysis.text.steps import next_step
from tests.docs.rebuild import PAGES, TABLE, markdown
from tests.docs.records import compared, evidence, verdict
from tests.docs.tables import LOSSES, TABLES

TEXT = "".join(page.read_text(encoding="utf-8") for page in PAGES)
SHOWN = dict(TABLE.findall(TEXT))
DECIMAL = re.compile(r"\d+\.\d+")
NOT_IN_THE_RECORDS = {
    "Python's versions": {"3.11", "3.14"},
    "The authors' run log": {"56.4", "68.6", "70.8", "69.8"},
    "Kavumba et al. (2019)": {"87.7", "89.0"},
    "Nie, Zhou and Bansal (2020)": {"0.3209", "0.2128"},
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_what_the_records_give(name):
    assert SHOWN[name] == markdown(TABLES[name]())


def test_no_record_is_shown_to_differ_from_the_best_published_counts(real_data):
    answers = real_data / "copa" / "answers" / "COPA-Sasaki-2017-all.txt"
    if not answers.is_file():
        pytest.skip("needs COPA's published choices, in copa/answers")
    beside = gather([*(RECORDED / study for study in ("paper", "paper-adamw", "copa")), answers], baseline=answers.stem)
    assert {comparison.verdict for comparison in beside.verdicts("accuracy")} == {"inconclusive"}


def test_the_distance_from_the_votes_needs_the_problems_that_the_page_says():
    step = next_step(gather([RECORDED / "chaosnli"], metric="js_distance"))
    assert step.sentence.startswith("Test on about 1,800 problems")
    assert "about 1,800" in TEXT


def test_every_marked_table_is_rebuilt():
    assert sorted(name for name, _ in TABLE.findall(TEXT)) == sorted(TABLES)


def test_a_figure_outside_the_tables_repeats_one_of_theirs():
    prose = re.sub(r"```.*?```", "", TABLE.sub("", TEXT), flags=re.DOTALL)
    known = set(DECIMAL.findall("".join(SHOWN.values()))).union(*NOT_IN_THE_RECORDS.values())
    assert set(DECIMAL.findall(prose)) - known == set()


@pytest.mark.parametrize("record", sorted(path.name for path in RECORDED.iterdir()))
def test_a_record_is_cited(record):
    assert f"`{record}`" in TEXT


@pytest.mark.parametrize(
    ("study", "metric", "said"),
    [
        ("quick", "accuracy", "equivalent"),
        ("quick", "calibration_loss", "better"),
        ("copa", "calibration_loss", "inconclusive"),
    ],
)
def test_what_is_said_to_hold_whatever_the_search_does(study, metric, said):
    assert verdict(compared(to_json(evidence(study)), *LOSSES, metric, with_search=True)) == said


def test_the_reading_path_is_as_short_as_it_says():
    root = PAGES[0].parent
    path = (root / "docs" / "development.md").read_text(encoding="utf-8").partition("## Commands")[0]
    lines = [len((root / name).read_text(encoding="utf-8").splitlines()) for name in re.findall(r"`(\S+\.py)`", path)]
    assert 1000 < sum(lines) < 3000
