"""The command of a study's next step runs, and does what the step says."""

import shlex
from pathlib import Path

import pytest

import analysis
import study
import trainables
from analysis.record.schema import Phase
from analysis.render.files import as_config
from analysis.text import improving
from analysis.text.commands import command_for
from analysis.text.methods import describe_methods
from tests.tiny import toy_problems, write_xml
from trainables import Recipe

STUDY = "--config", "sample", "--out", "s", "untrained=false"


@pytest.fixture(autouse=True)
def no_page(monkeypatch):
    monkeypatch.setattr("analysis.render.page.write_report", lambda evidence, out: out)


def follow(simulated, **options):
    step = analysis.load("s").answers[-1]
    status, _, err = simulated(*shlex.split(step.command.replace("FILE", "larger.xml"))[3:], **options)
    assert status == 0, err


def first_comparison(folder):
    return analysis.load(folder).evidence.comparisons[0]


def test_more_seeds_give_the_power_that_was_promised(simulated):
    simulated(*STUDY, "search.trials=0", "tolerance=12")
    needs = first_comparison("s").needs
    follow(simulated)
    assert analysis.load("s").info.seeds == needs.seeds
    assert first_comparison("s").detectable <= needs.gap


def test_more_problems_are_a_new_study_with_the_same_settings(simulated):
    simulated(*STUDY, "search.trials=0", "recipe.epochs=7", "tolerance=1", "final.seeds=3")
    needs = first_comparison("s").needs
    write_xml(Path("larger.xml"), toy_problems(needs.problems))
    follow(simulated)
    larger = analysis.load("s-larger")
    assert (larger.info.systems, first_comparison("s-larger").problems) == (
        analysis.load("s").info.systems,
        needs.problems,
    )
    assert first_comparison("s-larger").detectable <= needs.gap


def test_a_lead_of_one_recipe_leads_to_a_second_search(simulated):
    def one_lucky_trial(fit):
        is_good = fit.system == "margin" and (fit.phase is Phase.FINAL or fit.trial == 0)
        return {"skill": 9 if is_good else 0}

    simulated(*STUDY, "final.seeds=5", behave=one_lucky_trial)
    assert first_comparison("s").is_of_recipes_only
    follow(simulated)
    first, second = (analysis.load(folder).trials["margin"].dropna().tolist() for folder in ("s", "s-again"))
    assert (first[0] == second[0], first[1] == second[1]) == (True, False)


@pytest.mark.parametrize(
    ("learned", "untrained_skill", "folder"), [(0.7, 0, "s-longer"), (0.9, 0, "s-more"), (0.9, 3, "s-larger-model")]
)
def test_on_ones_own_data_the_step_is_a_better_scorer(
    simulated, monkeypatch, bert, tmp_path, learned, untrained_skill, folder
):
    def behave(fit):
        return {"skill": 3 if fit.recipe.epochs else untrained_skill, "train_pair_accuracy": learned}

    small, large = (str(tmp_path / name) for name in ("small", "large"))
    for model in (small, large):
        trainables.fit(Recipe(backbone=bert, epochs=1), toy_problems(8)).save(model)
    monkeypatch.setitem(improving.LARGER, small, improving.Larger(large, (1e-5, 4e-5), 4))
    write_xml(Path("mine.xml"), toy_problems(300))
    write_xml(Path("larger.xml"), toy_problems(600))
    simulated("--data", "mine.xml", "--out", "s", "search.trials=1", behave=behave, backbone=small)
    follow(simulated, backbone=None)

    results = analysis.load(folder)
    recipe = results.info.systems["margin"].recipe
    changed = {"s-longer": recipe.epochs == 6, "s-more": results.verdicts["problems"][0] == 600}
    assert (changed | {"s-larger-model": recipe.backbone == large}) == {
        name: name == folder for name in [*changed, "s-larger-model"]
    }


@pytest.mark.parametrize("seeds", [0, 1])
def test_a_study_with_too_few_seeds_for_a_verdict_is_sent_on_to_five(simulated, seeds):
    simulated(*STUDY, "search.trials=1", f"final.seeds={seeds}")
    follow(simulated)
    assert first_comparison("s").interval


def test_a_study_from_python_is_given_calls_that_run(simulated, bert):
    names = {"study": study, "data": toy_problems(90), "tests": toy_problems(30, seed=1)}
    settings = {"recipe.backbone": str(bert), "search.trials": 0, "final.seeds": 1}
    simulated(*STUDY, "search.trials=0")  # from here on, scores are drawn
    first = study.run(data=names["data"], tests=names["tests"], out="first", settings=settings, in_process=True)
    assert describe_methods(first.evidence, first).startswith(
        "We used 90 training problems, and tested on 30 test problems."
    )

    Path("config.yaml").write_text(as_config(first.info))
    call = command_for(first, {"config": "config.yaml", "out": "rerun"}, {})
    rerun = eval(call.removesuffix(")") + ", in_process=True)", names)
    assert sorted(rerun.fits["fit"]) == sorted(first.fits["fit"])


@pytest.mark.parametrize("named", [False, True])
def test_a_study_of_a_file_with_a_test_set_from_python_is_given_a_call_too(simulated, bert, named):
    write_xml(Path("mine.xml"), toy_problems(90))
    held_out = toy_problems(30, seed=1)
    tests = {"mine": held_out} if named else held_out
    settings = {"recipe.backbone": str(bert), "search.trials": 0, "final.seeds": 1}
    simulated(*STUDY, "search.trials=0")  # from here on, scores are drawn
    first = study.run(data="mine.xml", tests=tests, out="first", settings=settings, in_process=True)

    call = command_for(first, {"out": "first"}, {"final.seeds": 2})
    extended = eval(call.removesuffix(")") + ", in_process=True)", {"study": study, "tests": tests})
    assert extended.info.seeds == 2


def test_the_step_changes_what_it_names_where_the_study_had_set_it(simulated):
    write_xml(Path("mine.xml"), toy_problems(200))
    own = "--data", "mine.xml", "--out", "s", "search.trials=0", "systems.a.epochs=5", "subsample.train=60"
    simulated(*own, behave=lambda fit: {"train_pair_accuracy": 0.7})
    follow(simulated, backbone=None)
    assert analysis.load("s-longer").info.systems["a"].recipe.epochs == 10

    step = analysis.load("s-longer").answers[-1]
    assert "subsample.train=120" in shlex.split(step.command)
