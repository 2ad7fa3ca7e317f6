"""Tables of the verdicts and the headline results."""

from collections.abc import Mapping
from typing import Any

from analysis.evidence import Evidence
from analysis.measures.metrics import METRICS
from analysis.record.results import Results
from analysis.render.table import Table
from analysis.tables.common import Row, make_table, measured, percent, searched_column
from analysis.verdicts.comparison import Comparison
from analysis.wording import describe_settings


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
    def row(study: Results, loss: str) -> Row:
        name, trial = evidence.label(study, loss), _tested_trial(study, loss)
        test, searched = measured(evidence).get(name, {}), study.manifest["config"]["search"]["trials"]
        return {
            "Loss": name,
            "Best settings": describe_settings(trial["params"]) if trial else None if searched else "not searched",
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
        "CV and Test are pair accuracies. CV is the chosen trial's, which choosing flatters. Test figures are means "
        "over fresh seeds, with the standard deviation between them; calibration is that of the raw scores."
    )
    rows = (row(study, loss) for study in evidence.studies for loss in study.manifest["config"]["losses"])
    return make_table(evidence, "results", "Results by loss", note, rows)


def _tested_trial(study: Results, loss: str) -> Mapping[Any, Any]:
    """The loss's winner; but while a search is being extended, the finals still belong to an earlier one."""
    trials = study.trials[study.trials["loss"] == loss].to_dict("records")
    recipes = study.fits["recipe"][(study.fits["phase"] == "final") & (study.fits["loss"] == loss)]
    if recipes.empty:
        return next((trial for trial in trials if trial["best"]), {})
    recipe = recipes.iloc[0]
    settings = recipe | {f"{loss}.{name}": value for name, value in recipe.get("loss_options", {}).items()}
    return next((trial for trial in trials if trial["params"].items() <= settings.items()), {})


def studies(evidence: Evidence) -> Table:
    def row(study: Results) -> Row:
        config = study.manifest["config"]
        names = {evidence.label(study, loss): loss for loss in config["losses"]}
        cells = {"Study": study.name, "Backbone": study.backbone, "Data": study.manifest["data"]["name"]}
        for name, loss in names.items():
            test = measured(evidence).get(name, {})
            cells[f"{loss} %"] = percent(test.get("pair_accuracy"))
            cells[f"{loss} SD %"] = percent(test.get("sd", {}).get("pair_accuracy"))
        for metric in ("pair_accuracy", "calibration_loss"):
            cells[f"Verdict on {METRICS[metric].label}"] = "; ".join(
                f"{names[c.a]} against {names[c.b]}: {'equivalent' if c.equivalent and not c.loser else c.verdict} "
                f"({METRICS[metric].amount(c.difference, '+')})"
                for c in evidence.within(study, metric)
            )
        return cells

    note = (
        "Mean test pair accuracy and its standard deviation over seeds. Verdicts are corrected over this whole report."
    )
    return make_table(
        evidence, "studies", "Studies", note, map(row, evidence.studies) if len(evidence.studies) > 1 else []
    )
