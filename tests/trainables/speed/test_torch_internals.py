"""What we assume of torch's private parts, so that an upgrade which changes one fails here, by name."""

import pytest
import torch

from trainables.speed.kernels import by_onednn


def test_torch_knows_whether_bf16_is_native():
    assert torch.cpu._is_avx512_bf16_supported() == torch.cpu.get_capabilities().get("avx512_bf16", False)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs a torch with oneDNN")
def test_onednn_multiplies_by_the_weight_transposed_whatever_the_strides():
    x, weight = torch.tensor([[1.0, 2.0], [3.0, 4.0]]), torch.tensor([[1.0, 0.0], [1.0, 1.0]])
    assert by_onednn(x, weight).tolist() == [[1, 3], [3, 7]]
    assert by_onednn(x.T, weight.T).tolist() == [[4, 3], [6, 4]]
