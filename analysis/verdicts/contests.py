"""The groups of systems that each get an answer: a study's, those around a baseline or a leader, and pooled ones."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from analysis.measures.metrics import METRICS
from analysis.verdicts.comparison import Comparison, among
from analysis.verdicts.evidence import Evidence


@dataclass(frozen=True, kw_only=True)
class Contest:
    """Some systems, and the comparisons between them on every measure."""

    names: Sequence[str]
    comparisons: Sequence[Comparison]
    study: str = ""  # that they all come from, if there is one
    is_pooled: bool = False

    def on(self, metric: str) -> list[Comparison]:
        return [comparison for comparison in self.comparisons if comparison.metric == metric]

    def of_leader(self, metric: str) -> tuple[str, list[Comparison]]:
        """The system to tell a measure from, with its comparisons. The contest must have one on that measure."""
        leader = _leader(self.on(metric))
        return leader, [comparison for comparison in self.on(metric) if comparison.involves(leader)]

    def first_pair(self) -> "Contest":
        """Only the two systems that a study lists first. They are what its author set out to compare."""
        names = self.names[:2]
        return Contest(names=names, comparisons=among(names, self.comparisons), study=self.study)


def find_contests(evidence: Evidence) -> list[Contest]:
    """One for each study, one for each system that outsiders were compared with, and one for each that is alone."""
    of_studies = [] if evidence.baseline else _of_studies(evidence)
    study_of = {system.name: system.trained_in for system in evidence.systems}
    told = {contest.study for contest in of_studies}
    left = [
        each for each in evidence.comparisons if study_of[each.a] != study_of[each.b] or study_of[each.a] not in told
    ]

    compared = _names_in(evidence.comparisons)
    alone = [name for name, study in study_of.items() if name not in compared and study not in told]
    return [*of_studies, *_around_leaders(evidence, left), *(Contest(names=[name], comparisons=[]) for name in alone)]


def _of_studies(evidence: Evidence) -> list[Contest]:
    """A study whose only rivals are outsiders has no contest of its own."""
    contests, compared = [], set(_names_in(evidence.comparisons))
    for study in dict.fromkeys(system.trained_in for system in evidence.systems if system.trained_in):
        contenders = evidence.contenders(study)
        within = among(contenders, evidence.comparisons)
        if within or compared.isdisjoint(contenders):
            contests.append(Contest(names=contenders, comparisons=within, study=study))
    return contests


def _around_leaders(evidence: Evidence, left: Sequence[Comparison]) -> list[Contest]:
    contests = []
    while left:
        leader = evidence.baseline or _leader([each for each in left if each.metric == evidence.metric] or left)
        own = [comparison for comparison in left if comparison.involves(leader)]
        contests.append(Contest(names=_names_in(own), comparisons=own))
        left = [comparison for comparison in left if not comparison.involves(leader)]
    return contests


def pooled_contest(evidence: Evidence) -> Contest | None:
    """The trained systems that have the same name on several test sets, if there are two."""
    comparisons = [pooled.comparison for pooled in evidence.pooled]
    untrained = {system.short_name for system in evidence.systems if system.is_untrained}
    names = [name for name in _names_in(comparisons) if name not in untrained]
    contest = Contest(names=names, comparisons=among(names, comparisons), is_pooled=True)
    return contest if contest.on(evidence.metric) and contest.on(evidence.ranking_metric) else None


def _leader(comparisons: Sequence[Comparison]) -> str:
    """The system that is in most of these comparisons, and in a tie the one with the best figure."""
    uses: Counter[str] = Counter()
    merits = {}
    for comparison in comparisons:
        for name, mean in zip((comparison.a, comparison.b), comparison.means, strict=True):
            uses[name] += 1
            merits[name] = METRICS[comparison.metric].sign * mean
    return max(uses, key=lambda name: (uses[name], merits[name]))


def _names_in(comparisons: Sequence[Comparison]) -> list[str]:
    return list(dict.fromkeys(name for comparison in comparisons for name in (comparison.a, comparison.b)))
