"""The measure that an answer goes by."""

from collections.abc import Sequence

from analysis.measures.metrics import MERITS, METRICS
from analysis.verdicts.systems import SystemScores
from trainables.shared.errors import InputError


def choose_metric(systems: Sequence[SystemScores], asked: str | None) -> str:
    """Pair accuracy, unless another is asked for, or the data is multiple choice, whose users report accuracy."""
    if asked is None:
        has_choices = any(system.has_many_hypotheses for system in systems)
        is_multiple_choice = has_choices and all(system.has_one_right_answer for system in systems)
        return "accuracy" if is_multiple_choice or any(system.outcomes_only for system in systems) else "pair_accuracy"
    verdicts = [name for name in MERITS if not METRICS[name].only_if_searched]
    possible = [name for name in verdicts if all(system.is_judged_on(name) for system in systems)]
    if asked not in possible:
        raise InputError(
            f"the answer cannot go by {asked}; the measures that suit every system are {', '.join(possible)}"
        )
    return asked
