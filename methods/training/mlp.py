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
_where_above: Callable[[Tensor, Tensor, int], Tensor] = torch.ops.aten.threshold_backward.default


class _Function(NamedTuple):
    apply: Callable[[Tensor], Tensor]
    """In place."""
    backward: Callable[[Tensor, Tensor], Tensor]
    """From the output's gradient and the output."""


def _leaky(slope: float) -> _Function:
    backward = torch.ops.aten.leaky_relu_backward.default
    return _Function(lambda x: F.leaky_relu_(x, slope), lambda g, y: backward(g, y, slope, True))


def _through_relu(gradient: Tensor, output: Tensor) -> Tensor:
    if gradient.dtype is torch.bfloat16 and gradient.is_cpu:
        # On the bits, since torch's own kernel converts each value to float32 and back.
        bits = _where_above(gradient.view(torch.int16), output.view(torch.int16), 0)
        return bits.view(torch.bfloat16)
    return _where_above(gradient, output, 0)


_ACTIVATIONS: dict[Activation, _Function] = {
    None: _Function(lambda x: x, lambda g, y: g),
    "relu": _Function(torch.relu_, _through_relu),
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

    def single(self) -> "_Layer":
        return _Layer(self.weight[0], None if self.bias is None else self.bias[0, 0])


class MLP(nn.Module):
    """Linear layers of the given widths, with `activation` between them.

    A sequence of activations names one for each layer, the last included. With `models`, that many
    networks run as one batched product: the input is (rows, inputs) or (models, rows, inputs), and
    the output (models, rows, outputs). Products take `dtype` in training mode and float32 in
    evaluation mode; outputs and weights are always float32.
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
        self._kernel: _Kernel | None = None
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

    def first_hidden(self, x: Tensor) -> Tensor:
        """The first layer's output in a single ReLU network, in float32, without gradients."""
        weight, bias = self.layers(self.flat.data)[0].single()
        return F.linear(x, weight.T, bias).relu_()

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
        self._kernel = self._kernel or _Kernel(self)
        output: Tensor = _Chain.apply(x, self.flat, self._kernel)  # type: ignore[no-untyped-call]
        return output

    def gradient(self, x: Tensor, slope: Callable[[Tensor], Tensor]) -> Tensor:
        """A loss's gradient for the weights, with no autograd at all. The next pass overwrites it.

        `slope` gets the output, which it may overwrite, and gives the loss's gradient for it.
        """
        kernel = self._kernel = self._kernel or _Kernel(self)
        with torch.inference_mode():
            values = kernel.forward(x)
            kernel.backward(values, slope(kernel.output(values)), to_input=False)
            return kernel.float_gradients.copy_(kernel.gradients)

    def exact(self, x: Tensor) -> Tensor:
        """In float32 through ordinary autograd, so that it can be differentiated twice."""
        x = x.expand(self.models or 1, -1, -1)
        multiply = _differentiable_product if torch.is_grad_enabled() else product
        for layer, activation in zip(self.layers(), self.activations, strict=True):
            x = _ACTIVATIONS[activation].apply(multiply(x, layer.weight, layer.bias))
        return x if self.models else x[0]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_kernel": None}  # Copies would no longer be views of each other.


def _differentiable_product(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return x @ weight if bias is None else torch.baddbmm(bias, x, weight)


class _Kernel:
    """The forward and backward passes, on a copy of the weights in the products' precision.

    A single model works on plain matrices, whose products are quicker than those of stacks.
    """

    def __init__(self, net: MLP) -> None:
        self.flat, self.models = net.flat.detach(), net.models
        self.weights = torch.empty_like(self.flat, dtype=net.product_dtype)
        self.gradients = torch.empty_like(self.weights)
        self.float_gradients = self.gradients.float()  # In float32, the same tensor.
        self.stacked = (net.models or 1) > 1
        self.forwards, self.backwards = [], []
        for name, layer, gradient in zip(
            net.activations, net.layers(self.weights), net.layers(self.gradients), strict=True
        ):
            weight, bias = layer if self.stacked else layer.single()
            function = _ACTIVATIONS[name]
            fused = name == "relu"
            self.forwards.append((weight, bias, fused, None if fused else function.apply))
            into = gradient if self.stacked else gradient.single()
            self.backwards.append((function.backward, weight.mT, *into))

    def forward(self, x: Tensor) -> list[Tensor]:
        self.weights.copy_(self.flat)
        x = x.to(self.weights.dtype)
        if self.stacked or x.ndim == 3:
            x = x.expand(self.models or 1, -1, -1).squeeze(0)
        values = [x]
        for weight, bias, relu, activate in self.forwards:
            x = product(x, weight, bias, relu)
            values.append(x if activate is None else activate(x))
        return values

    def output(self, values: list[Tensor]) -> Tensor:
        last = values[-1][None] if self.models == 1 else values[-1]
        return last.to(torch.float32, copy=True)

    def backward(self, values: list[Tensor], gradient: Tensor, to_input: bool) -> Tensor:
        """Fills `gradients`. With `to_input`, the result is the input's gradient."""
        gradient = gradient.to(self.weights.dtype).contiguous().view_as(values[-1])
        for i in reversed(range(len(self.backwards))):
            through_activation, transposed, for_weight, for_bias = self.backwards[i]
            gradient = through_activation(gradient, values[i + 1])
            product(values[i].mT, gradient, out=for_weight)
            if for_bias is not None:
                torch.sum(gradient, -2, keepdim=self.stacked, out=for_bias)
            if i or to_input:
                gradient = product(gradient, transposed)
        return gradient


class _Chain(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, flat: Tensor, kernel: _Kernel) -> Tensor:
        ctx.kernel, ctx.values, ctx.input_shape = kernel, kernel.forward(x), x.shape
        return kernel.output(ctx.values)

    @staticmethod
    def backward(ctx: Any, *outputs: Tensor) -> tuple[Tensor | None, Tensor, None]:
        assert not torch.is_grad_enabled(), "second derivatives need MLP.exact"
        kernel, to_input = ctx.kernel, ctx.needs_input_grad[0]
        gradient = kernel.backward(ctx.values, outputs[0], to_input)
        if to_input:
            stack = gradient.float().view(-1, *gradient.shape[-2:])
            gradient = stack.sum_to_size(ctx.input_shape)
        return gradient if to_input else None, kernel.gradients.to(torch.float32, copy=True), None
