"""Tables of the verdicts and the headline results."""

from dataclasses import replace

from analysis.measures.metrics import METRICS
from analysis.record.results import Results
from analysis.tables.common import Row, make_table, percent, searched_column
from analysis.tables.table import PValue, Table
from analysis.text.absent import NO_CONFIDENCE, why_uncompared, why_untested
from analysis.text.comparisons import describe_standing
from analysis.text.methods import describe_backbones, fixed_settings
from analysis.text.wording import describe_settings
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.evidence import Evidence

MOST_HEADLINES = 6


def _has_one_accuracy(evidence: Evidence) -> bool:
    """Whether accuracy is pair accuracy, as it is where each problem has two hypotheses."""
    return all(test.pair_accuracy == test.accuracy for test in evidence.measured.values())


def headline(evidence: Evidence) -> Table:
    """The most accurate systems, for the top of the page."""
    best_first = sorted(evidence.measured.items(), key=lambda item: -item[1].pair_accuracy)
    heading = "Accuracy %" if _has_one_accuracy(evidence) else "Pair accuracy %"
    rows = [
        {
            "System": name,
            heading: percent(test.pair_accuracy),
            "95% interval": percent(test.interval["pair_accuracy"]),
            "Calibration loss": None if test.choices_only else test.means["calibration_loss"],
        }
        for name, test in best_first[:MOST_HEADLINES]
    ]
    others = len(best_first) - len(rows)
    note = f"These are the best {len(rows)}; the other {others} are under Accuracy." if others else ""
    return make_table(evidence, "headline", "Each system", note, rows, why_empty=why_untested(evidence))


def verdicts(evidence: Evidence, *metrics: str) -> Table:
    """The comparisons on some measures, or on all."""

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
            "p": None if comparison.p is None else PValue(comparison.p),
            "Detectable": comparison.detectable and scale * comparison.detectable,
            "Limited by": comparison.limited_by if is_open else None,
            "Problems": comparison.problems,
        }

    note = (
        "The difference is the first system minus the second. "
        "p is Holm-corrected within each measure and study, and intervals are not. "
        "A true difference of the detectable size would be found four times in five."
    )
    comparisons = evidence.verdicts(*metrics or METRICS)
    places = "z.1f" if all(METRICS[comparison.metric].in_points for comparison in comparisons) else "z.3f"
    return make_table(
        evidence,
        "verdicts",
        "Every comparison",
        note,
        map(row, comparisons),
        why_empty=why_uncompared(evidence, NO_CONFIDENCE),
        formats={"Difference": f"+{places}", "95% interval": f"+{places}", "Detectable": places},
        naming_columns=2,
    )


def ranking_verdicts(evidence: Evidence) -> Table:
    metrics = [name for name, metric in METRICS.items() if metric.in_points]
    if _has_one_accuracy(evidence):
        metrics.remove("accuracy")
    table = verdicts(evidence, *metrics)
    return replace(table, name="verdicts-ranking", title="Every comparison of ranking")


def calibration_verdicts(evidence: Evidence) -> Table:
    table = verdicts(evidence, *(name for name, metric in METRICS.items() if not metric.in_points))
    title, note = "Every comparison of calibration", f"Lower is better. {table.note}"
    return replace(table, name="verdicts-calibration", title=title, note=note)


def results(evidence: Evidence) -> Table:
    def row(study: Results, system: str) -> Row:
        name = evidence.label(study, system)
        trials = {trial["trial"]: trial for trial in study.trials.to_dict("records")}
        trial = trials.get(study.tested_trial(system), {})
        test = evidence.measured.get(name)
        means = test.means if test else {}
        return {
            evidence.unit.title(): name,
            "Best settings": describe_settings(trial["params"]) if trial and trial["params"] else None,
            "Fixed settings": describe_settings(fixed_settings(study, system)),
            "CV %": percent(trial.get("pair_accuracy")),
            **searched_column(study, trial),
            "Test %": percent(means.get("pair_accuracy")),
            "± SD %": test and percent(test.sd["pair_accuracy"]),
            "Seeds": test and test.seeds,
            "NLL": means.get("nll"),
            "Brier": means.get("brier"),
            "ECE": means.get("ece"),
            "ECE floor": means.get("ece_floor"),
        }

    of_search = (
        "CV is the best trial's validation pair accuracy, which is optimistic, since the trial was chosen by it. "
    )
    note = (
        f"{of_search if any(study.winners for study in evidence.studies) else ''}"
        "Test is the mean pair accuracy over fresh seeds, with the standard deviation between them. "
        "Calibration is that of the raw scores."
    )
    rows = (row(study, system) for study in evidence.studies for system in study.info.systems)
    return make_table(evidence, "results", f"Results by {evidence.unit}", note, rows, why_empty="there is no study")


def transfer(evidence: Evidence) -> Table:
    """It is empty unless a system was scored on several test sets."""
    tests = evidence.tests
    rows = [
        {
            "Test set": test,
            "System": name,
            "Problems": figures.problems,
            "Pair accuracy %": percent(figures.pair_accuracy),
            "95% interval": percent(figures.interval["pair_accuracy"]),
            "Verdict": describe_standing(name, [c for c in findings.comparisons if c.metric == "pair_accuracy"], 4),
        }
        for test, findings in tests.items()
        for name, figures in findings.measured.items()
    ]
    has_several = len(rows) > len({row["System"] for row in rows})
    note = "The same trained models score every test set. Verdicts are corrected within each test set, not across them."
    rows, why_empty = rows if has_several else [], why_untested(evidence, "the study has one test set")
    return make_table(evidence, "transfer", "Across the test sets", note, rows, why_empty=why_empty, naming_columns=2)


def studies(evidence: Evidence) -> Table:
    def row(study: Results) -> Row:
        names = {evidence.label(study, system): system for system in study.info.systems}
        tested = {name: evidence.measured[name].pair_accuracy for name in names if name in evidence.measured}
        backbones = describe_backbones(*study.info.systems.values())
        cells: dict[str, object] = {"Study": study.name, "Backbone": backbones, "Data": study.info.data.name}
        if tested:
            best = max(tested, key=tested.__getitem__)
            cells |= {"Most accurate": names[best], "Pair accuracy %": percent(tested[best])}
            for metric in ("pair_accuracy", "calibration_loss"):
                within = [replace(c, a=names[c.a], b=names[c.b]) for c in evidence.within(study, metric)]
                cells[f"On {METRICS[metric].label}"] = describe_standing(names[best], within, 4)
        return cells

    note = "Each study's most accurate system, and how it stands to the study's others."
    rows = map(row, evidence.studies) if len(evidence.studies) > 1 else []
    return make_table(evidence, "studies", "Studies", note, rows, why_empty="there is only one study")
