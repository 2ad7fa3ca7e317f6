"""What qualifies a system's figures, or a comparison of two."""

from collections.abc import Iterator, Mapping, Sequence

from analysis.text.wording import count, listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.matching import Family
from analysis.verdicts.systems import SystemScores

# The share of its last epoch's training pairs that a well-trained scorer ranks right, at the least.
UNDERTRAINED_BELOW = 0.8
MOST_NAMES = 8
MANY_TIES = 0.05  # of the problems
HOW_TO_MATCH = (
    "Problems are matched by the column problem, and by fingerprint where both have one. Score the same file or data "
    "set with both, or give both tables the same ids, as columns.id does."
)


def system_warnings(systems: Sequence[SystemScores]) -> Iterator[str]:
    """Each warning once, after the systems that it holds for."""
    names: dict[str, list[str]] = {}
    for system in systems:
        for warning in _of_system(system):
            names.setdefault(warning, []).append(system.name)
    return (f"{listed(of_warning, MOST_NAMES)}: {warning}" for warning, of_warning in names.items())


def _of_system(system: SystemScores) -> Iterator[str]:
    compared = system.compared
    skipped = len(system.problems) - len(compared.problems)
    if skipped:
        of_what = " of all but the correlations across premises" if "spearman_across" in system.metrics else ""
        yield f"{count(skipped, 'problem')} without two different grades left out{of_what}."
    if system.tied_share >= MANY_TIES:
        yield (
            f"in {system.tied_share:.0%} of the problems, the best hypothesis ties with a worse one. "
            "A tie earns its expected share."
        )
    if system.choices_only:
        yield "there are only choices, not scores, so calibration is not judged."
    elif system.has_log_odds and compared.pairs.drawn_from > len(compared.pairs.first):
        drawn = f"{len(compared.pairs.first):,} of the {compared.pairs.drawn_from:,} pairs"
        yield f"calibration is measured on a seeded sample of {drawn}. Pair accuracy counts them all."


def training_warnings(systems: Sequence[SystemScores]) -> Iterator[str]:
    def count_weak(system: SystemScores) -> int:
        named_already = system.collapsed & bool(system.study)  # by their study's own warning
        return int(((system.train_pair_accuracy < UNDERTRAINED_BELOW) & ~named_already).sum())

    weak = {system: count_weak(system) for system in systems}
    shares = [f"{seeds} of {len(system.seeds)} for {system.name}" for system, seeds in weak.items() if seeds]
    if shares:
        yield (
            f"Some seeds look undertrained: {listed(shares, MOST_NAMES)}. In their last epoch they ranked under "
            f"{UNDERTRAINED_BELOW:.0%} of their training pairs right. More training may change the result."
        )


def pair_warnings(family: Family, comparisons: Sequence[Comparison]) -> Iterator[str]:
    found = {(each.a, each.b, each.metric): each for each in comparisons}
    for a, b in family.pairs:
        both, comparison = f"{a.name} and {b.name}", found.get((a.name, b.name, "accuracy"))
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


def precision_warnings(systems: Sequence[SystemScores], comparisons: Sequence[Comparison]) -> Iterator[str]:
    known = {system.name: " and ".join(sorted(system.precisions)) for system in systems if system.precisions}
    pairs = [(each.a, each.b) for each in comparisons if each.a in known and each.b in known]
    affected = {name for a, b in pairs if known[a] != known[b] or " and " in known[a] for name in (a, b)}
    by_precision: dict[str, list[str]] = {}
    for name in filter(affected.__contains__, known):
        by_precision.setdefault(known[name], []).append(name)
    if by_precision:
        (precision, names), *others = by_precision.items()
        clauses = [f"{listed(names)} ran in {precision}", *(f"{listed(rest)} in {other}" for other, rest in others)]
        yield f"{', and '.join(clauses)}. The precision may be part of their difference."


def search_warnings(faults: Mapping[str, Exception]) -> Iterator[str]:
    for name, fault in faults.items():
        yield f"{name}: its verdicts leave out the luck of its search, in whose rows {fault}."


def absence_warnings(systems: Sequence[SystemScores], on_primary_test: Sequence[SystemScores]) -> Iterator[str]:
    present = {system.name for system in on_primary_test}
    for system in systems:
        if system.name not in present:
            yield (
                f"{system.name} has scores on {system.test} and none on the primary test set, so only the table of "
                "test sets shows it."
            )


def on_test_set(name: str, warning: str) -> str:
    return f"On {name}, {warning}"


def probability_warning(system: str) -> str:
    return (
        f"{system}: its scores look like probabilities, but calibration reads them as logits. "
        "If they are none, give the file a column log_odds that is false."
    )
