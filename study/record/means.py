"""The running mean of a system's finals, which keeps the disk to one model for each system however many seeds run."""

import fcntl
import io
import json
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from trainables.problem import digest
from trainables.scorers.trained_on import TRAINED_ON, read_trained_on, to_bytes
from trainables.scorers.weights import WEIGHTS, add_to_mean
from trainables.shared.files import OwnFiles, Writer, write_atomically


@dataclass(frozen=True)
class RunningMean:
    """A model's folder. Its file of weights names the fits in it, so after any crash the two still agree."""

    folder: Path

    @classmethod
    def of(cls, study: Path, system: str) -> "RunningMean":
        return cls(study / "weights" / f"mean-{digest(system)}")

    @classmethod
    def all_in(cls, study: Path) -> "list[RunningMean]":
        return [cls(folder) for folder in sorted(study.glob("weights/mean-*"))]

    @classmethod
    def with_members(cls, study: Path, fits: Collection[str]) -> "RunningMean | None":
        return next((mean for mean in cls.all_in(study) if set(mean.members()) == set(fits)), None)

    def members(self) -> list[str]:
        """The ids of the fits in it. A mean that is missing or cut off has none."""
        try:
            with safe_open(self.folder / WEIGHTS, "numpy") as file:
                return list(json.loads(file.metadata()["members"]))
        except (OSError, SafetensorError):
            return []

    def add(self, fits: Sequence[str], files: Mapping[str, bytes]) -> None:
        """Adds one fit's model, unless it is in already. An empty mean can begin from the mean of several."""
        with self._locked():
            members = self.members()
            if not set(fits).isdisjoint(members):
                return
            others = {name: content for name, content in files.items() if name != WEIGHTS}
            if members and TRAINED_ON in files:  # folds train on different problems
                new = np.load(io.BytesIO(files[TRAINED_ON])).tolist()
                others[TRAINED_ON] = to_bytes(read_trained_on(str(self.folder)).union(new))
            OwnFiles(self.folder, Writer.MODEL).claim(files)
            for name, content in others.items():
                write_atomically(self.folder / name, content)

            so_far = (self.folder / WEIGHTS).read_bytes() if members else None
            members += fits
            mean = add_to_mean(so_far, files[WEIGHTS], count=len(members), metadata={"members": json.dumps(members)})
            write_atomically(self.folder / WEIGHTS, mean)

    def delete(self) -> None:
        if self.folder.is_dir():
            OwnFiles(self.folder, Writer.MODEL).delete_all()
            with suppress(OSError):
                self.folder.parent.rmdir()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """Several trials of one system may end at once."""
        self.folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(self.folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX)
            yield
        finally:
            os.close(handle)
