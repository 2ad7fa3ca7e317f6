"""Tables that set our results beside published ones."""

from collections.abc import Iterator

from scipy.special import softmax

from analysis.measures.pairs import Floats
from analysis.published.paper import EXAMPLES, PUBLISHED, RECASTS
from analysis.record.schema import Phase
from analysis.record.study import Study
from analysis.tables.common import Row, make_table, percent
from analysis.tables.table import Percent, Table
from analysis.text.absent import why_untested
from analysis.text.methods import describe_backbones
from analysis.verdicts.evidence import Evidence

NO_RECAST = "the data is none of the paper's tasks from MultiNLI and JOCI"


def published(evidence: Evidence) -> Table:
    sources = {
        evidence.label(study, system): f"measured here: {describe_backbones(study.info.systems[system])}"
        for study in evidence.studies
        for system in study.info.systems
    }
    theirs = {figure.system for figure in PUBLISHED}
    rows: list[Row] = []
    for system in (system for system in evidence.systems if system.is_on_copa_test):
        test = evidence.measured[system.name]
        rows.append(
            {
                "System": f"{system.name} (measured here)" if system.name in theirs else system.name,
                "Source": sources.get(system.name, "measured from a given file"),
                "Accuracy %": percent(test.accuracy),
                "± SD %": percent(test.sd["accuracy"]),
                "95% interval": percent(test.interval["accuracy"]),
            }
        )
    if rows:
        rows += [
            {
                "System": f"{figure.system} (published)",
                "Source": figure.source,
                "Accuracy %": Percent(figure.accuracy),
                "± SD %": figure.sd and Percent(figure.sd),
            }
            for figure in PUBLISHED
        ]
    note = "Published figures are quoted, not rerun. Those for BERT-base are one run each."
    title, why_empty = "Beside the published systems on COPA test", why_untested(evidence, "the test set is not COPA's")
    return make_table(evidence, "published", title, note, rows, why_empty=why_empty)


def recasts(evidence: Evidence) -> Table:
    rows = (row for study in evidence.studies for row in _recast_rows(evidence, study))
    note = (
        "The paper's exact pairs were not published, so ours follow its description and are not the same test. "
        "Its cross-entropy on pairs is our ranknet."
    )
    title, why_empty = "Beside the paper's figures", why_untested(evidence, NO_RECAST)
    return make_table(evidence, "recasts", title, note, rows, why_empty=why_empty)


def _recast_rows(evidence: Evidence, study: Study) -> Iterator[Row]:
    task = study.info.data.recast
    if task not in RECASTS:
        return
    figures = dict(zip(("ranknet", "margin"), RECASTS[task], strict=True))
    for system in study.info.systems:
        test, figure = (
            evidence.measured.get(evidence.label(study, system)),
            figures.get(study.info.systems[system].loss),
        )
        if test and figure:
            yield {
                "Task": task.upper(),
                evidence.unit.title(): system,
                "Backbone": describe_backbones(study.info.systems[system]),
                "Pair accuracy %": percent(test.pair_accuracy),
                "± SD %": percent(test.sd["pair_accuracy"]),
                "95% interval": percent(test.interval["pair_accuracy"]),
                "Published, BERT-base %": Percent(figure),
            }


def examples(evidence: Evidence) -> Table:
    ours = _example_shares(evidence)
    rows = []
    for number, example in enumerate(EXAMPLES):
        for index, (hypothesis, (cross_entropy, margin)) in enumerate(example.published.items()):
            texts = {"Premise": example.premise, "Hypothesis": hypothesis}
            theirs = {"Published cross-entropy": cross_entropy, "Published margin": margin}
            rows.append({**texts, **theirs, **{name: float(shares[number][index]) for name, shares in ours.items()}})
    note = (
        "Each premise's scores sum to 1; ours are the softmax of the raw scores, averaged over seeds. The examples "
        "come from MultiNLI and JOCI and may be in the training split, so they illustrate and prove nothing."
    )
    title, why_empty = "The paper's two examples", why_untested(evidence, NO_RECAST)
    return make_table(evidence, "examples", title, note, rows if ours else [], why_empty=why_empty)


def _example_shares(evidence: Evidence) -> dict[str, list[Floats]]:
    """For each system that trained on a recast, each example's softmax, averaged over seeds."""
    shares = {}
    for study in evidence.studies:
        if study.info.data.recast:
            finals = study.fits[study.fits["phase"] == Phase.FINAL].dropna(subset="examples")
            for name, fits in finals.groupby("system", sort=False):
                by_example = zip(*fits["examples"], strict=True)
                shares[evidence.label(study, str(name))] = [softmax(seeds, axis=1).mean(axis=0) for seeds in by_example]
    return shares
