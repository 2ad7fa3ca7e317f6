"""Reading other people's scores: tables, the samples of lm-evaluation-harness, or COPA's official answers."""

from array import array
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from analysis.published.copa import holds_answers, parse_answers
from analysis.record.harness import ACC_NORM, Log, as_tables, holds_samples, parse_log
from analysis.record.notice import Notice
from analysis.record.scores import CORRECT, FALSE, NUMBERS, OPTIONAL, REQUIRED, TAG, clean_scores, constant, other_rows
from trainables.data.formats import find_delimiter, first_rows, split_rows
from trainables.data.numbers import parse_number
from trainables.shared.errors import InputError, blaming
from trainables.shared.text import read_text

HEADER_WITHIN = 1000  # rows
ROWS_AT_ONCE = 500  # as lists of Python's strings, which are large, and slow the garbage collector
WHAT_IS_READ = f"""it is none of the files that a report reads:
  a table (CSV, TSV or Parquet) with the columns {", ".join(REQUIRED)}
  the same with {CORRECT}, 0 or 1, in place of the last three
  the samples of a multiple-choice task, as lm-evaluation-harness writes them with --log_samples
  COPA's answers, in lines such as `501 0 1`"""


class ScoreFile(NamedTuple):
    """What a file of scores holds."""

    path: Path
    finals: pd.DataFrame  # clean
    others: pd.DataFrame  # the rows of searches and averages, as they were given
    like_probabilities: list[str]  # the systems whose scores may be no log-odds


def read_scores(paths: Sequence[Path], *, by_norm: bool = False) -> tuple[list[ScoreFile], list[Notice]]:
    """Reads and checks files of scores, and gives any remarks on them. A fault is an InputError that names its file.

    `by_norm` takes the harness's `acc_norm` for its samples.
    """
    tables, logs = {}, []
    for path in paths:
        with _naming(path):
            content = _read(path)
        if isinstance(content, Log):
            logs.append(content)
        else:
            tables[path] = content
    if by_norm and not logs:
        raise InputError(f"{ACC_NORM} is a measure of lm-evaluation-harness, and none of its samples are given")
    of_logs, notices = as_tables(logs, by_norm=by_norm)
    tables |= {log.path: table for log, table in zip(logs, of_logs, strict=True)}
    return [_check(path, tables[path]) for path in paths], notices


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        with blaming(path):
            yield
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error


def _check(path: Path, table: pd.DataFrame) -> ScoreFile:
    with _naming(path):
        table = _name_columns(table)
        scores = clean_scores(table)
        if scores.empty and "phase" in table and (table["phase"] == "trained_on").any():
            raise InputError("it holds no final scores, since its model was trained on all of its problems")
        if scores.empty:
            raise InputError("it holds no final scores")
    like_probabilities = []
    for system, rows in scores[["score", "log_odds"]].groupby(scores["system"]):
        is_marked = rows["log_odds"].iloc[0].lower() in FALSE
        are_outcomes = rows["score"].isin([0, 0.5, 1]).all()
        if rows["score"].between(0, 1).all() and not (is_marked or are_outcomes):
            like_probabilities.append(str(system))
    # A system without a study is compared with the leader.
    return ScoreFile(path, scores.assign(study=constant("", scores.index)), other_rows(table), like_probabilities)


def _read(path: Path) -> pd.DataFrame | Log:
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
        return parse_log(text, path)
    delimiter = find_delimiter(text, _has_header, within=HEADER_WITHIN)
    if _has_header(first_rows(text, delimiter, HEADER_WITHIN)):
        return _respell(_parse_table(split_rows(text, delimiter)))
    if holds_answers(text):
        return parse_answers(text, path.stem)
    raise InputError(WHAT_IS_READ)


def _has_header(rows: list[list[str]]) -> bool:
    """Whether any row has enough of our names to be the header."""
    names = {*REQUIRED, CORRECT}
    return any(len(names.intersection(cell.strip("\"' ").lower() for cell in row)) >= 3 for row in rows)


def _parse_table(rows: Iterator[tuple[int, list[str]]]) -> pd.DataFrame:
    """The rows below the header. Cells stay text, and rows keep a spreadsheet's numbers."""
    header = next((row for _, row in rows if _has_header([row])), [])
    numbers = array("q")
    chunks: list[list[pa.Array]] = [[] for _ in header]
    while some := list(islice(rows, ROWS_AT_ONCE)):
        own_numbers, own_rows = zip(*some, strict=True)
        numbers.extend(own_numbers)
        if set(map(len, own_rows)) != {len(header)}:
            own_rows = tuple(_padded(row, number, len(header)) for number, row in some)
        for of_column, cells in zip(chunks, zip(*own_rows, strict=True), strict=True):
            of_column.append(pa.array(cells, pa.large_string()))
    columns = [pa.chunked_array(of_column, pa.large_string()).combine_chunks().to_pandas() for of_column in chunks]
    table = pd.DataFrame(dict(enumerate(columns))).set_axis(header, axis=1)
    return _name_columns(table.set_axis(pd.Index(np.asarray(numbers))))


def _padded(row: list[str], number: int, width: int) -> list[str]:
    if len(row) > width:
        raise InputError(f"row {number} has {len(row)} cells, and the header has {width}")
    return row + [""] * (width - len(row))


def _respell(table: pd.DataFrame) -> pd.DataFrame:
    """Undoes what spreadsheets, R and pandas do to the cells of a CSV file."""
    for column in set(NUMBERS).intersection(table):
        texts = table[column]
        if texts.str.contains("[,\N{MINUS SIGN}]").any():  # pandas reads any other number by itself
            decimal_comma = not texts.str.contains(".", regex=False).any()  # beside points, a comma is ambiguous
            numbers = texts.map(partial(parse_number, decimal_comma=decimal_comma))
            table[column] = numbers.astype(object).where(numbers.notna(), texts)
    for column in {"system", "test", "problem", "group"}.intersection(table):  # as we keep text from becoming a formula
        table[column] = table[column].str.replace(r"^'([=+@-])", r"\1", regex=True)
    # R and pandas write a missing seed as a word, and whole numbers beside one as floats.
    for column in {"seed", "group", "votes", "log_odds", "test", "looks", "test_fold"}.intersection(table):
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
