"""COPA's official answer format."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import pandas as pd

from analysis.measures.pairs import Floats
from trainables.shared.errors import InputError

TEST_PROBLEMS = 500
# Each dev and test item's right alternative, by Roemmele, Bejan and Gordon (2011), and its subset, by Kavumba et al.
# (2019). It holds no text.
KEY = Path(__file__).with_name("copa-key.csv")
CHOICES = {"1": "1 0", "2": "0 1", "*": "0.5 0.5"}


def holds_answers(text: str) -> bool:
    return bool(re.search(r"\A\s*QuestionNumber|^\s*\d+\s+[01]\s+[01]\s*$", text[:10_000], re.MULTILINE))


def parse_answers(text: str, system: str) -> pd.DataFrame:
    """Lines of `id 1 0` or `id 0 1`, as the scores of a deterministic system."""
    if text.lstrip().startswith("QuestionNumber"):  # as Sasaki et al. published theirs, with dev and test together
        lines = re.findall(r"^Q(\d+) ([12*]) [12]", text, re.MULTILINE)
        text = "\n".join(f"{item} {CHOICES[choice]}" for item, choice in lines if int(item) > TEST_PROBLEMS)
    key = _answer_key()
    known = set(key["problem"])
    marks: dict[str, list[str]] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        problem, *choice = line.split()
        if " ".join(choice) not in CHOICES.values():
            raise InputError(f"line {number} is not a COPA answer such as `501 0 1`")
        if problem not in known or problem in marks:
            raise InputError(f"line {number}: item {problem} is {'repeated' if problem in marks else 'not in COPA'}")
        marks[problem] = choice
    rows = key[key["problem"].isin(marks)]
    scores = [float(marks[problem][index]) for problem, index in zip(rows["problem"], rows["hypothesis"], strict=True)]
    return rows.assign(system=system, seed="", score=scores)


@cache
def _answer_key() -> pd.DataFrame:
    """One row per item and alternative, with its grade."""
    items = pd.read_csv(KEY, dtype=str, na_filter=False)
    key = items.merge(pd.DataFrame({"hypothesis": [0, 1]}), how="cross")
    is_right = key.pop("answer").astype(int) == key["hypothesis"] + 1
    return key.assign(grade=is_right.astype(float))


def format_answers(items: Iterable[str], scores: Floats) -> str:
    """An answer file, from both scores of each item in turn. The format has no ties, so the first wins one."""
    by_item = sorted(zip(items, scores.reshape(-1, 2), strict=True), key=lambda pair: int(pair[0]))
    return "".join(f"{item} {CHOICES['1' if first >= second else '2']}\n" for item, (first, second) in by_item)
