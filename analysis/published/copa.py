"""What is particular to COPA: the published figures, and the official answer format."""

import re
from functools import cache
from typing import NamedTuple

import pandas as pd

from analysis.record.results import RECORDED, load
from analysis.record.scores import TAG
from analysis.verdicts.systems import System

TEST_PROBLEMS = 500
CHOICES = {"1": "1 0", "2": "0 1", "*": "0.5 0.5"}


class Published(NamedTuple):
    system: str
    source: str
    accuracy: float
    sd: float | None = None


PAPER = "Li, Chen and Van Durme 2019"
PAPER_ACCURACY = {"cross_entropy": 73.4, "margin": 75.4}
PUBLISHED = [
    Published("PMI", "Jabeen et al. 2014", 58.8),
    Published("PMI_EX", "Gordon et al. 2011", 65.4),
    Published("CS", "Luo et al. 2016", 70.2),
    Published("CS_MWP", "Sasaki et al. 2017", 71.2),
    Published("BERT-base, cross-entropy", PAPER, PAPER_ACCURACY["cross_entropy"]),
    Published("BERT-base, margin", PAPER, PAPER_ACCURACY["margin"]),
    Published("BERT-large", "Kavumba et al. 2019", 76.5, 2.7),
    Published("RoBERTa-large", "Kavumba et al. 2019", 87.7, 0.9),
    Published("RoBERTa-large, Balanced COPA", "Kavumba et al. 2019", 89.0, 0.3),
]


def is_on_copa_test(system: System) -> bool:
    return len(system.problems) == TEST_PROBLEMS and bool((system.problems["benchmark"] == "copa").all())


def parse_answers(text: str, system: str) -> pd.DataFrame:
    """Lines of `id 1 0` or `id 0 1`, as the scores of a deterministic system."""
    if text.lstrip().startswith("QuestionNumber"):  # as Sasaki et al. published theirs, with dev and test together
        lines = re.findall(r"^Q(\d+) ([12*]) [12]", text, re.MULTILINE)
        text = "\n".join(f"{item} {CHOICES[choice]}" for item, choice in lines if int(item) > TEST_PROBLEMS)
    key = _answer_key()
    known, marks = set(key["problem"]), dict[str, list[str]]()
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        problem, *choice = line.split()
        if " ".join(choice) not in CHOICES.values():
            raise ValueError(
                f"line {number} is not a COPA answer such as `501 0 1`, and no line is the header of a table of "
                "scores (system, seed, problem, hypothesis, grade, score)"
            )
        if problem not in known or problem in marks:
            raise ValueError(f"line {number}: item {problem} is {'repeated' if problem in marks else 'not in COPA'}")
        marks[problem] = choice
    rows = key[key["problem"].isin(marks)]
    scores = [float(marks[problem][index]) for problem, index in zip(rows["problem"], rows["hypothesis"], strict=True)]
    return rows.assign(system=system, seed="", score=scores)


@cache
def _answer_key() -> pd.DataFrame:
    """An answer file has no labels. The recorded search has scored, and so graded, every dev and test item."""
    scores = load(RECORDED / "quick").scores.drop_duplicates(["problem", "hypothesis"])
    return scores.filter(regex=f"^(problem|hypothesis|grade|group|fingerprint|benchmark|{TAG}.*)$")


def format_answers(system: System) -> dict[str, str]:
    """Each seed's answer file. The format has no ties, so a tie goes to the first alternative."""
    return {
        seed: "".join(
            f"{problem} {'1 0' if first >= second else '0 1'}\n"
            for problem, (first, second) in sorted(
                zip(system.problems.index, scores.reshape(-1, 2), strict=True), key=lambda item: int(item[0])
            )
        )
        for seed, scores in zip(system.seeds, system.scores, strict=True)
    }
