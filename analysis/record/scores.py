"""Checking a table of scores, ours or anyone's. Text is held as categories, since a table may have millions of rows."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import union_categoricals

from analysis.record.schema import Phase
from trainables.shared.errors import InputError
from trainables.shared.text import printable

REQUIRED = ["system", "seed", "problem", "hypothesis", "grade", "score"]
# What else may be known of its problems and fits; docs/formats.md describes them.
OPTIONAL = [
    "test",
    "votes",
    "log_odds",
    "group",
    "fingerprint",
    "benchmark",
    "study",
    "warning",
    "precision",
    "train_pair_accuracy",
    "looks",
    "test_fold",
]
NUMBERS = ("grade", "score", "votes", "train_pair_accuracy", "looks")
TAG = "tag_"
CORRECT = "correct"  # this column can take the place of hypothesis, grade and score
OUTCOMES = ("(the right answer)", "(any other)")  # the two hypotheses that then stand for a problem's own
# Beyond fp32's range, squared losses would overflow.
LARGEST = 1e38
TRUE, FALSE = ("", "true", "1", "yes"), ("false", "0", "no")


def clean_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """The final rows, with identifiers as text and every optional column present. Faults are named by row."""
    if "phase" in scores:
        scores = scores[as_text(scores["phase"]).isin([Phase.FINAL, ""]).to_numpy()]
    if CORRECT in scores and not {"hypothesis", "grade", "score"} <= set(scores):
        scores = _from_outcomes(scores)
    missing = [column for column in REQUIRED if column not in scores]
    if missing:
        raise InputError(
            f"a table of scores needs the columns {', '.join(REQUIRED)}, or {CORRECT} in place of the last three; "
            f"{', '.join(missing)} is missing"
        )
    rows, scores = scores.index, scores.reset_index(drop=True)
    clean = pd.DataFrame(index=scores.index)
    for column in [*REQUIRED, *OPTIONAL, "trained_in", *(column for column in scores if str(column).startswith(TAG))]:
        if column not in NUMBERS:
            clean[column] = as_text(scores[column]) if column in scores else constant("", scores.index)
        elif column in scores:
            clean[column] = pd.to_numeric(scores[column], errors="coerce").astype(float)
        else:
            clean[column] = np.float32("nan")
    # A report takes the study from a file's rows, to compare them with others. Their seeds stay paired by this.
    clean["trained_in"] = or_else(clean["trained_in"], clean["study"])
    clean["group"] = or_else(clean["group"], clean["problem"])

    for faulty, fault in _faults(clean, scores):
        if faulty.any():
            at = int(faulty.argmax())
            row = clean.iloc[at]
            where = ", ".join(f"{column} {row[column]}" for column in ("test", *REQUIRED[:4]) if row[column])
            given = {str(column): cell for column, cell in scores.iloc[at].items()}
            raise InputError(f"{fault.format(**given)}: row {rows[at]} ({where})")
    return clean


def _from_outcomes(table: pd.DataFrame) -> pd.DataFrame:
    """Turns each row that says whether a problem was answered correctly into scores of two hypotheses."""
    words = as_text(table[CORRECT]).astype(str)
    is_correct = words.str.lower().map(dict.fromkeys(filter(None, TRUE), 1.0) | dict.fromkeys(FALSE, 0.0))
    is_correct = is_correct.fillna(pd.to_numeric(words, errors="coerce"))
    if not is_correct.isin([0, 1]).all():
        at = int(is_correct.isin([0, 1]).argmin())
        raise InputError(f"{CORRECT} is 0 or 1, not '{words.iloc[at]}': row {table.index[at]}")
    right = table.assign(hypothesis=OUTCOMES[0], grade=1, score=is_correct.to_numpy())
    other = table.assign(hypothesis=OUTCOMES[1], grade=0, score=1 - is_correct.to_numpy())
    return pd.concat([right, other]).assign(log_odds="false").drop(columns="votes", errors="ignore")


def _faults(clean: pd.DataFrame, given: pd.DataFrame) -> "Iterator[tuple[pd.Series[bool], str]]":
    """For each rule, the rows that break it."""
    for column in ("system", "problem", "hypothesis"):
        yield clean[column] == "", f"the {column} is empty"
    for column in ("grade", "score"):
        yield clean[column].isna(), f"the {column} is NaN, empty or not a number ('{{{column}}}')"
        yield clean[column].abs() > LARGEST, f"the {column} is infinite or beyond {LARGEST:g}"
    if "looks" in given:
        is_whole = clean["looks"].between(1, 10**6) & (clean["looks"] % 1 == 0)
        yield (as_text(given["looks"]) != "") & ~is_whole, "looks is a whole number, 1 or more, not '{looks}'"
    words = [word for word in clean["log_odds"].cat.categories if word.lower() in (*TRUE, *FALSE)]
    yield ~clean["log_odds"].isin(words), "log_odds is true or false, not '{log_odds}'"

    def numbered(*columns: str) -> "NDArray[np.intp]":
        return np.asarray(clean.groupby(list(columns), sort=False).ngroup(), dtype=np.intp)

    def varies(column: "pd.Series[Any]", within: "NDArray[np.intp]") -> "pd.Series[bool]":
        return column != column.groupby(within).transform("first")

    system, hypothesis = numbered("system", "test"), numbered("system", "test", "problem", "hypothesis")
    problem = numbered("system", "test", "problem")
    yield clean.duplicated(["system", "test", "problem", "hypothesis", "seed"]), "a hypothesis is scored twice"
    yield varies(clean["seed"] == "", system), "a system has both empty and given seeds"
    is_false = clean["log_odds"].isin([word for word in words if word.lower() in FALSE])
    yield varies(is_false, system), "log_odds is true for only some of a system's rows"
    yield varies(clean["grade"], hypothesis), "a problem has different grades under different seeds"
    yield varies(clean["group"].cat.codes, problem), "a problem is in two groups"
    seeds = clean["seed"].cat.codes.groupby(system).transform("nunique")
    yield seeds > np.bincount(hypothesis)[hypothesis], "some of the system's seeds lack this hypothesis"
    if "votes" in given:
        votes, is_given = clean["votes"], as_text(given["votes"]) != ""
        yield is_given & ~votes.between(0, LARGEST), "votes are numbers, zero or more, not '{votes}'"
        yield varies(is_given, system), "only some of a system's rows have votes"
        yield varies(votes.fillna(0), hypothesis), "a problem has different votes under different seeds"
        yield is_given & (votes.groupby(problem).transform("sum") == 0), "a problem has no votes at all"


def spell(value: object) -> str:
    """The one spelling of an identifier."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return printable(unicodedata.normalize("NFC", str(value).strip()))


