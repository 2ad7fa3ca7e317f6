"""Writing a study folder."""

import fcntl
import json
import os
import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from analysis.measures.search import Trial
from analysis.record.damage import damaged_files
from analysis.record.folder import (
    by_place,
    fit_path,
    read_fit,
    read_manifest,
    read_records,
    read_trials,
    stored_fits,
    trial_path,
)
from analysis.record.schema import SCORES, Earlier, FitRecord, Manifest, Outcome, Phase, Record, TrialRecord
from analysis.record.trials import read_trial
from study.record.means import RunningMean
from study.record.protocol import Fit, Setting
from study.record.score_rows import score_rows
from study.stopping import StudyError
from trainables.data.catalog import Dataset
from trainables.problem import GROUP_PREFIX, Problem, digest
from trainables.shared.errors import InputError
from trainables.shared.files import PARTIAL, OwnFiles, Writer, write_atomically


def score_columns(scored: Mapping[str, Sequence[Problem]], scores: Sequence[float]) -> dict[str, list[Any]]:
    """A fit's table, from the problems of each test set that it scored. It has `test` and `votes` only if need be."""
    columns = score_rows([problem for problems in scored.values() for problem in problems], scores)
    if len(scored) > 1:
        columns["test"] = []
        for test, problems in scored.items():
            columns["test"] += [test] * sum(len(problem.hypotheses) for problem in problems)
    return columns


def _without_text(group: str) -> str:
    """A group's name, or its hash if the user's column of groups holds text, such as a passage."""
    is_text = group.startswith(GROUP_PREFIX) and not re.fullmatch(r"[!-~]*", group.removeprefix(GROUP_PREFIX))
    return digest(group) if is_text else group


def _trial_record(setting: Setting, fits: Sequence[Fit]) -> TrialRecord:
    return TrialRecord(
        system=setting.system,
        trial=setting.trial or 0,
        params=dict(setting.params),
        loss=fits[0].recipe.loss,
        fits=[fit.id for fit in fits],
    )


@dataclass(frozen=True, kw_only=True)
class Finished:
    """A fit that has ended, with its scores as columns, and perhaps its model's files. Ray logs the repr."""

    fit: Fit
    outcome: Outcome = field(repr=False)
    scores: dict[str, list[Any]] = field(default_factory=lambda: score_columns({}, []), repr=False)
    weights: dict[str, bytes] = field(default_factory=dict, repr=False)
    averaged: bool = False  # the weights join the system's running mean, and are not kept themselves


