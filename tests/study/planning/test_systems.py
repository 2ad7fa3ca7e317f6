"""Systems that differ in any recipe field, and several test sets."""

import json
from collections import Counter
from dataclasses import replace

import pytest

import analysis
from analysis import tables
from analysis.gathering.gather import gather
from analysis.gathering.summary import to_json
from analysis.record.schema import Phase
from analysis.record.study import RECORDED
from analysis.render.page import write_report
from study.planning.checks import resolve_systems
from study.planning.identity import check_continues
from study.record.export import export_models
from study.record.protocol import Protocol
from tests.simulated import begin_study, config_of, simulate, toy_plan
from tests.tiny import LISTNET, toy_problems, write_xml
from trainables.data.catalog import load_dataset
from trainables.system import Range

THREE = "systems={plain: {}, short: {epochs: 1, loss: ranknet}, untrained: {epochs: 0}}"


def with_weights(fit):
    return {"weights": {"w": fit.id.encode()} if fit.phase is Phase.FINAL else {}}


def test_a_system_inherits_what_it_does_not_set_and_what_it_sets_is_not_searched(tmp_path):
    (file := tmp_path / "a.yaml").write_text("""
        losses: [ranknet, margin]
        recipe: {batch_size: 8}
        systems:
          plain:
          xi-0.5: {loss: margin, margin: 0.5}
          own space: {space: {learning_rate: null, epochs: [1, 2]}}
          dropped: {}
    """)
    config = config_of(str(file), ["systems.xi-0.5.epochs=7", "systems.plain.warmup=0", "systems.dropped=null"])
    plain, xi, own = config.contenders.values()
    assert [(each.name, each.loss) for each in (plain, xi, own)] == [
        ("plain", "ranknet"),
        ("xi-0.5", "margin"),
        ("own space", "ranknet"),
    ]
    assert (xi.recipe.margin, xi.recipe.epochs, xi.recipe.batch_size, plain.recipe.warmup) == (0.5, 7, 8, 0)
    assert plain.space == xi.space == {"learning_rate": Range(low=1e-5, high=2e-4, log=True)}
    assert own.space == {"epochs": [1, 2]}
    file.write_text(json.dumps(config.to_json()))
    assert config_of(str(file)) == config


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("systems.a.epoch=1", r"unknown key systems\.a\.epoch\..* Did you mean epochs"),
        ("systems.a.epochs=-1", "systems.a: epochs must be a whole number"),
        ("systems.a.epochs=x", "systems.a: epochs: Input should be a valid integer"),
        ("systems.a.loss=hinge", r"systems\.a\.loss: each must be one of"),
        ("systems.a.space.margn=[1]", "Did you mean search.space.margin"),
        ("systems.a.loss_options.heat=1", "for a loss of your own"),
        ("systems={a: {recipe: {epochs: 1}}}", r"unknown key systems\.a\.recipe\.epochs"),
        ("systems={margin: {}, ranknet: {}}", r"would inherit the loss margin; set systems\.ranknet\.loss=ranknet"),
        ("systems.a=null", r"there is no systems\.a to drop"),
        ("tests.dev.columns.premise=Story", r"tests\.dev has columns but no data"),
        ("systems=[a, b]", "systems maps each name"),
        ("systems={../a: {}}", "no slash"),
        ("systems={a: {}, A: {}}", "two of them are called a"),
        ("search.space.epochs=[0, 1]", "0 is a baseline"),
        ("search.metric=ece", "must be one of"),
        ("search.metric=calibration_loss", "must be one of"),
        ("test=[a/x.csv, b/x.csv]", "two test sets are called x"),
        ("tests.a.columns.premis=x", "Did you mean columns.premise"),
    ],
)
def test_a_mistake_is_named(override, message):
    with pytest.raises(ValueError, match=message):
        config_of(None, [override])


