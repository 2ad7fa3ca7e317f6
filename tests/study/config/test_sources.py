import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from study.config.keys import flatten, unflatten
from study.config.sources import PRESETS
from study.config.space import distributions, first_point
from tests.simulated import config_of
from trainables.system import Range


def test_the_paper_preset_has_the_published_settings():
    config = config_of("paper")
    recipe = config.recipe
    assert (recipe.margin, recipe.learning_rate, recipe.batch_size, recipe.weight_decay) == (0.37, 3e-5, 40, 0.02)
    assert (config.losses, config.search.trials, config.final.seeds) == (["margin", "cross_entropy"], 0, 10)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_presets_first_trial_is_its_recipe_and_its_saved_config_loads_back(preset, tmp_path):
    config = config_of(preset)
    assert first_point(config.recipe, config.search.space) == {
        name: getattr(config.recipe, name) for name in config.search.space
    }
    (tmp_path / "saved.json").write_text(json.dumps(config.to_json()))
    assert config_of(str(tmp_path / "saved.json")) == config


def test_overrides_take_their_fields_types():
    config = config_of("quick", ["recipe.epochs=2", "recipe.backbone=007", "losses=[ranknet, margin]", "test=a: #b"])
    assert (config.recipe.epochs, config.recipe.backbone, config.test) == (2, "007", "a: #b")
    assert config.losses == ["ranknet", "margin"]
    assert config_of("quick", ["recipe.loss=pointwise"]).losses == ["pointwise"]


def test_setting_a_searched_field_fixes_it():
    assert list(config_of("quick", ["recipe.learning_rate=2e-5"]).search.space) == ["margin"]
    assert list(config_of("quick", ["search.space.margin=null"]).search.space) == ["learning_rate"]
    space = config_of("quick", ["recipe.margin=1", "search.space.margin.high=2"]).search.space
    assert space["margin"] == Range(low=0.1, high=2, log=True)


def test_a_range_given_whole_has_its_own_scale():
    assert config_of("quick", ["search.space.margin={low: 1, high: 2}"]).search.space["margin"] == Range(low=1, high=2)


def test_any_field_can_be_searched():
    overrides = [
        "search.space.epochs={low: 4, high: 6}",
        "search.space.margin=[0.1, 1]",
        "search.space.backbone=[a, b]",
    ]
    config = config_of("paper", [*overrides, "search.trials=1"])
    point = first_point(config.recipe, config.search.space)
    assert point == {"learning_rate": 3e-5, "epochs": 4, "margin": 0.1, "backbone": "a"}
    assert type(distributions(config.search.space)["epochs"]).__name__ == "IntDistribution"
    assert config.backbones == ["a", "b"]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("search.trails=3", "unknown key search.trails. Did you mean search.trials?"),
        ("epochs=3", "Did you mean recipe.epochs?"),
        ("recipe.lerning_rate=1", "Did you mean recipe.learning_rate?"),
        ("recipe.lr=1", "Did you mean recipe.learning_rate?"),
        ("search.space.margn=[1]", "Did you mean search.space.margin?"),
        ("recipe.early_stopping=3", "unknown key recipe.early_stopping. docs/configuration.md lists the keys."),
        ("search.space.lr=[1]", "Did you mean search.space.learning_rate?"),
        ("recipe.batch=8", "Did you mean recipe.batch_size?"),
        ("recipe.warmup_ratio=0", "Did you mean recipe.warmup?"),
        ("recipe.log=1", "unknown key recipe.log. docs/configuration.md lists the keys."),
        ("search=3", "search is a section"),
        ("search.trials", "not of the form KEY=VALUE"),
        ("search.folds=0", "search.folds: Input should be greater than or equal to 1"),
        ("search.metric=f1", "search.metric: it must be one of pair_accuracy, accuracy, scaled_nll"),
        ("columns.labels=2-based", "columns.labels must be one of 0-based, 1-based, letters, text"),
        ("columns.premis=a", "Did you mean columns.premise?"),
        ("search.space.listnet.heat=[1]", "search.space.listnet.heat is no recipe field, and belongs to none"),
        ("search.space.margn.low=1", "Did you mean search.space.margin.low?"),
        ("losses=[a.py:f, b.py:f]", "two of them are called f"),
        ("final.seeds=true", "final.seeds: Input should be a valid integer"),
        ("recipe.epochs=1.5", "recipe.epochs: Input should be a valid integer"),
        ("recipe.margin=-1", "recipe.margin must be a positive number, not -1.0"),
        ("losses=[margin, hinge]", "not 'hinge'"),
        ("losses=[margin", "losses is not valid YAML"),
        ("search.space.margin={low: 2, high: 1}", "margin: low must be below high"),
        ("search.space.margin=[0, 1]", "margin must be a positive number"),
        ("search.space.epochs={low: 1}", "epochs: high: Field required"),
        ("search.space.epochs=3", "give choices as [a, b]"),
        ("search.space.loss=[margin]", "list them as losses="),
    ],
)
def test_a_mistake_names_its_key(override, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        config_of("quick", [override])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "a.yaml").write_text("# café\nrecipe:\n  learning_rate: 2e-5\nsearch:\n", encoding, newline="\r\n")
    assert config_of(str(tmp_path / "a.yaml")).recipe.learning_rate == 2e-5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("final:\n  seed: 3", "Did you mean final.seeds"),
        ("data: a\ndata: b", "data is given twice"),
        ("- a", "keys"),
        pytest.param("a: " + "[" * 100_000, "nested more than 20 deep", id="deep"),
        pytest.param(
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "more than 10,000 values",
            id="aliases",
        ),
        ("", "keys"),
    ],
)
def test_a_mistake_in_a_file_names_the_file(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(ValueError, match=rf"a\.yaml.*{message}"):
        config_of(str(tmp_path / "a.yaml"))


VALUES = {
    "recipe.epochs": st.integers(1, 99),
    "recipe.learning_rate": st.floats(1e-9, 1),
    "recipe.optimizer": st.sampled_from(["adamw", "bert_adam"]),
    "search.folds": st.integers(1, 99),
    "final.seeds": st.integers(1, 99),
}
LAYERS = st.fixed_dictionaries({}, optional=VALUES)


@given(in_file=LAYERS, overridden=LAYERS)
def test_the_last_source_to_set_a_key_wins_and_fixes_it(tmp_path_factory, in_file, overridden):
    file = tmp_path_factory.getbasetemp() / "layer.yaml"
    file.write_text(json.dumps(unflatten(in_file)))
    config = config_of(str(file), [f"{key}={value}" for key, value in overridden.items()])
    found, defaults = (dict(flatten(each.to_json())) for each in (config, config_of(None)))
    expected = defaults | in_file | overridden
    assert {key: found[key] for key in VALUES} == {key: expected[key] for key in VALUES}
    assert ("learning_rate" in config.search.space) == ("recipe.learning_rate" not in in_file | overridden)