class Store:
    """A study's folder. Each of its files appears whole or not at all."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()  # Ray's processes run in other directories

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other processes out. The system lets go of the lock however this process ends."""
        self.folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(self.folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another process is already running the study in {self.folder}") from None
            for place in ("", "*/", "*/*/"):
                for path in self.folder.glob(place + PARTIAL):
                    path.unlink(missing_ok=True)
            yield
        finally:
            os.close(handle)

    @contextmanager
    def watching_space(self) -> Iterator[None]:
        """Names a full disk as the cause of an error. It breaks whatever writes next, which seldom says why."""
        try:
            yield
        except Exception as error:
            if "No space left" in str(error) or (self.folder.is_dir() and shutil.disk_usage(self.folder).free < 2**16):
                fault = f"the disk that holds {self.folder}, or /tmp, is full"
                raise StudyError(f"{fault}. Stored fits are kept: make room, and run the same command.") from error
            raise

    @contextmanager
    def watching_folder(self) -> Iterator[None]:
        """Names the loss of a begun study's folder as the cause of an error."""
        try:
            yield
        except Exception as error:
            if not self.exists():
                fault = f"{self.folder / 'study.json'} is missing, so the folder was deleted or moved during the run"
                raise StudyError(f"{fault}. The same command runs whatever it lacks.") from error
            raise

    def exists(self) -> bool:
        return (self.folder / "study.json").exists()

    def manifest(self) -> Manifest | None:
        """What study.json holds, or None for a new study."""
        return read_manifest(self.folder) if self.exists() else None

    def begun(self) -> Manifest | None:
        """The study without any extension that has no stored fit yet."""
        saved = self.manifest()
        while saved and saved.earlier and not self._has_fit_beyond(saved.earlier, saved):
            saved = saved.earlier.manifest
        return saved

    def _has_fit_beyond(self, earlier: Earlier, extended: Manifest) -> bool:
        """Whether a fit is stored that the earlier study would not have run."""
        before, search = earlier.manifest, earlier.manifest.config.search
        places = {trial.trial: place for place, trial in by_place(read_trials(self.folder))}

        def is_its_own(fit: FitRecord) -> bool:
            if before.finished or before.systems.get(fit.system) != extended.systems.get(fit.system):
                return False
            if fit.phase is Phase.SEARCH:
                is_same_search = extended.config.search.model_copy(update={"trials": search.trials}) == search
                return is_same_search and places.get(fit.trial or 0, 0) <= search.trials
            has_same_tests = before.data.checksums == extended.data.checksums
            return fit.phase is Phase.INTERMEDIATE or (has_same_tests and fit.seed < before.config.final.seeds)

        return not all(is_its_own(self.record(fit)) for fit in stored_fits(self.folder).difference(earlier.fits))

    def claim(self) -> None:
        """Marks the folder as a study's, which it then stays even if study.json is lost."""
        OwnFiles(self.folder, Writer.STUDY).claim(["study.json"])

    def is_free(self) -> bool:
        """Whether a study may begin here: the folder is empty, or a study has lost its study.json in it."""
        if not any(self.folder.glob("[!.]*")):
            return not self.folder.is_file()
        with suppress(InputError):
            return bool(OwnFiles(self.folder, Writer.STUDY).names() or read_records(self.folder))
        return False

    def save_manifest(self, manifest: Manifest) -> None:
        """Writes study.json. What the manifest leaves unset stays as it was."""
        saved = self.manifest()
        if saved:
            manifest = Manifest(**saved.to_json() | manifest.to_json())
        self._write_record(self.folder / "study.json", manifest)

    def update_manifest(self, **changes: Any) -> None:
        self._write_record(self.folder / "study.json", read_manifest(self.folder).model_copy(update=changes))

    def save_problems(self, data: Dataset, *, keep_text: bool) -> None:
        rows = [
            {
                "split": "test" if test else "train",
                "test": test,
                "problem": problem.id,
                "group": problem.group if keep_text else _without_text(problem.group),
                "tags": json.dumps(dict(problem.tags)),
                "fingerprint": problem.fingerprint,
                "premise": problem.premise if keep_text else None,
                "hypotheses": problem.hypotheses if keep_text else None,
            }
            for test, problems in {"": data.train, **data.tests}.items()
            for problem in problems
        ]
        self._write_table(self.folder / "problems.parquet", pa.Table.from_pylist(rows))

    def save_trial(self, setting: Setting, fits: Sequence[Fit]) -> None:
        self._write_record(trial_path(self.folder, setting.trial), _trial_record(setting, fits))

    def read_trial(self, setting: Setting, fits: Sequence[Fit]) -> Trial:
        """The trial that has these fits, as far as they are stored."""
        stored = {fit.id: read_fit(self.folder, fit.id) for fit in fits if self.has(fit.id)}
        return read_trial(_trial_record(setting, fits), stored)

    def keep_only_trials(self, numbers: Collection[int | None]) -> None:
        for trial in read_trials(self.folder):
            if trial.trial not in numbers:
                trial_path(self.folder, trial.trial).unlink()

    def has(self, fit: str) -> bool:
        return fit_path(self.folder, fit).exists()

    def record(self, fit: str) -> FitRecord:
        return read_fit(self.folder, fit).record

    def forget(self, fit: str) -> None:
        """Deletes a fit's file, if it has one, so that it runs again."""
        fit_path(self.folder, fit).unlink(missing_ok=True)

    def weights(self, fit: str) -> Path:
        """Where a final or intermediate fit's model waits until the study ends."""
        return self.folder / "weights" / fit

    def has_weights(self, fit: str) -> bool:
        """Whether a stored fit's model is here, whole. A copy of a running study may hold only some of the files."""
        names = self.record(fit).weights
        return bool(names) and not damaged_files(self.weights(fit), names)

    def save_weights(self, fit: str, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            write_atomically(self.weights(fit) / name, content)

    def delete_weights(self) -> None:
        """Deletes the waiting models' files, and each folder that this leaves empty."""
        for mean in RunningMean.all_in(self.folder):
            mean.delete()
        for folder in self.folder.glob("weights/*"):
            if self.has(folder.name):
                for name in self.record(folder.name).weights:
                    (folder / name).unlink(missing_ok=True)
                with suppress(OSError):
                    folder.rmdir()
                    folder.parent.rmdir()

    def save_fit(self, finished: Finished) -> None:
        """Stores a fit, unless it is stored already."""
        fit = finished.fit
        if self.has(fit.id):
            return
        # The weights come first, so those of a stored fit are whole, and are the ones that gave its scores.
        if finished.averaged:
            RunningMean.of(self.folder, fit.system).add([fit.id], finished.weights)
        else:
            self.save_weights(fit.id, finished.weights)
        record = FitRecord(
            id=fit.id,
            system=fit.system,
            recipe=fit.recipe.to_json(),
            revision=fit.revision,
            trial=fit.trial,
            phase=fit.phase,
            fold=fit.split.fold,
            seed=fit.seed,
            parents=[parent.id for parent in fit.parents],
            averaged=finished.averaged,
            weights=[] if finished.averaged else sorted(finished.weights),
            **finished.outcome.to_json(),
        )
        schema = pa.schema(map(SCORES.field, finished.scores), metadata={"fit": json.dumps(record.to_json())})
        self._write_table(fit_path(self.folder, fit.id), pa.table(finished.scores, schema=schema))

    def missing(self, fits: Sequence[Fit]) -> list[Fit]:
        """What is left to run of one trial's fits. A failed fold ends its trial; a failed seed does not."""
        if any(fit.phase is Phase.SEARCH and self.has(fit.id) and self.record(fit.id).error for fit in fits):
            return []
        return [fit for fit in fits if not self.has(fit.id)]

    @staticmethod
    def _write_record(path: Path, record: Record) -> None:
        content = (json.dumps(record.to_json(), indent=2) + "\n").encode()
        if not path.exists() or path.read_bytes() != content:
            write_atomically(path, content)

    @staticmethod
    def _write_table(path: Path, table: pa.Table) -> None:
        buffer = pa.BufferOutputStream()
        pq.write_table(table, buffer, compression="zstd")
        write_atomically(path, buffer.getvalue().to_pybytes())
