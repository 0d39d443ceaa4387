"""Convolutional encoders and decoders, shaped after a fit's images, of any size and depth.

Each stage of an encoder halves the sides, rounding up, and its decoder retraces those sizes.
`channels` always lists the stages from the image inwards.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn

from targbench.methods.training.deep import Training

Size = tuple[int, int]
Activation = Callable[[], nn.Module]


class ConvNet(nn.Module):
    """Layers in sequence, from float32 to float32.

    Like `MLP`, it computes in the fit's precision in training mode and in float32 otherwise.
    Channels-last storage and bfloat16 together make a step two to three times as fast.
    """

    def __init__(self, run: Training, *layers: nn.Module) -> None:
        super().__init__()
        self.layers = nn.Sequential(*layers)
        self.layers.to(run.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.reduced = run.dtype is torch.bfloat16

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, torch.bfloat16, self.reduced and self.training):
            output: Tensor = self.layers(x)
        return output.float()

    def last_hidden(self, x: Tensor) -> Tensor:
        """What the last layer is given."""
        hidden: Tensor = self.layers[:-1](x)
        return hidden

    def initialized(self, fill: Callable[[Tensor], object]) -> Self:
        """With the weights that `fill` draws, and zero biases."""
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.ConvTranspose2d | nn.Linear):
                fill(layer.weight)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)
        return self


def is_small(run: Training) -> bool:
    """Papers give one network for 28×28 grey images, and a larger one for CIFAR-10."""
    return run.width <= 28 * 28


def centered(images: Tensor) -> Tensor:
    """From [0, 1] to the [-1, 1] of `strided_decoder`."""
    return 2 * images - 1


def lenet_classifier(run: Training) -> ConvNet:
    """PLAD's, with one logit."""
    return lenet_encoder(run, (16, 32) if is_small(run) else (16, 32, 64, 128), (128, 64, 1))


def lenet_encoder(run: Training, channels: Sequence[int], widths: Sequence[int]) -> ConvNet:
    """Deep SVDD's: pooled 5×5 convolutions, then dense layers. Nothing in it has a bias."""
    layers: list[nn.Module] = []
    for fan_in, fan_out in pairwise((run.rows.shape[1], *channels)):
        # Pooling before the activation gives the same values for a quarter of the work.
        layers += [
            nn.Conv2d(fan_in, fan_out, 5, padding=2, bias=False),
            nn.BatchNorm2d(fan_out, eps=1e-4, affine=False),
            nn.MaxPool2d(2, ceil_mode=True),
            nn.LeakyReLU(),
        ]
    layers.append(nn.Flatten())
    for fan_in, fan_out in pairwise((math.prod(_innermost(run, channels)), *widths)):
        layers += [nn.Linear(fan_in, fan_out, bias=False), nn.LeakyReLU()]
    return ConvNet(run, *layers[:-1])


