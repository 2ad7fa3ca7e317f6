"""How often a study tests its question, and how many seeds its finals have. No choice of a setting rests on this."""

from collections.abc import Sequence
from typing import NamedTuple

from analysis.record.schema import FitRecord, Manifest, Phase, SavedConfig
from study.record.protocol import Protocol


class Looks(NamedTuple):
    """Where a study stands among its looks."""

    total: int  # all that share its level
    seeds: int  # at the look that it is working towards, or has stopped at
    later: list[int]  # the seeds at each look that may follow

    @property
    def most_seeds(self) -> int:
        return max(self.later, default=self.seeds)

    def go_on(self) -> "Looks":
        return Looks(self.total, self.later[0], self.later[1:])

    def stop(self) -> "Looks":
        return Looks(self.total, self.seeds, [])


def count_seeds(fits: Sequence[FitRecord]) -> int:
    """How many seeds the stored finals have reached."""
    return max((fit.seed + 1 for fit in fits if fit.phase is Phase.FINAL), default=0)


def plan_looks(protocol: Protocol, begun: Manifest | None, stored_seeds: int, *, is_searching: bool) -> Looks:
    """The looks of a study that goes on from `begun`. No seed that is stored is left out of the first."""
    config, rounds = SavedConfig(**protocol.config.to_json()), protocol.config.final.rounds
    seen = _last_seen(begun)
    total = len(rounds)
    if seen:
        # A new budget for the search changes nothing unless it owes a trial, or its extension has begun.
        searches_more = _has_new_budget(seen.config, config) and (is_searching or begun != seen)
        total = seen.looks + _added_looks(seen, protocol, searches_more=searches_more)
    seeds, *later = [seeds for seeds in rounds if seeds >= stored_seeds] or rounds[-1:]
    if begun and begun.finished and begun.looks == total and _asks_the_same(begun.config, config):
        return Looks(total, begun.seeds if begun.seeds in (seeds, *later) else seeds, [])
    return Looks(total, seeds, later)


def _asks_the_same(before: SavedConfig, after: SavedConfig) -> bool:
    return before.metric == after.metric and before.tolerance in (None, after.tolerance)


def _last_seen(begun: Manifest | None) -> Manifest | None:
    """The latest form of the study that has taken a look."""
    if not begun:
        return None
    is_past_first_look = begun.finished or begun.seeds > begun.config.final.rounds[0]
    if begun.seeds and is_past_first_look:
        return begun
    earlier = begun.last_finished()
    return earlier.manifest if earlier and earlier.manifest.seeds else None


def _added_looks(seen: Manifest, protocol: Protocol, *, searches_more: bool) -> int:
    """One for each new number of seeds, and at least one for any extension that can change the answer."""
    before, after = seen.config.final.rounds, protocol.config.final.rounds
    new_numbers = [seeds for seeds in after if seeds > seen.seeds and seeds not in before]
    passes_its_stop = after != before and after[0] > seen.seeds
    has_new_system = bool(protocol.systems.keys() - seen.systems.keys())
    return max(len(new_numbers), int(passes_its_stop or has_new_system or searches_more))


def _has_new_budget(before: SavedConfig, after: SavedConfig) -> bool:
    old, new = before.search, after.search
    return new.trials > 0 and (new.trials, new.minutes) != (old.trials, old.minutes)
