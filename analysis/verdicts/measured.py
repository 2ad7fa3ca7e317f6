"""Every figure of one system."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.measures.accuracy import top_credit
from analysis.measures.agreement import top_probability
from analysis.measures.calibration import fit_temperature, measure_calibration, overconfidence
from analysis.measures.kinds import PerPair
from analysis.measures.metrics import METRICS
from analysis.measures.pairs import Floats
from analysis.record.scores import TAG
from analysis.verdicts.intervals import ALPHA, ROUNDING, estimate_mean
from analysis.verdicts.systems import SystemScores

# A tag with more values than this names problems; it does not slice them.
MOST_SLICES = 30
CONFIDENCES = (0.7, 0.8, 0.9)
SLIGHT = 1e-6  # a smaller excess of confidence is the rounding of fp32 scores


Tendency = Literal["over-confident", "under-confident", "no clear bias"]
Numbers = dict[str, float | None]  # by measure; None where it cannot be taken


@dataclass(frozen=True, kw_only=True)
class Slice:
    """The problems with one value of a tag."""

    problems: int
    accuracy: float
    pair_accuracy: float


@dataclass(frozen=True, kw_only=True)
class Band:
    """The centred scores of one grade, or of a band of grades."""

    grades: str
    hypotheses: int
    mean: float
    sd: float


@dataclass(frozen=True, kw_only=True)
class Trust:
    """The problems whose top choice has at least some probability, once the scores are scaled."""

    confidence: float
    share: float
    accuracy: float | None  # None if there is no such problem


@dataclass(frozen=True, kw_only=True)
class Measured:
    """One system's figures on one test set. docs/formats.md describes them."""

    seeds: int
    problems: int
    ranked_problems: int  # those that accuracy counts; with votes, an even split is left out
    pairs: int
    accuracy: float
    pair_accuracy: float
    means: Numbers  # of every measure, over the seeds
    temperature: float | None
    tendency: Tendency | None  # of the seeds that did not collapse
    overconfident_seeds: int | None
    right_share: float | None  # what mean confidence should be: pair accuracy, or with votes the share who agree
    choices_only: bool
    log_odds: bool
    chance: float | None
    ensemble_accuracy: float | None
    ties: float
    sd: Numbers
    interval: dict[str, tuple[float, float] | None]
    slices: dict[str, dict[str, Slice]]
    by_grade: list[Band]
    trust: list[Trust]
    per_seed: list[tuple[int | str | None, Numbers]]  # each seed, and its measures

    @property
    def has_confidence(self) -> bool:
        return self.log_odds and not self.choices_only


def measure_system(system: SystemScores) -> Measured:
    compared, ranked = system.compared, system.ranked
    metrics = [name for name in system.metrics if system.has_log_odds or not METRICS[name].of_calibration]
    seeds = pd.DataFrame({metric: system.sample(metric).seeds for metric in metrics})
    seeds = seeds.reindex(columns=system.metrics).assign(**_calibration(compared))
    temperatures = seeds.pop("temperature")
    names = (int(seed) if seed.isdecimal() else seed or None for seed in system.seeds)
    means = seeds.mean()
    excess = compared.measure(PerPair(overconfidence)).seeds
    return Measured(
        seeds=len(system.seeds),
        problems=len(compared.problems),
        ranked_problems=len(ranked.problems),
        pairs=int(system.pair_counts.sum()),
        accuracy=float(means["accuracy"]),
        pair_accuracy=float(means["pair_accuracy"]),
        means=_plain(means),
        temperature=float(temperatures.median()) if system.has_log_odds else None,  # one seed could swamp a mean
        tendency=_tendency(compared.without_collapsed()) if system.has_log_odds else None,
        overconfident_seeds=int((excess > SLIGHT).sum()) if system.has_log_odds else None,
        right_share=float(means["confidence"] - excess.mean()) if system.has_log_odds else None,
        choices_only=system.choices_only,
        log_odds=system.has_log_odds,
        chance=None if system.outcomes_only else _accuracy(ranked, np.zeros(len(ranked.rows))),
        ensemble_accuracy=None if system.outcomes_only else _accuracy(ranked, ranked.scores.mean(axis=0)),
        ties=system.tied_share,
        sd=_plain(seeds.std()),
        interval={metric: _interval(system, metric) if metric in metrics else None for metric in system.metrics},
        slices=_slices(ranked),
        by_grade=_by_grade(system),
        trust=_trust(ranked) if system.has_confidence else [],
        per_seed=list(zip(names, map(_plain, seeds.assign(temperature=temperatures).to_dict("records")), strict=True)),
    )


