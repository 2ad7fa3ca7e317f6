"""From bytes to text, and the one spelling of a text that every reader gives."""

import math
import unicodedata
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from trainables.errors import InputError

# The first that fits is taken. By the look of the text, UTF-8 with a few symbols would pass for Windows-1252.
ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252 (if that is wrong, set columns.encoding)"}
PUNCTUATION = str.maketrans("", "", " .,;:!?'\"\N{RIGHT SINGLE QUOTATION MARK}")


class Decoded(NamedTuple):
    text: str
    encoding: str  # its name, for the user


def decode(path: Path, encoding: str | None = None) -> Decoded:
    """Reads a file in the given encoding, or else in the first of the usual ones that fits."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if encoding:
        try:
            return Decoded(content.decode(encoding).removeprefix("\N{BYTE ORDER MARK}"), encoding)
        except UnicodeDecodeError as error:
            line = content[: error.start].decode(encoding, "replace").count("\n") + 1
            raise InputError(f"{path}: line {line} is not {encoding}, at byte {error.start:,} of the file") from error
        except LookupError as error:
            raise InputError(f"columns.encoding: there is no encoding called {encoding!r}") from error
    matches = charset_normalizer.from_bytes(content, cp_isolation=list(ENCODINGS), threshold=math.inf)
    if not matches:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252; for data, set columns.encoding")
    first = min(matches, key=lambda match: list(ENCODINGS).index(match.encoding))
    return Decoded(str(first), ENCODINGS[first.encoding])


def read_text(path: Path) -> str:
    return decode(path).text


def tidy(text: str) -> str:
    """The text with single spaces and composed accents, and without the lone surrogate that a cut emoji leaves."""
    text = " ".join(text.split())
    return text if text.isascii() else unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def loosely(text: str) -> str:
    """The text without case, spacing or the punctuation of sentences; "C++" and "C#" stay apart."""
    return text.casefold().translate(PUNCTUATION)


def letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
