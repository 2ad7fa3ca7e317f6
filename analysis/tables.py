"""The tables of a report or a notebook. One without rows is left out."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from analysis.accuracy import pair_credit
from analysis.calibration import SATURATED
from analysis.comparison import METRICS
from analysis.copa import PUBLISHED, is_on_copa_test
from analysis.evidence import Evidence
from analysis.results import COLLAPSED_BELOW, Results
from analysis.table import Table
from analysis.wording import describe_settings

MOST_DISAGREEMENTS = 10
Row = Mapping[str, Any]


def _table(evidence: Evidence, name: str, title: str, note: str, rows: Iterable[Row], **formats: str) -> Table:
    return Table(name=name, title=title, note=note, caveat=" ".join(evidence.caveats), rows=list(rows), formats=formats)


def _percent(value: Any) -> Any:
    return None if value is None else tuple(map(_percent, value)) if isinstance(value, list) else 100 * value


def _measured(evidence: Evidence) -> dict[str, dict[str, Any]]:
    return evidence.summary["systems"]  # type: ignore[no-any-return]


def verdicts(evidence: Evidence, *metrics: str) -> Table:
    def row(comparison: Row) -> Row:
        metric = METRICS[comparison["metric"]]
        scale, tested = 100 if metric.is_accuracy else 1, comparison["p"] is not None

        return {
            "System": comparison["a"],
            "Against": comparison["b"],
            "Measure": metric.label + " (points)" * metric.is_accuracy,
            "Verdict": comparison["verdict"],
            "Difference": scale * comparison["difference"],
            "95% interval": (scale * comparison["low"], scale * comparison["high"]) if tested else None,
            "p": comparison["p"],
            "Detectable": scale * comparison["detectable"] if tested else None,
            "Problems": comparison["problems"],
        }

    note = (
        "The difference is the first system minus the second; for calibration loss and scaled NLL, lower is better. "
        "Intervals cover both problems and seeds. p is Holm-corrected within each measure, and intervals are not. "
        "A true difference of the detectable size would be found four times in five."
    )
    rows = (row(c) for c in evidence.summary["comparisons"] if not metrics or c["metric"] in metrics)
    formats = {"Difference": "+.3g", "95% interval": "+.3g", "Detectable": ".3g", "p": ".2g"}
    return _table(evidence, "verdicts", "Every comparison", note, rows, **formats)


def results(evidence: Evidence) -> Table:
    def row(study: Results, loss: str) -> Row:
        name, trial = evidence.label(study, loss), _tested_trial(study, loss)
        test, searched = _measured(evidence).get(name, {}), study.manifest["config"]["search"]["trials"]
        return {
            "Loss": name,
            "Best settings": describe_settings(trial["params"]) if trial else None if searched else "not searched",
            "CV %": _percent(trial.get("pair_accuracy")),
            "Test %": _percent(test.get("pair_accuracy")),
            "± SD %": _percent(test.get("sd", {}).get("pair_accuracy")),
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
    return _table(evidence, "results", "Results by loss", note, rows)


def _tested_trial(study: Results, loss: str) -> Mapping[Any, Any]:
    """The loss's winner; but while a search is being extended, the finals still belong to an earlier one."""
    trials = study.trials[study.trials["loss"] == loss].to_dict("records")
    recipes = study.fits["recipe"][(study.fits["phase"] == "final") & (study.fits["loss"] == loss)]
    if recipes.empty:
        return next((trial for trial in trials if trial["best"]), {})
    return next((trial for trial in trials if trial["params"].items() <= recipes.iloc[0].items()), {})


def studies(evidence: Evidence) -> Table:
    def row(study: Results) -> Row:
        config = study.manifest["config"]
        names = {evidence.label(study, loss): loss for loss in config["losses"]}
        cells = {"Study": study.name, "Backbone": study.backbone, "Data": study.manifest["data"]["name"]}
        for name, loss in names.items():
            test = _measured(evidence).get(name, {})
            cells[f"{loss} %"] = _percent(test.get("pair_accuracy"))
            cells[f"{loss} SD %"] = _percent(test.get("sd", {}).get("pair_accuracy"))
        within = [c for c in evidence.summary["comparisons"] if c["a"] in names and c["b"] in names]
        for metric in ("pair_accuracy", "calibration_loss"):
            cells[f"Verdict on {METRICS[metric].label}"] = "; ".join(
                f"{names[c['a']]} against {names[c['b']]}: {c['verdict']} "
                f"({METRICS[metric].amount(c['difference'], '+')})"
                for c in within
                if c["metric"] == metric
            )
        return cells

    note = (
        "Mean test pair accuracy and its standard deviation over seeds. Verdicts are corrected over this whole report."
    )
    return _table(evidence, "studies", "Studies", note, map(row, evidence.studies) if len(evidence.studies) > 1 else [])


