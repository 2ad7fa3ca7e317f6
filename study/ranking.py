"""Ranking hypotheses with an exported model, or any stock cross-encoder. No Ray is started."""

import json
import math
import os
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy.special import softmax

from analysis.record.schema import COLLAPSED_BELOW, Phase
from analysis.record.scores import CORRECT, OPTIONAL, REQUIRED, TAG
from trainables.data.catalog import NAMED, check_columns, load_test_split
from trainables.data.readers import check_keys_apply, in_memory, parse_columns, read
from trainables.data.readers.cells import LIST
from trainables.data.readers.chats import as_chat
from trainables.data.readers.columns import OF_THE_FILE, Columns
from trainables.data.readers.hub import is_hub_data
from trainables.data.readers.items import Item, check_length
from trainables.problem import ASKS_FOR
from trainables.scorers.about import About, read_about
from trainables.scorers.scorer import Progress, Scorer
from trainables.scorers.ties import find_ties
from trainables.shared.chat import from_turns, keep_layout
from trainables.shared.errors import InputError

__all__ = ["Ranker"]

T = TypeVar("T")

# The `columns` settings that say where the texts are, which a file without labels has too.
TEXT_COLUMNS = ("premise", "choices", "hypothesis", "asks_for", "right", "wrong")
READ_BY_A_REPORT = (*REQUIRED, *OPTIONAL, CORRECT, "phase", "trial", "trained_in")


class Ranker:
    """Ranks hypotheses with one model. Frames are in input order, with remarks in `frame.attrs["notes"]`.

    `name` is what a table of scores calls the model. Of a stock head with two classes, `better` names the one that
    counts as more plausible. `on_progress` is told how many pairs are scored, and of how many.
    """

    def __init__(
        self,
        model: str | PathLike[str],
        *,
        name: str | None = None,
        better: str | None = None,
        on_progress: Progress | None = None,
    ) -> None:
        folder = Path(model).expanduser()
        if (folder / "study.json").is_file():
            found = ", ".join(map(str, sorted(folder.glob("models/*")))) or "it has none"
            raise InputError(f"{model} is a study; name one of its models ({found})")
        place = str(folder) if folder.is_dir() else str(model)
        self._name, self._about = name or str(model).rstrip("/"), read_about(place) or About()
        self._scorer, self._on_progress = Scorer.load(place), on_progress
        if better:
            self._scorer.reader.prefer(better)

    def rank(
        self, premise: str | Sequence[Mapping[str, str]], hypotheses: Sequence[str], *, asks_for: str | None = None
    ) -> pd.DataFrame:
        """Ranks one premise's hypotheses. The columns are text, score, probability and rank, where 1 is the best.

        The premise may be a chat, as a list of turns with `role` and `content`.
        """
        if isinstance(hypotheses, str) or not len(hypotheses):
            raise InputError("give the hypotheses as a list of one or more texts")
        _check_asks_for(asks_for)
        premise = premise if isinstance(premise, str) else from_turns(as_chat(premise))
        premise, *texts = (check_length(keep_layout(text), "a text") for text in (premise, *hypotheses))
        if not premise or not all(texts):
            raise InputError("a hypothesis is empty" if premise else "the premise is empty")
        rows = [(1, index) for index in range(len(texts))]
        item = Item(id="1", premise=premise, hypotheses=texts, grades=[], rows=rows, asks_for=asks_for)
        return self._frame([item], [])[["text", "score", "probability", "rank"]]

    def rank_file(
        self,
        path: object,
        *,
        columns: Mapping[str, Any] | None = None,
        asks_for: str | None = None,
        data_dir: str | PathLike[str] | None = None,
    ) -> pd.DataFrame:
        """Ranks the hypotheses of a file, a data frame or a named data set's test split, one to a row.

        It ends with the input's own columns. With labels, it is a table of scores for the report. `asks_for` holds for
        the problems that do not say.
        """
        _check_asks_for(asks_for)
        extra: dict[str, str] = {}
        given = None
        source = Path(path).expanduser() if isinstance(path, str | PathLike) else in_memory(path)
        is_named = isinstance(source, Path) and not source.is_file() and (str(path) in NAMED or is_hub_data(str(path)))
        if is_named:
            check_columns(parse_columns(columns), [str(path)], {}, {})
            folder = data_dir or os.environ.get("PLAUSIBILITY_DATA")
            folder = Path(folder).expanduser() if folder else None
            data = self._try_columns(lambda own: load_test_split(str(path), data_dir=folder, columns=own), columns)
            items = [Item.of(problem, row) for row, problem in enumerate(data.test, 1)]
            notes = [f"{path}: the test split, of {len(items):,} problems", *filter(None, [data.caveat])]
            extra = {"benchmark": data.benchmark or "", "warning": data.caveat}
        else:
            check_keys_apply(parse_columns(columns), [source])
            reading = self._try_columns(lambda own: read(source, own), columns)
            items, given, notes = reading.items, reading.table, [f"{reading.source}: {reading.understood}"]
        for item in items:
            item.asks_for = item.asks_for or asks_for
        frame = self._frame(items, notes)
        if frame["grade"].isna().all():
            return with_own_columns(frame[["row", "problem", "premise", "text", "score", "probability", "rank"]], given)
        if frame["grade"].isna().any():
            unlabelled = frame["row"][frame["grade"].isna()].nunique()
            frame.attrs["notes"].append(f"unlabelled rows, which a report leaves out: {unlabelled:,}")
        extra["warning"] = "\n".join(filter(None, [extra.get("warning"), self._collapse]))
        frame = frame.assign(**{name: value for name, value in extra.items() if value})
        return with_own_columns(frame if (frame["phase"] != Phase.FINAL).any() else frame.drop(columns="phase"), given)

    def _try_columns(self, read_with: Callable[[Columns], T], given: Mapping[str, Any] | None) -> T:
        """Tries the columns that the model was trained with, then only those of its texts, and then the usual names."""
        trained_with = {name: value for name, value in self._about.columns.items() if name not in OF_THE_FILE}
        of_texts = {name: value for name, value in trained_with.items() if name in TEXT_COLUMNS}
        faults: dict[str, None] = {}
        for remembered in (trained_with, of_texts, {}) if trained_with else ({},):
            try:
                return read_with(parse_columns({**remembered, **(given or {})}))
            except InputError as error:
                faults[str(error)] = None
        first, *others = faults
        raise InputError(f"{first}\nWithout the model's own columns: {others[-1]}" if others else first)

    @property
    def _collapse(self) -> str:
        """A warning if the model learned next to nothing."""
        accuracy = self._about.train_pair_accuracy
        if accuracy is None or accuracy >= COLLAPSED_BELOW:
            return ""
        return f"{self._name} collapsed: it ranked only {accuracy:.0%} of its training pairs right, so expect little."

    @property
    def _seed(self) -> str:
        """A trained model is one seed. A stock one is deterministic."""
        return "" if self._about.seed is None else str(self._about.seed)

    def _frame(self, items: list[Item], notes: list[str]) -> pd.DataFrame:
        scorer = self._scorer
        scores = scorer.score(items, on_progress=self._on_progress)
        frame = pd.DataFrame(
            row for item, of_item in zip(items, scores, strict=True) for row in self._rows(item, of_item)
        )
        cut = scorer.reader.count_cut(items)
        if cut:
            notes.append(f"{cut:,} premise-hypothesis pairs were truncated to {scorer.max_length} tokens")
        ties = find_ties(scorer.reader, items, [_standings(item) for item in items])
        if ties.tied:
            notes.append(ties.describe(self._name))
        if self._about.temperature is None:
            notes.append(f"{self._name} has no temperature, so its probabilities are not calibrated")
        if scorer.reader.remark:
            notes.append(f"{self._name}: {scorer.reader.remark} (--better chooses between two)")
        if self._collapse:
            notes.append(self._collapse)
            frame["train_pair_accuracy"] = self._about.train_pair_accuracy
        frame = frame.sort_values("row", kind="stable", ignore_index=True)
        frame.attrs["notes"] = notes
        return frame

    def _rows(self, item: Item, scores: "np.ndarray[Any, Any]") -> Iterator[dict[str, Any]]:
        probabilities = softmax(scores.astype(float) / (self._about.temperature or 1))
        if len(scores) == 1:  # it would be 1, however absurd the hypothesis
            probabilities[0] = math.nan
        ranks = np.searchsorted(np.sort(-scores), -scores) + 1
        fingerprint = item.fingerprint
        seen = set()
        for row, index in item.rows:
            labelled = index < len(item.grades)
            phase = "repeated" if index in seen else Phase.FINAL.value  # the report reads only final rows
            yield {
                "row": row,
                "problem": item.id,
                "premise": item.premise,
                "text": item.hypotheses[index],
                "score": scores[index],
                "probability": probabilities[index],
                "rank": ranks[index],
                "grade": item.grades[index] if labelled else math.nan,
                **({"votes": item.votes[index]} if item.votes and labelled else {}),
                "system": self._name,
                "seed": self._seed,
                "hypothesis": index,
                "group": item.group,
                "fingerprint": fingerprint,
                "phase": phase if labelled else "unlabelled",
                **{TAG + name: value for name, value in item.tags.items()},
            }
            seen.add(index)


