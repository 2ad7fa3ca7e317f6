"""The tables of the README and of docs/results.md. Each is a list of rows, and a row maps headers to cells."""

from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.spatial.distance import jensenshannon

from analysis.gathering.summary import to_json
from analysis.measures.calibration import confidence, fit_temperature
from analysis.published.paper import PAPER_ACCURACY, PUBLISHED, RECASTS
from analysis.text.wording import describe_settings, duration, listed
from tests.docs.records import (
    accuracy,
    by_seed,
    compared,
    evidence,
    flagged,
    gaps_by_fold,
    interval,
    judged,
    label,
    measured,
    percent,
    range_of_seeds,
    results,
    verdict,
)
from tests.simulated import config_of

LOSSES = ("margin", "cross_entropy")
# The studies that compare the two losses on COPA test.
COPA_STUDIES = {
    "paper": "BERT-base, the paper's settings and optimiser",
    "paper-adamw": "BERT-base, the paper's settings with AdamW",
    "heads": "BERT-base, the paper's settings with a fitted head",
    "copa": "BERT-base with a fitted head and AdamW, tuned",
    "quick": "A small NLI model with a fitted head, tuned",
    "language-model": "SmolLM2-135M, with AdamW",
}
ON_COPA_TEST = (*COPA_STUDIES, "best", "hypothesis-only")


def margin_minus_cross_entropy(study, metric):
    return compared(to_json(evidence(study)), *LOSSES, metric)


def headline():
    """The README's table, which must need no glossary."""

    def winner(study, metric):
        outcome = verdict(margin_minus_cross_entropy(study, metric))
        return {"better": "Margin", "worse": "Cross-entropy"}.get(outcome, outcome.capitalize())

    headers = ["BERT-base on COPA", "Margin loss", "Cross-entropy", "More accurate", "Better calibrated"]
    rows = [["Published: one run of each", *(f"{PAPER_ACCURACY[loss]}%" for loss in LOSSES), "Margin", "Margin"]]
    for study, name in {"paper": "At the paper's settings", "copa": "Each loss tuned"}.items():
        accuracies = [f"{percent(measured(study, loss)['accuracy'])}%" for loss in LOSSES]
        name += f": {measured(study, 'margin')['seeds']} runs of each"
        rows.append([name, *accuracies, winner(study, "accuracy"), winner(study, "calibration_loss")])
    return [dict(zip(headers, row, strict=True)) for row in rows]


def claims():
    rows = []
    for study, description in COPA_STUDIES.items():
        accuracy, calibration = (
            judged(margin_minus_cross_entropy(study, each)) for each in ("accuracy", "calibration_loss")
        )
        row = {"COPA test": description, "Record": f"`{study}`"}
        rows.append(row | {"Difference in accuracy": accuracy, "In calibration loss": calibration})
    return rows


def studies():
    rows = []
    for study in (*ON_COPA_TEST, "xi", "chaosnli", *RECASTS):
        record = results(study)
        search, fits = record.info.config.search, record.fits.drop_duplicates("fit")
        winners = record.search.winners.items()
        rows.append(
            {
                "Record": f"`{study}`",
                "Backbone": Path(record.backbone).name,
                "Trials \N{MULTIPLICATION SIGN} folds": f"{search.trials} \N{MULTIPLICATION SIGN} {search.folds}"
                if search.trials
                else "",
                "Winners": "; ".join(
                    f"{label(name)}: {describe_settings(best.params)}" for name, best in winners if best.params
                ),
                "Seeds": str(record.info.seeds or ""),
                "Precision": listed(sorted(fits["precision"].dropna().unique())),
                "Workers' time": duration(fits["seconds"].sum()),
            }
        )
    return rows


def copa_test():
    rows = []
    for study in ON_COPA_TEST:
        averages = to_json(evidence(study))["averages"]
        for system in results(study).info.systems:
            test = measured(study, system)
            subsets = {subset: percent(part["accuracy"]) for subset, part in test["slices"]["subset"].items()}
            rows.append(
                {
                    "Record": f"`{study}`",
                    "System": label(system),
                    "Accuracy": accuracy(test),
                    "95% interval": interval(test),
                    "Ensemble": percent(test["ensemble_accuracy"]) if test["seeds"] > 1 else "",
                    "Averaged model": percent(averages[system]["accuracy"]) if system in averages else "",
                    "Easy": subsets["easy"],
                    "Hard": subsets["hard"],
                    "Calibration loss": f"{test['calibration_loss']:z.3f}",
                    "Lowest and highest seed": range_of_seeds(study, system),
                }
            )
    return rows


def validation(study, trial=0):
    folds = list(gaps_by_fold(study, trial))
    return {
        "Validation accuracy": percent(np.mean(np.concatenate([gaps for gaps, _ in folds]) > 0)),
        "By fold": ", ".join(flagged(np.mean(gaps > 0), collapsed) for gaps, collapsed in folds),
    }


def xi():
    rows = []
    for trial in results("xi").trials.sort_values("trial").itertuples():
        gaps = np.concatenate([gaps for gaps, _ in gaps_by_fold("xi", trial.trial)])
        rows.append(
            {
                "System": label(trial.system).replace("xi-", "ξ = "),
                **validation("xi", trial.trial),
                "Mean confidence": percent(confidence(gaps).mean()),
                "Temperature": f"{fit_temperature(gaps):.2f}",
                "Calibration loss": f"{trial.calibration_loss:z.3f}",
            }
        )
    return rows


