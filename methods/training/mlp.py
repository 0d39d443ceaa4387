"""A fully connected network that trains at close to the speed of its matrix products.

At these sizes a step of an `nn.Sequential` is spent on bookkeeping. Here all weights are one
float32 vector, which is cast once a step and updated by one optimiser call, and the whole network
is one node of the autograd graph.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from targbench.methods.training.hardware import product

Activation = Literal["relu", "leaky", "leaky0.2", "tanh", "sigmoid"] | None
Init = Literal["torch", "xavier", "glorot"]
"""torch: as `nn.Linear`. xavier: its biases with Xavier-uniform weights. glorot: as Keras."""

# With fewer weights than this, casts and oneDNN's overhead cost more than bfloat16 saves.
_SMALL = 8192


class _Function(NamedTuple):
    apply: Callable[[Tensor], Tensor]
    """In place."""
    backward: Callable[[Tensor, Tensor], Tensor]
    """From the output's gradient and the output."""


def _leaky(slope: float) -> _Function:
    backward = torch.ops.aten.leaky_relu_backward.default
    return _Function(lambda x: F.leaky_relu_(x, slope), lambda g, y: backward(g, y, slope, True))


_ACTIVATIONS: dict[Activation, _Function] = {
    None: _Function(lambda x: x, lambda g, y: g),
    "relu": _Function(torch.relu_, lambda g, y: torch.ops.aten.threshold_backward.default(g, y, 0)),
    "leaky": _leaky(0.01),
    "leaky0.2": _leaky(0.2),
    "tanh": _Function(torch.tanh_, lambda g, y: torch.ops.aten.tanh_backward.default(g, y)),
    "sigmoid": _Function(
        torch.sigmoid_, lambda g, y: torch.ops.aten.sigmoid_backward.default(g, y)
    ),
}


class _Layer(NamedTuple):
    weight: Tensor
    """(models, inputs, outputs)"""
    bias: Tensor | None
    """(models, 1, outputs)"""


class MLP(nn.Module):
    """Linear layers of the given widths, with `activation` between them.

    A sequence of activations names one for each layer, the last included. With `models`, that many
    networks run as one batched product: the input is (rows, inputs) or (models, rows, inputs), and
    the output (models, rows, outputs). Products take `dtype` in training mode and float32 in
    evaluation mode; inputs, outputs and weights are always float32.
    """

    def __init__(
        self,
        *widths: int,
        activation: Activation | Sequence[Activation] = "relu",
        bias: bool = True,
        init: Init = "torch",
        models: int | None = None,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        super().__init__()
        self.shapes = list(pairwise(widths))
        if activation is None or isinstance(activation, str):
            activation = [activation] * (len(self.shapes) - 1) + [None]
        self.activations = tuple(activation)
        assert len(self.activations) == len(self.shapes)
        self.has_bias, self.models = bias, models
        size = sum((fan_in + bias) * fan_out for fan_in, fan_out in self.shapes)
        self.product_dtype = dtype if size >= _SMALL else torch.float32
        self.flat = nn.Parameter(torch.zeros((models or 1) * size))
        self._scratch: _Scratch | None = None
        for (fan_in, fan_out), layer in zip(self.shapes, self.layers(self.flat.data), strict=True):
            bound = fan_in**-0.5 if init == "torch" else math.sqrt(6 / (fan_in + fan_out))
            layer.weight.uniform_(-bound, bound)
            if layer.bias is not None and init != "glorot":
                layer.bias.uniform_(-(fan_in**-0.5), fan_in**-0.5)

    def layers(self, flat: Tensor | None = None) -> list[_Layer]:
        """Views of the weights (or of a vector laid out like them), layer by layer."""
        n = self.models or 1
        sizes = [n * s for i, o in self.shapes for s in (i * o, o * self.has_bias)]
        parts = (self.flat if flat is None else flat).split_with_sizes(sizes)
        return [
            _Layer(w.view(n, *shape), b.view(n, 1, -1) if self.has_bias else None)
            for shape, w, b in zip(self.shapes, parts[::2], parts[1::2], strict=True)
        ]

    def first_layer_penalty(self) -> Tensor:
        """The sum of the first layer's squared weights."""
        weights = self.flat[: (self.models or 1) * math.prod(self.shapes[0])]
        return weights.dot(weights)

    def take(self, source: "MLP", model: int) -> None:
        """Give each of this network's models the weights of one model of `source`."""
        ours, theirs = self.layers(self.flat.data), source.layers(source.flat.data)
        for mine, other in zip(ours, theirs, strict=True):
            mine.weight.copy_(other.weight[model])
            if mine.bias is not None and other.bias is not None:
                mine.bias.copy_(other.bias[model])

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return self.exact(x)
        output: Tensor = _Chain.apply(x, self.flat, self)  # type: ignore[no-untyped-call]
        return output

    def exact(self, x: Tensor) -> Tensor:
        """In float32 through ordinary autograd, so that it can be differentiated twice."""
        x = x.expand(self.models or 1, -1, -1)
        multiply = _differentiable_product if torch.is_grad_enabled() else product
        for layer, activation in zip(self.layers(), self.activations, strict=True):
            x = _ACTIVATIONS[activation].apply(multiply(x, layer.weight, layer.bias))
        return x if self.models else x[0]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_scratch": None}  # Copies would no longer be views of each other.


def _differentiable_product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return x @ weight if bias is None else torch.baddbmm(bias, x, weight)


class _Scratch:
    """The weights and their gradients in the products' precision."""

    def __init__(self, net: MLP) -> None:
        self.weights = torch.empty_like(net.flat, dtype=net.product_dtype)
        self.gradients = torch.empty_like(self.weights)
        self.layers = net.layers(self.weights)
        self.transposed = [layer.weight.mT for layer in self.layers]
        self.layer_gradients = net.layers(self.gradients)
        self.functions = [_ACTIVATIONS[name] for name in net.activations]


class _Chain(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, flat: Tensor, net: MLP) -> Tensor:
        scratch = net._scratch = net._scratch or _Scratch(net)
        scratch.weights.copy_(flat)
        values = [x.to(net.product_dtype).expand(net.models or 1, -1, -1)]
        for layer, function in zip(scratch.layers, scratch.functions, strict=True):
            values.append(function.apply(product(values[-1], layer.weight, layer.bias)))
        ctx.scratch, ctx.values, ctx.input_shape = scratch, values, x.shape
        return (values[-1] if net.models else values[-1][0]).to(torch.float32, copy=True)

    @staticmethod
    def backward(ctx: Any, *outputs: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        assert not torch.is_grad_enabled(), "second derivatives need MLP.exact"
        scratch, values = ctx.scratch, ctx.values
        for_input, for_weights, _ = ctx.needs_input_grad
        gradient = outputs[0].to(scratch.weights.dtype).contiguous().view_as(values[-1])
        for i in reversed(range(len(scratch.layers))):
            gradient = scratch.functions[i].backward(gradient, values[i + 1])
            if for_weights:
                weight, bias = scratch.layer_gradients[i]
                product(values[i].mT, gradient, out=weight)
                if bias is not None:
                    torch.sum(gradient, 1, keepdim=True, out=bias)
            if i or for_input:
                gradient = product(gradient, scratch.transposed[i])
        return (
            gradient.float().sum_to_size(ctx.input_shape) if for_input else None,
            scratch.gradients.to(torch.float32, copy=True) if for_weights else None,
            None,
        )