def _standings(item: Item) -> Sequence[Hashable]:
    """What makes two hypotheses rivals: their grades, or without those, their texts."""
    return item.grades if len(item.grades) == len(item.hypotheses) else item.hypotheses


def _check_asks_for(asks_for: str | None) -> None:
    if asks_for not in (*ASKS_FOR, None):
        raise InputError(f"a problem asks for cause or effect, not {asks_for!r}")


def with_own_columns(frame: pd.DataFrame, given: pd.DataFrame | None) -> pd.DataFrame:
    """Adds the input's columns. One whose name we use, or that a report would read, gets input_ before it."""
    if given is None:
        return frame
    frame = frame.copy()
    for name, column in given.loc[frame["row"]].infer_objects().reset_index(drop=True).items():
        cells, name = column.map(_as_plain).astype("str") if column.dtype == object else column, str(name)
        if name in frame and cells.equals(frame[name]):
            continue
        while name.strip().lower().replace(" ", "_") in {*READ_BY_A_REPORT, *(str(own).lower() for own in frame)}:
            name = f"input_{name}"
        frame[name] = cells
    return frame


def _as_plain(cell: object) -> object:
    """A list or a record as JSON, which any kind of file can hold."""
    if not isinstance(cell, (*LIST, dict)):
        return cell
    return json.dumps(
        cell, ensure_ascii=False, default=lambda part: part.tolist() if hasattr(part, "tolist") else str(part)
    )
