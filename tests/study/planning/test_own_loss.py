import json
import sys

import pytest
import torch

import analysis
from analysis import tables
from analysis.gathering.gather import gather
from study.planning.identity import check_continues
from study.record.protocol import Setting
from tests.simulated import begin_study, config_of, simulate, toy_plan
from tests.tiny import LISTNET
from trainables import Recipe
from trainables.training.objective import choose_loss

SETTINGS = "losses=[margin, mine.py:listnet]", "search.space.listnet.heat={low: 0.5, high: 8, log: true}"


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(LISTNET)
    return tmp_path / "mine.py"


def own_plan(folder, *overrides):
    return toy_plan(folder, *SETTINGS, *overrides)


def test_it_is_the_mean_over_problems_and_sees_no_padding():
    loss = choose_loss(Recipe(loss="mine.py:listnet"), lowest=0, highest=1)
    grades = torch.tensor([[1, 0, torch.nan], [2, 1, 0]])
    # Equal scores cost the log of their number, whatever the grades.
    assert loss(torch.zeros(2, 3, requires_grad=True), grades).item() == pytest.approx(torch.tensor(6).log() / 2)


def test_its_options_are_searched_from_their_defaults_and_for_it_alone(tmp_path):
    plan = own_plan(tmp_path / "study", "search.space.listnet.kind=[7, soft, true]")
    simulate(plan)
    results = analysis.load(plan.folder)
    first, second = results.trials[results.trials["loss"] == "listnet"]["params"]
    assert first == {"learning_rate": 3e-5, "listnet.heat": 2, "listnet.kind": "soft"}
    assert results.fits.query("trial == 3")["recipe"].iloc[0]["loss_options"]["heat"] == second["listnet.heat"] != 2
    assert results.trials.query("loss == 'margin'")["listnet.heat"].isna().all()
    assert "listnet.heat" in tables.results(gather([plan.folder])).rows[1]["Best settings"]
    (tmp_path / "saved.json").write_text(json.dumps(results.manifest["config"]))
    assert config_of("saved.json") == plan.config


def test_an_edit_changes_its_fits_ids_and_a_move_does_not(tmp_path, file):
    def ids(plan):
        return [plan.protocol.final_fits(Setting(system=loss))[0].id for loss in ("margin", "listnet")]

    simulate(toy_plan(tmp_path / "study", "losses=margin"))
    check_continues((plan := own_plan(tmp_path / "study")).protocol, plan.folder)
    begin_study(plan)
    file.write_text(LISTNET.replace("/ heat", "* heat"))
    edited = own_plan(plan.folder)
    assert [a == b for a, b in zip(ids(plan), ids(edited), strict=True)] == [True, False]
    check_continues(edited.protocol, plan.folder)  # none of its fits has run yet

    simulate(edited)
    file.rename("moved.py")
    assert ids(own_plan(plan.folder, "losses=[margin, moved.py:listnet]")) == ids(edited)
    with pytest.raises(ValueError, match=r"the loss listnet has been edited since listnet was trained"):
        check_continues(plan.protocol, plan.folder)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def other(): pass", "no function called listnet"),
        ("def listnet(:", "SyntaxError"),
        ("def listnet(scores, grades): pass", "unexpected keyword argument 'heat'"),
        ("def listnet(scores, grades, heat):\n    return torch.sum(scores)", "fails in line 2: NameError"),
        ("def listnet(scores, grades, heat):\n    return scores", "must return one number"),
        ("def listnet(scores, grades, heat):\n    return scores.sqrt().sum()", "not finite"),
        ("def listnet(scores, grades, heat):\n    import helper", "imports your own helper"),
        ("def listnet(scores, grades, heat):\n    raise SystemExit(0)", "fails in line 2: SystemExit"),
        ("import sys\nsys.exit()", "fails in line 2: SystemExit"),
        (None, "cannot read mine.py"),
    ],
)
def test_a_mistake_in_it_shows_before_any_fit(tmp_path, file, source, message, monkeypatch):
    (tmp_path / "helper.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    file.write_text(source) if source else file.unlink()
    with pytest.raises(ValueError, match=message):
        own_plan(tmp_path / "study")


@pytest.mark.parametrize("helper", ["beside.py", "beside/__init__.py", "beside/part.py"])
@pytest.mark.parametrize("is_importable", [True, False])
def test_a_helper_beside_it_is_refused_from_any_folder(tmp_path, monkeypatch, helper, is_importable):
    (tmp_path / "code" / helper).parent.mkdir(parents=True)
    (tmp_path / "code" / helper).touch()
    (tmp_path / "code" / "mine.py").write_text(f"import beside  # in {tmp_path}\n{LISTNET}")
    if is_importable:  # as for a script in that folder
        monkeypatch.syspath_prepend(tmp_path / "code")
    with pytest.raises(ValueError, match=r"beside.*only one file is shipped and tracked"):
        toy_plan(tmp_path / "study", "losses=code/mine.py:listnet")
    sys.modules.pop("beside", None)


def test_it_may_import_installed_packages_and_ours(tmp_path, file):
    file.write_text(f"import math, numpy, torch.nn, typing_extensions, trainables.losses.builtin\n{LISTNET}")
    assert list(own_plan(tmp_path / "study").protocol.systems) == ["margin", "listnet"]
