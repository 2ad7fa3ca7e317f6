"""Which finals a system's averaged model is made of. It is all that are sound, as far as their weights are at hand."""

from collections.abc import Collection, Mapping, Sequence

from analysis.record.schema import Phase
from study.record.candidates import find_weights, in_order, read_weights
from study.record.means import RunningMean
from study.record.protocol import Fit, Job, Protocol, Setting
from study.record.store import Store
from trainables.scorers.weights import WEIGHTS


class Averages:
    """A study's averages: those that are stored, and the running means that the next ones will be made from."""

    def __init__(self, protocol: Protocol, store: Store, current: Mapping[str, str]) -> None:
        self.protocol, self.store = protocol, store
        self.current = dict(current)  # the id of each system's latest

    def job(self, settings: Sequence[Setting]) -> Job | None:
        """The average of the finals of a system's settings, which it has one of for each fold. None without weights."""
        finals = [self.protocol.final_fits(setting) for setting in settings]
        members = self.members({fit.id for fits in finals for fit in fits})
        if not members:
            return None
        parents = []
        for setting, fits in zip(settings, finals, strict=True):
            parents.append(Job(setting, Phase.FINAL, [fit.seed for fit in fits if fit.id in members]))
        return Job(settings[0], Phase.AVERAGE, parents=parents)

    def members(self, finals: Collection[str]) -> list[str]:
        """The most of these finals whose mean is at hand. Without any weights, those of a stored average."""
        of_stored = [self.store.record(fit).parents for fit in self._stored(finals)]
        return self.at_hand(finals) or max(of_stored, key=len, default=[])

    def at_hand(self, finals: Collection[str]) -> list[str]:
        """The most of these finals that a running mean, or an average that still has its weights, is made of."""
        means = [mean.members() for mean in RunningMean.all_in(self.store.folder)]
        for record in map(self.store.record, self._stored(finals)):
            if find_weights(self.store, record.id, record.system):
                means.append(record.parents)
        return max((members for members in means if set(members) <= set(finals)), key=len, default=[])

    def prepare(self, system: str, finals: Sequence[Fit], *, will_grow: bool) -> None:
        """Lets the system's running mean hold none but these finals, and go on from any model of them."""
        ids, mean = {fit.id for fit in finals}, RunningMean.of(self.store.folder, system)
        if not ids.issuperset(mean.members()):  # it is of an earlier winner
            mean.delete()
        if mean.members() or not will_grow or not self.protocol.is_averaged(finals[0]):
            return
        members_by_model = {average: self.store.record(average).parents for average in self._stored(ids)}
        for final in in_order(self.store, finals):  # a study of one seed kept that seed's own model
            if not self.store.record(final.id).collapsed:
                members_by_model[final.id] = [final.id]
        for model, members in members_by_model.items():
            files = read_weights(self.store, model, system)
            if WEIGHTS in files:
                mean.add(members, files)
                return

    def _stored(self, finals: Collection[str]) -> list[str]:
        """The current averages that are made of these finals. Systems with one recipe share theirs."""
        stored = [fit for fit in self.current.values() if self.store.has(fit)]
        return [fit for fit in stored if all(parent in finals for parent in self.store.record(fit).parents)]
