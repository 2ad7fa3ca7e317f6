"""Which of a study's systems to take. A settled verdict says which, and otherwise validation does."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from analysis.record.folder import exported_fit
from analysis.record.study import Study
from analysis.verdicts.comparison import has_beaten_all
from analysis.verdicts.evidence import Evidence


class Reason(Enum):
    ALL_COLLAPSED = auto()
    FAVOURITE_NOT_SAVED = auto()
    FAVOURITE_COLLAPSED = auto()
    ONLY_SYSTEM = auto()
    WON_THE_TEST = auto()
    UNTRAINED_UNBEATEN = auto()
    BEST_IN_VALIDATION = auto()
    TIED_IN_VALIDATION = auto()
    LISTED_FIRST = auto()


class Recommendation(NamedTuple):
    """The system whose model to take, and why. It is the `favourite`, unless that has no sound model."""

    system: str
    reason: Reason
    favourite: str


def rank_systems(evidence: Evidence, study: Study) -> list[str]:
    """A study's systems, with the one to take first. One that lost on the test gives way to one that beat it."""
    left = study.search.rank_systems(study.info.systems)
    ranked = []
    while left:
        best = left[0]
        while stronger := _beaten_by(evidence, study, best, among=left):
            best = stronger[0]
        ranked.append(best)
        left.remove(best)
    return ranked


def _beaten_by(evidence: Evidence, study: Study, system: str, *, among: Sequence[str]) -> list[str]:
    verdicts = evidence.within(study, evidence.metric)
    winners = {comparison.winner for comparison in verdicts if comparison.loser == evidence.label(study, system)}
    return [name for name in among if evidence.label(study, name) in winners]


def recommend(evidence: Evidence, study: Study) -> Recommendation:
    """The system whose model to take, or whose recipe if the study has saved no model."""
    models, ranked = study.models, rank_systems(evidence, study)
    saved = [system for system in ranked if system in models]
    if not saved:
        own = [system for system in evidence.systems if system.study == study.name]
        have_all_collapsed = own and all(system.collapsed.all() for system in own)
        reason = Reason.ALL_COLLAPSED if have_all_collapsed else _why_favourite(evidence, study, ranked[0])
        return Recommendation(ranked[0], reason, ranked[0])
    collapsed = {fit.id for fit in study.records if fit.collapsed}
    sound = [system for system in saved if exported_fit(models[system]) not in collapsed]
    favourite, chosen = ranked[0], (sound or saved)[0]

    if not sound:
        reason = Reason.ALL_COLLAPSED
    elif favourite not in models:
        reason = Reason.FAVOURITE_NOT_SAVED
    elif favourite != chosen:
        reason = Reason.FAVOURITE_COLLAPSED
    else:
        reason = _why_favourite(evidence, study, favourite)
    return Recommendation(chosen, reason, favourite)


def _why_favourite(evidence: Evidence, study: Study, favourite: str) -> Reason:
    search, systems = study.search, study.info.systems
    if len(systems) == 1:
        return Reason.ONLY_SYSTEM
    if favourite != search.rank_systems(systems)[0]:
        return Reason.WON_THE_TEST
    if favourite not in search.winners:
        verdicts = evidence.within(study, evidence.metric)
        has_won = has_beaten_all(evidence.label(study, favourite), verdicts, systems=len(systems))
        return Reason.WON_THE_TEST if has_won else Reason.LISTED_FIRST
    if not systems[favourite].is_trained:
        return Reason.UNTRAINED_UNBEATEN
    return Reason.TIED_IN_VALIDATION if search.has_tied_winners else Reason.BEST_IN_VALIDATION
