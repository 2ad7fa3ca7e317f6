"""Ranking hypotheses with an exported model, or any stock cross-encoder. No Ray is started."""

import math
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from analysis.record.schema import Phase
from analysis.record.scores import TAG
from trainables.data.readers import parse_columns, read_file
from trainables.data.readers.items import MOST_CHARACTERS, Item, check_length
from trainables.data.readers.text import tidy
from trainables.errors import InputError
from trainables.export import read_about
from trainables.problem import ASKS_FOR
from trainables.scorers.scorer import Scorer

__all__ = ["Ranker"]


class Ranker:
    """Ranks hypotheses with one model. Frames are in input order, with remarks in `frame.attrs["notes"]`."""

    def __init__(self, model: str | PathLike[str]) -> None:
        folder = Path(model).expanduser()
        if (folder / "study.json").is_file():
            found = ", ".join(map(str, sorted(folder.glob("models/*")))) or "it has none"
            raise InputError(f"{model} is a study; name one of its models ({found})")
        place = str(folder) if folder.is_dir() else str(model)
        self._name, self._about = str(model).rstrip("/"), read_about(place)
        # The model's own limit on tokens is the one that counts.
        self._scorer = Scorer(place, max_length=MOST_CHARACTERS, trained=True, input_format=self._about.input_format)

    def rank(self, premise: str, hypotheses: Sequence[str], *, asks_for: str | None = None) -> pd.DataFrame:
        """Ranks one premise's hypotheses. The columns are text, score, probability and rank, where 1 is the best."""
        if isinstance(hypotheses, str) or not len(hypotheses):
            raise InputError("give the hypotheses as a list of one or more texts")
        _check_asks_for(asks_for)
        premise, *texts = (check_length(tidy(text), "a text") for text in (premise, *hypotheses))
        if not premise or not all(texts):
            raise InputError("a hypothesis is empty" if premise else "the premise is empty")
        rows = [(1, index) for index in range(len(texts))]
        item = Item(id="1", premise=premise, hypotheses=texts, grades=[], rows=rows, asks_for=asks_for)
        return self._frame([item], [])[["text", "score", "probability", "rank"]]

    def rank_file(
        self, path: str | PathLike[str], *, columns: Mapping[str, Any] | None = None, asks_for: str | None = None
    ) -> pd.DataFrame:
        """Ranks a file's hypotheses, one to a row. With labels, the frame is a table of scores for the report.

        `asks_for` holds for the problems that do not say.
        """
        _check_asks_for(asks_for)
        reading = read_file(Path(path), parse_columns(columns))
        for item in reading.items:
            item.asks_for = item.asks_for or asks_for
        frame = self._frame(reading.items, [f"{path}: {reading.understood}"])
        if frame["grade"].isna().all():
            return frame[["row", "problem", "premise", "text", "score", "probability", "rank"]]
        return frame if (frame["phase"] != Phase.FINAL).any() else frame.drop(columns="phase")

    def _frame(self, items: list[Item], notes: list[str]) -> pd.DataFrame:
        scorer = self._scorer
        scores = scorer.score(items)
        frame = pd.DataFrame(
            row for item, of_item in zip(items, scores, strict=True) for row in self._rows(item, of_item)
        )
        cut = scorer.reader.count_cut(items)
        if cut:
            notes.append(f"{cut:,} premise-hypothesis pairs were truncated to {scorer.max_length} tokens")
        if self._about.temperature is None:
            notes.append(f"{self._name} has no temperature, so its probabilities are not calibrated")
        frame = frame.sort_values("row", kind="stable", ignore_index=True)
        frame.attrs["notes"] = notes
        return frame

    def _rows(self, item: Item, scores: "np.ndarray[Any, Any]") -> Iterator[dict[str, Any]]:
        probabilities = softmax(scores.astype(float) / (self._about.temperature or 1))
        ranks = np.searchsorted(np.sort(-scores), -scores) + 1
        fingerprint = item.problem().fingerprint if item.is_ordered else ""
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
                "system": self._name,
                "seed": "",  # one fixed model is deterministic
                "hypothesis": index,
                "group": item.group,
                "fingerprint": fingerprint,
                "phase": phase if labelled else "unlabelled",
                **{TAG + name: value for name, value in item.tags.items()},
            }
            seen.add(index)


def _check_asks_for(asks_for: str | None) -> None:
    if asks_for not in (*ASKS_FOR, None):
        raise InputError(f"a problem asks for cause or effect, not {asks_for!r}")
