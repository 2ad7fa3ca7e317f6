"""What the report shows below its first screen: pictures first, and tables on request."""

from collections.abc import Sequence
from typing import NamedTuple

from analysis import plots, tables
from analysis.record.schema import OPENING_TRIALS
from analysis.render.files import Block
from analysis.tables.errors import Problems
from analysis.text.comparisons import describe_finding, describe_search_luck
from analysis.text.taking import describe_best_trials
from analysis.verdicts.contests import find_contests, pooled_contest
from analysis.verdicts.evidence import Evidence


class Section(NamedTuple):
    title: str
    shown: Sequence[Block]
    folded: Sequence[Block]
    sentences: Sequence[str] = ()


def lay_out(evidence: Evidence, problems: Problems) -> list[Section]:
    """The sections, without what is empty. The page adds its definitions and methods to the last."""
    sections = [_ranking(evidence), _calibration(evidence), _grades(evidence), _search(evidence), _training(evidence)]
    kept = [section for section in map(_without_empty, sections) if section.shown or section.folded]
    details = [tables.pooled(evidence), tables.verdicts(evidence), tables.seeds(evidence)]
    details += [tables.missed_by_all(evidence, problems), tables.disagreements(evidence, problems)]
    return [*kept, _without_empty(Section("Details", [], details))]


def _without_empty(section: Section) -> Section:
    return section._replace(shown=list(filter(None, section.shown)), folded=list(filter(None, section.folded)))


def _ranking(evidence: Evidence) -> Section:
    shown: list[Block] = [plots.differences(evidence), plots.seeds(evidence), tables.transfer(evidence)]
    folded = [tables.accuracy(evidence), tables.slices(evidence), tables.published(evidence), tables.recasts(evidence)]
    return Section("Ranking", shown, folded)


def _calibration(evidence: Evidence) -> Section:
    folded = [tables.trust(evidence), tables.confidence(evidence), tables.calibration(evidence)]
    shown = [plots.votes(evidence) or plots.reliability(evidence)]
    return Section("Calibration", shown, folded, _findings(evidence, "confidence"))


def _grades(evidence: Evidence) -> Section:
    if not evidence.has_grades:
        return Section("Grades", [], [])
    folded = [tables.agreement(evidence), tables.by_grade(evidence), tables.examples(evidence)]
    return Section("Grades", [plots.distributions(evidence)], folded, _findings(evidence, "spearman_across"))


def _search(evidence: Evidence) -> Section:
    shown = [plots.trials(evidence), plots.margins(evidence)]
    folded: list[Block] = [plots.landscape(evidence, "value"), tables.trials(evidence)]
    if any(study.info.config.search.trials >= OPENING_TRIALS for study in evidence.studies):  # fewer tell nothing
        folded += [plots.importance(evidence), plots.expected_best(evidence)]
    return Section("Search", shown, folded, describe_best_trials(evidence))


def _training(evidence: Evidence) -> Section:
    folded: list[Block] = [tables.results(evidence), plots.epochs(evidence), plots.curves(evidence)]
    return Section("Training", [plots.learning_curve(evidence)], [*folded, tables.troubles(evidence)])


def _findings(evidence: Evidence, metric: str) -> list[str]:
    """The verdict on the first pair, of the pooled systems or else of each contest."""
    pooled = pooled_contest(evidence)
    contests = [pooled] if pooled else find_contests(evidence)
    opening = f"On {evidence.name_of(metric)}" + (" over all test sets" if pooled else "")
    comparisons = [comparison for contest in contests for comparison in contest.first_pair().on(metric)]
    return [f"{describe_finding(each, opening)} {describe_search_luck([each])}" for each in comparisons]
