"""Reading what a model is asked to rank: one question, a file, a data frame or a named data set."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from trainables.data.catalog import NAMED, check_columns, load_test_split
from trainables.data.readers import check_keys_apply, in_memory, parse_columns, read
from trainables.data.readers.chats import as_chat
from trainables.data.readers.columns import OF_THE_FILE, Columns
from trainables.data.readers.hub import is_hub_data
from trainables.data.readers.items import Item, check_length
from trainables.shared.chat import from_turns, keep_layout
from trainables.shared.errors import InputError

T = TypeVar("T")
Settings = Mapping[str, Any]  # as under `columns` in a config

# The settings that say where the texts are, which a file without labels has too.
TEXT_COLUMNS = ("premise", "choices", "hypothesis", "asks_for", "right", "wrong")


@dataclass(frozen=True, kw_only=True)
class Input:
    """The problems to rank, and what is known of their source."""

    items: list[Item]
    description: str
    table: pd.DataFrame | None = None  # a file's own cells, by row
    benchmark: str | None = None
    caveats: list[str] = field(default_factory=list)


def read_question(premise: str | Sequence[Mapping[str, str]], hypotheses: Sequence[str], asks_for: str | None) -> Item:
    if isinstance(hypotheses, str) or not len(hypotheses):
        raise InputError("give the hypotheses as a list of one or more texts")
    if not isinstance(premise, str):
        premise = from_turns(as_chat(premise))
    premise = check_length(keep_layout(premise), "a text")
    texts = [check_length(keep_layout(text), "a text") for text in hypotheses]
    if not premise:
        raise InputError("the premise is empty")
    if not all(texts):
        raise InputError("a hypothesis is empty")
    rows = [(1, index) for index in range(len(texts))]
    return Item(id="1", premise=premise, hypotheses=texts, grades=[], rows=rows, asks_for=asks_for)


def read_input(data: object, columns: Settings, trained_with: Settings, data_dir: str | PathLike[str] | None) -> Input:
    """Reads with the user's `columns`, and with as many as will do of those that the model was `trained_with`."""
    source = Path(data).expanduser() if isinstance(data, str | PathLike) else in_memory(data)
    name = str(data) if isinstance(source, Path) and not source.is_file() else ""
    if name in NAMED or (name and is_hub_data(name)):
        return _read_test_split(name, columns, trained_with, data_dir)
    check_keys_apply(parse_columns(columns), [source])
    reading = _try_columns(lambda tried: read(source, tried), columns, trained_with)
    return Input(items=reading.items, description=f"{reading.source}: {reading.understood}", table=reading.table)


def _read_test_split(
    name: str, columns: Settings, trained_with: Settings, data_dir: str | PathLike[str] | None
) -> Input:
    check_columns(parse_columns(columns), [name], {}, {})
    data_dir = data_dir or os.environ.get("PLAUSIBILITY_DATA")
    folder = Path(data_dir).expanduser() if data_dir else None
    data = _try_columns(lambda tried: load_test_split(name, data_dir=folder, columns=tried), columns, trained_with)
    return Input(
        items=[Item.of(problem, row) for row, problem in enumerate(data.test, 1)],
        description=f"{name}: the test split, of {len(data.test):,} problems",
        benchmark=data.benchmark,
        caveats=[data.caveat] if data.caveat else [],
    )


def _try_columns(read_with: Callable[[Columns], T], given: Settings, trained_with: Settings) -> T:
    """Tries the columns that the model was trained with, then only those of its texts, and then the usual names."""
    remembered = {name: value for name, value in trained_with.items() if name not in OF_THE_FILE}
    of_texts = {name: value for name, value in remembered.items() if name in TEXT_COLUMNS}
    attempts = [remembered, of_texts, {}] if remembered else [{}]
    faults = []
    for attempt in attempts:
        try:
            return read_with(parse_columns({**attempt, **given}))
        except InputError as error:
            faults.append(str(error))
    if faults[0] == faults[-1]:
        raise InputError(faults[0])
    raise InputError(f"{faults[0]}\nWithout the model's own columns: {faults[-1]}")