def test_each_system_gets_the_same_search_and_an_untrained_one_is_scored_once(tmp_path):
    state = simulate(plan := toy_plan(tmp_path, THREE), with_weights)
    export_models(state, plan.data)
    evidence = gather([tmp_path])
    [results] = evidence.studies
    assert results.trials[["system", "loss"]].to_numpy().tolist() == [["plain", "margin"], ["short", "ranknet"]] * 2
    assert results.trials["learning_rate"][2] == results.trials["learning_rate"][3]
    assert Counter(results.fits.query("phase == 'final'")["system"]) == {"plain": 2, "short": 2, "untrained": 1}
    assert list(results.models) == list(to_json(evidence)["systems"]) == ["plain", "short", "untrained"]
    assert to_json(evidence)["systems"]["untrained"]["per_seed"][0]["seed"] is None
    assert [each.interval is not None for each in evidence.verdicts("accuracy")] == [True] * 3
    assert "without training on it" in (results.models["untrained"] / "README.md").read_text()
    assert "short" in write_report(evidence, tmp_path).read_text()


def test_losses_are_the_short_form_and_a_system_can_join_them(tmp_path):
    simulate(toy_plan(tmp_path))
    with pytest.raises(ValueError, match=r"add systems\.margin\.loss=margin"):
        check_continues(toy_plan(tmp_path, "systems.long.epochs=9").protocol, tmp_path)
    same = "systems.margin={}", "systems.cross_entropy.loss=cross_entropy"
    assert begin_study(toy_plan(tmp_path, *same)).fits_left() == 0
    check_continues((larger := toy_plan(tmp_path, *same, "systems.long.epochs=9")).protocol, tmp_path)
    assert begin_study(larger).count_fits() == (12, 4, 2, 0, 0, 0)
    simulate(larger)
    for overrides, message in [
        (same, "systems has long there, but not here"),
        ((*same, "systems.long.epochs=8"), "for long, recipe.epochs is 9 there, and 8 here"),
    ]:
        with pytest.raises(ValueError, match=message):
            check_continues(toy_plan(tmp_path, *overrides).protocol, tmp_path)


def test_systems_with_one_recipe_share_its_fits_and_each_has_its_scores_and_its_model(tmp_path):
    ran = []
    plan = toy_plan(tmp_path, "systems={a: {}, b: {learning_rate: 3e-5}}", "search.trials=1")
    export_models(simulate(plan, lambda fit: ran.append(fit.id) or with_weights(fit)), plan.data)
    results = analysis.load(tmp_path)
    assert (len(ran), list(results.models), results.tested_trial("b")) == (4, ["a", "b"], 1)
    summary = analysis.summarize(results.scores)
    assert (summary["comparisons"][0]["difference"], summary["warnings"]) == (0, [])


def test_a_system_sets_the_options_of_the_users_loss(tmp_path):
    (tmp_path / "mine.py").write_text(LISTNET)
    loss, space = f"losses={tmp_path / 'mine.py'}:listnet", "search.space.listnet.heat=[1, 3]"
    config = config_of(None, [loss, space, "systems={searched: {}, hot: {loss_options: {heat: 9}}}"])
    assert [system.recipe.loss_options for system in resolve_systems(config).values()] == [{"heat": 1}, {"heat": 9}]
    assert "listnet.heat" not in config.contenders["hot"].space


def test_the_ingredients_are_the_fits_that_were_recorded_one_by_one():
    config = config_of("ingredients")
    for name in config.systems:
        results = analysis.load(RECORDED / f"dev-{name}")
        protocol = Protocol(
            config=config,
            systems=resolve_systems(config),
            checksums=results.info.data.checksums,
            revisions=results.info.revisions,
        )
        planned = {fit.id for fit in protocol.search_fits(protocol.first_setting(name))}
        assert planned == set(results.fits.query("phase == 'search'")["fit"])


def test_a_search_by_nll_takes_the_lowest(tmp_path):
    simulate(toy_plan(tmp_path, "search.metric=nll"), lambda fit: {"skill": 3 if fit.trial == 2 else 0})
    evidence = gather([tmp_path])
    trials = evidence.studies[0].trials
    assert (trials["value"].idxmin(), next(iter(evidence.studies[0].search.winners.values())).number) == (2, 2)
    assert [each.verdict for each in evidence.verdicts("nll")] != []
    assert "NLL. That is no verdict" in write_report(evidence, tmp_path).read_text()


