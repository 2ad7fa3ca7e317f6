"""bf16 on a CPU that lacks it, at nearly the speed of fp32. torch's own way is up to a hundred times slower."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from trainables.shared.hardware import has_native_bf16

PRODUCTS = {torch.ops.aten.mm, torch.ops.aten.addmm, torch.ops.aten.bmm, torch.ops.aten.baddbmm}


class WidenedProducts(TorchDispatchMode):
    """Multiplies bf16 matrices as the hardware does: it sums in fp32, and rounds the result."""

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.overloadpacket in PRODUCTS and args[0].dtype == torch.bfloat16:
            return func(*(matrix.float() for matrix in args), **kwargs or {}).bfloat16()
        return func(*args, **kwargs or {})


def emulated_where_needed(precision: str, device: torch.device) -> AbstractContextManager[Any]:
    is_lacking = device.type == "cpu" and precision == "bf16" and not has_native_bf16(device)
    return WidenedProducts() if is_lacking else nullcontext()  # type: ignore[no-untyped-call]
