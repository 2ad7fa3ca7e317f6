"""What qualifies a system's figures, or a comparison of two."""

from collections.abc import Iterator, Sequence

import pandas as pd

from analysis.render.wording import count
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.matching import pair_up
from analysis.verdicts.systems import System

# The share of its last epoch's training pairs that a well-trained scorer ranks right, at the least.
UNDERTRAINED_BELOW = 0.8


def system_warnings(systems: Sequence[System], clean: pd.DataFrame) -> Iterator[str]:
    yield from (line for warning in clean["warning"].unique() for line in warning.splitlines() if line)
    listed = clean.groupby("system")["problem"].nunique()
    for system in systems:
        skipped = int(listed[system.name]) - len(system.problems)
        if skipped:
            yield f"{system.name}: {count(skipped, 'problem')} without two different grades left out."
        if system.choices_only:
            yield f"{system.name} gives choices, not scores, so its calibration is not judged."
        trained = system.train_pair_accuracy.mean()
        if trained < UNDERTRAINED_BELOW:
            yield (
                f"{system.name} looks undertrained: in their last epoch, its final fits ranked {trained:.1%} of their "
                "training pairs right. More epochs or a higher learning rate may change how it compares."
            )


def pair_warnings(systems: Sequence[System], comparisons: Sequence[Comparison], baseline: str | None) -> Iterator[str]:
    shared = {(comparison.a, comparison.b): comparison.problems for comparison in comparisons}
    for a, b in pair_up(systems, baseline):
        both, problems = f"{a.name} and {b.name}", shared.get((a.name, b.name))
        if not problems:
            yield f"{both} share no problems, so they are not compared."
            continue
        if problems < max(len(a.problems), len(b.problems)):
            yield (
                f"{both} are compared on the {problems:,} problems that they share. "
                "Their own figures cover different problems, and cannot be set side by side."
            )
        if a.precisions and b.precisions and len(a.precisions | b.precisions) > 1:
            of_a, of_b = (" and ".join(sorted(system.precisions)) for system in (a, b))
            yield f"{a.name} ran in {of_a}, and {b.name} in {of_b}. The precision may be part of their difference."