def _plain(values: Any) -> Numbers:
    """Numbers by name, as JSON can hold them."""
    return {str(name): None if np.isnan(value) else float(value) for name, value in values.items()}


def _calibration(system: SystemScores) -> pd.DataFrame:
    """Each seed's measures of calibration, raw and scaled, and its temperature."""
    if not system.has_log_odds:
        names = list(measure_calibration(np.zeros(1)))
        columns = [*names, *(f"scaled_{name}" for name in names), "temperature"]
        return pd.DataFrame(np.nan, index=range(len(system.seeds)), columns=columns)
    pairs = system.pairs
    raw = pd.DataFrame([measure_calibration(pairs.gaps(score), pairs.target) for score in system.scores])
    scaled = pd.DataFrame([measure_calibration(pairs.gaps(score), pairs.target) for score in system.scaled_scores])
    if system.has_votes:  # the floor assumes one label a pair
        raw["ece_floor"] = scaled["ece_floor"] = np.nan
    temperatures = [fit_temperature(pairs.gaps(score), pairs.target) for score in system.scores]
    return raw.join(scaled.add_prefix("scaled_")).assign(temperature=temperatures)


def _accuracy(system: SystemScores, score: Floats) -> float:
    return float(top_credit(system.judgments.problem, system.judgments.grade, score).mean())


def _interval(system: SystemScores, metric: str) -> tuple[float, float] | None:
    """The 95% interval of a mean over seeds, or None where the data cannot show how much the measure varies."""
    estimate = estimate_mean(system.sample(metric))
    if system.has_one_seed or estimate.groups < 2 or estimate.error < ROUNDING:
        return None
    low, high = estimate.interval()
    return max(low, METRICS[metric].lowest), min(high, METRICS[metric].highest)


def _tendency(system: SystemScores) -> Tendency:
    """Whether mean confidence differs from how often it is right by more than noise."""
    excess = estimate_mean(system.measure(PerPair(overconfidence)))
    if excess.groups < 2 or excess.p >= ALPHA or abs(excess.value) < SLIGHT:
        return "no clear bias"
    return "over-confident" if excess.value > 0 else "under-confident"


def _trust(system: SystemScores) -> list[Trust]:
    problem, grade, _ = system.judgments
    sure = np.array([top_probability(problem, grade, score) for score in system.scaled_scores])
    right = np.array([top_credit(problem, grade, score) for score in system.scores])
    levels = []
    for level in CONFIDENCES:
        is_sure = sure >= level
        accuracy = float(right[is_sure].mean()) if is_sure.any() else None
        levels.append(Trust(confidence=level, share=float(is_sure.mean()), accuracy=accuracy))
    return levels


def _by_grade(system: SystemScores) -> list[Band]:
    return [
        Band(grades=name, hypotheses=scores.shape[1], mean=float(scores.mean()), sd=float(scores.std()))
        for name, scores in system.by_grade()
    ]


def _slices(system: SystemScores) -> dict[str, dict[str, Slice]]:
    slices: dict[str, dict[str, Slice]] = {}
    for column in system.problems.filter(regex=f"^{TAG}"):
        tags = system.problems[column]
        if tags.nunique() <= MOST_SLICES:
            for value in sorted(set(tags) - {""}):
                part = system.on(system.problems["group"][tags == value])
                accuracies = {metric: float(part.by_seed(metric).mean()) for metric in ("accuracy", "pair_accuracy")}
                slices.setdefault(str(column)[len(TAG) :], {})[value] = Slice(problems=len(part.problems), **accuracies)
    return slices