def test_a_test_set_that_joins_reruns_only_the_finals_and_gets_its_own_verdict(tmp_path):
    simulate(plan := toy_plan(tmp_path))
    # It has the same ids, for other problems.
    other = [replace(p, id=q.id) for p, q in zip(toy_problems(20, seed=7, graded=True), plan.data.test, strict=False)]
    larger = toy_plan(tmp_path, data=replace(plan.data, other_tests={"other": other}))
    check_continues(larger.protocol, tmp_path)
    assert begin_study(larger).count_fits() == (12, 0, 4, 0, 0, 0)
    simulate(larger, lambda fit: {"skill": 9 if fit.system == "margin" else 0})

    evidence = gather([tmp_path])
    summary = to_json(evidence)
    assert (summary, summary["warnings"]) == (analysis.summarize(evidence.studies[0].scores), [])
    assert summary["tests"]["toy"] == {key: summary[key] for key in ("systems", "comparisons", "confidence")}
    assert [summary["tests"]["other"]["systems"]["margin"][key] for key in ("seeds", "problems", "pairs")] == [
        2,
        20,
        60,
    ]
    rows = tables.transfer(evidence).rows
    assert [(row["Test set"], row["System"]) for row in rows][1:3] == [("toy", "cross_entropy"), ("other", "margin")]
    assert rows[2]["Verdict"] in ("better than cross_entropy", "inconclusive")
    with pytest.raises(ValueError, match="the test set other is there, but not here"):
        check_continues(plan.protocol, tmp_path)

    # A file of that test set's scores finds its place by itself.
    theirs = evidence.studies[0].scores.query("phase == 'final' and test == 'other' and system == 'margin'")
    theirs.assign(system="theirs")[["system", "seed", "problem", "hypothesis", "grade", "score"]].to_csv(
        tmp_path / "a.csv"
    )
    joined = to_json(gather([tmp_path, tmp_path / "a.csv"]))
    assert ("theirs" in joined["systems"], "theirs" in joined["tests"]["other"]["systems"]) == (False, True)


def test_each_test_set_has_its_columns_its_name_and_its_overlap(tmp_path):
    train = write_xml(tmp_path / "train.xml", toy_problems(10))
    seen = toy_problems(1)[0]
    (tmp_path / "b.csv").write_text(
        f"Story,A,B,label\n{seen.premise},{','.join(seen.hypotheses)},{'AB'[seen.grades[1]]}"
    )
    overrides = ["tests.b.columns.premise=Story", "tests.own={}", "tests.named=sample"]
    config = config_of(None, overrides, test=[str(tmp_path / "b.csv")])
    data = load_dataset(str(train), tests=config.test_sources)
    assert {name: len(problems) for name, problems in data.tests.items()} == {"b": 1, "own": 2, "named": 80}
    assert "0 of 80 test problems of named occur in the training split, and 0 share a premise with it" in data.notes
    assert data.caveat.startswith("SAMPLE DATA")
    whole = load_dataset(str(train), tests=config_of(None, overrides[:1], test=config.test).test_sources)
    assert (len(whole.train), whole.caveat) == (10, "LEAK: 1 of 1 test problems also occur in the training split.")


def test_yaml_merges_one_system_into_another_and_a_test_named_after_a_data_set_is_that():
    systems = "systems={a: &a {epochs: 1, loss_options: }, b: {<<: *a, loss: ranknet}}"
    config = config_of(None, [systems, "tests={sample: {}, copa: {}}"], data="copa")
    assert [(s.name, s.loss, s.recipe.epochs) for s in config.contenders.values()] == [
        ("a", "margin", 1),
        ("b", "ranknet", 1),
    ]
    assert [source.data for source in config.test_sources.values()] == ["sample", None]


def test_a_system_keeps_the_model_that_another_is_about_to_replace(tmp_path):
    tuned, fixed = "systems.tuned={}", "systems.fixed.space.learning_rate=null"
    for plan in (toy_plan(tmp_path, tuned, "search.trials=1"), toy_plan(tmp_path, tuned, fixed)):
        state = simulate(plan, lambda fit: with_weights(fit) | {"skill": 0 if fit.recipe.learning_rate == 3e-5 else 9})
        export_models(state, plan.data)
    weights = {winner.system: state.protocol.final_fits(winner)[0].id for winner in state.trials.winners()}
    assert {model.name: (model / "w").read_text() for model in tmp_path.glob("models/*")} == weights
    assert len(set(weights.values())) == 2
