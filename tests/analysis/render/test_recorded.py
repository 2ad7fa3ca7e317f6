"""What the report says of each recorded study is what its summary.json holds."""

import re
import shlex
import subprocess

import pytest

from analysis import plots, tables
from analysis.gathering.summary import to_json
from analysis.measures.metrics import METRICS
from analysis.record.study import RECORDED
from analysis.text.advice import next_steps
from analysis.text.answers import find_answers, pooled_answer
from analysis.text.warnings import all_warnings
from tests.docs.records import compared, evidence, results, verdict

STUDIES = sorted(path.parent.name for path in RECORDED.glob("*/study.json"))
RECASTS = "mnli1", "mnli2", "joci1", "joci2"
LABELS = {metric.label: name for name, metric in METRICS.items()}
WORDS = {"better than": "better", "worse than": "worse", "equivalent to": "equivalent"}


def names(text):
    return re.split(", | and ", text)


@pytest.mark.parametrize("study", STUDIES)
def test_the_opening_says_all_that_is_settled_for_its_system_and_nothing_else(study):
    summary, [answer] = to_json(evidence(study)), find_answers(evidence(study))
    said = set()
    for measures, system, standings in re.findall(
        r"On ([^.]+?), (\S+) is ((?:better|worse|equivalent) .+?)\.(?: |$)",
        re.sub(r"the (\S+) recipe", r"\1", answer.more),
    ):
        for standing in standings.split(", and "):
            relation, rivals = re.fullmatch(r"(\w+ \w+) (.+)", standing).groups()
            said |= {
                (LABELS[label], system, rival, WORDS[relation]) for label in names(measures) for rival in names(rivals)
            }
    contenders = evidence(study).contenders(study)
    leader = max(contenders, key=lambda name: summary["systems"][name][summary["metric"]], default=None)
    standings = {
        (each["metric"], leader, rival, verdict(compared(summary, leader, rival, each["metric"])))
        for each in summary["comparisons"]
        for rival in set(contenders) - {leader}
        if {each["a"], each["b"]} == {leader, rival} and each["low"] is not None
    }
    settled = {each for each in standings if each[3] != "inconclusive"}
    primary = {"pair_accuracy", "accuracy"} if evidence(study).has_one_accuracy else {summary["metric"]}
    assert said == {each for each in settled if each[0] not in primary}

    if leader:
        figures = summary["systems"][leader]
        assert f"{100 * figures[summary['metric']]:.1f}%" in answer.headline
        assert f"on {figures['ranked_problems']:,} problems" in answer.headline
        is_clear = any(each[0] == summary["metric"] and each[3] != "equivalent" for each in settled)
        assert ("better than" in answer.headline) == is_clear


@pytest.mark.parametrize("study", STUDIES)
def test_advice_names_just_the_pairs_that_seeds_would_settle(study):
    advice = " ".join(step.words for step in next_steps(evidence(study)) if "final.seeds" in step.command)
    for each in evidence(study).among(evidence(study).contenders(study), evidence(study).metric):
        would_settle = bool(each.needs and each.needs.seeds_suffice)
        is_named = advice.startswith("More seeds") and f"{each.a} against {each.b}" in advice
        assert is_named == (would_settle and results(study).info.finished)


def test_the_advice_for_a_recorded_study_works_on_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [step] = next_steps(evidence("paper"), with_paths=True)
    copying, _, running = step.command.rpartition(" && ")
    subprocess.run(copying, shell=True, check=True)
    assert (tmp_path / shlex.split(running)[4] / "study.json").is_file()
    assert re.search(r"take about [\d.]+ h", step.words)


def test_with_votes_the_captions_name_what_was_used():
    assert "chosen by distance from the votes" in tables.results(evidence("chaosnli")).note
    assert "Share of people who agree %" in tables.confidence(evidence("chaosnli")).columns


@pytest.mark.parametrize(("study", "is_marked"), [("paper", True), ("best", False), ("quick", False)])
def test_the_papers_figure_is_marked_only_beside_its_own_backbone(study, is_marked):
    [figure] = plots.seeds(evidence(study)).panels.values()
    assert ("the paper's" in [text.get_text() for text in figure.legends[0].get_texts()]) == is_marked


def test_four_data_sets_open_on_a_pooled_answer_and_a_column_for_each():
    four = evidence(*RECASTS)
    pooled, table = to_json(four)["pooled"][0], tables.headline(four)
    assert f"{100 * pooled['low']:+.1f} to {100 * pooled['high']:+.1f}" in pooled_answer(four).headline
    assert (table.columns, [row["System"] for row in table.rows]) == (["System", *RECASTS], ["margin", "ranknet"])
    assert [notice.kind for notice in all_warnings(four)].count("caveat") == 1
