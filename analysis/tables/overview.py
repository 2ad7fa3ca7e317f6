"""Tables of the verdicts and the headline results."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from analysis.measures.metrics import METRICS
from analysis.record.study import Study
from analysis.tables.common import Row, as_cell, heading, make_table, percent, searched_column
from analysis.tables.table import MeanAndSd, Percent, PValue, Table
from analysis.text.absent import NO_CONFIDENCE, why_uncompared, why_untested
from analysis.text.comparisons import describe_standing, verdict_word
from analysis.text.methods import describe_backbones, fixed_settings
from analysis.text.wording import describe_settings, listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.evidence import Evidence

MOST_HEADLINES = 6


def headline(evidence: Evidence) -> Table:
    """The figures for the top of the page: the best systems, or with several test sets, each system on each."""
    if len(evidence.test_sets) > 1:
        return across(evidence)
    metric = evidence.metric
    best_first = sorted(evidence.systems, key=lambda system: -system.merit(metric))
    rows = []
    for system in best_first[:MOST_HEADLINES]:
        test = evidence.measured[system.name]
        of_confidence = {
            "Calibration loss": test.means["calibration_loss"],
            "Mean confidence %": percent(test.means["confidence"]),
        }
        rows.append(
            {
                "System": system.name,
                heading(evidence, metric): as_cell(metric, test.means[metric]),
                "95% interval": as_cell(metric, test.interval[metric]),
                **(of_confidence if test.has_confidence else {}),
            }
        )
    note = "Each figure is the mean over a system's seeds."
    if len(best_first) > len(rows):
        note += f" These are the best {len(rows)}; the other {len(best_first) - len(rows)} are under Accuracy."
    title = f"Test {evidence.name_of(metric)} of each system"
    return make_table(evidence, "headline", title, note, rows, why_empty=why_untested(evidence))


def across(evidence: Evidence) -> Table:
    """A paper's main table: a row for each name, and a column for each test set."""
    metric = evidence.metric
    rows: dict[str, dict[str, object]] = {}
    for test_set in evidence.test_sets:
        uses = Counter(system.short_name for system in test_set.systems)
        column = test_set.name if test_set.name != "System" else "System (a test set)"
        for system in test_set.systems:
            name = system.short_name if uses[system.short_name] == 1 else system.name
            seeds = system.by_seed(metric)
            sd = as_cell(metric, float(seeds.std(ddof=1))) if len(seeds) > 1 else None
            rows.setdefault(name, {"System": name})[column] = MeanAndSd(as_cell(metric, float(seeds.mean())), sd)
    note = "The mean over seeds, ± their standard deviation. Figures in different columns cannot be compared."
    title = f"{heading(evidence, metric)} on each test set"
    return make_table(evidence, "across", title, note, rows.values(), why_empty=why_untested(evidence))


def _verdict_row(comparison: Comparison) -> Row:
    metric, wider = METRICS[comparison.metric], comparison.whatever_the_search
    return {
        "System": comparison.a,
        "Against": comparison.b,
        "Measure": f"{metric.label} (points)" if metric.in_points else metric.label,
        "Verdict": verdict_word(comparison),
        "Equivalent": f"within {100 * comparison.tolerance:g}" if comparison.equivalent else None,
        f"Cannot lead by {100 * comparison.tolerance:g}": comparison.gain_ruled_out,
        "Difference": _amount(comparison, comparison.difference),
        "95% interval": _interval(comparison),
        "p": None if comparison.p is None else PValue(comparison.p),
        "Whatever the search": wider and verdict_word(wider),
        "Interval with the search's luck": wider and _interval(wider),
        "Detectable": _amount(comparison, comparison.detectable) if comparison.detectable else None,
        "Limited by": None if comparison.is_settled else comparison.limited_by,
        "Problems": comparison.problems,
    }


def _interval(comparison: Comparison) -> tuple[float, ...] | None:
    return comparison.interval and tuple(_amount(comparison, end) for end in comparison.interval)


def _amount(comparison: Comparison, value: float) -> float:
    return float(value) if not METRICS[comparison.metric].in_points else Percent(100 * value)


def _verdict_table(evidence: Evidence, name: str, title: str, note: str, rows: Iterable[Row]) -> Table:
    note = (
        f"The difference is the first system minus the second. {note} "
        "p and the interval are corrected for the other pairs on that measure, and for a study's looks."
    )
    if any(comparison.whatever_the_search for comparison in evidence.comparisons):
        note += " The first verdict is on the two recipes as they were tuned, and the second adds the search's luck."
    why_empty = why_uncompared(evidence, NO_CONFIDENCE)
    table = make_table(evidence, name, title, note, rows, why_empty=why_empty, naming_columns=2)
    return replace(table, signed=("Difference", "95% interval", "Interval with the search's luck"))


def verdicts(evidence: Evidence, *metrics: str) -> Table:
    """The comparisons on some measures, or on all."""
    note = "A true difference of the detectable size would be found four times in five."
    rows = map(_verdict_row, evidence.verdicts(*metrics or METRICS))
    return _verdict_table(evidence, "verdicts", "Every comparison", note, rows)


