"""Tables of the scores on the test split."""

from typing import Any

from analysis.measures.calibration import SATURATED
from analysis.measures.metrics import METRICS
from analysis.tables.common import Row, make_table, percent
from analysis.tables.table import Table, Temperature
from analysis.text.absent import NO_CONFIDENCE, NO_GRADES, why_untested
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.measured import Measured


def accuracy(evidence: Evidence) -> Table:
    def row(name: str, test: Measured) -> Row:
        graded = test.pairs > test.ranked_problems  # otherwise the two accuracies are one
        return {
            "System": name,
            "Problems": test.ranked_problems,
            "Seeds": test.seeds,
            "Accuracy %": percent(test.accuracy),
            "± SD %": percent(test.sd["accuracy"]),
            "95% interval": percent(test.interval["accuracy"]),
            "Pair accuracy %": percent(test.pair_accuracy) if graded else None,
            "Ensemble %": percent(test.ensemble_accuracy) if test.seeds > 1 else None,
            "Averaged model %": percent(evidence.averages[name].accuracy) if name in evidence.averages else None,
            "Chance %": percent(test.chance),
            "Always the longest %": percent(evidence.by_length(name)),
            "Ties %": percent(test.ties or None),
        }

    note = (
        "Accuracy is how often the top-scored hypothesis has the top grade; tied scores earn their expected share. "
        "The interval covers both problems and seeds. The ensemble averages the seeds' scores."
    )
    if evidence.averages:
        note += " The averaged model has the mean of their weights, and is the one that is exported."
    if any(test.ties for test in evidence.measured.values()):
        note += " Ties are the problems whose best hypothesis has the very score of a worse one."
    rows = (row(*item) for item in evidence.measured.items())
    return make_table(evidence, "accuracy", "Accuracy", note, rows, why_empty=why_untested(evidence))


def seeds(evidence: Evidence) -> Table:
    rows = (
        {
            "System": name,
            "Seed": number,
            "Accuracy %": percent(seed["accuracy"]),
            "Pair accuracy %": percent(seed["pair_accuracy"]) if test.pairs > test.ranked_problems else None,
            "NLL": seed["nll"],
            "Scaled NLL": seed["scaled_nll"],
            "ECE": seed["ece"],
            "Temperature": seed["temperature"] and Temperature(seed["temperature"]),
        }
        for name, test in evidence.measured.items()
        for number, seed in test.per_seed
        if not test.choices_only
    )
    note, why_empty = "No seed that gave scores is left out.", why_untested(evidence, NO_CONFIDENCE)
    return make_table(evidence, "seeds", "Every seed", note, rows, why_empty=why_empty)


def slices(evidence: Evidence) -> Table:
    rows: dict[tuple[str, str, int], dict[str, Any]] = {}
    for name, test in evidence.measured.items():
        for tag, parts in test.slices.items():
            for value, part in parts.items():
                start = {"Tag": tag, "Value": value, "Problems": part.problems}
                rows.setdefault((tag, value, part.problems), start)[f"{name} %"] = percent(part.accuracy)
    note = "Mean accuracy on parts of the test split. These are smaller, so noisier, and get no verdict."
    if any(system.is_on_copa_test for system in evidence.systems):
        note += " COPA's easy problems can be answered without reading the premise, and its hard ones cannot."
    why_empty = why_untested(evidence, "the test problems have no tags")
    return make_table(evidence, "slices", "Accuracy by tag", note, rows.values(), why_empty=why_empty)


def calibration(evidence: Evidence) -> Table:
    rows = (
        {
            "System": name,
            "Scores": "scaled" if prefix else "raw",
            "NLL": test.means[f"{prefix}nll"],
            "Brier": test.means[f"{prefix}brier"],
            "ECE": test.means[f"{prefix}ece"],
            "ECE floor": test.means[f"{prefix}ece_floor"],
            "Distance from the votes": test.means.get(f"{prefix}js_distance"),
            "Saturated %": percent(test.means[f"{prefix}saturated"]),
        }
        for name, test in evidence.measured.items()
        for prefix in ("", "scaled_")
        if test.has_confidence
    )
    note = (
        "Lower is better. Scaled scores are divided by a temperature fitted on other test problems. The floor is the "
        f"ECE that perfect calibration would show by chance. A saturated pair has a confidence above {SATURATED}."
    )
    if any(system.has_votes for system in evidence.systems):
        note += (
            " With votes, a pair's target is the share of people who chose it, and there is no floor. The distance is "
            "Jensen-Shannon's, between our probabilities and the shares of the votes."
        )
    title, why_empty = "Calibration, raw and scaled", why_untested(evidence, NO_CONFIDENCE)
    return make_table(evidence, "calibration", title, note, rows, why_empty=why_empty)


