"""Which problems a model was trained on, as hashes without any text. It travels in the model's folder."""

import io
from collections.abc import Iterator, Sequence

import numpy as np

from trainables.problem import digest
from trainables.scorers.about import find_file
from trainables.shared.errors import InputError
from trainables.shared.text import loosely

TRAINED_ON = "trained_on.npy"


def hashes_of(premise: str, hypotheses: Sequence[str], grades: Sequence[float]) -> Iterator[int]:
    """Two problems overlap if they share one of these: the whole problem, or the premise with a best hypothesis.

    It is the rule by which a study finds its leaks. Saved models hold these hashes, so they must never change.
    """
    premise, texts = loosely(premise), list(map(loosely, hypotheses))
    yield _hash({premise, *texts, "the whole problem "})
    best = max(grades)
    for text, grade in zip(texts, grades, strict=True):
        if grade == best:
            yield _hash({premise, text})
            yield _hash({premise + text})  # one text may be divided at another word


def _hash(texts: set[str]) -> int:
    """In any order, since cause and effect may swap places."""
    return int(digest(sorted(texts)), 16)


def to_bytes(hashes: set[int]) -> bytes:
    file = io.BytesIO()
    np.save(file, np.array(sorted(hashes), dtype="<u8"))
    return file.getvalue()


def read_trained_on(model: str, revision: str | None = None) -> set[int]:
    """The hashes in a folder, or of a model on the Hub. A stock model has none, and nor has an earlier release's."""
    path = find_file(model, TRAINED_ON, revision)
    if not path:
        return set()
    try:
        return set(np.load(path).tolist())
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
