"""Extra data and intermediate training: what they may see, and when they are the same fit."""

from dataclasses import replace

import pytest

import analysis
from study.planning.borrowing import borrow, problems_of
from study.planning.identity import check_continues
from study.record.protocol import Setting
from study.stopping import StudyError
from tests.simulated import config_of, simulate, toy_plan
from tests.tiny import toy_problems, write_xml
from trainables import Problem, Recipe, fit, read_problems
from trainables.data.catalog import Dataset, load_dataset
from trainables.data.catalog.dataset import subsample
from trainables.data.relatives import without_overlap


def plan_with(folder, *overrides, data=None, data_dir=None):
    data = data or Dataset(name="toy", train=toy_problems(40), test=toy_problems(30, seed=1))
    return toy_plan(folder, *overrides, data=borrow(data, config_of(None, overrides), data_dir))


def test_a_group_goes_if_it_shares_a_premise_its_choices_a_right_pair_or_a_named_group():
    def problem(name, premise, right, wrong, group=""):
        return Problem(id=name, premise=premise, hypotheses=(right, wrong), grades=(1, 0), group=group)

    borrowed = [
        problem("premise", "it RAINED", "x", "y", group="twins"),
        problem("twin", "z", "y", "x", group="twins"),
        problem("swapped", "The grass was wet", "It rained.", "x"),
        problem("mirror", "The sun shone.", "The grass was dry.", "The grass was wet."),
        problem("one hypothesis", "A pipe burst.", "The grass was wet.", "The grass was cut."),
        problem("reworded", "Rain fell.", "x", "z", group="group rain"),
    ]
    scored = [problem("1", "It rained.", "The grass was wet.", "The grass was dry.", group="group rain")]
    assert [p.id for p in without_overlap(borrowed, scored)] == ["one hypothesis"]
    questions = [problem(str(n), f"question {n}", "yes", "no") for n in range(11)]
    assert without_overlap(questions[1:], questions[:1]) == questions[1:]


@pytest.mark.parametrize(("name", "columns"), [("Group ID", None), ("Author", {"group": "author"})])
def test_a_group_is_known_by_its_value_whatever_its_column_is_called(name, columns, tmp_path):
    def read(*rows):
        (tmp_path / "a.csv").write_text("\n".join([f"{name},premise,choice1,choice2,label", *rows]))
        return read_problems(tmp_path / "a.csv", columns=columns)

    borrowed, scored = read("rain,p,a,b,a", "sun,q,c,d,c"), read("rain,r,e,f,e")
    assert [p.premise for p in without_overlap(borrowed, scored)] == ["q"]


def test_mirrored_items_are_in_the_fold_of_their_original_and_are_never_scored(real_data, tmp_path):
    copa = load_dataset("copa", data_dir=real_data)
    plan = plan_with(tmp_path, "recipe.extra_data=balanced-copa", data=copa, data_dir=real_data)
    for one in plan.protocol.search_fits(Setting(system="margin", trial=0)):
        train, scored = problems_of(one, plan.data)
        train, scored = ({int(p.id) for p in part} for part in (train, scored[""]))
        assert max(scored) <= 500
        assert not train & {*scored, *(item + 1000 for item in scored)}
        assert len(train) > 490
    train, _ = problems_of(plan.protocol.final_fits(Setting(system="margin"))[0], plan.data)
    # Item 138 shares its premise with a test item, so its mirror stays out. Item 1381 is only a copy of 381.
    assert sorted(int(p.id) for p in train) == [
        *range(1, 501),
        *(i + 1000 for i in range(1, 501) if i not in (138, 381)),
    ]


def test_trials_share_an_intermediate_fit_unless_they_read_otherwise(tmp_path):
    own = toy_problems(2) + toy_problems(3, seed=1)
    other = write_xml(
        tmp_path / "other.xml", own + [replace(p, premise=f"new {p.id}") for p in toy_problems(20, seed=2)]
    )
    plan = plan_with(tmp_path / "study", f"recipe.intermediate={other}", "recipe.intermediate_size=12")
    assert plan.data.notes[-1].endswith("takes 12 of the 25 problems of other.xml; 5 that overlap toy are left out")

    def start(loss="margin", **params):
        setting = Setting(system=loss, trial=0, params=params)
        [only] = {one.start for one in plan.protocol.search_fits(setting) + plan.protocol.final_fits(setting)}
        return only

    assert start() == start(learning_rate=1e-3, margin=2, epochs=9)
    assert len({start().id, start("cross_entropy").id, start(input_format="joined").id}) == 3
    narrow = plan_with(tmp_path, f"recipe.intermediate={other}", "search.space.learning_rate=[1e-6,2e-6]")
    assert narrow.protocol.final_fits(Setting(system="margin"))[0].start.recipe.learning_rate == 1e-6
    train, scored = problems_of(start(), plan.data)
    assert ([p.premise[:3] for p in train], scored, start().recipe.epochs) == (["new"] * 12, {}, 1)


