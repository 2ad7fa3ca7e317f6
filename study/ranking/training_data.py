"""Finding the problems that a model was trained on, which no measure may count."""

from collections.abc import Sequence
from pathlib import Path

from analysis.record.folder import read_manifest, read_problems
from analysis.record.schema import REFIT
from trainables.data.readers.items import Item
from trainables.scorers.about import About
from trainables.scorers.trained_on import hashes_of
from trainables.shared import upgrade


def find_trained_on(items: Sequence[Item], hashes: set[int], about: About, model: Path) -> list[bool] | None:
    """Whether the model was trained on each labelled item, by its own `hashes`. None if there is no telling."""
    if hashes or about.seed is None:
        return [_overlaps(item, hashes) for item in items]
    # It has lost them, or never had any. The study that exported it knows its problems, though only word for word.
    model = model.resolve()
    study = model.parent.parent
    if not (study / "fits" / f"{about.fit}.parquet").is_file():
        return None
    fingerprints = _fingerprints(study, with_primary_test=model.name == REFIT)
    return [bool(item.grades) and item.fingerprint in fingerprints for item in items]


def _overlaps(item: Item, hashes: set[int]) -> bool:
    if not item.grades or not hashes:
        return False
    labelled = item.hypotheses[: len(item.grades)]
    return not hashes.isdisjoint(hashes_of(item.premise, labelled, item.grades))


def _fingerprints(study: Path, *, with_primary_test: bool) -> set[str]:
    primary_test = read_manifest(study).data.primary_test
    problems = upgrade.problems(read_problems(study).to_pandas(), primary_test)
    is_trained_on = problems["split"] == "train"
    if with_primary_test:
        is_trained_on |= problems["test"] == primary_test
    return set(problems["fingerprint"][is_trained_on])
