"""The test problems one by one: which every system gets wrong, and on which the systems differ."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from analysis.record.scores import TAG
from analysis.tables.common import make_table
from analysis.tables.table import Percent, Table
from analysis.text.absent import why_untested
from analysis.text.wording import count
from analysis.verdicts.contests import find_contests
from analysis.verdicts.evidence import Evidence
from analysis.verdicts.grouping import TestSet, group_by_test_set
from analysis.verdicts.systems import SystemScores
from trainables.data.caveat import Caveat

MOST_SHOWN = 10
WHOLE = "tables/problems.csv"


class Problems(NamedTuple):
    """Every test problem, a row for each in both frames."""

    about: pd.DataFrame  # its test set, its id, and any text
    right: pd.DataFrame  # for each system, the share of its seeds that get the problem right

    def whole(self, caveats: Sequence[Caveat] = ()) -> pd.DataFrame:
        whole = self.about.join(self.right.add_suffix(" right"))
        return whole.assign(Caveat=" ".join(map(str, caveats))) if caveats else whole


def list_problems(evidence: Evidence) -> Problems:
    systems = dict.fromkeys(system for found in [evidence, *evidence.tests.values()] for system in found.systems)
    abouts, rights = [pd.DataFrame()], [pd.DataFrame()]
    test_sets = group_by_test_set(list(systems))
    for test_set in test_sets:
        right = pd.DataFrame({system.name: system.share_right for system in test_set.systems})
        ids = pd.DataFrame({"Test set": test_set.name, "Problem": right.index}, index=right.index)
        abouts.append((ids if len(test_sets) > 1 else ids[["Problem"]]).join(_texts(evidence, test_set)))
        rights.append(right)
    return Problems(pd.concat(abouts, ignore_index=True), pd.concat(rights, ignore_index=True))


def _texts(evidence: Evidence, test_set: TestSet) -> pd.DataFrame:
    """The problems' text, from the first study that has kept it."""
    for system in test_set.systems:
        for study in (study for study in evidence.studies if study.name == system.study):
            problems = study.problems[study.problems["test"] == system.test].set_index("problem")
            if problems["premise"].notna().any():
                return _describe(system, problems)
    return pd.DataFrame()


def _describe(system: SystemScores, problems: pd.DataFrame) -> pd.DataFrame:
    hypotheses = problems["hypotheses"].to_dict()
    best_first: dict[str, list[str]] = {}
    for problem, at in system.rows.sort_values("grade", ascending=False, kind="stable")[
        ["problem", "hypothesis"]
    ].to_numpy():
        if problem in hypotheses:
            best_first.setdefault(problem, []).append(hypotheses[problem][int(at)])
    columns = {
        "Premise": problems["premise"],
        "Asks for": system.problems.get(f"{TAG}asks_for"),
        "Hypotheses, best first": pd.Series({problem: " / ".join(texts) for problem, texts in best_first.items()}),
    }
    return pd.DataFrame({name: column for name, column in columns.items() if column is not None})


def missed_by_all(evidence: Evidence, problems: Problems | None = None) -> Table:
    about, right = problems or list_problems(evidence)
    missed = about[right.max(axis=1) == 0]
    note = "No seed of any system gets these right. Some may be labelled wrongly."
    return _table(evidence, "missed-by-all", "What every system gets wrong", note, missed)


def disagreements(evidence: Evidence, problems: Problems | None = None) -> Table:
    about, right = problems or list_problems(evidence)
    contenders = {name for contest in find_contests(evidence) for name in contest.names}
    rivals = right[[name for name in right if name in contenders]]  # an untrained system differs from all
    gap = (rivals.max(axis=1) - rivals.min(axis=1)).sort_values(ascending=False, kind="stable")
    differing = about.join(100 * right.add_suffix(" %")).loc[gap.index[gap > 1e-9]]
    note = "The share of each system's seeds that get a problem right, with the widest gaps first."
    return _table(evidence, "disagreements", "Where the systems differ", note, differing)


def _table(evidence: Evidence, name: str, title: str, note: str, problems: pd.DataFrame) -> Table:
    rows = [
        {str(column): Percent(cell) if isinstance(cell, float) else cell for column, cell in row.items()}
        for row in problems[:MOST_SHOWN].to_dict("records")
    ]
    if len(problems) > len(rows):
        note += f" {WHOLE} has {count(len(problems) - len(rows), 'more such problem')}."
    if "Premise" not in problems:
        why = "the study was run with keep_text=false" if evidence.studies else "a file of scores holds none"
        note += f" There is no text, since {why}."
    note += " Tuning on these would spoil the test."
    why_empty = why_untested(evidence, "there is no such problem")
    return replace(make_table(evidence, name, title, note, rows, why_empty=why_empty), is_excerpt=True)