def accuracy(evidence: Evidence) -> Table:
    def row(name: str, test: Row) -> Row:
        graded = test["pairs"] > test["problems"]  # otherwise the two accuracies are one
        return {
            "System": name,
            "Problems": test["problems"],
            "Seeds": test["seeds"],
            "Accuracy %": _percent(test["accuracy"]),
            "± SD %": _percent(test["sd"]["accuracy"]),
            "95% interval": _percent(test["interval"]["accuracy"]),
            "Pair accuracy %": _percent(test["pair_accuracy"]) if graded else None,
            "Ensemble %": _percent(test["ensemble_accuracy"]) if test["seeds"] > 1 else None,
            "Chance %": _percent(test["chance"]),
        }

    note = (
        "Accuracy is how often the top-scored hypothesis has the top grade; tied scores earn their expected share. "
        "The interval covers both problems and seeds. The ensemble averages the seeds' scores."
    )
    return _table(evidence, "accuracy", "Accuracy", note, (row(*item) for item in _measured(evidence).items()))


def published(evidence: Evidence) -> Table:
    backbones = {study.name: study.backbone for study in evidence.studies}
    ours = [
        {
            "System": system.name,
            "Source": ": ".join(filter(None, ["measured here", backbones.get(system.study)])),
            "Accuracy %": _percent(test["accuracy"]),
            "± SD %": _percent(test["sd"]["accuracy"]),
            "95% interval": _percent(test["interval"]["accuracy"]),
        }
        for system in evidence.systems
        if is_on_copa_test(system) and (test := _measured(evidence)[system.name])
    ]
    theirs = [
        {
            "System": row.system,
            "Source": f"published figure: {row.source}",
            "Accuracy %": row.accuracy,
            "± SD %": row.sd,
        }
        for row in PUBLISHED
    ]
    note = "Published figures are quoted, not rerun. Those for BERT-base are one run each."
    return _table(
        evidence, "published", "Beside the published systems on COPA test", note, ours + theirs if ours else []
    )


def seeds(evidence: Evidence) -> Table:
    rows = (
        {
            "System": name,
            "Seed": seed["seed"],
            "Accuracy %": _percent(seed["accuracy"]),
            "Pair accuracy %": _percent(seed["pair_accuracy"]) if test["pairs"] > test["problems"] else None,
            "NLL": seed["nll"],
            "Scaled NLL": seed["scaled_nll"],
            "ECE": seed["ece"],
            "Temperature": seed["temperature"],
        }
        for name, test in _measured(evidence).items()
        for seed in test["per_seed"]
        if not test["choices_only"]
    )
    return _table(evidence, "seeds", "Every seed", "No seed that gave scores is left out.", rows, Temperature=".3g")


def slices(evidence: Evidence) -> Table:
    rows: dict[tuple[str, str, int], dict[str, Any]] = {}
    for name, test in _measured(evidence).items():
        for tag, parts in test["slices"].items():
            for value, part in parts.items():
                start = {"Tag": tag, "Value": value, "Problems": part["problems"]}
                rows.setdefault((tag, value, part["problems"]), start)[f"{name} %"] = _percent(part["accuracy"])
    note = "Mean accuracy on parts of the test split. These are smaller, so noisier, and get no verdict."
    return _table(evidence, "slices", "Accuracy by tag", note, rows.values())


def calibration(evidence: Evidence) -> Table:
    rows = (
        {
            "System": name,
            "Scores": "scaled" if prefix else "raw",
            "NLL": test[f"{prefix}nll"],
            "Brier": test[f"{prefix}brier"],
            "ECE": test[f"{prefix}ece"],
            "ECE floor": test[f"{prefix}ece_floor"],
            "Saturated %": _percent(test[f"{prefix}saturated"]),
        }
        for name, test in _measured(evidence).items()
        for prefix in ("", "scaled_")
        if not test["choices_only"]
    )
    note = (
        "Lower is better. Scaled scores are divided by a temperature fitted on other test problems. The floor is the "
        f"ECE that perfect calibration would show by chance. A saturated pair has a confidence above {SATURATED}."
    )
    return _table(evidence, "calibration", "Calibration, raw and scaled", note, rows)


