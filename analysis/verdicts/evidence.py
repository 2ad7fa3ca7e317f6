"""All that a report or a notebook shows."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from analysis.measures.metrics import METRICS
from analysis.record.notice import Notice
from analysis.record.scores import spell
from analysis.record.study import Study
from analysis.verdicts.comparison import Comparison, among
from analysis.verdicts.grouping import TestSet
from analysis.verdicts.measured import Measured, measure_system
from analysis.verdicts.pooling import Pooled
from analysis.verdicts.question import Question
from analysis.verdicts.systems import SystemScores

OF_THE_CLAIMS = ("calibration_loss", "confidence", "spearman_across", "js_distance", "scaled_js_distance")


@dataclass(frozen=True, kw_only=True)
class Findings:
    """The systems on one test set, and how they compare."""

    systems: list[SystemScores]
    comparisons: list[Comparison]

    @cached_property
    def measured(self) -> dict[str, Measured]:
        return {system.name: measure_system(system) for system in self.systems}


@dataclass(frozen=True, kw_only=True)
class Evidence(Findings):
    """The findings on the primary test set, with those on each that has a name, and the studies that gave them."""

    tests: dict[str, Findings]
    test_sets: list[TestSet]
    pooled: list[Pooled]
    averages: dict[str, Measured]  # of each system's averaged model, where that scored its primary test set
    studies: list[Study]
    score_warnings: list[Notice]  # what qualifies the final scores
    baseline: str | None
    metric: str  # the primary measure, which the answer goes by
    asked_metric: str | None  # None if the data decided it
    tolerance: float  # in points

    def label(self, study: Study, text: str) -> str:
        """The text, after the study's name if there are several. That is how a report names its systems."""
        return spell("/".join(filter(None, [study.name, text])) if len(self.studies) > 1 else text)

    def measured_in(self, study: Study) -> dict[str, Measured]:
        """The figures of a study's own systems, by their names within it."""
        return {system.short_name: self.measured[system.name] for system in self.systems if system.study == study.name}

    def by_length(self, system: str) -> float | None:
        """The accuracy of always taking the longest hypothesis on a system's test set, if its study has recorded it."""
        [scores] = (each for each in self.systems if each.name == system)
        own_studies = [study for study in self.studies if study.name == scores.study]
        return own_studies[0].info.data.by_length.get(scores.test) if own_studies else None

    def verdicts(self, *metrics: str) -> list[Comparison]:
        """The comparisons on some metrics: by default on the paper's claims, and on what a search went by."""
        searched = (study.metric for study in self.studies)
        metrics = metrics or (self.metric, *OF_THE_CLAIMS, *searched)
        return [comparison for comparison in self.comparisons if comparison.metric in metrics]

    def among(self, names: Collection[str], *metrics: str) -> list[Comparison]:
        return among(names, self.verdicts(*metrics))

    def within(self, study: Study, *metrics: str) -> list[Comparison]:
        """The verdicts between two of a study's own systems."""
        return self.among({system.name for system in self.systems if system.study == study.name}, *metrics)

    def contenders(self, study: str) -> list[str]:
        """The systems that a study's question is about: its trained ones, if it has several, and else all."""
        own = [system for system in self.systems if system.trained_in == study]
        trained = [system for system in own if not system.is_untrained]
        return [system.name for system in (trained if len(trained) > 1 else own)]

    @property
    def wants_seeds(self) -> bool:
        """Whether a pair of trained systems is open on the primary measure, and more seeds could settle it."""
        trained = {system.name for system in self.systems if not system.is_untrained}
        return any(comparison.wants_seeds for comparison in self.among(trained, self.metric))

    @property
    def has_one_accuracy(self) -> bool:
        """Whether accuracy is pair accuracy, as it is where each problem has two hypotheses."""
        return not any(system.has_many_hypotheses for test_set in self.test_sets for system in test_set.systems)

    @property
    def ranking_metric(self) -> str:
        """The primary measure, unless that is one of calibration: then the accuracy that suits the data."""
        return Question().choose_metric(self.systems) if METRICS[self.metric].of_calibration else self.metric

    @property
    def has_grades(self) -> bool:
        """Whether the data says more than which one hypothesis is right."""
        return any("spearman_across" in system.metrics or not system.has_one_right_answer for system in self.systems)

    @property
    def telling_metrics(self) -> list[str]:
        """The measures that are worth showing: the primary one, and then those that repeat no other."""
        repeats = set() if self.has_grades else {name for name, metric in METRICS.items() if metric.heading}
        if self.has_one_accuracy:
            repeats |= {"accuracy", "pair_accuracy"} - {self.ranking_metric}
        return list(dict.fromkeys([self.metric, *(name for name in METRICS if name not in repeats)]))

    def name_of(self, metric: str) -> str:
        return "accuracy" if metric == "pair_accuracy" and self.has_one_accuracy else METRICS[metric].label

    @property
    def unit(self) -> str:
        """What the contenders are called."""
        return "system" if not self.studies or any(study.info.config.systems for study in self.studies) else "loss"
