"""Whatever problems are written to a file, in any format and layout, are read back."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tiny import write_xml
from trainables import Problem, read_problems

WORDS = st.text("abXY09é猫,;|\"'<&=.", min_size=1, max_size=6)
TEXTS = st.lists(WORDS, max_size=3).map(lambda words: " ".join(["so", *words]))
WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv": lambda frame, path: frame.to_csv(path, index=False, sep="\t"),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


@st.composite
def problems(draw, grades):
    drawn = []
    for number, premise in enumerate(draw(st.lists(TEXTS, min_size=1, max_size=4, unique=True))):
        marks = tuple(draw(grades))
        hypotheses = tuple(draw(st.lists(TEXTS, min_size=len(marks), max_size=len(marks), unique=True)))
        drawn.append(Problem(id=str(number), premise=premise, hypotheses=hypotheses, grades=marks, asks_for="cause"))
    return drawn


TWO_WAY = problems(st.permutations([1, 0]))
GRADED = problems(
    st.lists(st.sampled_from([-2.5, 0, 1, 3, 70]), min_size=2, max_size=4).filter(lambda g: len(set(g)) > 1)
)


def content(found):
    return [(problem.premise, problem.hypotheses, problem.grades) for problem in found]


def through_a_file(rows, suffix, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / f"problems.{suffix}"
    WRITERS[suffix](pd.DataFrame(rows), path)
    return read_problems(path)


@pytest.mark.parametrize("suffix", WRITERS)
@given(written=TWO_WAY)
def test_a_row_per_problem(tmp_path_factory, suffix, written):
    rows = [
        {"premise": p.premise, "choice1": p.hypotheses[0], "choice2": p.hypotheses[1], "label": "AB"[p.grades.index(1)]}
        for p in written
    ]
    assert content(through_a_file(rows, suffix, tmp_path_factory)) == content(written)


@pytest.mark.parametrize("suffix", WRITERS)
@given(written=GRADED)
def test_a_row_per_hypothesis(tmp_path_factory, suffix, written):
    rows = [
        {"premise": p.premise, "hypothesis": hypothesis, "grade": grade}
        for p in written
        for hypothesis, grade in zip(p.hypotheses, p.grades, strict=True)
    ]
    assert content(through_a_file(rows, suffix, tmp_path_factory)) == content(written)


@given(written=TWO_WAY)
def test_copas_xml(tmp_path_factory, written):
    path = write_xml(tmp_path_factory.getbasetemp() / "problems.xml", written)
    assert content(read_problems(path)) == content(written)