def confidence(evidence: Evidence) -> Table:
    right = "share of people who agree" if any(system.has_votes for system in evidence.systems) else "pair accuracy"
    rows = (
        {
            "System": name,
            "Tendency": test.tendency,
            "Confidence %": percent(test.means["confidence"]),
            f"{right.capitalize()} %": percent(test.right_share),
            "Seeds above it": f"{test.overconfident_seeds} of {test.seeds}" if test.seeds > 1 else None,
            "Temperature": test.temperature and Temperature(test.temperature),
            "Calibration loss": test.means["calibration_loss"],
            "95% interval": test.interval["calibration_loss"],
        }
        for name, test in evidence.measured.items()
        if test.has_confidence
    )
    note = (
        f"A calibrated scorer's mean confidence equals the {right}. The temperature is the seeds' median: below 1 "
        "it sharpens, above 1 it softens. Calibration loss is raw NLL minus scaled NLL: what the scale alone costs."
    )
    if any(system.collapsed.any() for system in evidence.systems):
        note += " The tendency leaves out collapsed seeds, unless all are."
    why_empty = why_untested(evidence, NO_CONFIDENCE)
    return make_table(evidence, "confidence", "Over- or under-confident", note, rows, why_empty=why_empty)


def trust(evidence: Evidence) -> Table:
    rows = []
    for name, test in evidence.measured.items():
        for level in evidence.averages.get(name, test).trust:
            row = {"System": name, "Probability": f"{level.confidence:.0%} or more"}
            rows.append({**row, "Problems %": percent(level.share), "Accuracy on them %": percent(level.accuracy)})
    note = (
        "How often the top choice has that probability once the scores are scaled, and how often it is then right. "
        "The figures are the averaged model's where that has been tested."
    )
    why_empty = why_untested(evidence, NO_CONFIDENCE)
    return make_table(evidence, "trust", "When to trust it", note, rows, why_empty=why_empty)


def agreement(evidence: Evidence) -> Table:
    names = {name: metric.heading for name, metric in METRICS.items() if metric.heading}

    def row(name: str, test: Measured) -> Row:
        cells: dict[str, object] = {"System": name, "Problems": test.ranked_problems}
        for metric, label in names.items():
            cells[f"{label} %"] = percent(test.means.get(metric))
            cells[f"{label}, 95% interval"] = percent(test.interval.get(metric))
        return cells

    note = (
        "Higher is better. Spearman's rank correlation of scores and grades is taken within each premise and averaged, "
        "and across all hypotheses at once, which asks that a score mean the same from one premise to the next. "
        "Pearson's is the linear one. "
        "NDCG takes the grade as gain, and MRR looks for the first hypothesis with the premise's top grade."
    )
    rows = (
        row(name, test) for name, test in evidence.measured.items() if evidence.has_grades and test.means.keys() & names
    )
    why_empty = why_untested(evidence, NO_GRADES)
    return make_table(evidence, "agreement", "Agreement with the grades", note, rows, why_empty=why_empty)


def by_grade(evidence: Evidence) -> Table:
    rows = (
        {
            "System": name,
            "Grade": band.grades,
            "Hypotheses": band.hypotheses,
            "Mean": band.mean,
            "SD": band.sd,
        }
        for name, test in evidence.measured.items()
        for band in reversed(test.by_grade)
        if len(test.by_grade) > 2 and not test.choices_only
    )
    note = "Raw scores, with the seeds pooled and each centred on its own mean. Every system has a scale of its own."
    why_empty = why_untested(evidence, NO_GRADES)
    return make_table(evidence, "by-grade", "Mean score by grade", note, rows, why_empty=why_empty)
