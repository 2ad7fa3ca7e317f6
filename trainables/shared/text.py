"""From bytes to text, and the one spelling of a text that every reader gives."""

import re
import unicodedata
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

import chardet

from trainables.shared.errors import InputError

PUNCTUATION = str.maketrans("", "", " .,;:!?'\"\N{RIGHT SINGLE QUOTATION MARK}")
# All but tabs and line feeds, and the marks that turn the direction of writing.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
NEARLY_LEVEL = 0.85  # of chardet's confidence in its best reading


class Decoded(NamedTuple):
    """A file's text, and the encoding that it was read in."""

    text: str
    encoding: str


def read_bytes(path: Path) -> bytes:
    """The content of the file at `path`. One that cannot be read is the user's mistake."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def decode(content: bytes, path: Path, encoding: str | None = None) -> Decoded:
    """The `content` of the file at `path` in the given `encoding`, or else in the one that chardet finds."""
    encoding = encoding or _detect(content, path)
    try:
        return Decoded(content.decode(encoding).removeprefix("\N{BYTE ORDER MARK}"), encoding)
    except UnicodeDecodeError as error:
        line = content[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(f"{path}: line {line} is not {encoding}, at byte {error.start:,} of the file") from error
    except LookupError as error:
        raise InputError(f"columns.encoding: there is no encoding called {encoding!r}") from error


def _detect(content: bytes, path: Path) -> str:
    """The encoding that chardet finds. If another is about as likely, and gives other text, neither is guessed."""
    best, *others = chardet.detect_all(
        content,
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        max_bytes=len(content) + 1,
        prefer_superset=True,
    )
    encoding = best["encoding"]
    if not encoding:
        raise InputError(f"{path} is not text; save a spreadsheet as CSV, or for data, set columns.encoding")
    if best["confidence"] == 1 or encoding.lower().startswith("utf"):  # ASCII, or valid Unicode
        return encoding
    # chardet rules UTF-8 out for a single stray byte.
    as_utf8 = content.decode(errors="replace")
    beyond_ascii = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    rivals = ["utf-8"] if 2 * as_utf8.count("\N{REPLACEMENT CHARACTER}") <= beyond_ascii else []
    rivals += [str(other["encoding"]) for other in others if other["confidence"] >= NEARLY_LEVEL * best["confidence"]]
    for rival in rivals:
        _refuse_difference(content, path, encoding, rival)
    return encoding


def _refuse_difference(content: bytes, path: Path, first: str, second: str) -> None:
    """Shows the first place that two encodings read differently, if there is one."""
    lines = zip(
        content.decode(first, "replace").split("\n"), content.decode(second, "replace").split("\n"), strict=False
    )
    for number, (one, other) in enumerate(lines, 1):
        if one != other:
            at = len(commonprefix([one, other]))  # noqa: RUF071
            near = slice(max(0, at - 15), at + 15)
            raise InputError(
                f"{path}: its encoding is unclear. Line {number} has {one[near]!r} with columns.encoding={first}, and "
                f"{other[near]!r} with columns.encoding={second}; for data set one, or else save the file as UTF-8"
            )


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of the file at `path`, in the given `encoding` or else in the one that chardet finds."""
    return decode(read_bytes(path), path, encoding).text


def tidy(text: str) -> str:
    """The text with single spaces and composed accents, and without the lone surrogate that a cut emoji leaves."""
    text = " ".join(text.split())
    return text if text.isascii() else unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def loosely(text: str) -> str:
    """The text without case, spacing or the punctuation of sentences; "C++" and "C#" stay apart."""
    return text.casefold().translate(PUNCTUATION)


def letters_and_digits(text: str) -> str:
    """The text in lower case, with nothing but its letters and digits. Headers are compared so."""
    return "".join(filter(str.isalnum, text.casefold()))


def printable(text: str) -> str:
    """The text with each control character spelt out, as \\x1b, so that it cannot command a terminal."""
    return CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
