"""What is done otherwise on CUDA, as nearly as a CPU can show it."""

import numpy as np
import pytest
import torch

from tests.benchmarks.synthetic import problems
from tests.tiny import FAMILIES, toy_problems
from trainables import Scorer
from trainables.scorers.speed import packing
from trainables.scorers.speed.kernels import kernels_for

CUDA = torch.device("cuda")


@pytest.mark.parametrize("family", FAMILIES)
def test_its_layout_gives_the_padded_scores_and_gradients(backbones, monkeypatch, family):
    monkeypatch.setattr(packing, "_tightest", packing._in_few_shapes)
    scorer = Scorer(backbones(family))
    pairs = [pair for problem in scorer.encode(toy_problems(13)) for pair in problem]
    table = scorer.model.get_input_embeddings().weight
    packed, padded = scorer.forward(pairs), scorer.padded(pairs)
    torch.testing.assert_close(packed, padded, atol=1e-5, rtol=0)
    torch.testing.assert_close(
        *(torch.autograd.grad(each.sum(), table) for each in (packed, padded)), atol=1e-4, rtol=1e-3
    )


def test_a_fit_has_one_width_and_few_shapes():
    lengths = [3 + len(p.premise.split()) + len(text.split()) for p in problems(500) for text in p.hypotheses]
    generator = np.random.default_rng(0)
    layouts = [packing.arrange(generator.choice(lengths, 32).tolist(), CUDA) for _ in range(100)]
    assert {(len(rows), width) for rows, width in layouts} <= {(8, 64), (12, 64)}


def test_cudnns_attention_is_off_meanwhile():
    with kernels_for(CUDA):
        assert (torch.backends.cuda.cudnn_sdp_enabled(), torch.backends.cuda.mem_efficient_sdp_enabled()) == (
            False,
            True,
        )
    assert torch.backends.cuda.cudnn_sdp_enabled()
