"""What qualifies a system's figures, or a comparison of two."""

from collections.abc import Iterator, Sequence

from analysis.render.wording import count
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.matching import Family
from analysis.verdicts.systems import System

# The share of its last epoch's training pairs that a well-trained scorer ranks right, at the least.
UNDERTRAINED_BELOW = 0.8
HOW_TO_MATCH = (
    "Problems are matched by the column problem, and by fingerprint where both have one. Score the same file or data "
    "set with both, or give both tables the same ids, as columns.id does."
)


def system_warnings(system: System) -> Iterator[str]:
    name, compared = system.name, system.compared
    skipped = len(system.problems) - len(compared.problems)
    if skipped:
        of_what = " of all but the correlations across premises" if "spearman_across" in system.metrics else ""
        yield f"{name}: {count(skipped, 'problem')} without two different grades left out{of_what}."
    if system.choices_only:
        yield f"{name} gives choices, not scores, so its calibration is not judged."
    elif system.has_log_odds and compared.pairs.drawn_from > len(compared.pairs.first):
        drawn = f"{len(compared.pairs.first):,} of its {compared.pairs.drawn_from:,} pairs"
        yield f"{name}: calibration is measured on a seeded sample of {drawn}. Pair accuracy counts them all."
    trained = system.train_pair_accuracy.mean()
    if trained < UNDERTRAINED_BELOW:
        yield (
            f"{name} looks undertrained: in their last epoch, its final fits ranked {trained:.1%} of their "
            "training pairs right. More epochs or a higher learning rate may change how it compares."
        )


def pair_warnings(family: Family, comparisons: Sequence[Comparison]) -> Iterator[str]:
    found = {(each.a, each.b, each.metric): each for each in comparisons}
    for a, b in family.pairs:
        both, comparison = f"{a.name} and {b.name}", found.get((a.name, b.name, "pair_accuracy"))
        if not comparison:
            yield f"{both} share no problems, so they are not compared. {HOW_TO_MATCH}"
            continue
        if comparison.problems < max(len(a.ranked.problems), len(b.ranked.problems)):
            yield (
                f"{both} are compared on the {comparison.problems:,} problems that they share. "
                "Their own figures cover different problems, and cannot be set side by side."
            )
        if a.has_confidence and b.has_confidence and (a.name, b.name, "calibration_loss") not in found:
            yield f"{both} do not have the same votes, so their calibration is not compared."
        if a.precisions and b.precisions and len(a.precisions | b.precisions) > 1:
            of_a, of_b = (" and ".join(sorted(system.precisions)) for system in (a, b))
            yield f"{a.name} ran in {of_a}, and {b.name} in {of_b}. The precision may be part of their difference."