def _distinct(evidence: Evidence) -> list[str]:
    """The measures, without accuracy where it would repeat pair accuracy."""
    return [name for name in METRICS if name != evidence.redundant_metric]


def ranking_verdicts(evidence: Evidence) -> Table:
    table = verdicts(evidence, *(name for name in _distinct(evidence) if not METRICS[name].of_calibration))
    return replace(table, name="verdicts-ranking", title="Every comparison of ranking")


def calibration_verdicts(evidence: Evidence) -> Table:
    table = verdicts(evidence, *(name for name, metric in METRICS.items() if metric.of_calibration))
    note = f"Lower is better, except that confidence is only sharper or softer. {table.note}"
    return replace(table, name="verdicts-calibration", title="Every comparison of calibration", note=note)


def pooled(evidence: Evidence) -> Table:
    rows = (
        {**_verdict_row(each.comparison), "Detectable": None, "Limited by": None}
        | {"Test sets": len(each.parts), "Spread": _amount(each.comparison, each.spread)}
        for each in evidence.pooled
        if each.comparison.metric in _distinct(evidence)
    )
    note = (
        "Each test set counts as one draw from such data. "
        "The spread is the standard deviation of the true difference between test sets."
    )
    table = _verdict_table(evidence, "pooled", "Verdicts over the test sets together", note, rows)
    return replace(table, why_empty="no two systems have the same names on two test sets")


def results(evidence: Evidence) -> Table:
    ranking = "accuracy" if evidence.metric == "accuracy" else "pair_accuracy"

    def row(study: Study, system: str) -> Row:
        name = evidence.label(study, system)
        trials = {trial["trial"]: trial for trial in study.trials.to_dict("records")}
        trial = trials.get(study.tested_trial(system), {})
        test = evidence.measured.get(name)
        means = test.means if test else {}
        return {
            evidence.unit.title(): name,
            "Best settings": describe_settings(trial["params"]) if trial and trial["params"] else None,
            "Fixed settings": describe_settings(fixed_settings(study, system)),
            "CV pair accuracy %": percent(trial.get("pair_accuracy")),
            **searched_column(study, trial),
            f"Test {evidence.name_of(ranking)} %": percent(means.get(ranking)),
            "± SD %": test and percent(test.sd[ranking]),
            "Seeds": test and test.seeds,
            "NLL": means.get("nll"),
            "Brier": means.get("brier"),
            "ECE": means.get("ece"),
            "ECE floor": means.get("ece_floor"),
        }

    searched = listed(
        list(dict.fromkeys(METRICS[study.metric].label for study in evidence.studies if study.search.winners))
    )
    of_search = f"CV is the best trial in validation. It was chosen by {searched}, so that figure is optimistic. "
    note = (
        f"{of_search if searched else ''}"
        "Test figures are means over fresh seeds, with the standard deviation between them. "
        "Calibration is that of the raw scores."
    )
    rows = (row(study, system) for study in evidence.studies for system in study.info.systems)
    return make_table(evidence, "results", f"Results by {evidence.unit}", note, rows, why_empty="there is no study")


def transfer(evidence: Evidence) -> Table:
    """It is empty unless a system was scored on several test sets."""
    metric = evidence.metric
    scored = [(test, found, system) for test, found in evidence.tests.items() for system in found.systems]
    rows = [
        {
            "Test set": test,
            "System": system.name,
            "Problems": len(system.measured_by(metric).problems),
            heading(evidence, metric): as_cell(metric, found.measured[system.name].means.get(metric)),
            "95% interval": as_cell(metric, found.measured[system.name].interval.get(metric)),
            "Verdict": describe_standing(system.name, [each for each in found.comparisons if each.metric == metric], 4),
        }
        for test, found, system in scored
    ]
    has_several = len(rows) > len({row["System"] for row in rows})
    note = "Verdicts are corrected within each test set, not across them."
    if all(system.study for _, _, system in scored):
        note = f"A system's same trained models score each of its test sets. {note}"
    rows, why_empty = rows if has_several else [], why_untested(evidence, "the study has one test set")
    return make_table(evidence, "transfer", "Each test set", note, rows, why_empty=why_empty, naming_columns=2)


def studies(evidence: Evidence) -> Table:
    def row(study: Study) -> Row:
        names = {evidence.label(study, system): system for system in study.info.systems}
        tested = [system for system in evidence.systems if system.name in names]
        backbones = describe_backbones(*study.info.systems.values())
        cells: dict[str, object] = {"Study": study.name, "Backbone": backbones, "Data": study.info.data.name}
        if tested:
            best, primary = max(tested, key=lambda system: system.merit(evidence.metric)).name, evidence.metric
            cells |= {
                "Best": names[best],
                heading(evidence, primary): as_cell(primary, evidence.measured[best].means[primary]),
            }
            for metric in (primary, "calibration_loss"):
                within = [replace(c, a=names[c.a], b=names[c.b]) for c in evidence.within(study, metric)]
                cells[f"On {evidence.name_of(metric)}"] = describe_standing(names[best], within, 4)
        return cells

    note = "Each study's system with the best test figure, and how it stands to the study's others."
    rows = map(row, evidence.studies) if len(evidence.studies) > 1 else []
    return make_table(evidence, "studies", "Studies", note, rows, why_empty="there is only one study")
