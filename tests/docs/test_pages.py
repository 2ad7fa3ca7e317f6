"""The figures of the README and of docs/results.md are those of the records. `make docs` mends the tables."""

import re

import pytest

from analysis.record.study import RECORDED
from tests.docs.rebuild import PAGES, TABLE, markdown
from tests.docs.tables import TABLES, TABLES_OF_REAL_DATA

TEXT = "".join(page.read_text(encoding="utf-8") for page in PAGES)
SHOWN = dict(TABLE.findall(TEXT))
DECIMAL = re.compile(r"\d+\.\d+")
NOT_IN_THE_RECORDS = {
    "Python's versions": {"3.11", "3.14"},
    "The authors' run log": {"56.4", "68.6", "70.8", "69.8"},
    "Kavumba et al. (2019)": {"87.7", "89.0"},
    "Nie, Zhou and Bansal (2020)": {"0.3209", "0.2128"},
    "Trial runs of the large NLI model on the dev split": {"88.4", "88.0"},
    "Earlier looks at the test split": {"69.8", "64.2", "75.8", "6.7", "90.5"},
    "Earlier searches of BERT-base": {"70.0", "67.6", "72.2", "67.7", "71.8", "64.4", "2.96"},
    "A run of quick in bf16": {"81.5", "79.3"},
    "ChaosNLI after one epoch": {"0.223", "0.208", "0.236"},
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_is_what_the_records_give(name):
    assert SHOWN[name] == markdown(TABLES[name]())


@pytest.mark.parametrize("name", TABLES_OF_REAL_DATA)
def test_a_table_is_what_the_records_and_the_real_data_give(name, real_data):
    if not (real_data / "copa" / "answers").is_dir():
        pytest.skip("needs COPA's published choices, in copa/answers")
    assert SHOWN[name] == markdown(TABLES_OF_REAL_DATA[name](real_data))


def test_every_marked_table_is_rebuilt():
    assert sorted(name for name, _ in TABLE.findall(TEXT)) == sorted(TABLES | TABLES_OF_REAL_DATA)


def test_a_figure_outside_the_tables_repeats_one_of_theirs():
    prose = re.sub(r"```.*?```", "", TABLE.sub("", TEXT), flags=re.DOTALL)
    known = set(DECIMAL.findall("".join(SHOWN.values()))).union(*NOT_IN_THE_RECORDS.values())
    assert set(DECIMAL.findall(prose)) - known == set()


@pytest.mark.parametrize("record", sorted(path.name for path in RECORDED.iterdir()))
def test_a_record_is_cited(record):
    assert record in TEXT or f"| `{record.removeprefix('dev-')}` |" in SHOWN["ingredients"]


def test_the_reading_path_is_as_short_as_it_says():
    root = PAGES[0].parent
    path = (root / "docs" / "development.md").read_text(encoding="utf-8").partition("## Commands")[0]
    lines = [len((root / name).read_text(encoding="utf-8").splitlines()) for name in re.findall(r"`(\S+\.py)`", path)]
    assert 1000 < sum(lines) < 3000
