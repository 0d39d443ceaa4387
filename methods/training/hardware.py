"""The device, the precision, their arithmetic, and the quickest matrix product on each."""

import ctypes
import platform
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Literal

import torch
from torch import Tensor

Precision = Literal["auto", "bfloat16", "float32"]

_CPU = torch.cpu.get_capabilities()
_CPU_BFLOAT16 = bool(_CPU.get("avx512_bf16") or _CPU.get("amx_bf16"))
_HAS_ONEDNN = _CPU["architecture"] == "x86_64" and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
# Multiply-adds below which oneDNN's 12 microseconds a call outweigh its speed.
_ONEDNN_WORK = 1_000_000
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_MXFAST, _DEFAULT_MXFAST = 1, 128  # From mallopt(3).


def pick_device(device: str) -> str:
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    return device


def pick_precision(precision: Precision, device: str) -> str:
    """bfloat16 only with hardware support, since its emulation is slower than float32."""
    if precision != "auto":
        return precision
    if device == "cpu":
        native = _CPU_BFLOAT16
    else:
        native = torch.cuda.is_available() and torch.cuda.is_bf16_supported(False)
    return "bfloat16" if native else "float32"


def exact_cudnn() -> AbstractContextManager[None]:
    """By default a GPU's convolutions vary between runs, and round float32 to ten bits."""
    return torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)


@contextmanager
def flushed_denormals() -> Iterator[None]:
    """Decayed weights and Adam's moments become denormal, which slows arithmetic many times."""
    were_flushed = bool(torch.tensor(1e-38) * 1e-2 == 0)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(were_flushed)


@contextmanager
def no_fast_bins() -> Iterator[None]:
    """oneDNN frees many small blocks in each product, which glibc would bin and then merge."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MXFAST, 0)
    try:
        yield
    finally:
        if _GLIBC:
            _GLIBC.mallopt(_M_MXFAST, _DEFAULT_MXFAST)


def product(
    a: Tensor, b: Tensor, bias: Tensor | None = None, relu: bool = False, out: Tensor | None = None
) -> Tensor:
    """a @ b + bias, rectified if asked, for matrices or stacks of them. Without autograd."""
    stacked = a.ndim == 3
    if a.is_cpu and _HAS_ONEDNN:
        # torch sends float32 to MKL, which reaches half of oneDNN's speed on AMD processors.
        # bfloat16 goes to oneDNN anyway, but with the bias and ReLU as passes of their own.
        if a.dtype is torch.float32:
            gains = a.shape[-2] * a.shape[-1] * b.shape[-1] > _ONEDNN_WORK
        else:
            gains = bias is not None and not stacked and _CPU_BFLOAT16
        if gains and stacked:
            parts = [_onednn(a[i], b[i], b_i, relu) for i, b_i in enumerate(_each(bias, len(a)))]
            return torch.stack(parts, out=out)
        if gains:
            result = _onednn(a, b, bias, relu)
            return result if out is None else out.copy_(result)
    if bias is None:
        result = (torch.bmm if stacked else torch.mm)(a, b, out=out)
    else:
        result = (torch.baddbmm if stacked else torch.addmm)(bias, a, b, out=out)
    return result.relu_() if relu else result


def _each(bias: Tensor | None, count: int) -> Sequence[Tensor | None]:
    return [None] * count if bias is None else bias[:, 0].unbind()


def _onednn(a: Tensor, b: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    """torch has no public way to oneDNN's fused product of dense tensors."""
    linear = torch.ops.mkldnn._linear_pointwise.default
    result: Tensor = linear(a, b.T, bias, "relu" if relu else "none", [], "")
    return result
