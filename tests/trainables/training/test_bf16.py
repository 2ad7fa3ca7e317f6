import pytest
import torch

from tests.tiny import toy_problems
from trainables import Recipe, fit
from trainables.training.bf16 import WidenedProducts, emulated_where_needed


def test_a_product_is_summed_in_fp32_and_then_rounded():
    # In bf16, the numbers from 256 to 512 are the even ones. Summed in bf16, each 1 would be lost.
    row = torch.tensor([[256, 1, 1, 1, 1, 0.5]], dtype=torch.bfloat16)
    with WidenedProducts():
        product = row @ torch.ones_like(row).T
    assert (product.dtype, product.item()) == (torch.bfloat16, 260)


def test_a_fit_follows_torchs_own_bf16(bert, monkeypatch):
    def curve(*, native):
        monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
        recipe = Recipe(backbone=bert, precision="bf16", learning_rate=5e-3, batch_size=8, epochs=2, head="random")
        return fit(recipe, toy_problems(32)).history.curve

    assert curve(native=False) == pytest.approx(curve(native=True), rel=0.01)


@pytest.mark.parametrize(
    ("precision", "device", "native", "is_emulated"),
    [
        ("bf16", "cpu", False, True),
        ("bf16", "cpu", True, False),
        ("fp32", "cpu", False, False),
        ("bf16", "cuda", False, False),
    ],
)
def test_only_a_cpu_without_bf16_emulates_it(monkeypatch, precision, device, native, is_emulated):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: native)
    assert isinstance(emulated_where_needed(precision, torch.device(device)), WidenedProducts) == is_emulated