def lenet_decoder(run: Training, channels: Sequence[int], code: int) -> ConvNet:
    """Deep SVDD's, into [0, 1]. It reads the code as maps of 4×4."""
    layers: list[nn.Module] = [_Maps(code // 16, 4, 4)]
    depths = pairwise((code // 16, *reversed(channels), run.rows.shape[1]))
    for size, (fan_in, fan_out) in zip(_sizes(run, channels)[::-1], depths, strict=True):
        layers += [
            nn.LeakyReLU(),
            nn.Upsample(size),
            nn.ConvTranspose2d(fan_in, fan_out, 5, padding=2, bias=False),
            nn.BatchNorm2d(fan_out, eps=1e-4, affine=False),
        ]
    return ConvNet(run, *layers[:-1], nn.Sigmoid())


def strided_encoder(
    run: Training,
    channels: Sequence[int],
    code: int,
    kernel: int = 3,
    activation: Activation = nn.ReLU,
    normalize_first: bool = True,
) -> ConvNet:
    """DCGAN's: convolutions of stride 2, then one dense layer with a linear output."""
    layers: list[nn.Module] = []
    for fan_in, fan_out in pairwise((run.rows.shape[1], *channels)):
        norm = nn.BatchNorm2d(fan_out) if layers or normalize_first else nn.Identity()
        layers += [nn.Conv2d(fan_in, fan_out, kernel, 2, kernel // 2), norm, activation()]
    dense = nn.Linear(math.prod(_innermost(run, channels)), code)
    return ConvNet(run, *layers, nn.Flatten(), dense)


def strided_decoder(
    run: Training, channels: Sequence[int], code: int, kernel: int = 3, dropout: float = 0.0
) -> ConvNet:
    """DCGAN's, into [-1, 1], with `dropout` before its last convolution."""
    shape = _innermost(run, channels)
    layers: list[nn.Module] = [nn.Linear(code, math.prod(shape)), _Maps(*shape)]
    depths = pairwise((*reversed(channels), run.rows.shape[1]))
    for size, (fan_in, fan_out) in zip(_sizes(run, channels)[-2::-1], depths, strict=True):
        layers += [nn.BatchNorm2d(fan_in), nn.ReLU(), _doubling(fan_in, fan_out, kernel, size)]
    return ConvNet(run, *layers[:-1], nn.Dropout(dropout), layers[-1], nn.Tanh())


def residual_encoder(run: Training, width: int, code: int) -> ConvNet:
    """TQM's, into (0, 1): residual stages of `width` and twice `width` channels."""
    channels = (width, 2 * width)
    stages = [
        _Residual(nn.Conv2d(i, o, 3, 2, 1, bias=False), nn.Conv2d(i, o, 1, 2, bias=False))
        for i, o in pairwise((run.rows.shape[1], *channels))
    ]
    dense = _dense(math.prod(_innermost(run, channels)), 64)
    return ConvNet(run, *stages, nn.Flatten(), *dense, nn.Linear(64, code), _Float(), nn.Sigmoid())


def residual_decoder(run: Training, width: int, code: int) -> ConvNet:
    """TQM's, with a linear output."""
    channels, last = (width, 2 * width), -(-width // 2)
    shape, sizes = _innermost(run, channels), _sizes(run, channels)[-2::-1]
    stages = [
        _Residual(_doubling(i, o, 5, size, bias=False), _doubling(i, o, 1, size, bias=False))
        for size, (i, o) in zip(sizes, pairwise((2 * width, width, last)), strict=True)
    ]
    dense = *_dense(code, 64), *_dense(64, math.prod(shape))
    output = nn.Conv2d(last, run.rows.shape[1], 1, bias=False)
    return ConvNet(run, *dense, _Maps(*shape), *stages, output)


def _sizes(run: Training, channels: Sequence[int]) -> list[Size]:
    """The image's size, then that after each stage."""
    height, width = run.rows.shape[2:]
    return [(-(-height // 2**i), -(-width // 2**i)) for i in range(len(channels) + 1)]


def _innermost(run: Training, channels: Sequence[int]) -> tuple[int, int, int]:
    return channels[-1], *_sizes(run, channels)[-1]


def _doubling(
    fan_in: int, fan_out: int, kernel: int, size: Size, bias: bool = True
) -> nn.ConvTranspose2d:
    extra = 1 - size[0] % 2, 1 - size[1] % 2
    return nn.ConvTranspose2d(fan_in, fan_out, kernel, 2, kernel // 2, extra, bias=bias)


def _dense(fan_in: int, fan_out: int) -> tuple[nn.Module, ...]:
    return nn.Linear(fan_in, fan_out), nn.BatchNorm1d(fan_out), nn.LeakyReLU()


class _Maps(nn.Module):
    """Vectors become maps, read so that they are channels-last without a copy."""

    def __init__(self, channels: int, height: int, width: int) -> None:
        super().__init__()
        self.shape = height, width, channels

    def forward(self, x: Tensor) -> Tensor:
        return x.view(-1, *self.shape).permute(0, 3, 1, 2)


class _Float(nn.Module):
    """A sigmoid in bfloat16 has too few values for a density to be fitted to them."""

    def forward(self, x: Tensor) -> Tensor:
        return x.float()


class _Residual(nn.Module):
    def __init__(self, first: nn.Conv2d | nn.ConvTranspose2d, shortcut: nn.Module) -> None:
        super().__init__()
        depth = first.out_channels
        second = nn.Conv2d(depth, depth, 3, padding=1, bias=False)
        self.long = nn.Sequential(
            first, nn.BatchNorm2d(depth), nn.LeakyReLU(), second, nn.BatchNorm2d(depth)
        )
        self.short = nn.Sequential(shortcut, nn.BatchNorm2d(depth))

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.leaky_relu(self.long(x) + self.short(x))