def confidence(evidence: Evidence) -> Table:
    rows = (
        {
            "System": name,
            "Tendency": test["tendency"],
            "Confidence %": _percent(test["confidence"]),
            "Pair accuracy %": _percent(test["pair_accuracy"]),
            "Temperature": test["temperature"],
            "Calibration loss": test["calibration_loss"],
            "95% interval": tuple(test["interval"]["calibration_loss"] or ()) or None,
        }
        for name, test in _measured(evidence).items()
        if not test["choices_only"]
    )
    note = (
        "A calibrated scorer's mean confidence equals its pair accuracy. The temperature is the seeds' median: below 1 "
        "it sharpens, above 1 it softens. Calibration loss is raw NLL minus scaled NLL: what the scale alone costs."
    )
    formats = {"Temperature": ".3g", "95% interval": ".3f"}
    return _table(evidence, "confidence", "Over- or under-confident", note, rows, **formats)


def trials(evidence: Evidence) -> Table:
    rows = (
        {
            "Loss": evidence.label(study, trial["loss"]),
            "Trial": trial["trial"],
            "Settings": describe_settings(trial["params"]),
            "State": "best" if trial["best"] else trial["state"],
            "CV pair accuracy %": _percent(trial["pair_accuracy"]),
            "Calibration loss": trial["calibration_loss"],
        }
        for study in evidence.studies
        for trial in study.trials.sort_values("pair_accuracy", ascending=False, kind="stable").to_dict("records")
    )
    note = "Out-of-fold measures on the training split, best first. The test split plays no part."
    return _table(evidence, "trials", "Every trial", note, rows)


def disagreements(evidence: Evidence) -> Table:
    def rows(study: Results) -> Iterable[Row]:
        right = pd.DataFrame(
            {
                f"{system.name} %": pd.Series(100 * pair_credit(system.gaps).mean(axis=0))
                .groupby(system.problems.index[system.pair_problem])
                .mean()
                for system in evidence.systems
                if system.study == study.name
            }
        )
        spread = (right.max(axis=1) - right.min(axis=1)).sort_values(ascending=False, kind="stable")
        test = study.problems[study.problems["split"] == "test"].set_index("problem")
        finals = study.scores[study.scores["phase"] == "final"]
        for problem in spread.index[spread > 0][:MOST_DISAGREEMENTS]:
            text, scored = test.loc[problem], finals[finals["problem"] == problem]
            grades, asks_for = scored.groupby("hypothesis")["grade"].first(), scored.iloc[0].get("tag_asks_for")
            ranked = [] if text["hypotheses"] is None else text["hypotheses"][np.argsort(-grades, kind="stable")]
            about = {"Premise": text["premise"], "Asks for": asks_for, "Hypotheses, best first": " / ".join(ranked)}
            yield {"Problem": evidence.label(study, problem), **about, **right.loc[problem].to_dict()}

    note = "The share of each problem's pairs ranked right, over all seeds. Tuning on these would spoil the test."
    found = (row for study in evidence.studies for row in rows(study))
    return _table(evidence, "disagreements", "Where the losses disagree most", note, found)


def troubles(evidence: Evidence) -> Table:
    rows = (
        {
            "Loss": evidence.label(study, fit["loss"]),
            "Phase": fit["phase"],
            "Trial": fit["trial"],
            "Fold": fit["fold"],
            "Seed": None if fit["phase"] == "search" else fit["seed"],
            "What happened": fit["error"] if fit["failed"] else "collapsed",
            "Training pairs right %": _percent(fit["train_pair_accuracy"]),
        }
        for study in evidence.studies
        for fit in study.fits[study.fits["failed"] | study.fits["collapsed"]].to_dict("records")
    )
    note = (
        f"A collapsed fit ranks under {COLLAPSED_BELOW:.0%} of its last epoch's training pairs right. "
        "Its scores count. A failed fit has no scores."
    )
    return _table(evidence, "troubles", "Failed and collapsed fits", note, rows)
