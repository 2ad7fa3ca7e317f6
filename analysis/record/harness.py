"""Reading the samples that lm-evaluation-harness logs for a multiple-choice task."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trainables.shared.errors import InputError

NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT[\d.-]+")  # of a file, with its task and its time


class Sample(NamedTuple):
    problem: str
    fingerprint: str
    scores: list[float]  # each choice's log-likelihood
    continuations: list[str]
    target: str
    correct: float  # the harness's own `acc`


def holds_samples(text: str) -> bool:
    return text.lstrip().startswith("{") and '"filtered_resps"' in text


def parse_samples(text: str, path: Path) -> pd.DataFrame:
    """The samples as a table of scores. The harness names the folder after the model, and the file after the task.

    It logs no index of the right choice. If the targets do not give its `acc` on every line, only that is kept.
    """
    samples = [_sample(line, number) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    task = NAME.fullmatch(path.stem)
    shared = {"system": path.resolve().parent.name if task else path.stem, "seed": "", "test": task[1] if task else ""}
    answers = _right_choices(samples)
    if answers is None:
        rows = [{"problem": each.problem, "fingerprint": each.fingerprint, "correct": each.correct} for each in samples]
    else:
        rows = [
            {
                "problem": each.problem,
                "fingerprint": each.fingerprint,
                "hypothesis": at,
                "grade": int(at == right),
                "score": score,
            }
            for each, right in zip(samples, answers, strict=True)
            for at, score in enumerate(each.scores)
        ]
    return pd.DataFrame(rows, index=range(1, len(rows) + 1)).assign(**shared)


def _sample(line: str, number: int) -> Sample:
    try:
        logged: dict[str, Any] = json.loads(line)
        requests = logged["arguments"]
        requests = [list(request.values()) for request in requests.values()] if isinstance(requests, dict) else requests
        return Sample(
            problem=str(logged["doc_id"]),
            fingerprint=logged.get("doc_hash", ""),
            scores=[float(likelihood) for likelihood, _ in logged["filtered_resps"]],
            continuations=[continuation.strip() for _, continuation in requests],
            target=str(logged["target"]).strip(),
            correct=float(logged["acc"]),
        )
    except json.JSONDecodeError as error:
        raise InputError(f"line {number} is not JSON, so the file may be cut off") from error
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"line {number} is no sample of a multiple-choice task that has the metric acc") from error


def _right_choices(samples: Sequence[Sample]) -> list[int] | None:
    """Each right choice. A task's targets are all positions, or all the choices' own texts."""
    by_position = [_only([str(at) for at in range(len(each.scores))], each.target) for each in samples]
    by_text = [_only(each.continuations, each.target) for each in samples]
    for answers in (by_position, by_text):
        if all(
            right >= 0 and len(each.scores) > 1 and (np.argmax(each.scores) == right) == each.correct
            for each, right in zip(samples, answers, strict=True)
        ):
            return answers
    return None


def _only(choices: list[str], target: str) -> int:
    """Where the target stands, or -1 unless it does so just once."""
    return choices.index(target) if choices.count(target) == 1 else -1
