"""What we assume of torch's private parts, so that an upgrade which changes one fails here, by name."""

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from trainables.scorers.speed.kernels import onednn_product
from trainables.training.bf16 import PRODUCTS


def test_torch_knows_whether_bf16_is_native():
    assert torch.cpu._is_avx512_bf16_supported() == torch.cpu.get_capabilities().get("avx512_bf16", False)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs a torch with oneDNN")
def test_onednn_multiplies_by_the_weight_transposed_whatever_the_strides():
    x, weight = torch.tensor([[1.0, 2.0], [3.0, 4.0]]), torch.tensor([[1.0, 0.0], [1.0, 1.0]])
    assert onednn_product(x, weight).tolist() == [[1, 3], [3, 7]]
    assert onednn_product(x.T, weight.T).tolist() == [[4, 3], [6, 4]]


def test_a_dispatch_mode_sees_the_products_of_autocast_and_of_its_gradients():
    seen = []

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            if func.overloadpacket in PRODUCTS:
                seen.append(args[0].dtype)
            return func(*args, **kwargs or {})

    with Watching():
        with torch.autocast("cpu", torch.bfloat16):
            output = torch.nn.Linear(4, 4)(torch.ones(2, 3, 4, requires_grad=True))
        output.sum().backward()
    assert seen == [torch.bfloat16] * 3
