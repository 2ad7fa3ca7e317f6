"""The search and the finals, with real Optuna and the real store, and drawn scores in place of training."""

from collections import Counter
from dataclasses import replace

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend

import analysis
from analysis import tables
from analysis.gathering.gather import gather
from analysis.record.schema import Phase
from study.execution.searcher import TakeTurns
from study.planning.identity import begun_precision, check_continues
from study.record.protocol import Setting
from study.record.store import Store
from tests.simulated import begin_study, simulate, store_fit, toy_plan
from tests.tiny import toy_problems


def journal(folder, loss):
    storage = optuna.storages.JournalStorage(JournalFileBackend(str(folder / "optuna.journal")))
    return optuna.load_study(study_name=loss, storage=storage).trials


def test_losses_take_turns_from_the_recipe_on_the_same_folds(tmp_path):
    plan = toy_plan(tmp_path, "search.trials=5", "losses=margin,cross_entropy,pointwise")
    trials = simulate(plan).trials.search.trials
    assert [trial.system for trial in trials] == ["margin", "cross_entropy", "pointwise"] * 5
    assert [dict(trial.params) for trial in trials[:2]] == [
        {"learning_rate": 3e-5, "margin": 0.37},
        {"learning_rate": 3e-5},
    ]
    assert all(("margin" in trial.params) == (trial.system == "margin") for trial in trials)
    scores = analysis.load(tmp_path).scores
    search, final = (scores[scores["phase"] == phase] for phase in ("search", "final"))
    assert search.groupby("problem")["fold"].nunique().eq(1).all()
    assert set(search["problem"]) == {problem.id for problem in plan.data.train}
    assert set(final["problem"]) == {problem.id for problem in plan.data.test}
    assert not set(search["seed"]) & set(final["seed"])


def test_the_winner_is_chosen_out_of_fold_whatever_the_test_split_says(tmp_path):
    def behave(fit):
        return {"skill": -9 if fit.phase is Phase.FINAL else 9 if fit.trial in (2, 5) else 0}

    simulate(toy_plan(tmp_path, "search.trials=3"), behave)
    results = analysis.load(tmp_path)
    assert list(results.trials.query("best")["trial"]) == [2, 5]
    assert Counter(results.fits.query("phase == 'final'")["trial"]) == {2: 2, 5: 2}


def test_no_seeds_leave_the_test_split_unscored(tmp_path):
    simulate(toy_plan(tmp_path, "final.seeds=0"))
    scores = analysis.load(tmp_path).scores
    assert set(scores["phase"]) == {"search"}
    assert analysis.summarize(scores)["systems"] == {}


def test_an_interrupted_trial_is_taken_up_for_its_missing_folds(tmp_path):
    plan = toy_plan(tmp_path)
    state = begin_study(plan)
    searcher = TakeTurns(state)
    begun = [searcher.suggest(name) for name in "abc"]
    store_fit(plan, state.store, state.trials.fits[2][0])
    (tmp_path / "optuna.journal").write_text("{half a line")

    ran = []
    resumed = simulate(plan, lambda fit: ran.append((fit.trial, fit.split.fold)) or {}).trials.search
    assert [dict(trial.params) for trial in resumed.trials[:3]] == [params["params"] for params in begun]
    assert (2, 0) not in ran
    assert (2, 1) in ran
    assert [(t.state.name, t.value) for t in journal(tmp_path, "margin")] == [
        ("COMPLETE", resumed.value(resumed.trials[n])) for n in (0, 2)
    ]


def test_a_study_grows_and_a_new_winner_gets_its_own_finals(tmp_path):
    simulate(toy_plan(tmp_path))
    larger = toy_plan(tmp_path, "search.trials=4", "final.seeds=3", "losses=margin,cross_entropy,ranknet")
    check_continues(larger.protocol, tmp_path)
    simulate(larger, lambda fit: {"skill": 9 if fit.recipe.loss == "margin" else -9})
    results = analysis.load(tmp_path)
    assert Counter(results.trials["loss"]) == {"margin": 4, "cross_entropy": 4, "ranknet": 4}
    assert not results.trials.duplicated(["loss", "learning_rate"]).any()
    finals = results.fits.query("phase != 'search'")
    assert Counter(zip(finals["loss"], finals["phase"], strict=True)) == {
        ("margin", "superseded"): 2,
        ("margin", "final"): 3,
        ("cross_entropy", "final"): 3,
        ("ranknet", "final"): 3,
    }
    assert analysis.summarize(results.scores)["systems"]["margin"]["accuracy"] == 1


def test_when_time_is_up_the_losses_draw_level_and_stay_so(tmp_path):
    plan = toy_plan(tmp_path, "search.trials=50", "search.minutes=1")
    state = begin_study(plan)
    searcher = TakeTurns(state)
    for name in "abc":
        searcher.suggest(name)
    state.trials.seconds = 60
    assert searcher.suggest("d")["loss"] == "cross_entropy"
    assert searcher.suggest("e") == "FINISHED"
    assert len(simulate(plan).trials.search.trials) == 4
    assert Counter(analysis.load(tmp_path).fits["phase"]) == {"search": 8, "final": 4}


def test_a_diverged_fit_ends_its_trial_and_the_study_goes_on(tmp_path):
    simulate(toy_plan(tmp_path), lambda fit: {"error": "diverged"} if fit.trial in (0, 1, 3) else {})
    results = analysis.load(tmp_path)
    assert list(results.trials["state"]) == ["failed", "failed", "complete", "failed"]
    assert list(results.fits.query("failed")["fold"]) == [0, 0, 0]
    assert list(results.fits.query("phase == 'final'")["loss"]) == ["margin", "margin"]
    assert [trial.state.name for trial in journal(tmp_path, "margin")] == ["FAIL", "COMPLETE"]
    assert ("failed", ("cross_entropy",)) in [(notice.kind, notice.systems) for notice in results.warnings]


