"""Tables that set our results beside published ones."""

from scipy.special import softmax

from analysis.evidence import Evidence
from analysis.published.copa import PUBLISHED, is_on_copa_test
from analysis.published.paper import EXAMPLES, RECASTS
from analysis.render.table import Table
from analysis.tables.common import make_table, measured, percent


def published(evidence: Evidence) -> Table:
    sources = {study.name: f"measured here: {study.backbone}" for study in evidence.studies}
    ours = [
        {
            "System": system.name,
            "Source": sources.get(system.study, "measured from a given file"),
            "Accuracy %": percent(test["accuracy"]),
            "± SD %": percent(test["sd"]["accuracy"]),
            "95% interval": percent(test["interval"]["accuracy"]),
        }
        for system in evidence.systems
        if is_on_copa_test(system) and (test := measured(evidence)[system.name])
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
    return make_table(
        evidence, "published", "Beside the published systems on COPA test", note, ours + theirs if ours else []
    )


def recasts(evidence: Evidence) -> Table:
    rows = (
        {
            "Task": task.upper(),
            "Loss": loss,
            "Backbone": study.backbone,
            "Pair accuracy %": percent(test["pair_accuracy"]),
            "± SD %": percent(test["sd"]["pair_accuracy"]),
            "95% interval": percent(test["interval"]["pair_accuracy"]),
            "Published, BERT-base %": figure,
        }
        for study in evidence.studies
        if (task := study.manifest["data"].get("recast")) in RECASTS
        for loss, figure in zip(("ranknet", "margin"), RECASTS[task], strict=True)
        if (test := measured(evidence).get(evidence.label(study, loss)))
    )
    note = (
        "The paper's exact pairs were not published, so ours follow its description and are not the same test. "
        "Its cross-entropy on pairs is our ranknet."
    )
    return make_table(evidence, "recasts", "Beside the paper's figures", note, rows)


def examples(evidence: Evidence) -> Table:
    ours = {
        evidence.label(study, str(loss)): [softmax(seeds, axis=1).mean(axis=0) for seeds in zip(*scored, strict=True)]
        for study in evidence.studies
        for loss, fits in study.fits[study.fits["phase"] == "final"].groupby("loss", sort=False)
        if study.manifest["data"].get("recast") and (scored := fits["examples"].dropna().tolist())
    }
    rows = [
        {
            "Premise": example.premise,
            "Hypothesis": hypothesis,
            "Published cross-entropy": theirs[0],
            "Published margin": theirs[1],
        }
        | {name: float(shares[number][index]) for name, shares in ours.items()}
        for number, example in enumerate(EXAMPLES)
        for index, (hypothesis, theirs) in enumerate(example.published.items())
    ]
    note = (
        "Each premise's scores sum to 1; ours are the softmax of the raw scores, averaged over seeds. The examples "
        "come from MultiNLI and JOCI and may be in the training split, so they illustrate and prove nothing."
    )
    formats = dict.fromkeys(rows[0], ".3g")
    return make_table(evidence, "examples", "The paper's two examples", note, rows if ours else [], **formats)
