"""Getting the most from the processor or GPU that training runs on."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

import torch
from torch import Tensor, nn

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def half_precision() -> torch.dtype | None:
    """The narrow type that this hardware computes faster than float32, if there is one."""
    if device().type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else None


def sent(values: Tensor) -> Tensor:
    """To the device. A plain copy would first wait until a GPU had finished all its work."""
    return values.to(device(), non_blocking=True)


def mixed_precision() -> torch.autocast:
    return torch.autocast(device().type, half_precision(), enabled=half_precision() is not None)


def keep_freed_memory() -> None:
    """glibc gives large tensors back after every step, and faulting them in again halves the speed."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)
        libc.mallopt(_M_MMAP_MAX, 0)


@contextmanager
def training_on_device(network: nn.Module) -> Iterator[None]:
    """Move a network to the device for a while, and steer it round the processor's slow kernels."""
    # oneDNN has only reference code for the bfloat16 gradients of strided or wide depthwise convolutions.
    slow = [
        layer
        for layer in network.modules()
        if device().type == "cpu" and type(layer) is nn.Conv2d and layer.groups > 1
        and (layer.stride[0] > 1 or (layer.kernel_size[0] > 3 and layer.weight.requires_grad))
    ]  # fmt: skip
    for layer in slow:
        vars(layer)["forward"] = partial(_in_float32, layer)
    network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload]
    try:
        yield
    finally:
        network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
        for layer in slow:
            del vars(layer)["forward"]


def _in_float32(layer: nn.Conv2d, features: Tensor) -> Tensor:
    with torch.autocast("cpu", enabled=False):
        return nn.Conv2d.forward(layer, features.float()).to(features.dtype)
