"""Writing files. Each appears whole or not at all, and none that we did not write is replaced or deleted."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from trainables.shared import upgrade
from trainables.shared.errors import InputError

LIST = ".plausibility-files"
PARTIAL = f".{'[0-9a-f]' * 16}.partial"  # the pattern of a file that is being written
MOST_NAMED = 10


def write_atomically(path: Path, content: bytes) -> None:
    _write_together({path: content})


def _write_together(files: Mapping[Path, bytes]) -> None:
    """Puts no file in its place until all are on the disk."""
    partials = {path: path.with_name(f".{secrets.token_hex(8)}.partial") for path in files}
    try:
        for path, partial in partials.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        for path, partial in partials.items():
            partial.replace(path)
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)


class Writer(StrEnum):
    """What wrote a file. None replaces another's."""

    STUDY = "study"
    MODEL = "model"
    REPORT = "report"
    SCORE = "score"
    COUNTS = "counts"


class Entry(NamedTuple):
    """A line of a folder's list. A file without a digest is ours whatever it holds."""

    writer: str
    name: str
    digest: str = ""


class OwnFiles:
    """One writer's files in a folder, as the folder's list has them. A file that was edited is the user's."""

    def __init__(self, folder: Path, writer: Writer) -> None:
        self.folder, self.writer = folder, writer

    def names(self) -> set[str]:
        return {entry.name for entry in self._read() if entry.writer == self.writer}

    def claim(self, names: Iterable[str]) -> None:
        """Lists files that keep changing, or that a library writes for us."""
        self._save(self._read() | {Entry(self.writer, name) for name in names})

    def check(self, files: Mapping[str, bytes | None]) -> None:
        """Refuses if writing these would cost the user a file. One that already has its new content would not."""
        entries = self._read()
        theirs = []
        for name, content in files.items():
            if self._is_taken(name) and not self._is_ours(name, entries, content):
                theirs.append(str(self.folder / name))
        if theirs:
            more = f", and {len(theirs) - MOST_NAMED} more" if len(theirs) > MOST_NAMED else ""
            raise InputError(
                "nothing was written, since it would replace what this command did not write, or what was edited "
                f"since: {', '.join(theirs[:MOST_NAMED])}{more}. Move that away, or write elsewhere."
            )

    def write(self, files: Mapping[str, bytes]) -> None:
        self.check(files)
        new = {Entry(self.writer, name, hashlib.sha256(content).hexdigest()) for name, content in files.items()}
        self._save(self._read() | new)  # first, so that after a crash both the old and the new are ours
        _write_together({self.folder / name: content for name, content in files.items()})
        self._save({entry for entry in self._read() if entry.name not in files} | new)

    def replace_all(self, files: Mapping[str, bytes]) -> None:
        """Writes these, and then deletes this writer's others."""
        self.write(files)
        self._delete(self.names() - files.keys())

    def delete_all(self) -> None:
        """Deletes this writer's files, and the folder if nothing else is in it."""
        self._delete(self.names())
        with suppress(OSError):
            self.folder.rmdir()

    def _delete(self, names: set[str]) -> None:
        entries = self._read()
        for name in names:
            if self._is_ours(name, entries):
                (self.folder / name).unlink()
        self._save({entry for entry in entries if entry.writer != self.writer or entry.name not in names})

    def _is_taken(self, name: str) -> bool:
        path = self.folder / name
        return os.path.lexists(path) or path.parent.is_file()

    def _is_ours(self, name: str, entries: set[Entry], new: bytes | None = None) -> bool:
        path = self.folder / name
        if not path.is_file() or path.is_symlink() or not path.resolve().is_relative_to(self.folder.resolve()):
            return False
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if Entry(self.writer, name) in entries or Entry(self.writer, name, digest) in entries:
            return True
        return new is not None and hashlib.sha256(new).hexdigest() == digest

    def _read(self) -> set[Entry]:
        path = self.folder / LIST
        if not path.exists():
            return {Entry(*entry) for entry in upgrade.written_files(self.folder)}
        try:
            return {Entry(*json.loads(line)) for line in path.read_bytes().splitlines()}
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is damaged; restore it from a copy, or delete it") from error

    def _save(self, entries: set[Entry]) -> None:
        if entries:
            lines = [json.dumps(entry) + "\n" for entry in sorted(entries)]
            write_atomically(self.folder / LIST, "".join(lines).encode())
        else:
            (self.folder / LIST).unlink(missing_ok=True)
