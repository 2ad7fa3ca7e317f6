"""All that qualifies a report, among it the signs that a search did not find each system's best settings."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping

from analysis.record.results import Results
from analysis.record.winners import Contender
from analysis.text.study_warnings import describe_caveats
from analysis.text.wording import NAMES, listed
from analysis.verdicts.evidence import Evidence
from trainables.data.caveat import Caveat
from trainables.system import Range, System

EDGE = 0.05  # of a range's width


def caveats(evidence: Evidence) -> list[Caveat]:
    """What must go with every table and figure."""
    unfinished = (study.name for study in evidence.studies if not study.info.finished)
    return [*_of_data(evidence), *(Caveat("UNFINISHED", f"{name} has fits left to run.") for name in unfinished)]


def _of_data(evidence: Evidence) -> Iterator[Caveat]:
    """One caveat for each label. It names the studies that it holds for, unless all have the same."""
    by_label: dict[str, dict[str, list[str]]] = {}
    for study in evidence.studies:
        for caveat in study.info.data.caveats:
            by_label.setdefault(caveat.label, {}).setdefault(caveat.text, []).append(study.name)
    for label, by_text in by_label.items():
        names = list(dict.fromkeys(name for studies in by_text.values() for name in studies))
        whose = "" if len(names) == len(evidence.studies) else f" ({listed(names)})"
        texts = (text if studies == names else f"in {listed(studies)}, {text}" for text, studies in by_text.items())
        yield Caveat(label + whose, "; ".join(text.removesuffix(".") for text in texts) + ".")


def all_warnings(evidence: Evidence) -> list[str]:
    """The data's caveats, and then the warnings of the studies, of the final scores and of the searches."""
    of_studies = [warning for study in evidence.studies for warning in study.warnings]
    of_searches = [warning for study in evidence.studies for warning in _of_search(evidence, study)]
    warnings = list(dict.fromkeys(of_studies + evidence.score_warnings + of_searches))
    of_one_study = {f"{study.name}: {describe_caveats(study.info)}" for study in evidence.studies}
    if of_one_study.isdisjoint(warnings):
        return warnings
    return [" ".join(map(str, _of_data(evidence))), *(each for each in warnings if each not in of_one_study)]


def _of_search(evidence: Evidence, study: Results) -> list[str]:
    winners = study.winners.values()
    beaten = {comparison.loser for comparison in evidence.within(study, study.metric)}
    losers = [system for system in study.winners if evidence.label(study, system) in beaten]
    warnings = [*reversal_warnings(winners, losers), *edge_warnings(winners, study.info.systems)]
    return [f"{study.name}: {warning}" for warning in warnings] if len(evidence.studies) > 1 else warnings


def reversal_warnings(winners: Iterable[Contender], losers: Collection[str]) -> Iterator[str]:
    """Warns if the first of the winners is among the systems that lost on the test split."""
    best = next(iter(winners), None)
    if best and best.system in losers:
        yield (
            f"{best.system} won the search but lost on the test split. The verdict compares each system's "
            "chosen settings, so it may reflect the search's luck more than the system."
        )


def edge_warnings(winners: Iterable[Contender], systems: Mapping[str, System]) -> Iterator[str]:
    """Warns of the winning values that lie at the edge of their range."""
    edges = [
        f"{NAMES.get(name, name)} {value:.3g} for {winner.system} ({span.low:g} to {span.high:g})"
        for winner in sorted(winners, key=lambda winner: winner.trial)
        for name, value in winner.params.items()
        if isinstance(span := systems[winner.system].space[name], Range) and _is_at_edge(value, span)
    ]
    if edges:
        yield f"A wider range may do better, since a best value lies at its edge: {listed(edges)}."


def _is_at_edge(value: float, span: Range) -> bool:
    scale = math.log if span.log else float
    position = (scale(value) - scale(span.low)) / (scale(span.high) - scale(span.low))
    return min(position, 1 - position) <= EDGE
