"""All that a report or a notebook shows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from analysis.evidence.advice import choose_model, describe_best_trial, describe_support, recommend_seeds
from analysis.evidence.search_warnings import edge_warnings, reversal_warnings
from analysis.record.results import Results
from analysis.record.schema import Caveat
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.sentences import describe_comparison
from analysis.verdicts.summary import Summary
from analysis.verdicts.systems import System

# Why a table or a figure may be empty.
NO_SEARCH = "the study has no search, or no trial of it is complete"
NO_CONFIDENCE = "these scores say nothing of confidence"
NO_GRADES = "the data has only right and wrong answers, and no grades between"
OF_VOTES = ("js_distance", "scaled_js_distance")


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """The studies, their systems and any others, and how those compare."""

    studies: list[Results]
    findings: Summary
    baseline: str | None
    tolerance: float  # in points

    @property
    def systems(self) -> list[System]:
        """The systems on the primary test set."""
        return self.findings.primary.systems

    @property
    def comparisons(self) -> list[Comparison]:
        return self.findings.primary.comparisons

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return self.findings.to_json()

    def label(self, study: Results, text: str) -> str:
        """The text, after the study's name if there are several. That is how a report names its systems."""
        return "/".join(filter(None, [study.name, text])) if len(self.studies) > 1 else text

    def verdicts(self, *metrics: str) -> list[Comparison]:
        """The comparisons on some metrics: by default on the paper's claims, and on what a search went by."""
        searched = (study.metric for study in self.studies)
        metrics = metrics or ("pair_accuracy", "calibration_loss", "spearman_across", *OF_VOTES, *searched)
        return [comparison for comparison in self.comparisons if comparison.metric in metrics]

    def sentences(self, *metrics: str) -> list[str]:
        return [describe_comparison(comparison) for comparison in self.verdicts(*metrics)]

    def within(self, study: Results, *metrics: str) -> list[Comparison]:
        """The verdicts between two of a study's own systems."""
        names = {system.name for system in self.systems if system.study == study.name}
        return [comparison for comparison in self.verdicts(*metrics) if {comparison.a, comparison.b} <= names]

    @property
    def unit(self) -> str:
        """What the contenders are called."""
        return "system" if not self.studies or any(study.info.config.systems for study in self.studies) else "loss"

    def why_untested(self, otherwise: str = "") -> str:
        """Why a result that needs test scores is empty."""
        return otherwise if self.systems else "the study has no test scores"

    def why_uncompared(self, otherwise: str = "") -> str:
        """Why a result that needs two systems is empty."""
        if len(self.systems) == 1:
            return f"this study has one {self.unit}"
        return self.why_untested(otherwise if self.comparisons else "no two systems share their problems")

    @property
    def next_steps(self) -> list[str]:
        """For each study that more seeds alone would settle, the command that adds them."""
        steps = [recommend_seeds(study, self.within(study, "pair_accuracy")) for study in self.studies]
        return [step for step in steps if step]

    def models_to_take(self, *, with_paths: bool = False) -> list[str]:
        """Each study's model to take away. Its folder is given from the study's, or else `with_paths` from here."""
        sentences = []
        for study in filter(lambda study: study.models, self.studies):
            system, why = choose_model(study)
            place = study.models[system] if with_paths else self.label(study, f"models/{system}")
            support = describe_support(self.label(study, system), self.within(study, "pair_accuracy"), study)
            sentences.append(f"Recommended model: {place}, {why}. {support}".strip())
        return sentences

    @property
    def best_settings(self) -> list[str]:
        """Each search's best trial of all."""
        return [describe_best_trial(study, named=len(self.studies) > 1) for study in self.studies if study.winners]

    @property
    def recommendations(self) -> list[str]:
        return self.best_settings + self.models_to_take()

    @property
    def caveats(self) -> list[Caveat]:
        """What must go with every table and figure. Each names its study, unless all have the same."""
        are_shared = len({study.info.data.caveat for study in self.studies}) == 1
        caveats = []
        for study in self.studies:
            for caveat in study.info.data.caveats:
                caveats.append(caveat if are_shared else Caveat(f"({study.name}) {caveat.label}", caveat.text))
        for study in self.studies:
            if not study.info.finished:
                caveats.append(Caveat("UNFINISHED", f"{study.name} has fits left to run."))
        return list(dict.fromkeys(caveats))

    @property
    def warnings(self) -> list[str]:
        """What qualifies the studies, the final scores and the searches."""
        of_studies = [warning for study in self.studies for warning in study.warnings]
        of_searches = [warning for study in self.studies for warning in self._search_warnings(study)]
        return list(dict.fromkeys(of_studies + self.summary["warnings"] + of_searches))

    def _search_warnings(self, study: Results) -> list[str]:
        winners = study.winners.values()
        beaten = {comparison.loser for comparison in self.within(study, study.metric)}
        losers = [system for system in study.winners if self.label(study, system) in beaten]
        warnings = [*reversal_warnings(winners, losers), *edge_warnings(winners, study.info.config)]
        return [self.label(study, warning) for warning in warnings]
