"""Reading the samples that lm-evaluation-harness logs for a multiple-choice task."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.record.notice import Notice
from trainables.shared.errors import InputError

NAME = re.compile(r"samples_(.+)_(\d{4}-\d\d-\d\dT[\d.-]+)")  # of a file, with its task and its time
ACC, ACC_NORM = "acc", "acc_norm"  # the harness's measures; the second divides each score by its choice's length


class Answer(NamedTuple):
    """One line of a log."""

    problem: str
    fingerprint: str
    scores: list[float]  # each choice's log-likelihood
    continuations: list[str]
    target: str
    correct: dict[str, float]  # by each of the harness's measures that it logged


class Log(NamedTuple):
    """One run of a model on a task. The harness names the folder after the model, and the file after the task."""

    path: Path
    system: str
    task: str
    time: str
    answers: list[Answer]

    def has(self, measure: str) -> bool:
        return all(measure in answer.correct for answer in self.answers)


def holds_samples(text: str) -> bool:
    return text.lstrip().startswith("{") and '"filtered_resps"' in text


def parse_log(text: str, path: Path) -> Log:
    answers = [_parse_answer(line, number) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    name = NAME.fullmatch(path.stem)
    if not name:
        return Log(path, path.stem, "", "", answers)
    return Log(path, path.resolve().parent.name, name[1], name[2], answers)


def _parse_answer(line: str, number: int) -> Answer:
    fault = f"line {number} is no sample of a multiple-choice task that has the metric {ACC} or {ACC_NORM}"
    try:
        logged: dict[str, Any] = json.loads(line)
        requests = logged["arguments"]
        if isinstance(requests, dict):
            requests = [list(request.values()) for request in requests.values()]
        choices = _count_choices(requests)
        answer = Answer(
            problem=str(logged["doc_id"]),
            fingerprint=logged.get("doc_hash", ""),
            scores=[float(likelihood) for likelihood, _ in logged["filtered_resps"][:choices]],
            continuations=[continuation.strip() for _, continuation in requests[:choices]],
            target=str(logged["target"]).strip(),
            correct={measure: float(logged[measure]) for measure in (ACC, ACC_NORM) if measure in logged},
        )
    except json.JSONDecodeError as error:
        raise InputError(f"line {number} is not JSON, so the file may be cut off") from error
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(fault) from error
    if not answer.correct:
        raise InputError(fault)
    return answer


def _count_choices(requests: Sequence[Sequence[str]]) -> int:
    """For mutual information, the harness asks for every choice a second time, without its context."""
    half = len(requests) // 2
    without_context = [["", continuation] for _, continuation in requests[:half]]
    return half if list(map(list, requests[half:])) == without_context else len(requests)


def as_tables(logs: Sequence[Log], *, by_norm: bool) -> tuple[list[pd.DataFrame], list[Notice]]:
    """A table of scores for each log, all by one measure, and what to say of that measure.

    It is `acc`, unless a log lacks that, or the user asks for `acc_norm`. Runs of one model on one task are its seeds.
    """
    measure = ACC if all(log.has(ACC) for log in logs) and not by_norm else ACC_NORM
    runs = Counter((log.system, log.task) for log in logs)
    tables = []
    for log in logs:
        if not log.has(measure):
            raise InputError(f"{log.path} has no {measure}, so the files cannot all be compared by one measure")
        seed = log.time if runs[log.system, log.task] > 1 else ""
        rows = _rows(log.answers, measure)
        tables.append(
            pd.DataFrame(rows, index=range(1, len(rows) + 1)).assign(system=log.system, seed=seed, test=log.task)
        )
    if measure == ACC_NORM:
        return tables, [Notice("length", f"Accuracy is the harness's {ACC_NORM}, which allows for a choice's length.")]
    return tables, _of_disagreement(logs)


def _rows(answers: Sequence[Answer], measure: str) -> list[dict[str, Any]]:
    """The harness logs no index of the right choice. If the targets do not give its `acc`, only outcomes are kept."""
    right_choices = _right_choices(answers) if measure == ACC else None
    rows: list[dict[str, Any]] = []
    for number, answer in enumerate(answers):
        about = {"problem": answer.problem, "fingerprint": answer.fingerprint}
        if right_choices is None:
            rows.append({**about, "correct": answer.correct[measure]})
            continue
        for choice, score in enumerate(answer.scores):
            rows.append({**about, "hypothesis": choice, "grade": int(choice == right_choices[number]), "score": score})
    return rows


def _of_disagreement(logs: Sequence[Log]) -> list[Notice]:
    """For each task on which `acc_norm` differs from `acc`, each model's figure by it."""
    by_task: dict[str, dict[str, list[Answer]]] = {}
    for log in logs:
        if log.has(ACC_NORM):
            by_task.setdefault(log.task, {}).setdefault(log.system, []).extend(log.answers)
    notices = []
    for task, by_system in by_task.items():
        if any(_mean(answers, ACC) != _mean(answers, ACC_NORM) for answers in by_system.values()):
            figures = ", ".join(f"{system} {_mean(answers, ACC_NORM):.1%}" for system, answers in by_system.items())
            text = f"the harness's {ACC_NORM} gives {figures}. We go by its {ACC}, or with --metric {ACC_NORM} by that."
            notices.append(Notice("length", text, tuple(by_system), test=task or "these problems"))
    return notices


def _mean(answers: Sequence[Answer], measure: str) -> float:
    return fmean(answer.correct[measure] for answer in answers)


def _right_choices(answers: Sequence[Answer]) -> list[int] | None:
    """Each right choice. A task's targets are all positions, or all the choices' own texts."""
    by_position = [_only([str(at) for at in range(len(answer.scores))], answer.target) for answer in answers]
    by_text = [_only(answer.continuations, answer.target) for answer in answers]
    for right_choices in (by_position, by_text):
        if all(map(_gives_its_acc, answers, right_choices)):
            return right_choices
    return None


def _gives_its_acc(answer: Answer, right: int) -> bool:
    is_right = int(np.argmax(answer.scores)) == right
    return right >= 0 and len(answer.scores) > 1 and is_right == answer.correct[ACC]


def _only(choices: list[str], target: str) -> int:
    """Where the target stands, or -1 unless it does so just once."""
    return choices.index(target) if choices.count(target) == 1 else -1
