"""Which of a study's models to take. No test score plays a part, so that the model's own stays a fair estimate."""

from enum import Enum, auto
from typing import NamedTuple

from analysis.record.folder import exported_fit
from analysis.record.study import Study


class Reason(Enum):
    ALL_COLLAPSED = auto()
    FAVOURITE_NOT_SAVED = auto()
    FAVOURITE_COLLAPSED = auto()
    ONLY_SYSTEM = auto()
    UNTRAINED_UNBEATEN = auto()
    BEST_IN_VALIDATION = auto()
    LISTED_FIRST = auto()


class Recommendation(NamedTuple):
    """The system whose model to take, and why. It is the `favourite`, unless that has no sound model."""

    system: str
    reason: Reason
    favourite: str


def recommend(study: Study) -> Recommendation | None:
    """None if the study has saved no model."""
    models, winners = study.models, study.search.winners
    ranked = study.search.rank_systems(study.info.systems)
    saved = [system for system in ranked if system in models]
    if not saved:
        return None
    collapsed = {fit.id for fit in study.records if fit.collapsed}
    sound = [system for system in saved if exported_fit(models[system]) not in collapsed]
    favourite, chosen = ranked[0], (sound or saved)[0]

    if not sound:
        reason = Reason.ALL_COLLAPSED
    elif favourite not in models:
        reason = Reason.FAVOURITE_NOT_SAVED
    elif favourite != chosen:
        reason = Reason.FAVOURITE_COLLAPSED
    elif len(ranked) == 1:
        reason = Reason.ONLY_SYSTEM
    elif not study.info.systems[chosen].is_trained and chosen in winners:
        reason = Reason.UNTRAINED_UNBEATEN
    elif winners:
        reason = Reason.BEST_IN_VALIDATION
    else:
        reason = Reason.LISTED_FIRST
    return Recommendation(chosen, reason, favourite)