def as_text(column: "pd.Series[Any]") -> "pd.Series[Any]":
    """A column of identifiers as text. 501, 501.0 and "501" are one identifier, and a missing one is empty."""
    codes, values = pd.factorize(column)
    spelled = pd.Categorical(pd.Index([*map(spell, values), ""], dtype=str))
    return pd.Series(spelled.take(codes), index=column.index)


def constant(text: str, index: "pd.Index[Any]") -> "pd.Series[Any]":
    return pd.Series(pd.Categorical.from_codes(np.zeros(len(index), np.int8), pd.Index([text], dtype=str)), index=index)


def or_else(column: "pd.Series[Any]", default: "pd.Series[Any]") -> "pd.Series[Any]":
    """A column of text, with the other's where it is empty."""
    words = column.cat.categories.union(default.cat.categories)
    return column.cat.set_categories(words).where(column != "", default.cat.set_categories(words))


def join_tables(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Several clean tables as one."""
    joined = {}
    for name in dict.fromkeys(name for table in tables for name in table):
        parts = [table[name] if name in table else constant("", table.index) for table in tables]
        joined[name] = np.concatenate(parts) if name in NUMBERS else union_categoricals(parts, sort_categories=True)
    return pd.DataFrame(joined, copy=False)


def other_rows(scores: pd.DataFrame) -> pd.DataFrame:
    """The rows that a report reads besides the final ones: those of numbered trials, and of averaged models."""
    if not {"phase", "trial", "score"} <= set(scores):
        return scores.iloc[:0].assign(phase="")
    phase = as_text(scores["phase"])
    in_search = (phase == Phase.SEARCH) & (as_text(scores["trial"]) != "")
    return scores[(in_search | (phase == Phase.AVERAGE)).to_numpy()]


def in_phase(rows: pd.DataFrame, phase: Phase) -> pd.DataFrame:
    return rows[(as_text(rows["phase"]) == phase).to_numpy()]
