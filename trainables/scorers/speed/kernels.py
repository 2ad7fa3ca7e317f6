"""The kernels for each device: on a CPU, quicker ways to do three operations. The model's own code runs unchanged."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode

# torch multiplies with MKL, which is slow on AMD's cores. Without AVX-512, oneDNN is slower still.
USES_ONEDNN = (
    "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")
    and torch.backends.cpu.get_cpu_capability() != "AVX2"
    and torch.backends.mkldnn.is_available()
)
WIDEST_PLAIN = 512  # tokens; only the fused attention does without a square of them in memory


def onednn_product(x: Tensor, weight: Tensor) -> Tensor:
    """x times the weight transposed."""
    product: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, None, "none", [], "")
    return product


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        context.save_for_backward(x, weight)
        output = onednn_product(x, weight)
        return output if bias is None else output.add_(bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, Tensor | None]:
        x, weight = context.saved_tensors
        of_weight = onednn_product(gradient.T, x.T) if context.needs_input_grad[1] else None
        of_bias = gradient.sum(dim=0) if context.needs_input_grad[2] else None
        return onednn_product(gradient, weight.T), of_weight, of_bias


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if USES_ONEDNN and input.ndim > 1 and input.dtype == torch.float32 and not torch.is_autocast_enabled("cpu"):
        # It is reshaped out here, since a model may not change in place a view that was made within the function.
        rows: Tensor = _Linear.apply(input.flatten(end_dim=-2), weight, bias)  # type: ignore[no-untyped-call]
        return rows.view(*input.shape[:-1], len(weight))
    return functional.linear(input, weight, bias)


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """Dropout that decides by 16 random bits, where torch draws 64."""
    if not training or not 0 < p < 1:
        return functional.dropout(input, p, training)
    long_draws = torch.empty(math.ceil(input.numel() / 4), dtype=torch.int64).random_(-(2**63), None)
    draws = long_draws.view(torch.int16)[: input.numel()].view(input.shape)
    lowest_kept = min(round(p * 2**16), 2**16 - 1) - 2**15
    kept = draws >= lowest_kept
    return input * kept.to(input.dtype).div_(1 - p)


def attention(query: Tensor, key: Tensor, value: Tensor, **options: Any) -> Tensor:
    """Attention in plain products. On a CPU, torch's fused kernel has no dropout, and in bf16 it is twice as slow."""
    mask = options.get("attn_mask")
    is_plain = not options.get("is_causal") and query.shape == key.shape
    is_quicker = options.get("dropout_p") or (query.dtype == torch.bfloat16 and query.shape[-2] <= WIDEST_PLAIN)
    if not (is_plain and is_quicker):
        return functional.scaled_dot_product_attention(query, key, value, **options)
    logits = (query @ key.mT).float().mul_(options.get("scale") or query.shape[-1] ** -0.5)
    if mask is not None:
        logits += torch.where(mask, 0, torch.finfo().min) if mask.dtype == torch.bool else mask
    return dropout(logits.softmax(dim=-1).to(value.dtype), options.get("dropout_p", 0)) @ value


class CpuKernels(TorchFunctionMode):
    QUICKER: dict[Callable[..., Any], Callable[..., Tensor]] = {  # noqa: RUF012
        functional.linear: linear,
        functional.dropout: dropout,
        functional.scaled_dot_product_attention: attention,
    }

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return self.QUICKER.get(func, func)(*args, **kwargs or {})


def kernels_for(device: torch.device) -> AbstractContextManager[object]:
    if device.type == "cpu":
        return CpuKernels()
    # Not cuDNN's attention, which torch prefers on an H100: it plans anew for every shape, and has given NaN gradients.
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])