def dev():
    def row(study, system, figure):
        recipe = results(study).info.systems[system].recipe
        extra = {"dev-margin": "the margin loss", "dev-mirrored": "with Balanced COPA's mirrored items"}.get(study, "")
        if "intermediate" in recipe.borrows and not recipe.is_used_as_it_is:
            extra = f"{recipe.intermediate_size:,} problems of e-CARE"
        return {
            "Record": f"`{study}`",
            "Backbone": Path(recipe.backbone).name,
            "Input format": f"`{recipe.input_format}`",
            "Training": "none"
            if recipe.is_used_as_it_is
            else ", ".join(filter(None, [f"rate {recipe.learning_rate:g}", extra])),
            "Accuracy": figure,
        }

    rows = []
    for study in (f"dev-{name}" for name in config_of("ingredients").systems):
        folds = validation(study)
        rows.append(row(study, *results(study).info.systems, f"{folds['Validation accuracy']} ({folds['By fold']})"))
    for study in ("dev-backbones", "dev-more-e-care", "dev-all-e-care", "dev-nli-large", "dev-nli-more-e-care"):
        rows += [row(study, name, percent(measured(study, name)["accuracy"])) for name in results(study).info.systems]
    return rows


def counts():
    published = {entry.system: entry.accuracy for entry in PUBLISHED}
    systems = [
        ("PMI", "Project Gutenberg", "PMI_W5"),
        ("PMI_EX", "10 million personal stories", "PMI_W25"),
        ("CS", "A web crawl", "CS"),
        ("CS_MWP", "A web crawl", "CS_MWP"),
    ]
    return [
        {
            "Method": method,
            "Published": str(published[method]),
            "Its corpus": corpus,
            "Our system": f"`{ours}`",
            "Accuracy": accuracy(measured("counts.parquet", ours)),
            "95% interval": interval(measured("counts.parquet", ours)),
        }
        for method, corpus, ours in systems
    ]


def recasts():
    headers = {
        "pair_accuracy": "Difference",
        "spearman_across": "In rank correlation across premises",
        "calibration_loss": "In calibration loss",
    }

    def row(name, published, ours, comparisons):
        cells = {entry["metric"]: judged(entry) for entry in comparisons if entry["a"] == "margin"}
        figures = {"Task": name, "Published pair accuracy: margin, RankNet": published, "Ours": ours}
        return figures | {header: cells[metric] for metric, header in headers.items()}

    rows = []
    for task, (cross_entropy, margin) in RECASTS.items():
        ours = ", ".join(accuracy(measured(task, loss), "pair_accuracy") for loss in ("margin", "ranknet"))
        rows.append(row(f"`{task}`", f"{margin}, {cross_entropy}", ours, to_json(evidence(task))["comparisons"]))
    return [*rows, row("Pooled", "", "", to_json(evidence(*RECASTS))["pooled"])]


def chaosnli():
    headers = ["System", "Accuracy", "95% interval", "By seed", "Distance", "Scaled distance", "Temperature"]
    rows = []
    for system in results("chaosnli").info.systems:
        test = measured("chaosnli", system)
        distances = [f"{test[metric]:.3f}" for metric in ("js_distance", "scaled_js_distance")]
        rows.append(
            [
                label(system),
                accuracy(test),
                interval(test),
                by_seed("chaosnli", system),
                *distances,
                f"{test['temperature']:.2f}",
            ]
        )
    scores = results("chaosnli").scores.query("phase == 'final'").drop_duplicates(["problem", "hypothesis"])
    votes = scores.pivot(index="problem", columns="hypothesis", values="votes").to_numpy(float)
    undecided = jensenshannon(votes, np.ones_like(votes), axis=1).mean()
    rows.append(["Equal scores", "50.0", "", "", f"{undecided:.3f}", f"{undecided:.3f}", ""])
    return [dict(zip(headers, row, strict=True)) for row in rows]


def chaosnli_differences():
    headers = {"accuracy": "In accuracy", "js_distance": "In distance", "scaled_js_distance": "In scaled distance"}
    summary = to_json(evidence("chaosnli"))
    return [
        {
            "Difference": f"{label(a)} minus {label(b)}",
            **{header: judged(compared(summary, a, b, metric)) for metric, header in headers.items()},
        }
        for a, b in combinations((*LOSSES, "pointwise"), 2)
    ]


def uses_of_the_tests():
    def fits(*studies):
        return str(
            sum(results(study).fits.query("phase in ['final', 'average']")["fit"].nunique() for study in studies)
        )

    others = (
        "Eight fits at the paper's settings, three tuned studies of BERT-base and two of MiniLM, one run of `best`, "
        "several of `quick`, a run of 20 seeds of `copa` whose scores were lost unseen, and the four count baselines"
    )
    headers = "Test split", "Fits in the records", "Other runs"
    rows = [("COPA", fits(*ON_COPA_TEST), others), ("ChaosNLI", fits("chaosnli"), "One study")]
    return [dict(zip(headers, row, strict=True)) for row in rows]


TABLES = {
    "headline": headline,
    "claims": claims,
    "studies": studies,
    "copa-test": copa_test,
    "dev": dev,
    "xi": xi,
    "chaosnli": chaosnli,
    "chaosnli-differences": chaosnli_differences,
    "counts": counts,
    "recasts": recasts,
    "test-use": uses_of_the_tests,
}
