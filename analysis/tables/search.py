"""Tables of the search and of training."""

from analysis.measures.metrics import METRICS
from analysis.record.schema import COLLAPSED_BELOW, Phase
from analysis.tables.common import make_table, percent, searched_column
from analysis.tables.table import Table
from analysis.text.wording import describe_settings
from analysis.verdicts.evidence import Evidence


def trials(evidence: Evidence) -> Table:
    rows = (
        {
            evidence.unit.title(): evidence.label(study, trial["system"]),
            "Trial": trial["trial"],
            "Settings": describe_settings(trial["params"]),
            "State": "best" if trial["best"] else trial["state"],
            **searched_column(study, trial),
            "Validation pair accuracy %": percent(trial["pair_accuracy"]),
            "Calibration loss": trial["calibration_loss"],
        }
        for study in evidence.studies
        for trial in study.trials.sort_values(
            "value", ascending=not METRICS[study.metric].higher_is_better, kind="stable"
        ).to_dict("records")
    )
    note = "Each trial's measures in validation, best first. The test split plays no part."
    return make_table(evidence, "trials", "Every trial", note, rows, why_empty="the study has no search")


def troubles(evidence: Evidence) -> Table:
    rows = (
        {
            evidence.unit.title(): evidence.label(study, fit["system"]),
            "Phase": fit["phase"],
            "Trial": fit["trial"],
            "Fold": fit["fold"],
            "Seed": None if fit["phase"] in (Phase.SEARCH, Phase.INTERMEDIATE) else fit["seed"],
            "What happened": fit["error"] if fit["failed"] else "collapsed",
            "Training pairs right %": percent(fit["train_pair_accuracy"]),
        }
        for study in evidence.studies
        for fit in study.fits[study.fits["failed"] | study.fits["collapsed"]].to_dict("records")
    )
    note = (
        f"A collapsed fit ranks under {COLLAPSED_BELOW:.0%} of its last epoch's training pairs right. "
        "Its scores count. A failed fit has no scores."
    )
    why_empty = "no fit failed or collapsed"
    return make_table(evidence, "troubles", "Failed and collapsed fits", note, rows, why_empty=why_empty)
