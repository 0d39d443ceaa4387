"""The device, the precision, and the quickest matrix product on each."""

from typing import Literal

import torch
from torch import Tensor

Precision = Literal["auto", "bfloat16", "float32"]

_CPU = torch.cpu.get_capabilities()
_HAS_ONEDNN = _CPU["architecture"] == "x86_64" and torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
# Multiply-adds below which oneDNN's 12 microseconds a call outweigh its speed.
_ONEDNN_WORK = 1_000_000


def pick_device(device: str) -> str:
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    return device


def pick_precision(precision: Precision, device: str) -> str:
    """bfloat16 only with hardware support, since its emulation is slower than float32."""
    if precision != "auto":
        return precision
    if device == "cpu":
        native = _CPU.get("avx512_bf16") or _CPU.get("amx_bf16")
    else:
        native = torch.cuda.is_available() and torch.cuda.is_bf16_supported(False)
    return "bfloat16" if native else "float32"


def product(a: Tensor, b: Tensor, bias: Tensor | None = None, out: Tensor | None = None) -> Tensor:
    """a @ b + bias for stacks of matrices, without autograd."""
    float_on_cpu = a.dtype is torch.float32 and a.is_cpu
    if float_on_cpu and _HAS_ONEDNN and a.shape[1] * a.shape[2] * b.shape[2] > _ONEDNN_WORK:
        # torch sends float32 to MKL, which reaches half of oneDNN's speed on AMD processors,
        # and has no public way to oneDNN's product of dense tensors.
        linear = torch.ops.mkldnn._linear_pointwise.default
        parts = [
            linear(a[i], b[i].T, None if bias is None else bias[i, 0], "none", [], "")
            for i in range(len(a))
        ]
        return parts[0][None] if len(parts) == 1 and out is None else torch.stack(parts, out=out)
    return torch.bmm(a, b, out=out) if bias is None else torch.baddbmm(bias, a, b, out=out)
