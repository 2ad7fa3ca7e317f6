"""All that a report or a notebook shows."""

from dataclasses import dataclass
from functools import cached_property

from analysis.record.results import Results
from analysis.record.scores import spell
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.measured import Measured, measure_system
from analysis.verdicts.systems import SystemScores

OF_VOTES = ("js_distance", "scaled_js_distance")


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
    studies: list[Results]
    score_warnings: list[str]
    baseline: str | None
    tolerance: float  # in points

    def label(self, study: Results, text: str) -> str:
        """The text, after the study's name if there are several. That is how a report names its systems."""
        return spell("/".join(filter(None, [study.name, text])) if len(self.studies) > 1 else text)

    def verdicts(self, *metrics: str) -> list[Comparison]:
        """The comparisons on some metrics: by default on the paper's claims, and on what a search went by."""
        searched = (study.metric for study in self.studies)
        metrics = metrics or ("pair_accuracy", "calibration_loss", "spearman_across", *OF_VOTES, *searched)
        return [comparison for comparison in self.comparisons if comparison.metric in metrics]

    def within(self, study: Results, *metrics: str) -> list[Comparison]:
        """The verdicts between two of a study's own systems."""
        names = {system.name for system in self.systems if system.study == study.name}
        return [comparison for comparison in self.verdicts(*metrics) if {comparison.a, comparison.b} <= names]

    def contenders(self, study: Results) -> list[str]:
        """The systems that a study's question is about: its trained ones, if it has several, and else all."""
        own = [system for system in self.systems if system.study == study.name]
        trained = [system for system in own if not system.is_untrained]
        return [system.name for system in (trained if len(trained) > 1 else own)]

    def among_contenders(self, study: Results) -> list[Comparison]:
        names = set(self.contenders(study))
        return [comparison for comparison in self.verdicts("pair_accuracy") if {comparison.a, comparison.b} <= names]

    @property
    def unit(self) -> str:
        """What the contenders are called."""
        return "system" if not self.studies or any(study.info.config.systems for study in self.studies) else "loss"
