"""From a trial's stored fits to its validation scores."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa

from analysis.measures.kinds import Judgments
from analysis.measures.scored import Grouping, Scored
from analysis.measures.search import Trial
from analysis.record.schema import StoredFit, TrialRecord


def read_trial(record: TrialRecord, stored: Mapping[str, StoredFit]) -> Trial:
    """The trial as far as its fits are `stored`, by id."""
    folds = [stored[fit] for fit in record.fits if fit in stored]
    failed, scored = any(fold.record.error for fold in folds), None
    if not failed and len(folds) == len(record.fits):
        scored = join_scores(folds)
        failed = not scored.pair_counts.any()
    return Trial(
        system=record.system,
        number=record.trial,
        params=record.params,
        scored=None if failed else scored,
        failed=failed,
    )


def join_scores(fits: Sequence[StoredFit]) -> Scored:
    """The scores of fits that each scored other problems, as those of one seed.

    Each problem is its own group, which only matters for scaling. So a trial's value rests on its fits alone.
    """
    table = pa.concat_tables([fit.scores for fit in fits], promote_options="default")
    problems = table["problem"].combine_chunks().dictionary_encode()
    has_votes = "votes" in table.column_names and not table["votes"].null_count
    judgments = Judgments(
        problem=problems.indices.to_numpy().astype(np.intp),
        grade=table["grade"].to_numpy(),
        votes=table["votes"].to_numpy() if has_votes else None,
    )
    ids = np.array(problems.dictionary.to_pylist(), dtype=object)
    fold_of_row = np.repeat([fit.record.fold or 0 for fit in fits], [len(fit.scores) for fit in fits])
    first_rows = np.unique(judgments.problem, return_index=True)[1]
    scores = table["score"].to_numpy().astype(float)
    return Scored(
        judgments=judgments, grouping=Grouping(np.arange(len(ids)), ids, fold_of_row[first_rows]), scores=scores[None]
    )
