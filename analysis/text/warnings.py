"""All that qualifies a report, among it the signs that a search did not find each system's best settings."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping

from analysis.record.results import Results
from analysis.record.winners import Contender
from analysis.text.wording import NAMES
from analysis.verdicts.evidence import Evidence
from trainables.caveat import Caveat
from trainables.system import Range, System

EDGE = 0.05  # of a range's width


def caveats(evidence: Evidence) -> list[Caveat]:
    """What must go with every table and figure. Each names its study, unless all have the same."""
    are_shared = len({tuple(study.info.data.caveats) for study in evidence.studies}) == 1
    found = [
        caveat if are_shared else Caveat(f"({study.name}) {caveat.label}", caveat.text)
        for study in evidence.studies
        for caveat in study.info.data.caveats
    ]
    unfinished = (study.name for study in evidence.studies if not study.info.finished)
    return [*dict.fromkeys(found), *(Caveat("UNFINISHED", f"{name} has fits left to run.") for name in unfinished)]


def all_warnings(evidence: Evidence) -> list[str]:
    """Those of the studies, then of the final scores, then of the searches."""
    of_studies = [warning for study in evidence.studies for warning in study.warnings]
    of_searches = [warning for study in evidence.studies for warning in _of_search(evidence, study)]
    return list(dict.fromkeys(of_studies + evidence.score_warnings + of_searches))


def _of_search(evidence: Evidence, study: Results) -> list[str]:
    winners = study.winners.values()
    beaten = {comparison.loser for comparison in evidence.within(study, study.metric)}
    losers = [system for system in study.winners if evidence.label(study, system) in beaten]
    warnings = [*reversal_warnings(winners, losers), *edge_warnings(winners, study.info.systems)]
    return [evidence.label(study, warning) for warning in warnings]


def reversal_warnings(winners: Iterable[Contender], losers: Collection[str]) -> Iterator[str]:
    """Warns if the first of the winners is among the systems that lost on the test split."""
    best = next(iter(winners), None)
    if best and best.system in losers:
        yield (
            f"{best.system} won the search but lost on the test split. The verdict compares each system's "
            "chosen settings, so it may reflect the search's luck more than the system."
        )


def edge_warnings(winners: Iterable[Contender], systems: Mapping[str, System]) -> Iterator[str]:
    """Warns of each winning value that lies at the edge of its range."""
    for winner in sorted(winners, key=lambda winner: winner.trial):
        for name, value in winner.params.items():
            span = systems[winner.system].space[name]
            if isinstance(span, Range) and _is_at_edge(value, span):
                yield (
                    f"{winner.system}: the best {NAMES.get(name, name)}, {value:.3g}, lies at the edge of its "
                    f"range ({span.low:g} to {span.high:g}). A wider range may do better."
                )


def _is_at_edge(value: float, span: Range) -> bool:
    scale = math.log if span.log else float
    position = (scale(value) - scale(span.low)) / (scale(span.high) - scale(span.low))
    return min(position, 1 - position) <= EDGE
