"""Ranking hypotheses with an exported model, or any stock cross-encoder. No Ray is started."""

import math
from collections.abc import Hashable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import softmax

from analysis.record.schema import COLLAPSED_BELOW, Phase
from study.ranking.own_columns import with_own_columns
from study.ranking.reading import read_input, read_question
from study.ranking.training_data import find_trained_on
from study.record.score_rows import score_table
from trainables.data.readers.items import Item
from trainables.problem import ASKS_FOR
from trainables.scorers.about import About, read_about
from trainables.scorers.base import PROBE
from trainables.scorers.precision import check_precision
from trainables.scorers.scorer import Progress, Scorer
from trainables.scorers.ties import find_ties
from trainables.shared.errors import InputError
from trainables.shared.hardware import has_native_bf16

__all__ = ["Ranker"]

RANKING = ["text", "score", "probability", "rank"]
OF_ANY_FILE = ["row", "problem", "premise", *RANKING]  # with labels, the columns of a table of scores follow
# The phases of the rows that a report leaves out. It reads only final ones.
UNLABELLED, REPEATED, TRAINED_ON = "unlabelled", "repeated", "trained_on"


class Ranker:
    """Ranks hypotheses with one model. Frames are in input order, with remarks in `frame.attrs["notes"]`.

    Args:
        model: The folder of an exported or saved model, or a stock cross-encoder's folder or name on the Hub.
        name: What a table of scores calls the model. By default, `model`.
        better: Of a stock head's two classes, the one that counts as more plausible. By default, the second.
        precision: "fp32", or "bf16", which is quicker and less exact. Hardware that lacks bf16 computes in fp32.
        on_progress: Is told how many pairs are scored, and of how many.
    """

    def __init__(
        self,
        model: str | PathLike[str],
        *,
        name: str | None = None,
        better: str | None = None,
        precision: str = "fp32",
        on_progress: Progress | None = None,
    ) -> None:
        check_precision(precision)
        self._folder = Path(model).expanduser()
        if (self._folder / "study.json").is_file():
            found = ", ".join(map(str, sorted(self._folder.glob("models/*")))) or "it has none"
            raise InputError(f"{model} is a study; name one of its models ({found})")
        place = str(self._folder) if self._folder.is_dir() else str(model)
        self._name = name or str(model).rstrip("/")
        self._about = read_about(place) or About()
        self._scorer = Scorer.load(place)
        self._precision, self._on_progress = precision, on_progress
        if precision == "bf16":
            self._check_bf16()
        if better:
            self._scorer.reader.prefer(better)

    def _check_bf16(self) -> None:
        try:
            self._scorer.score([PROBE], precision="bf16")
        except RuntimeError as error:
            raise InputError(f"{self._name} fails in bf16, so leave the precision at fp32: {error}") from error

    def rank(
        self, premise: str | Sequence[Mapping[str, str]], hypotheses: Sequence[str], *, asks_for: str | None = None
    ) -> pd.DataFrame:
        """Ranks one premise's hypotheses. The columns are text, score, probability and rank, where 1 is the best.

        Args:
            premise: A text, or a chat as a list of turns with `role` and `content`.
            hypotheses: One or more texts.
            asks_for: "cause" or "effect", if the hypotheses are possible causes or effects of the premise.
        """
        _check_asks_for(asks_for)
        item = read_question(premise, hypotheses, asks_for)
        [scores] = self._score([item])
        columns = item.hypotheses, scores, self._probabilities(scores), _ranks(scores)
        frame = pd.DataFrame(dict(zip(RANKING, columns, strict=True)))
        frame.attrs["notes"] = self._notes([item])
        return frame

    def rank_file(
        self,
        path: object,
        *,
        columns: Mapping[str, Any] | None = None,
        asks_for: str | None = None,
        data_dir: str | PathLike[str] | None = None,
    ) -> pd.DataFrame:
        """Ranks many premises' hypotheses, one to a row, and ends each row with the input's own columns.

        With labels, the frame is a table of scores for the report, which leaves out the model's training problems.

        Args:
            path: A file, a data frame, a list of problems, or the name of a data set, whose test split is ranked.
            columns: How to read a table, as in a config. The model's own settings are tried for the rest.
            asks_for: "cause" or "effect", for the problems that do not say.
            data_dir: Where named data sets lie. By default, PLAUSIBILITY_DATA.
        """
        _check_asks_for(asks_for)
        given = read_input(path, columns or {}, self._about.columns, data_dir)
        for item in given.items:
            item.asks_for = item.asks_for or asks_for
        frame = self._rank_items(given.items)
        notes = [given.description, *given.caveats, *self._notes(given.items)]

        is_unlabelled = frame["phase"] == UNLABELLED
        if is_unlabelled.all():
            frame = frame[OF_ANY_FILE]
        else:
            if is_unlabelled.any():
                notes.append(f"unlabelled rows, which a report leaves out: {frame['row'][is_unlabelled].nunique():,}")
            of_training = self._set_aside_training_problems(frame, given.items)
            notes += of_training
            frame = self._for_a_report(frame, given.benchmark, [*given.caveats, *self._collapse, *of_training])
        frame = with_own_columns(frame, given.table)
        frame.attrs["notes"] = notes
        return frame

    def _score(self, items: list[Item]) -> list[NDArray[np.float32]]:
        return self._scorer.score(items, precision=self._precision, on_progress=self._on_progress)

    def _rank_items(self, items: list[Item]) -> pd.DataFrame:
        """One row for each time that the input mentions a hypothesis."""
        scores = self._score(items)
        seed = "" if self._about.seed is None else str(self._about.seed)  # a stock model is deterministic
        by_hypothesis = score_table(items, np.concatenate(scores), system=self._name, seed=seed).assign(
            premise=[item.premise for item in items for _ in item.hypotheses],
            text=[text for item in items for text in item.hypotheses],
            probability=np.concatenate(list(map(self._probabilities, scores))),
            rank=np.concatenate(list(map(_ranks, scores))),
        )
        rows, places, start = [], [], 0
        for item in items:
            for row, hypothesis in item.rows:
                rows.append(row)
                places.append(start + hypothesis)
            start += len(item.hypotheses)
        frame = by_hypothesis.iloc[places].assign(row=rows, phase=Phase.FINAL.value)
        frame.loc[frame.index.duplicated(), "phase"] = REPEATED
        frame.loc[frame["grade"].isna().to_numpy(), "phase"] = UNLABELLED
        in_order = [*OF_ANY_FILE, "grade"]
        return frame[[*in_order, *frame.columns.drop(in_order)]].sort_values("row", kind="stable", ignore_index=True)

    def _probabilities(self, scores: NDArray[np.float32]) -> NDArray[np.float64]:
        if len(scores) == 1:  # it would be 1, however absurd the hypothesis
            return np.array([math.nan])
        return softmax(scores.astype(np.float64) / (self._about.temperature or 1))

    def _set_aside_training_problems(self, frame: pd.DataFrame, items: list[Item]) -> list[str]:
        """Changes the phase of their rows, and returns what must be said of that."""
        are_trained_on = find_trained_on(items, self._scorer.trained_on, self._about, self._folder)
        if are_trained_on is None:
            return [
                f"{self._name} has no record of its training problems, so any among these would inflate its scores."
            ]
        problems = [item.id for item, is_trained_on in zip(items, are_trained_on, strict=True) if is_trained_on]
        if not problems:
            return []
        frame.loc[frame["problem"].isin(problems) & (frame["phase"] == Phase.FINAL), "phase"] = TRAINED_ON
        labelled = sum(bool(item.grades) for item in items)
        if len(problems) == labelled:
            return [f"{self._name} was trained on all {labelled:,} labelled problems, so a report has none to measure."]
        return [f"{self._name} was trained on {len(problems):,} of {labelled:,} problems, which no measure counts."]

    def _for_a_report(self, frame: pd.DataFrame, benchmark: str | None, warnings: list[str]) -> pd.DataFrame:
        """The frame with those of a score table's optional columns that have something to say."""
        if (frame["phase"] == Phase.FINAL).all():
            frame = frame.drop(columns="phase")
        if self._collapse:
            frame = frame.assign(train_pair_accuracy=self._about.train_pair_accuracy)
        if benchmark:
            frame = frame.assign(benchmark=benchmark)
        if warnings:
            frame = frame.assign(warning="\n".join(warnings))
        return frame

    def _notes(self, items: list[Item]) -> list[str]:
        """What qualifies the scores of these items."""
        reader, notes = self._scorer.reader, []
        cut = reader.count_cut(items)
        if cut:
            notes.append(f"{cut:,} premise-hypothesis pairs were truncated to {reader.max_length} tokens")
        ties = find_ties(reader, items, [_standings(item) for item in items])
        if ties.tied:
            notes.append(ties.describe(self._name))
        if self._about.temperature is None:
            notes.append(f"{self._name} has no temperature, so its probabilities are not calibrated")
        if self._precision == "bf16" and not has_native_bf16(self._scorer.model.device):
            notes.append("this hardware lacks bf16, so the scores are computed in fp32")
        if reader.class_order:
            notes.append(f"{self._name}: {reader.class_order} (--better chooses between two)")
        return notes + self._collapse

    @property
    def _collapse(self) -> list[str]:
        """A warning, if the model learned next to nothing."""
        accuracy = self._about.train_pair_accuracy
        if accuracy is None or accuracy >= COLLAPSED_BELOW:
            return []
        return [f"{self._name} collapsed: it ranked only {accuracy:.0%} of its training pairs right, so expect little."]


def _ranks(scores: NDArray[np.float32]) -> NDArray[np.intp]:
    """1 is the best, and equal scores share the better rank."""
    return np.searchsorted(np.sort(-scores), -scores) + 1


def _standings(item: Item) -> Sequence[Hashable]:
    """What makes two hypotheses rivals: their grades, or without those, their texts."""
    return item.grades if len(item.grades) == len(item.hypotheses) else item.hypotheses


def _check_asks_for(asks_for: str | None) -> None:
    if asks_for not in (*ASKS_FOR, None):
        raise InputError(f"a problem asks for cause or effect, not {asks_for!r}")
