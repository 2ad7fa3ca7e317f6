"""Validation between epochs, training on a share of the data, and LoRA."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch

from tests.tiny import toy_problems
from trainables import Recipe, Scorer, fit
from trainables.data.splits import take_share


@pytest.mark.parametrize("family", ["bert", "deberta-v2"])
def test_scoring_between_epochs_changes_nothing_and_sees_words_that_training_lacks(backbones, family):
    recipe = Recipe(
        backbone=backbones(family), learning_rate=1e-3, weight_decay=9, epochs=3, warmup=0, precision="fp32"
    )
    train, unseen, seen = toy_problems(16), toy_problems(6, seed=1, graded=True), []  # "fair" is new
    watched = fit(recipe, train, on_epoch=lambda scorer: seen.append(np.concatenate(scorer.score(unseen))))
    torch.testing.assert_close(watched.model.state_dict(), fit(recipe, train).model.state_dict(), rtol=0, atol=0)
    # An epoch is one step, and the first has the full rate however many follow.
    after_one = np.concatenate(fit(replace(recipe, epochs=1), train).score(unseen))
    assert len(seen) == 2
    np.testing.assert_allclose(seen[0], after_one, atol=1e-6)


def test_shares_are_nested_and_keep_groups_whole(bert):
    problems = [replace(problem, group=str(at // 2)) for at, problem in enumerate(toy_problems(40))]
    parts = [set(take_share(problems, share)) for share in (0.01, 0.35, 0.5, 1)]
    assert list(map(len, parts)) == [2, 14, 20, 40]
    assert all(smaller < larger for smaller, larger in pairwise(parts))
    assert len(fit(Recipe(backbone=bert, train_share=0.5, batch_size=4, epochs=1), problems).history.curve) == 5


@pytest.mark.parametrize(
    ("family", "input_format"),
    [("bert", "pair"), ("deberta-v2", "pair"), ("modernbert", "cloze"), ("llama", "likelihood")],
)
def test_lora_makes_an_update_of_its_rank_and_leaves_a_stock_model(backbones, tmp_path, family, input_format):
    backbone = backbones(family, masked=input_format != "pair")
    recipe = Recipe(
        backbone=backbone, input_format=input_format, lora_rank=2, learning_rate=1e-2, epochs=20, head="random"
    )
    problems = toy_problems(32, short=True)
    scorer, before = fit(recipe, problems), Scorer(backbone, input_format=input_format).model.base_model.state_dict()
    after = scorer.model.base_model.state_dict()
    changed = [name for name in before if "pooler" not in name and not torch.equal(before[name], after[name])]
    assert after.keys() == before.keys()
    assert {int(torch.linalg.matrix_rank(after[name] - before[name], atol=1e-5)) for name in changed} <= {1, 2}
    assert (bool(changed), any("embed" in name for name in changed)) == (True, False)
    assert np.mean(scorer.history.curve[-2:]) < np.mean(scorer.history.curve[:2])
    scorer.save(tmp_path)
    np.testing.assert_allclose(Scorer.load(tmp_path).score(problems), scorer.score(problems), atol=1e-5)
