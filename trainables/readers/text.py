"""From bytes to text."""

from pathlib import Path

import charset_normalizer


def read_text(path: Path) -> str:
    try:
        match = charset_normalizer.from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from error
    if match is None:
        raise ValueError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252")
    return str(match)
