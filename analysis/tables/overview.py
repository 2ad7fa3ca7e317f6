"""Tables of the verdicts and the headline results."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from analysis.measures.metrics import METRICS
from analysis.record.study import Study
from analysis.tables.common import Row, as_cell, heading, make_table, percent, searched_column
from analysis.tables.table import Interval, MeanAndSd, PValue, Table
from analysis.text.absent import NO_CONFIDENCE, why_uncompared, why_untested
from analysis.text.answers import confidence_question
from analysis.text.comparisons import describe_remark, describe_standing
from analysis.text.methods import fixed_settings
from analysis.text.wording import describe_settings, listed
from analysis.verdicts.comparison import Comparison
from analysis.verdicts.evidence import Evidence, Findings

MOST_HEADLINES = 6


def headline(evidence: Evidence) -> Table:
    """The figures for the top of the page: the best systems, or with several test sets, each system on each."""
    if len(evidence.test_sets) > 1:
        return across(evidence)
    metric = evidence.ranking_metric
    _, raw, scaled = confidence_question(evidence)
    best_first = sorted(evidence.systems, key=lambda system: -system.merit(evidence.metric))
    rows = []
    for system in best_first[:MOST_HEADLINES]:
        test = evidence.measured[system.name]
        row = {"System": system.name, heading(evidence, metric): as_cell(metric, test.means[metric])}
        row["95% interval"] = as_cell(metric, test.interval[metric])
        if test.has_confidence:
            row |= {heading(evidence, name): test.means.get(name) for name in (raw, scaled)}
        rows.append(row)
    note = "Means over seeds, on the test."
    if len(best_first) > len(rows):
        note += f" These are the best {len(rows)} of {len(best_first)} systems."
    return make_table(evidence, "headline", "The systems", note, rows, why_empty=why_untested(evidence))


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
    note = f"{heading(evidence, metric)}: the mean over seeds, ± their standard deviation. Columns cannot be compared."
    title = "The systems on each test set"
    return make_table(evidence, "across", title, note, rows.values(), why_empty=why_untested(evidence))


def _verdict_row(evidence: Evidence, comparison: Comparison) -> Row:
    metric, wider = METRICS[comparison.metric], comparison.whatever_the_search
    return {
        "Pair": comparison.label,
        "Measure": evidence.name_of(comparison.metric) + (" (points)" if metric.in_points else ""),
        "Verdict": comparison.outcome.value,
        "Difference": as_cell(comparison.metric, float(comparison.difference)),
        "95% interval": _interval(comparison),
        "p": None if comparison.p is None else PValue(comparison.p),
        "Whatever the search": wider and wider.outcome.value,
        "Interval with the search's luck": wider and _interval(wider),
        "Remark": describe_remark(comparison),
    }


def _interval(comparison: Comparison) -> Interval | None:
    if not comparison.interval:
        return None
    low, high = (METRICS[comparison.metric].scale * end for end in comparison.interval)
    return Interval(low, high, comparison.places)


def _verdict_table(evidence: Evidence, name: str, title: str, note: str, rows: Iterable[Row]) -> Table:
    note = (
        f"A verdict says how the first system stands to the second. {note} "
        "p and the interval are corrected for the other pairs on that measure, and for a study's looks."
    )
    table = make_table(evidence, name, title, note, rows, why_empty=why_uncompared(evidence, NO_CONFIDENCE))
    return replace(table, signed=("Difference", "95% interval", "Interval with the search's luck"))


def verdicts(evidence: Evidence) -> Table:
    """Every comparison on a measure that says something of its own. summary.json has the others too."""
    note = "On a measure that is not in points, lower is better."
    if any(comparison.whatever_the_search for comparison in evidence.comparisons):
        note += " The first verdict is on the two recipes as they were tuned, and the second adds the search's luck."
    rows = [_verdict_row(evidence, each) for metric in evidence.telling_metrics for each in evidence.verdicts(metric)]
    return _verdict_table(evidence, "verdicts", "Every comparison", note, rows)


def pooled(evidence: Evidence) -> Table:
    rows, metrics = [], evidence.telling_metrics
    for each in (each for each in evidence.pooled if each.comparison.metric in metrics):
        spread = as_cell(each.comparison.metric, each.spread)
        rows.append({**_verdict_row(evidence, each.comparison), "Test sets": len(each.parts), "Spread": spread})
    note = (
        "Each test set counts as one draw from such data, and weighs more the more precise it is. "
        "The spread is the standard deviation of the true difference between test sets."
    )
    table = _verdict_table(evidence, "pooled", "Every comparison over the test sets together", note, rows)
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
            "Validation pair accuracy %": percent(trial.get("pair_accuracy")),
            **searched_column(study, trial),
            f"Test {evidence.name_of(ranking)} %": percent(means.get(ranking)),
            "± SD %": test and percent(test.sd[ranking]),
            "Seeds": test and test.seeds,
        }

    searched = listed(
        list(dict.fromkeys(METRICS[study.metric].label for study in evidence.studies if study.search.winners))
    )
    of_search = f"Validation is of the best trial, which was chosen by {searched}, so it is optimistic. "
    note = (
        f"{of_search if searched else ''}"
        "Test figures are means over fresh seeds, with the standard deviation between them."
    )
    rows = (row(study, system) for study in evidence.studies for system in study.info.systems)
    return make_table(
        evidence, "results", f"The recipe of each {evidence.unit}", note, rows, why_empty="there is no study"
    )


def transfer(evidence: Evidence) -> Table:
    """It is empty unless a system was scored on several test sets."""
    metric = evidence.metric

    def standing(system: str, found: Findings) -> str:
        return describe_standing(
            system, [each for each in found.comparisons if each.metric == metric and each.involves(system)]
        )

    scored = [(test, found, system) for test, found in evidence.tests.items() for system in found.systems]
    rows = [
        {
            "Test set": test,
            "System": system.name,
            "Problems": len(system.measured_by(metric).problems),
            heading(evidence, metric): as_cell(metric, found.measured[system.name].means.get(metric)),
            "95% interval": as_cell(metric, found.measured[system.name].interval.get(metric)),
            "Verdict": standing(system.name, found),
        }
        for test, found, system in scored
    ]
    has_several = len(rows) > len({row["System"] for row in rows})
    note = "Verdicts are corrected within each test set, not across them."
    if all(system.study for _, _, system in scored):
        note = f"A system's same trained models score each of its test sets. {note}"
    rows, why_empty = rows if has_several else [], why_untested(evidence, "the study has one test set")
    return make_table(evidence, "transfer", "Each test set", note, rows, why_empty=why_empty)
