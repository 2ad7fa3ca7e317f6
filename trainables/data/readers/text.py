"""From bytes to text, and the one spelling of a text that every reader gives."""

import math
import unicodedata
from pathlib import Path

import charset_normalizer

from trainables.errors import InputError

# The first that fits is taken. By the look of the text, UTF-8 with a few symbols would pass for Windows-1252.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
PUNCTUATION = str.maketrans("", "", " .,;:!?'\"\N{RIGHT SINGLE QUOTATION MARK}")


def read_text(path: Path) -> str:
    try:
        matches = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=math.inf)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    if not matches:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return str(min(matches, key=lambda match: ENCODINGS.index(match.encoding)))


def tidy(text: str) -> str:
    """The text with single spaces and composed accents, and without the lone surrogate that a cut emoji leaves."""
    text = " ".join(text.split())
    return text if text.isascii() else unicodedata.normalize("NFC", text.encode(errors="replace").decode())


def loosely(text: str) -> str:
    """The text without case, spacing or the punctuation of sentences; "C++" and "C#" stay apart."""
    return text.casefold().translate(PUNCTUATION)


def letters_and_digits(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
