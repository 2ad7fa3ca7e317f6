"""Tables of the verdicts and the headline results."""

from collections.abc import Mapping, Sequence

from analysis.evidence import Evidence
from analysis.measures.metrics import METRICS
from analysis.record.results import Results
from analysis.render.table import Table
from analysis.render.wording import describe_settings
from analysis.tables.common import Row, make_table, measured, percent, searched_column
from analysis.verdicts.comparison import Comparison


def verdicts(evidence: Evidence, *metrics: str) -> Table:
    def row(comparison: Comparison) -> Row:
        metric = METRICS[comparison.metric]
        scale = 100 if metric.in_points else 1
        is_open = comparison.verdict == "inconclusive" and not comparison.equivalent
        return {
            "System": comparison.a,
            "Against": comparison.b,
            "Measure": f"{metric.label} (points)" if metric.in_points else metric.label,
            "Verdict": comparison.verdict,
            "Equivalent": f"within {100 * comparison.tolerance:g}" if comparison.equivalent else None,
            "Difference": scale * comparison.difference,
            "95% interval": comparison.interval and tuple(scale * end for end in comparison.interval),
            "p": comparison.p,
            "Detectable": comparison.detectable and scale * comparison.detectable,
            "Limited by": comparison.limited_by if is_open else None,
            "Problems": comparison.problems,
        }

    note = (
        "The difference is the first system minus the second; for calibration loss and scaled NLL, lower is better. "
        "Intervals cover the luck of the problems, the seeds and any search; within a study, seeds are paired. "
        "p is Holm-corrected within each measure, and intervals are not. "
        "A true difference of the detectable size would be found four times in five."
    )
    rows = (row(c) for c in evidence.verdicts(*metrics or METRICS))
    formats = {"Difference": "+.3g", "95% interval": "+.3g", "Detectable": ".3g", "p": ".2g"}
    return make_table(evidence, "verdicts", "Every comparison", note, rows, **formats)


def results(evidence: Evidence) -> Table:
    def row(study: Results, system: str) -> Row:
        name = evidence.label(study, system)
        test = measured(evidence).get(name, {})
        trials = {trial["trial"]: trial for trial in study.trials.to_dict("records")}
        trial = trials.get(study.tested_trial(system), {})
        settings = describe_settings(trial["params"]) if trial else None
        return {
            "System": name,
            "Best settings": settings if study.info.config.search.trials else "not searched",
            "CV %": percent(trial.get("pair_accuracy")),
            **searched_column(study, trial),
            "Test %": percent(test.get("pair_accuracy")),
            "± SD %": percent(test.get("sd", {}).get("pair_accuracy")),
            "Seeds": test.get("seeds"),
            "NLL": test.get("nll"),
            "Brier": test.get("brier"),
            "ECE": test.get("ece"),
            "ECE floor": test.get("ece_floor"),
        }

    note = (
        "CV is the validation pair accuracy of the best trial. It is optimistic, because the trial was chosen by it. "
        "Test is the mean pair accuracy over fresh seeds, with the standard deviation between them. "
        "Calibration is that of the raw scores."
    )
    rows = (row(study, system) for study in evidence.studies for system in study.info.config.names)
    return make_table(evidence, "results", "Results by system", note, rows)


def transfer(evidence: Evidence) -> Table:
    """It is empty unless a system was scored on several test sets."""
    tests = evidence.findings.tests
    rows = [
        {
            "Test set": test,
            "System": name,
            "Problems": figures["problems"],
            "Pair accuracy %": percent(figures["pair_accuracy"]),
            "95% interval": percent(figures["interval"]["pair_accuracy"]),
            "Verdict": _standing(name, findings.comparisons),
        }
        for test, findings in tests.items()
        for name, figures in findings.measured.items()
    ]
    has_several = len(rows) > len({row["System"] for row in rows})
    note = "The same trained models score every test set. Verdicts are corrected within each test set, not across them."
    return make_table(evidence, "transfer", "Across the test sets", note, rows if has_several else [])


def _standing(system: str, comparisons: Sequence[Comparison]) -> str:
    """Which systems this one clearly beats, loses to or equals, on pair accuracy."""
    own = [each for each in comparisons if each.metric == "pair_accuracy" and system in (each.a, each.b)]
    others: dict[str, list[str]] = {"better than": [], "worse than": [], "equivalent to": []}
    for comparison in own:
        other = comparison.b if comparison.a == system else comparison.a
        if comparison.loser:
            others["worse than" if comparison.loser == system else "better than"].append(other)
        elif comparison.equivalent:
            others["equivalent to"].append(other)
    found = [f"{relation} {', '.join(names)}" for relation, names in others.items() if names]
    return "; ".join(found) or ("inconclusive" if own else "")


def studies(evidence: Evidence) -> Table:
    def row(study: Results) -> Row:
        names = {evidence.label(study, system): system for system in study.info.config.names}
        cells: dict[str, object] = {"Study": study.name, "Backbone": study.backbone, "Data": study.info.data.name}
        for name, system in names.items():
            test = measured(evidence).get(name, {})
            cells[f"{system} %"] = percent(test.get("pair_accuracy"))
            cells[f"{system} SD %"] = percent(test.get("sd", {}).get("pair_accuracy"))
        for metric in ("pair_accuracy", "calibration_loss"):
            verdicts = [_in_brief(comparison, names) for comparison in evidence.within(study, metric)]
            cells[f"Verdict on {METRICS[metric].label}"] = "; ".join(verdicts)
        return cells

    note = "Mean test pair accuracy and its standard deviation over seeds. Verdicts are corrected within each study."
    rows = map(row, evidence.studies) if len(evidence.studies) > 1 else []
    return make_table(evidence, "studies", "Studies", note, rows)


def _in_brief(comparison: Comparison, names: Mapping[str, str]) -> str:
    verdict = "equivalent" if comparison.equivalent and not comparison.loser else comparison.verdict
    difference = METRICS[comparison.metric].amount(comparison.difference, "+")
    return f"{names[comparison.a]} against {names[comparison.b]}: {verdict} ({difference})"
