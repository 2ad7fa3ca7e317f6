"""What the report says of each recorded study is what its summary.json holds."""

import re
import shlex
import subprocess

import pytest

from analysis import plots, tables
from analysis.gathering.summary import to_json
from analysis.record.study import RECORDED
from analysis.text.answers import find_answers
from analysis.text.glossary import explain_losses
from analysis.text.steps import next_step
from analysis.text.warnings import all_warnings
from tests.docs.records import compared, evidence, results, verdict

STUDIES = sorted(path.parent.name for path in RECORDED.glob("*/study.json"))
RECASTS = "mnli1", "mnli2", "joci1", "joci2"


def names(text):
    return re.split(", | and ", text)


def wins_in(clause):
    """Each winner and loser that a clause names."""
    found = re.search(
        r"(\S+) is better than (.+?)(?:, and |, with |;|\.$|$)", re.sub(r"the (recipes of )?| recipe", "", clause)
    )
    return {(found[1], loser) for loser in names(found[2])} if found else set()


@pytest.mark.parametrize("study", STUDIES)
def test_the_answers_say_all_that_the_best_system_has_won_and_nothing_else(study):
    summary, contenders = to_json(evidence(study)), evidence(study).contenders(study)
    answers = {answer.question: answer.sentence for answer in find_answers(evidence(study))}
    assert list(answers)[-2:] == ["Which should I take?", "What next?"]

    def wins_of_the_best(metric, choose):
        best = choose(contenders, key=lambda name: summary["systems"][name][metric])
        rivals = set(contenders) - {best} if summary["systems"][best]["interval"][metric] else []
        return {(best, rival) for rival in rivals if verdict(compared(summary, best, rival, metric)) == "better"}

    if len(contenders) < 2:
        assert "nothing to compare" in answers["Which ranks better?"] or not contenders
        return
    assert wins_in(answers["Which ranks better?"]) == wins_of_the_best(evidence(study).ranking_metric, max)
    has_votes = "Which is closer to people?" in answers
    clauses = answers["Which is closer to people?" if has_votes else "Which is better calibrated?"].split("; ")
    raw, scaled = ("js_distance", "scaled_js_distance") if has_votes else ("calibration_loss", "scaled_nll")
    assert (wins_in(clauses[0]), wins_in(clauses[-1])) == (wins_of_the_best(raw, min), wins_of_the_best(scaled, min))


def test_with_votes_the_answer_says_how_the_margin_loss_did_and_explains_the_third_loss():
    [answer] = (each for each in find_answers(evidence("chaosnli")) if each.question == "Which is closer to people?")
    assert "On distance from the votes, margin against cross_entropy is" in answer.detail
    assert explain_losses(evidence("chaosnli")).startswith("pointwise predicts")


@pytest.mark.parametrize("study", STUDIES)
def test_the_step_names_just_the_pairs_that_seeds_would_settle(study):
    step = next_step(evidence(study))
    for each in evidence(study).among(evidence(study).contenders(study), evidence(study).metric):
        would_settle = bool(each.needs and each.needs.seeds_suffice)
        is_named = step.sentence.startswith("Go on to") and f"{each.a} against {each.b}" in step.sentence
        assert is_named == (would_settle and results(study).info.finished)


def test_the_step_of_a_recorded_study_works_on_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    step = next_step(evidence("paper"), with_paths=True)
    copying, _, running = step.command.rpartition(" && ")
    subprocess.run(copying, shell=True, check=True)
    assert (tmp_path / shlex.split(running)[4] / "study.json").is_file()
    assert re.search(r"takes about [\d.]+ h", step.detail)


def test_a_ring_marks_the_best_trial_only_by_the_measure_that_is_plotted():
    def rings(measure):
        axes = plots.landscape(evidence("quick"), measure).panels["learning rate"].axes[0]
        return sum(len(line.get_xdata()) for line in axes.lines if line.get_fillstyle() == "none")

    assert (rings("value"), rings("calibration_loss")) == (2, 0)


def test_the_first_figure_puts_each_system_at_its_figures_and_the_searchs_adds_the_trials():
    def points(chart):
        [figure] = chart.panels.values()
        return [tuple(*line.get_xydata()) for line in figure.axes[0].lines if len(line.get_xdata()) == 1]

    systems = to_json(evidence("quick"))["systems"].values()
    expected = sorted((100 * system["accuracy"], system["calibration_loss"]) for system in systems)
    assert sorted(points(plots.overview(evidence("quick")))) == [pytest.approx(point) for point in expected]
    assert len(points(plots.trials(evidence("quick")))) == len(expected) + len(results("quick").trials)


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
    assert f"{100 * pooled['low']:+.1f} to {100 * pooled['high']:+.1f}" in find_answers(four)[0].sentence
    assert "%" not in find_answers(four)[0].detail  # a weighted mean would differ from the table's
    assert (table.columns, [row["System"] for row in table.rows]) == (["System", *RECASTS], ["margin", "ranknet"])
    assert [notice.kind for notice in all_warnings(four)].count("caveat") == 1
