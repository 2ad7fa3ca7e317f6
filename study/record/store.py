"""Writing a study folder. A file appears whole or not at all."""

import fcntl
import json
import math
import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from analysis.measures.metrics import search_value
from analysis.record.folder import SCORES, Record, fit_path, read_fit, read_manifest, read_trials
from study.planning.protocol import Finished, Fit, Setting
from study.stopping import StudyError
from trainables.data.catalog import Dataset


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class Store:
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
                raise ValueError(f"another process is already running the study in {self.folder}") from None
            for pattern in (".*.partial", "fits/.*.partial", "trials/.*.partial", "weights/*/.*.partial"):
                for path in self.folder.glob(pattern):
                    path.unlink(missing_ok=True)
            yield
        finally:
            os.close(handle)

    @contextmanager
    def watching_space(self) -> Iterator[None]:
        """A full disk breaks whatever writes next, in Ray or here, and the error seldom says so."""
        try:
            yield
        except Exception as error:
            if "No space left" in str(error) or (self.folder.is_dir() and shutil.disk_usage(self.folder).free < 2**16):
                fault = f"the disk that holds {self.folder}, or /tmp, is full"
                raise StudyError(f"{fault}. Stored fits are kept: make room, and run the same command.") from error
            raise

    def manifest(self) -> Record:
        """Empty for a new study."""
        return read_manifest(self.folder) if (self.folder / "study.json").exists() else {}

    def update_manifest(self, **changes: Any) -> None:
        self._write_json(self.folder / "study.json", self.manifest() | changes)

    def save_problems(self, data: Dataset, *, keep_text: bool) -> None:
        rows = [
            {
                "split": split,
                "problem": problem.id,
                "group": problem.group,
                "tags": json.dumps(dict(problem.tags)),
                "fingerprint": problem.fingerprint,
                "premise": problem.premise if keep_text else None,
                "hypotheses": problem.hypotheses if keep_text else None,
            }
            for split, problems in (("train", data.train), ("test", data.test))
            for problem in problems
        ]
        self._write_table(self.folder / "problems.parquet", pa.Table.from_pylist(rows))

    def trials(self) -> list[Setting]:
        return [Setting(loss=t["loss"], trial=t["trial"], params=t["params"]) for t in read_trials(self.folder)]

    def save_trial(self, setting: Setting, fits: Sequence[Fit]) -> None:
        record = asdict(setting) | {"fits": [fit.id for fit in fits]}
        self._write_json(self.folder / "trials" / f"{setting.trial:04}.json", record)

    def has(self, fit: str) -> bool:
        return fit_path(self.folder, fit).exists()

    def weights(self, fit: str) -> Path:
        """Where a final or intermediate fit's model waits until the study ends."""
        return self.folder / "weights" / fit

    def has_weights(self, fit: str) -> bool:
        """A copy of a running study may hold only some of the files."""
        names = read_fit(self.folder, fit)[0].get("weights", [])
        return bool(names) and all((self.weights(fit) / name).is_file() for name in names)

    def save_fit(self, finished: Finished) -> None:
        if not self.has(finished.fit.id):
            # The weights come first, so those of a stored fit are whole, and are the ones that gave its scores.
            shutil.rmtree(self.weights(finished.fit.id), ignore_errors=True)
            for name, content in finished.weights.items():
                write_atomically(self.weights(finished.fit.id) / name, content)
            start = finished.fit.start and finished.fit.start.id
            record = asdict(finished.fit) | finished.outcome | {"start": start, "weights": sorted(finished.weights)}
            schema = SCORES.with_metadata({"fit": json.dumps(record)})
            self._write_table(fit_path(self.folder, finished.fit.id), pa.table(finished.scores, schema=schema))

    def value(self, fits: Sequence[Fit], metric: str = "pair_accuracy") -> float | None:
        """The fits' pooled measure: NaN if one failed, else None while one is missing."""
        stored = [read_fit(self.folder, fit.id) for fit in fits if self.has(fit.id)]
        if any(record["error"] for record, _ in stored):
            return math.nan
        return search_value([scores for _, scores in stored], metric) if len(stored) == len(fits) else None

    def missing(self, fits: Sequence[Fit]) -> list[Fit]:
        """What is left to run of one trial's fits. A failed fold ends its trial; a failed seed does not."""
        if fits and fits[0].fold is not None and self.value(fits) is not None:
            return []
        return [fit for fit in fits if not self.has(fit.id)]

    @staticmethod
    def _write_json(path: Path, record: Record) -> None:
        write_atomically(path, (json.dumps(record, indent=2) + "\n").encode())

    @staticmethod
    def _write_table(path: Path, table: pa.Table) -> None:
        buffer = pa.BufferOutputStream()
        pq.write_table(table, buffer, compression="zstd")
        write_atomically(path, buffer.getvalue().to_pybytes())
