"""The tables of the README and of docs/results.md. Each is a list of rows, and a row maps headers to cells."""

from itertools import combinations

import numpy as np
from scipy.spatial.distance import jensenshannon

from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from analysis.measures.calibration import confidence, fit_temperature
from analysis.published.paper import PAPER_ACCURACY, PUBLISHED, RECASTS
from analysis.record.study import RECORDED
from analysis.text.wording import describe_settings
from tests.docs.records import (
    accuracy,
    as_tuned,
    by_seed,
    compared,
    difference,
    evidence,
    flagged,
    gaps_by_fold,
    interval,
    judged,
    label,
    measured,
    percent,
    results,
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


def margin_minus_cross_entropy(study, metric):
    return compared(to_json(evidence(study)), *LOSSES, metric)


def sharpness(study):
    [entry] = (entry for entry in to_json(evidence(study))["confidence"] if (entry["a"], entry["b"]) == LOSSES)
    return f"{difference(as_tuned(entry))}, {as_tuned(entry)['direction']}"


def claims(*studies):
    margin, cross_entropy = (PAPER_ACCURACY[loss] for loss in LOSSES)
    headers = [
        "COPA test",
        "Seeds",
        "Margin",
        "Cross-entropy",
        "Difference in accuracy",
        "In calibration loss",
        "In mean confidence",
    ]
    rows = [["Published", "1", str(margin), str(cross_entropy), f"{margin - cross_entropy:+.1f}", "", ""]]
    for study in studies:
        accuracies = [percent(measured(study, loss)["accuracy"]) for loss in LOSSES]
        gaps = [judged(margin_minus_cross_entropy(study, metric)) for metric in ("accuracy", "calibration_loss")]
        rows.append(
            [COPA_STUDIES[study], str(measured(study, "margin")["seeds"]), *accuracies, *gaps, sharpness(study)]
        )
    return [dict(zip(headers, row, strict=True)) for row in rows]


def systems_of(study, suffix=""):
    """Each system's label, with its study and its name."""
    return {label(system) + suffix: (study, system) for system in results(study).info.systems}


def finals(systems):
    rows = []
    for name, (study, system) in systems.items():
        test = measured(study, system)
        subsets = {subset: percent(part["accuracy"]) for subset, part in test["slices"]["subset"].items()}
        rows.append(
            {
                "System": name,
                "Accuracy": accuracy(test),
                "95% interval": interval(test),
                "Easy": subsets["easy"],
                "Hard": subsets["hard"],
                "Calibration loss": f"{test['calibration_loss']:z.3f}",
                "Temperature": f"{test['temperature']:.2f}",
                "By seed": by_seed(study, system),
            }
        )
    return rows


def side_by_side():
    """The same figures of BERT-base's studies, which all ran the same seeds."""
    rows = []
    for study in ("paper", "heads", "copa"):
        for loss in LOSSES:
            test = measured(study, loss)
            rows.append(
                {
                    "Study": f"`{study}`",
                    "Loss": label(loss),
                    "Seeds": str(test["seeds"]),
                    "Accuracy": accuracy(test),
                    "Scores averaged over the seeds": percent(test["ensemble_accuracy"]),
                }
            )
    return rows


def winners(study, header, show):
    rows = []
    for system in results(study).info.systems:
        winner = results(study).search.winners[system]
        settings = describe_settings(winner.params)
        rows.append(
            {"System": label(system), "Best settings": settings, header: show(results(study).search.value(winner))}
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


def ingredients():
    return [{"System": f"`{name}`", **validation(f"dev-{name}")} for name in config_of("ingredients").systems]


def intermediate_models():
    rows = []
    models = [("dev-backbones", "modernbert"), ("dev-backbones", "roberta"), ("dev-more-e-care", "cross_entropy")]
    models += [("dev-nli-large", system) for system in ("untrained", "pair", "joined")]
    models += [("dev-nli-more-e-care", "cross_entropy")]
    for study, system in models:
        recipe, test = results(study).info.systems[system].recipe, measured(study, system)
        rows.append(
            {
                "Record": f"`{study}`",
                "Backbone": f"`{recipe.backbone}`",
                "Input format": f"`{recipe.input_format}`",
                "Learning rate": "" if recipe.is_used_as_it_is else f"{recipe.learning_rate:g}",
                "Problems of e-CARE": "0" if recipe.is_used_as_it_is else f"{recipe.intermediate_size:,}",
                "Dev accuracy": percent(test["accuracy"]),
                "Calibration loss": f"{test['calibration_loss']:z.3f}",
            }
        )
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


def beside_cs_mwp(data):
    """Needs the published choices, which are not ours to commit."""
    answers, studies = data / "copa" / "answers" / "COPA-Sasaki-2017-all.txt", ("paper", "paper-adamw", "copa")
    summary = to_json(gather([*(RECORDED / study for study in studies), answers], baseline=answers.stem))
    return [
        {
            "Accuracy minus that of CS_MWP": COPA_STUDIES[study],
            **{
                label(loss).capitalize(): difference(compared(summary, f"{study}/{loss}", answers.stem, "accuracy"))
                for loss in LOSSES
            },
        }
        for study in studies
    ]


def recast_accuracy():
    return [
        {
            "Task": f"`{task}`",
            "Published, margin": str(margin),
            "Published, cross-entropy": str(cross_entropy),
            "Margin": accuracy(measured(task, "margin"), "pair_accuracy"),
            "RankNet": accuracy(measured(task, "ranknet"), "pair_accuracy"),
            "Test pairs": f"{measured(task, 'margin')['pairs']:,}",
            "Temperature, margin": f"{measured(task, 'margin')['temperature']:.2f}",
            "Temperature, RankNet": f"{measured(task, 'ranknet')['temperature']:.2f}",
        }
        for task, (cross_entropy, margin) in RECASTS.items()
    ]


def recast_differences():
    headers = {
        "pair_accuracy": "Pair accuracy",
        "spearman": "Spearman within premises",
        "spearman_across": "Across premises",
        "calibration_loss": "Calibration loss",
        "scaled_nll": "Scaled NLL",
    }

    def row(name, comparisons):
        cells = {entry["metric"]: judged(entry) for entry in comparisons if entry["a"] == "margin"}
        return {"Task": name, **{header: cells.get(metric, "") for metric, header in headers.items()}}

    tasks = [row(f"`{task}`", to_json(evidence(task))["comparisons"]) for task in RECASTS]
    return [*tasks, row("Pooled", to_json(evidence(*RECASTS))["pooled"])]


def chaosnli():
    headers = ["System", "Accuracy", "95% interval", "By seed", "Distance", "Scaled distance", "Temperature"]
    rows = []
    for name, system in systems_of("chaosnli").items():
        test = measured(*system)
        distances = [f"{test[metric]:.3f}" for metric in ("js_distance", "scaled_js_distance")]
        rows.append([name, accuracy(test), interval(test), by_seed(*system), *distances, f"{test['temperature']:.2f}"])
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
        for a, b in combinations(results("chaosnli").info.systems, 2)
    ]


def with_search_luck():
    rows = []
    for study in ("copa", "quick", "chaosnli"):
        summary, row = to_json(evidence(study)), {"With the search's luck": f"`{study}`"}
        for metric, header in {"accuracy": "Difference in accuracy", "calibration_loss": "In calibration loss"}.items():
            row[header] = judged(compared(summary, *LOSSES, metric, with_search=True))
        rows.append(row)
    return rows


def paper_systems():
    return systems_of("paper") | systems_of("heads", ", fitted head") | systems_of("paper-adamw", ", AdamW")


TABLES = {
    "headline": lambda: claims("paper", "heads", "copa"),
    "claims": lambda: claims(*COPA_STUDIES),
    "search-luck": with_search_luck,
    "paper": lambda: finals(paper_systems()),
    "side-by-side": side_by_side,
    "copa-winners": lambda: winners("copa", "Validation accuracy", percent),
    "copa": lambda: finals(systems_of("copa")),
    "xi": xi,
    "quick-winners": lambda: winners("quick", "Validation accuracy", percent),
    "quick": lambda: finals(systems_of("quick")),
    "chaosnli-winners": lambda: winners("chaosnli", "Validation distance", "{:.3f}".format),
    "chaosnli": chaosnli,
    "chaosnli-differences": chaosnli_differences,
    "best": lambda: finals(systems_of("best")),
    "ingredients": ingredients,
    "intermediate-models": intermediate_models,
    "language-model": lambda: finals(systems_of("language-model")),
    "counts": counts,
    "hypothesis-only": lambda: finals({"Hypothesis only": ("hypothesis-only", "margin")}),
    "recast-accuracy": recast_accuracy,
    "recast-differences": recast_differences,
}
TABLES_OF_REAL_DATA = {"beside-cs-mwp": beside_cs_mwp}
