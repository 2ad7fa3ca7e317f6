"""Where the commands' output goes: the terminal, or a table in a file."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO, cast

from trainables.shared.errors import InputError
from trainables.shared.files import OwnFiles, Writer
from trainables.shared.text import printable

if TYPE_CHECKING:
    import pandas as pd
    from rich.console import Console

SEPARATORS = {".csv": ",", ".tsv": "\t"}
OUTPUTS = (*SEPARATORS, ".parquet")


class _Expendable:
    """A stream whose reader may go away, as `head` or a closed terminal does, at no cost to the study."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> None:
        try:
            print(text, end="", file=self.stream, flush=True)
        except OSError:
            with Path(os.devnull).open("w") as nowhere:
                os.dup2(nowhere.fileno(), self.stream.fileno())

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


def plain_console(stream: TextIO | None = None, width: int | None = None) -> "Console":
    """A console on which the user's text stays text."""
    from rich.console import Console

    file = cast(TextIO, _Expendable(stream or sys.stdout))
    return Console(file=file, width=width, markup=False, highlight=False, emoji=False)


def say(*lines: str) -> None:
    _Expendable(sys.stdout).write(printable("\n".join(lines)) + "\n")


def complain(message: str) -> None:
    _Expendable(sys.stderr).write(printable(message) + "\n")


def check_out(out: Path, writer: Writer, *, inputs: Iterable[str]) -> None:
    """Refuses an --out of an unknown kind, or one that would replace anything but this command's earlier output."""
    if out.suffix.lower() not in OUTPUTS:
        raise InputError(f"--out must end in {', '.join(OUTPUTS)}, and {out} does not")
    if any(out.resolve() == Path(name).expanduser().resolve() for name in inputs):
        raise InputError(f"--out {out} would overwrite the input")
    OwnFiles(out.parent, writer).check({out.name: None})


def write_table(frame: "pd.DataFrame", out: Path, writer: Writer) -> None:
    from analysis.tables.table import as_csv  # late, so that --help answers at once

    separator = SEPARATORS.get(out.suffix.lower())
    # Excel needs the byte-order mark.
    content = as_csv(frame, separator).encode("utf-8-sig") if separator else frame.to_parquet(index=False)
    OwnFiles(out.parent, writer).write({out.name: content})
