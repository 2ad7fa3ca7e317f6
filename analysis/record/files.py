"""Reading other people's scores: tables, the samples of lm-evaluation-harness, or COPA's official answers."""

import io
import re
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from analysis.published.copa import holds_answers, parse_answers
from analysis.record.harness import holds_samples, parse_samples
from analysis.record.scores import CORRECT, FALSE, NUMBERS, OPTIONAL, REQUIRED, TAG, clean_scores, constant, search_rows
from trainables.shared.errors import InputError
from trainables.shared.text import DELIMITERS, read_text

HEADER_WITHIN = 1000  # lines
WHAT_IS_READ = f"""it is none of the files that a report reads:
  a table (CSV, TSV or Parquet) with the columns {", ".join(REQUIRED)}
  the same with {CORRECT}, 0 or 1, in place of the last three
  the samples of a multiple-choice task, as lm-evaluation-harness writes them with --log_samples
  COPA's answers, in lines such as `501 0 1`"""


class ScoreFile(NamedTuple):
    path: Path
    finals: pd.DataFrame  # clean
    searched: pd.DataFrame  # the search rows, as they were given
    like_probabilities: list[str]  # the systems whose scores may be no log-odds


def read_scores(path: Path) -> ScoreFile:
    """Reads and checks a file of scores. A fault is an InputError that names the file."""
    try:
        table = _name_columns(_read(path))
        scores = clean_scores(table)
        if scores.empty:
            raise InputError("it holds no final scores")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    like_probabilities = []
    for system, rows in scores[["score", "log_odds"]].groupby(scores["system"]):
        is_marked = rows["log_odds"].iloc[0].lower() in FALSE
        if not is_marked and rows["score"].between(0, 1).all() and not rows["score"].isin([0, 0.5, 1]).all():
            like_probabilities.append(str(system))
    # A system without a study is compared with the leader.
    return ScoreFile(path, scores.assign(study=constant("", scores.index)), search_rows(table), like_probabilities)


def _read(path: Path) -> pd.DataFrame:
    if path.suffix.lower() in (".parquet", ".pq"):
        try:
            with path.open("rb") as file:  # integers beside an empty cell must not become floats
                table: pd.DataFrame = pq.read_table(file).to_pandas(integer_object_nulls=True)
            table = table.reset_index(drop=not any(table.index.names))
        except (ValueError, pa.ArrowException) as error:
            raise InputError(f"it cannot be read as Parquet: {error}") from error
        return table.set_axis(table.index + 1)
    text = read_text(path)
    if not text.strip():
        raise InputError("it is empty, and so holds no final scores")
    if holds_samples(text):
        return parse_samples(text, path)
    content = text.encode()
    for start, line in enumerate(islice(io.TextIOWrapper(io.BytesIO(content), "utf-8"), HEADER_WITHIN)):
        cells = {cell.strip("\"' \n") for cell in re.split(f"[{DELIMITERS}]", line.lower())}
        if len(cells.intersection([*REQUIRED, CORRECT])) >= 3:  # enough to be the header
            return _parse_table(content, start, delimiter=max(DELIMITERS, key=line.count))
    if holds_answers(text):
        return parse_answers(text, path.stem)
    raise InputError(WHAT_IS_READ)


def _parse_table(content: bytes, start: int, delimiter: str) -> pd.DataFrame:
    """Parses the table whose header is the line `start`. Cells stay text, and rows keep a spreadsheet's numbers."""
    try:
        cells = pd.read_csv(
            io.TextIOWrapper(io.BytesIO(content), "utf-8"),
            sep=delimiter,
            header=None,
            skiprows=start,
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except ValueError as error:
        raise InputError(str(error)) from error
    header, body = cells.iloc[0].tolist(), cells[1:]
    table = _name_columns(body.set_axis(header, axis=1).set_axis(body.index + start + 1))
    table = table[(table != "").any(axis=1)]
    for column in set(NUMBERS).intersection(table):
        table[column] = table[column].str.replace("\N{MINUS SIGN}", "-")
        if not table[column].str.contains(".", regex=False).any():  # beside points, a comma is ambiguous
            table[column] = table[column].str.replace(",", ".")
    for column in {"system", "test", "problem", "group"}.intersection(table):  # as we keep text from becoming a formula
        table[column] = table[column].str.replace(r"^'([=+@-])", r"\1", regex=True)
    # R and pandas write a missing seed as a word, and whole numbers beside one as floats.
    for column in {"seed", "group", "votes", "log_odds", "test", "looks"}.intersection(table):
        table[column] = table[column].replace(["NA", "NaN", "nan", "None", "null"], "")
    for column in {"seed", "group", "problem", "hypothesis"}.intersection(table):
        if table[column].str.fullmatch(r"(\d+\.0)?").all():
            table[column] = table[column].str.removesuffix(".0")
    return table


def _name_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Spells each header as we do, so that "Search Metric" is search_metric. A tag's own name keeps its spaces."""
    names = [str(column).strip().lower() for column in table]
    names = [name if name.startswith(TAG) else name.replace(" ", "_") for name in names]
    repeated = [name for name in [*REQUIRED, *OPTIONAL, CORRECT] if names.count(name) > 1]
    if repeated:
        raise InputError(f"two columns are called {repeated[0]}")
    return table.set_axis(names, axis=1).loc[:, ~pd.Index(names).duplicated()]
