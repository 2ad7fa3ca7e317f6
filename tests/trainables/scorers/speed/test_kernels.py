import pytest
import torch
from torch.nn import functional

from trainables.scorers.speed import kernels


@pytest.mark.parametrize("p", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_in_every_position_and_keeps_the_mean(p):
    torch.manual_seed(0)
    dropped = kernels.dropout(torch.ones(100_001, 4), p)
    assert (dropped == 0).float().mean(dim=0).tolist() == pytest.approx([p] * 4, abs=0.005)
    assert dropped.unique().tolist() == pytest.approx([0, 1 / (1 - p)])
    assert torch.corrcoef(dropped.T).triu(1).abs().max() < 0.015
    assert kernels.dropout(torch.ones(3), p, training=False).tolist() == [1, 1, 1]


@pytest.mark.parametrize("kind", ["none", "boolean", "additive"])
def test_attention_is_torchs_when_nothing_is_dropped(kind):
    torch.manual_seed(0)
    query, key, value = torch.randn(3, 2, 2, 5, 8)
    allowed = (torch.rand(2, 1, 5, 5) < 0.5) | torch.eye(5, dtype=torch.bool)
    mask = {"none": None, "boolean": allowed, "additive": torch.where(allowed, 0, -torch.inf)}[kind]
    ours = kernels.attention(query, key, value, attn_mask=mask, dropout_p=1e-9, scale=0.3)
    torch.testing.assert_close(ours, functional.scaled_dot_product_attention(query, key, value, mask, scale=0.3))
    in_bf16 = kernels.attention(query.bfloat16(), key.bfloat16(), value.bfloat16(), attn_mask=mask, scale=0.3)
    torch.testing.assert_close(in_bf16.float(), ours, atol=0.03, rtol=0)
