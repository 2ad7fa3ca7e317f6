"""From problems and their scores to a table with one row for each hypothesis. docs/formats.md has the columns."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from analysis.record.scores import TAG
from trainables.data.readers.items import Item
from trainables.problem import Problem


def score_rows(problems: Sequence[Problem | Item], scores: Iterable[float]) -> dict[str, list[Any]]:
    """What a stored fit holds, by column. It has `votes` only if need be, and an unlabelled hypothesis has no grade."""
    columns: dict[str, list[Any]] = {"problem": [], "hypothesis": [], "grade": [], "score": list(scores), "votes": []}
    for problem in problems:
        size = len(problem.hypotheses)
        columns["problem"] += [problem.id] * size
        columns["hypothesis"] += range(size)
        columns["grade"] += _padded(problem.grades, size)
        columns["votes"] += _padded(problem.votes or (), size)
    if not any(problem.votes for problem in problems):
        del columns["votes"]
    return columns


def score_table(
    problems: Sequence[Problem | Item], scores: Iterable[float], *, system: str, seed: str = ""
) -> pd.DataFrame:
    """Those rows, with all that a report needs to read them without a study. A deterministic system has no seed."""
    table = pd.DataFrame(score_rows(problems, scores)).astype({"grade": float})
    table.insert(0, "system", system)
    table.insert(1, "seed", seed)
    facts = []
    for problem in problems:
        tags = {TAG + name: value for name, value in problem.tags.items()}
        facts += [{"group": problem.group, "fingerprint": problem.fingerprint, **tags}] * len(problem.hypotheses)
    return table.join(pd.DataFrame(facts))


def _padded(numbers: Sequence[float], size: int) -> list[float | None]:
    return [*map(float, numbers), *[None] * (size - len(numbers))]