@pytest.mark.parametrize("field", ["extra_data", "intermediate"])
def test_borrowed_data_is_known_by_its_content(tmp_path, field):
    def plan(name, seed):
        return plan_with(tmp_path / "study", f"recipe.{field}={write_xml(tmp_path / name, toy_problems(9, seed=seed))}")

    first, moved, edited = plan("a.xml", 2), plan("b.xml", 2), plan("a.xml", 3)
    ids = [p.protocol.final_fits(Setting(system="margin"))[0].id for p in (first, moved, edited, toy_plan(tmp_path))]
    assert (ids[0] == ids[1], len(set(ids))) == (True, 3)
    simulate(first)
    check_continues(moved.protocol, first.folder)
    with pytest.raises(ValueError, match=f"recipe.{field} is data with checksum"):
        check_continues(edited.protocol, first.folder)


def test_the_caveat_of_a_subsample_tells_of_extra_data(tmp_path):
    other = write_xml(tmp_path / "other.xml", [replace(p, premise=f"new {p.id}") for p in toy_problems(9, seed=2)])
    data = subsample(Dataset(name="toy", train=toy_problems(40), test=toy_problems(4, seed=1)), train=10, test=None)
    plan = plan_with(tmp_path / "study", f"recipe.extra_data={other}", "subsample.train=10", data=data)
    assert plan.data.caveat == "SUBSAMPLE: 10 of 40 training problems. EXTRA DATA: other.xml adds 9."


def test_mistakes(tmp_path):
    same = write_xml(tmp_path / "same.xml", toy_problems(40))
    (graded := tmp_path / "graded.csv").write_text("premise,hypothesis,grade\na,b,5\na,c,1\n")
    for override, message in [
        ("recipe.intermediate=ecare", "recipe.intermediate: .* Did you mean e-care"),
        (f"recipe.intermediate={same}", "every problem of .* overlaps toy"),
        (f"recipe.extra_data={same}", "every problem of .* overlaps toy"),
        (
            "recipe.intermediate=joci search.space.max_length.low=16 search.space.max_length.high=32",
            "each value costs an intermediate",
        ),
        (f"recipe.extra_data={graded} losses=pointwise", "grades from 1 to 5 and toy from 0 to 1"),
        ("search.space.intermediate=[none,joci] search.trials=0", "needs a search"),
        ("search.space.input_format=[pair,hypothesis]", "hypothesis is a baseline"),
        ("recipe.input_format=close", "one of pair, joined, cloze"),
    ]:
        with pytest.raises(ValueError, match=message):
            plan_with(tmp_path, *override.split())
    with pytest.raises(ValueError, match=r"only a study fetches recipe\.intermediate"):
        fit(Recipe(intermediate="e-care"), toy_problems(2))


def test_what_becomes_of_the_fits_whose_intermediate_model_fails(tmp_path):
    other = write_xml(tmp_path / "other.xml", [replace(p, premise=f"new {p.id}") for p in toy_problems(9, seed=2)])
    plan = plan_with(tmp_path / "study", f"recipe.intermediate={other}", "losses=margin", "search.trials=0")
    with pytest.raises(StudyError, match="intermediate training was given up"):
        simulate(plan, lambda _: {"error": "given up", "device": None})
    assert analysis.load(plan.folder).fits.empty

    simulate(plan, lambda _: {"error": "diverged"})
    results = analysis.load(plan.folder)
    assert results.fits["error"].tolist() == [*["intermediate training failed: diverged"] * 2, "diverged"]
    assert not any("killing" in warning.text for warning in results.warnings)


def test_an_untrained_fit_takes_its_direction_from_no_problem_that_it_scores(tmp_path):
    problems = toy_problems(20)
    data = Dataset(name="toy", train=problems, test=problems[:5])
    plan = toy_plan(tmp_path, "recipe.epochs=0", "losses=margin", data=data)
    [fit] = plan.protocol.final_fits(Setting(system="margin"))
    assert problems_of(fit, data) == (problems[5:], {"": problems[:5]})
