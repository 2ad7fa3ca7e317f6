"""A study with its answer, for a script or a notebook."""

from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.gathering.gather import combine
from analysis.gathering.summary import comparisons_to_json
from analysis.record.notice import Notice
from analysis.record.schema import Phase
from analysis.record.study import Study
from analysis.text.answers import Answer, find_answers
from analysis.text.warnings import all_warnings, study_warnings
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.recommendation import recommend

NAMING = ["a", "b", "metric", "difference", "low", "high", "p", "verdict", "sentence"]  # even an empty frame has these
IN_THE_TABLE = ("accuracy", "pair_accuracy", "calibration_loss", "scaled_nll", "confidence")


class Results(Study):
    """A study's answer, beside its record in `trials`, `fits` and `scores`. In Jupyter it shows as the report's top."""

    @cached_property
    def evidence(self) -> Evidence:
        """All that the report shows, as the notebooks' tables and plots take it."""
        return combine([self])

    @property
    def answers(self) -> list[Answer]:
        """The report's first screen. Each has its `question`, and prints as its answer."""
        return find_answers(self.evidence, with_paths=True)

    @property
    def verdicts(self) -> pd.DataFrame:
        """One row per pair of systems and measure, by the study's own tolerance. The primary measure is first."""
        evidence = self.evidence
        primary_first = sorted(evidence.comparisons, key=lambda comparison: comparison.metric != evidence.metric)
        rows = comparisons_to_json(primary_first)
        return pd.DataFrame(rows) if rows else pd.DataFrame(columns=NAMING)

    @property
    def table(self) -> pd.DataFrame:
        """One row per system, by its name: its test figures, its tuned settings and its model's folder.

        `low` and `high` are the 95% interval of the primary measure, which is the column before them.
        """
        rows = {system: self._row(system) for system in self.info.systems}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("system")

    @property
    def model(self) -> Path | None:
        """The recommended model's folder, or None if the study has saved none."""
        return self.models.get(recommend(self.evidence, self).system)

    @property
    def warnings(self) -> list[Notice]:
        """All that qualifies the answer. Each prints as a sentence."""
        return all_warnings(self.evidence)

    def _row(self, system: str) -> dict[str, Any]:
        row: dict[str, Any] = {"loss": self.info.systems[system].loss}
        metric = self.evidence.metric
        measured = self.evidence.measured_in(self).get(system)
        if measured:
            low, high = measured.interval[metric] or (None, None)
            row |= {"seeds": measured.seeds, metric: measured.means[metric], "low": low, "high": high}
            row |= {name: measured.means[name] for name in IN_THE_TABLE}
        if average := self.evidence.averages.get(system):
            row["averaged_accuracy"] = average.accuracy
        tuned = {trial.number: dict(trial.params) for trial in self.search.trials}
        number = self.tested_trial(system)
        return row | {"params": {} if number is None else tuned[number], "model": self.models.get(system)}

    def _repr_html_(self) -> str:
        from analysis.render.page import render_first_screen  # late, since a script needs no matplotlib

        return render_first_screen(self.evidence)


def load(folder: str | PathLike[str], *, name: str | None = None) -> Results:
    """Reads the study in a folder, finished or not. With a `name`, its systems are called NAME/SYSTEM.

    A finished study that is being extended is read as it was, until the extension is finished too.
    """
    results = Results.read(folder, name=name)
    # A table of scores can be saved and reported alone, so it carries the study's warnings, one to a line.
    lines = "\n".join(map(str, study_warnings(results, named=bool(name))))
    scores = results.scores
    scores["warning"] = pd.Series(lines, index=scores.index[scores["phase"] == Phase.FINAL], dtype=str)
    return results
