"""Checking a table of scores, ours or anyone's."""

import unicodedata

import numpy as np
import pandas as pd

from analysis.errors import ResultsError
from analysis.record.schema import Phase

REQUIRED = ["system", "seed", "problem", "hypothesis", "grade", "score"]
# What a study knows of its problems and fits beyond that; docs/formats.md describes them.
OPTIONAL = ["group", "fingerprint", "benchmark", "study", "warning", "precision", "train_pair_accuracy"]
NUMBERS = ("grade", "score", "train_pair_accuracy")
TAG = "tag_"
# Beyond fp32's range, squared losses would overflow.
LARGEST = 1e38


def clean_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """The final rows, with identifiers as text and every optional column present. Faults are named by row."""
    missing = [column for column in REQUIRED if column not in scores]
    if missing:
        raise ResultsError(
            f"a table of scores needs the columns {', '.join(REQUIRED)}; {', '.join(missing)} is missing"
        )
    if "phase" in scores:
        scores = scores[as_text(scores["phase"]).isin([Phase.FINAL, ""]).to_numpy()]
    tags = [column for column in scores if str(column).startswith(TAG)]
    columns = [*REQUIRED, *OPTIONAL, "trained_in", *tags]
    rows, scores = scores.index, scores.reset_index(drop=True).reindex(columns=columns)
    clean = pd.DataFrame({column: as_text(scores[column]) for column in scores if column not in NUMBERS})

    def refuse(faulty: "pd.Series[bool]", fault: str) -> None:
        if faulty.any():
            at = int(faulty.argmax())
            row = clean.iloc[at]
            where = ", ".join(f"{column} {row[column]}" for column in REQUIRED[:4] if row[column])
            raise ResultsError(f"{fault.format(**scores.iloc[at].to_dict())}: row {rows[at]} ({where})")  # type: ignore[arg-type]

    for column in ("system", "problem", "hypothesis"):
        refuse(clean[column] == "", f"the {column} is empty")
    for column in ("grade", "score"):
        clean[column] = pd.to_numeric(scores[column], errors="coerce").astype(float)
        refuse(clean[column].isna(), f"the {column} is NaN, empty or not a number ('{{{column}}}')")
        refuse(clean[column].abs() > LARGEST, f"the {column} is infinite or beyond {LARGEST:g}")
    clean["train_pair_accuracy"] = pd.to_numeric(scores["train_pair_accuracy"], errors="coerce").astype(float)
    # A report takes the study from a file's rows, to compare them with everything. Their seeds stay paired by this.
    clean["trained_in"] = clean["trained_in"].where(clean["trained_in"] != "", clean["study"])
    clean["group"] = clean["group"].where(clean["group"] != "", clean["problem"])

    def varies(column: "pd.Series[str] | pd.Series[bool]", within: list[str]) -> "pd.Series[bool]":
        return column != column.groupby([clean[key] for key in within]).transform("first")

    hypothesis = ["system", "problem", "hypothesis"]
    refuse(clean.duplicated([*hypothesis, "seed"]), "a hypothesis is scored twice")
    refuse(varies(clean["seed"] == "", ["system"]), "a system has both empty and given seeds")
    refuse(varies(clean["grade"], hypothesis), "a problem has different grades under different seeds")
    refuse(varies(clean["group"], ["system", "problem"]), "a problem is in two groups")
    seeds = clean.groupby("system")["seed"].transform("nunique")
    refuse(
        clean.groupby(hypothesis)["seed"].transform("size") < seeds, "some of the system's seeds lack this hypothesis"
    )
    return clean


def as_text(column: "pd.Series[str]") -> "pd.Series[str]":
    """A column of identifiers as text. 501, 501.0 and "501" are one identifier, and a missing one is empty."""

    def spell(value: object) -> str:
        if isinstance(value, float) and value.is_integer():
            return str(int(value))
        return unicodedata.normalize("NFC", str(value).strip())

    codes, values = pd.factorize(column)
    return pd.Series(np.array([*map(spell, values), ""], dtype=object)[codes], index=column.index, dtype=str)
