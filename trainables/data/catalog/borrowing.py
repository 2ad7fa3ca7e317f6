"""Training problems from a second data set, which must give away none that is scored."""

from collections import Counter
from collections.abc import Sequence

from trainables.data.catalog.dataset import giveaways
from trainables.data.readers.cells import PASSAGE_PREFIX
from trainables.data.readers.choices import MOST_RELATIVES
from trainables.problem import GROUP_PREFIX, Problem
from trainables.shared.text import loosely


def without_overlap(borrowed: Sequence[Problem], scored: Sequence[Problem]) -> list[Problem]:
    """Drops each group in which a problem shares its premise, choices, right pair or named group with a scored one."""

    def choices(problem: Problem) -> tuple[str, ...]:
        return tuple(sorted(map(loosely, problem.hypotheses)))

    uses = Counter(map(choices, [*borrowed, *scored]))

    def keys(problem: Problem) -> set[object]:
        named = [("named", problem.group)] if problem.group.startswith((GROUP_PREFIX, PASSAGE_PREFIX)) else []
        mirrored = [choices(problem)] if uses[choices(problem)] <= MOST_RELATIVES else []  # not "yes" and "no"
        return {loosely(problem.premise), *giveaways(problem), *named, *mirrored}

    secret = {key for problem in scored for key in keys(problem)}
    tainted = {problem.group for problem in borrowed if not secret.isdisjoint(keys(problem))}
    return [problem for problem in borrowed if problem.group not in tainted]


def extend(train: Sequence[Problem], extra: Sequence[Problem], *, held_out: Sequence[Problem]) -> list[Problem]:
    """Adds what is new to `train` and gives away nothing of `held_out`."""
    known = {problem.fingerprint for problem in train}
    return [*train, *(problem for problem in without_overlap(extra, held_out) if problem.fingerprint not in known)]
