"""Which device and precision this process trains with, and whether its GPU works."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from trainables.shared.errors import InputError

# How CUDA and its libraries word a lack of memory, when it is not torch's allocator that meets it.
# The last is what cuBLAS says when it finds no room to start.
OUT_OF_MEMORY = ("out of memory", "ALLOC_FAILED", "CUBLAS_STATUS_NOT_INITIALIZED")


def choose_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def choose_precision(precision: str, device: torch.device) -> str:
    """Resolves `auto`, which is bf16 only where that is native: emulated, it is slower than fp32."""
    if precision != "auto":
        return precision
    return "bf16" if has_native_bf16(device) else "fp32"


def has_native_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.cpu._is_avx512_bf16_supported()


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        with _explaining_gpu_faults():
            return torch.cuda.get_device_name(device)
    return f"CPU ({torch.backends.cpu.get_cpu_capability()})"


def send(tensor: Tensor, device: torch.device) -> Tensor:
    """Copies a CPU tensor to the device. A plain copy would wait for all that a GPU has been given to do."""
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def check_gpu() -> None:
    """Computes on the GPU. torch counts GPUs that it cannot use, and a fit would then train on the CPU."""
    with _explaining_gpu_faults():
        ones = torch.ones(8, 8, device="cuda")
        (ones @ ones).sum().item()


def is_out_of_memory(error: Exception) -> bool:
    """Whether the error says that the GPU's memory is full."""
    if isinstance(error, torch.OutOfMemoryError):
        return True
    return isinstance(error, RuntimeError) and any(words in str(error) for words in OUT_OF_MEMORY)


@contextmanager
def _explaining_gpu_faults() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, AssertionError) as error:  # a torch without CUDA asserts
        if is_out_of_memory(error):
            raise
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"torch {torch.__version__} cannot use the GPU: {reason}\n"
            f"{_gpu_remedy(reason)}. To train on the CPU instead, add workers.gpus=0."
        ) from error


def _gpu_remedy(reason: str) -> str:
    if torch.version.cuda is None:
        return "This is torch's CPU build, so install one with CUDA, which needs an NVIDIA driver"
    if "busy" in reason:
        return "If the GPU admits one process at a time, add workers.gpus=1"
    return (
        f"This torch is built for CUDA {torch.version.cuda}, and CUDA 13 needs NVIDIA's driver 580 or later and a GPU "
        "newer than the V100. See that `nvidia-smi` shows the GPU, in any container too, and then update the driver, "
        "or install a torch built for an older CUDA"
    )
