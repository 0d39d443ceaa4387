"""Keras's variance-scaling initialisers."""

from typing import Literal

from torch import nn

from targbench.methods.training.mlp import MLP

_TRUNCATED_STD = 0.87962566  # Of a standard normal cut at two deviations.


def with_normal_weights(net: MLP, fan: Literal["in", "average"]) -> MLP:
    """Truncated normal weights of variance 1 / fan, and zero biases."""
    net.flat.data.zero_()
    for (fan_in, fan_out), layer in zip(net.shapes, net.layers(net.flat.data), strict=True):
        std = (fan_in if fan == "in" else (fan_in + fan_out) / 2) ** -0.5 / _TRUNCATED_STD
        nn.init.trunc_normal_(layer.weight, std=std, a=-2 * std, b=2 * std)
    return net
