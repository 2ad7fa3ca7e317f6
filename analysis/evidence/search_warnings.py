"""Signs that a search did not find each system's best settings."""

import math
from collections.abc import Collection, Iterable, Iterator

from analysis.record.schema import SavedConfig, SavedRange
from analysis.record.winners import Contender
from analysis.render.wording import NAMES

EDGE = 0.05  # of a range's width


def reversal_warnings(winners: Iterable[Contender], losers: Collection[str]) -> Iterator[str]:
    """Warns if the first of the winners is among the systems that lost on the test split."""
    best = next(iter(winners), None)
    if best and best.system in losers:
        yield (
            f"{best.system} won the search but lost on the test split. The verdict compares each system's "
            "chosen settings, so it may reflect the search's luck more than the system."
        )


def edge_warnings(winners: Iterable[Contender], config: SavedConfig) -> Iterator[str]:
    """Warns of each winning value that lies at the edge of its range."""
    for winner in sorted(winners, key=lambda winner: winner.trial):
        for name, value in winner.params.items():
            span = config.space_of(winner.system)[name]
            if isinstance(span, SavedRange) and _is_at_edge(value, span):
                yield (
                    f"{winner.system}: the best {NAMES.get(name, name)}, {value:.3g}, lies at the edge of its "
                    f"range ({span.low:g} to {span.high:g}). A wider range may do better."
                )


def _is_at_edge(value: float, span: SavedRange) -> bool:
    scale = math.log if span.log else float
    position = (scale(value) - scale(span.low)) / (scale(span.high) - scale(span.low))
    return min(position, 1 - position) <= EDGE