def test_a_loss_with_nothing_to_search_is_fitted_once(tmp_path):
    simulate(toy_plan(tmp_path, "recipe.learning_rate=1e-4"))
    results = analysis.load(tmp_path)
    assert list(results.trials["state"]) == ["complete"] * 4
    assert Counter(results.fits.query("phase == 'search'")["loss"]) == {"margin": 4, "cross_entropy": 2}


@pytest.mark.parametrize(
    ("overrides", "options", "message"),
    [
        (["recipe.epochs=4"], {}, "recipe.epochs is 3 there, and 4 here"),
        (["search.folds=3"], {}, "search.folds is 2 there, and 3 here"),
        (["search.space.margin.high=2"], {}, r"search.space.margin is 0.05 to 5 \(log\) there"),
        (["losses=margin"], {}, "losses has cross_entropy there"),
        (["final.seeds=1"], {}, "final.seeds has reached 2"),
        (["search.trials=1"], {}, "search.trials has reached 2"),
        ([], {"revision": "def"}, "recipe.backbone is .*abc.* there, and .*def.* here"),
    ],
)
def test_any_other_change_is_refused_by_name(tmp_path, overrides, options, message):
    simulate(toy_plan(tmp_path))
    with pytest.raises(ValueError, match=message):
        check_continues(toy_plan(tmp_path, *overrides, **options).protocol, tmp_path)


def test_other_data_is_refused_but_workers_paths_and_tags_are_no_part_of_a_study(tmp_path):
    plan = toy_plan(tmp_path / "old")
    simulate(plan)
    moved = (tmp_path / "old").rename(tmp_path / "new")
    tagged = replace(plan.data, test=[replace(problem, tags={"a": "b"}) for problem in plan.data.test])
    same = toy_plan(moved, "workers.count=7", "recipe.backbone=/elsewhere", "data=elsewhere.xml", data=tagged)
    check_continues(same.protocol, moved)
    assert begin_study(same).fits_left() == 0
    with pytest.raises(ValueError, match="its test split has other problems"):
        check_continues(toy_plan(moved, data=replace(plan.data, test=toy_problems(5))).protocol, moved)


def test_fit_ids_ignore_an_unused_margin(tmp_path):
    def ids(loss, **params):
        protocol = toy_plan(tmp_path, f"losses={loss}").protocol
        return [fit.id for fit in protocol.final_fits(Setting(system=loss, params=params))]

    assert ids("ranknet") == ids("ranknet", margin=2.0)
    assert len({*ids("margin"), *ids("margin", margin=2.0), *ids("ranknet")}) == 6


def test_a_folder_takes_one_process_at_a_time(tmp_path):
    with Store(tmp_path).locked(), pytest.raises(ValueError, match="another process"), Store(tmp_path).locked():
        pass


def test_a_write_that_fails_leaves_the_old_file_whole(tmp_path, monkeypatch):
    store = begin_study(toy_plan(tmp_path)).store
    before = sorted(tmp_path.iterdir()), store.manifest()

    def full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="No space"):
        store.update_manifest(finished=True)
    assert (sorted(tmp_path.iterdir()), store.manifest()) == before


def test_a_searched_backbone_may_move(tmp_path):
    def plan(place, *overrides, revisions="xy"):
        plain = toy_plan(tmp_path, f"search.space.backbone=[/{place}/a, /{place}/b]", *overrides)
        by_place = dict(zip(plain.config.backbones, revisions, strict=True))
        return replace(plain, protocol=replace(plain.protocol, revisions=by_place))

    simulate(plan("old"))
    before = set(analysis.load(tmp_path).fits["fit"])
    check_continues(plan("new").protocol, tmp_path)
    assert begin_study(plan("new")).fits_left() == 0
    simulate(plan("newer", "search.trials=3"))
    evidence = gather([tmp_path])
    assert before < set(evidence.studies[0].fits["fit"])
    assert set(evidence.studies[0].trials["backbone"]) == {"/newer/a", "/newer/b"}
    assert all("backbone " in row["Best settings"] for row in tables.results(evidence).rows)
    with pytest.raises(ValueError, match="backbone is revision x or revision y there, and revision x or revision z"):
        check_continues(plan("newer", "search.trials=3", revisions="xz").protocol, tmp_path)


def test_finals_from_before_a_search_count_as_those_of_the_trial_with_their_recipe(tmp_path):
    simulate(toy_plan(tmp_path, "search.trials=0"))
    simulate(toy_plan(tmp_path), lambda fit: {"skill": 9 if fit.trial < 2 else 0})
    results = analysis.load(tmp_path)
    assert Counter(results.fits["phase"]) == {"search": 8, "final": 4}
    assert [results.tested_trial(loss) for loss in ("margin", "cross_entropy")] == [0, 1]


def test_a_loss_that_joins_may_bring_a_range_for_its_own_setting(tmp_path):
    simulate(toy_plan(tmp_path, "losses=cross_entropy"))
    larger = toy_plan(tmp_path, "losses=cross_entropy,margin", "search.space.margin=[1, 2]")
    check_continues(larger.protocol, tmp_path)
    assert {trial.params["margin"] for trial in simulate(larger).trials.search.of("margin").trials} == {1, 2}


@pytest.mark.parametrize(("asked", "expected"), [("auto", "fp32"), ("fp32", "auto")])
def test_only_fits_that_left_the_precision_open_settle_it(tmp_path, asked, expected):
    assert begun_precision(tmp_path) == "auto"
    simulate(toy_plan(tmp_path, f"recipe.precision={asked}"))  # whose fits say that they ran in fp32
    assert begun_precision(tmp_path) == expected
