"""TQM: a triangular flow gives a density to the codes of an autoencoder trained with it."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Literal

import torch
from pydantic import Field
from torch import Tensor, nn
from torch.nn import functional as F

from targbench.methods import Card, Choice, LogUniform, register
from targbench.methods.interface.parameters import Count, NonNegative, Positive
from targbench.methods.training import Adam, DeepDetector, Training, in_chunks, replayed
from targbench.methods.training.autoencoders import squared_error
from targbench.methods.training.batches import hold_out_tenth
from targbench.methods.training.budget import ImageCap, capped_batches
from targbench.methods.training.convolutions import residual_decoder, residual_encoder

CAP = ImageCap(small=700, large=600)

CARD = Card(
    title="TQM",
    citation='Wang, Sun, Yu, "Multivariate triangular quantile maps for novelty detection", '
    "NeurIPS 2019",
    summary="The score is the negative log-likelihood of an image's code under a sum-of-squares "
    "flow, or with `rule` a norm of its quantiles.",
    supervision="normal",
    inputs=("images",),
    deviations=(
        f"To suit a CPU, smaller networks and batches, a higher rate, and at most {CAP}. "
        "`width=32 flow_width=2048 lr=1e-5 batch_size=256 max_updates=1000000` is the published "
        "budget.",
        "The flow's output is normalised for scoring by all training images, where the authors "
        "keep the last batch's statistics, and for early stopping by the held-out images.",
    ),
    space={"lr": LogUniform(1e-5, 3e-3), "code": Choice(16, 32, 64)},
    cost=2.0,
)

POLYNOMIALS, TERMS = 5, 5
Moments = tuple[Tensor, Tensor]
"""The variance and the mean of each coordinate."""


def sum_of_squares(z: Tensor, offset: Tensor, coefficients: Tensor) -> tuple[Tensor, Tensor]:
    """y = offset + the integral from 0 to z of sum P(u)^2, and each row's log-Jacobian.

    `z` is (rows, coordinates), and `coefficients` (rows, polynomials, terms, coordinates).
    """
    degrees = torch.arange(coefficients.shape[2], device=z.device)[:, None]
    terms = coefficients * (z[:, None, None] ** degrees)
    # Terms l and l' integrate to their product times z / (l + l' + 1).
    integral = z * (terms * ((1 / (degrees + degrees.T + 1)) @ terms)).sum((1, 2))
    slope = terms.sum(2).square().sum(1)
    return offset + integral, slope.clamp(min=1e-12).log().sum(1)


def negative_log_likelihood(s: Tensor, log_jacobian: Tensor) -> Tensor:
    return (s.square().sum(1) + s.shape[1] * math.log(2 * math.pi)) / 2 - log_jacobian


def quantile_norm(s: Tensor, order: float) -> Tensor:
    result: Tensor = torch.linalg.vector_norm(torch.special.ndtr(s.double()) - 0.5, order, dim=1)
    return result


def common_descent(first: Sequence[Tensor], second: Sequence[Tensor]) -> list[Tensor]:
    """The shortest mix of two gradients, along which neither loss rises."""
    a, b = (torch.cat([g.flatten() for g in gradients]) for gradients in (first, second))
    gap = b - a
    weight = (gap.dot(b) / gap.dot(gap).clamp(min=1e-30)).clamp(0, 1)
    return [torch.lerp(g_b, g_a, weight) for g_a, g_b in zip(first, second, strict=True)]


class _MaskedLinear(nn.Linear):
    """A unit sees only the inputs whose degree is at most its own."""

    mask: Tensor

    def __init__(self, inputs: Tensor, outputs: Tensor) -> None:
        super().__init__(len(inputs), len(outputs))
        self.register_buffer("mask", (outputs[:, None] >= inputs).float())

    def forward(self, x: Tensor) -> Tensor:
        return F.linear(x, self.weight * self.mask, self.bias)


class Flow(nn.Module):
    """One block: coordinate j is an increasing polynomial set by the coordinates before it."""

    def __init__(self, code: int, width: int) -> None:
        super().__init__()
        inputs, hidden = torch.arange(code), torch.arange(width) % (code - 1)
        degrees = inputs, hidden, hidden, (inputs - 1).repeat(1 + POLYNOMIALS * TERMS)
        layers = [m for pair in pairwise(degrees) for m in (_MaskedLinear(*pair), nn.ReLU())]
        self.conditioner = nn.Sequential(*layers[:-1])
        self.log_gain, self.shift = nn.Parameter(torch.zeros(code)), nn.Parameter(torch.zeros(code))

    def polynomial(self, z: Tensor) -> tuple[Tensor, Tensor]:
        values = self.conditioner(z).float().unflatten(1, (-1, z.shape[1]))
        with torch.autocast(z.device.type, enabled=False):
            return sum_of_squares(z, values[:, 0], values[:, 1:].unflatten(1, (-1, TERMS)))

    def forward(self, z: Tensor, moments: Moments | None = None) -> tuple[Tensor, Tensor]:
        """s and the log-Jacobian. Without `moments`, the batch's own normalise it."""
        y, log_jacobian = self.polynomial(z)
        variance, mean = moments or torch.var_mean(y, 0, correction=0)
        log_scale = self.log_gain - (variance + 1e-5).log() / 2
        return (y - mean) * log_scale.exp() + self.shift, log_jacobian + log_scale.sum()


@register("tqm", CARD)
class TQM(DeepDetector):
    rule: Literal["nll", "l1", "l2", "linf"] = "nll"
    code: Annotated[int, Field(ge=2)] = 64
    width: Count = 8
    flow_width: Count = 256
    lr: Positive = 1e-3
    weight_decay: NonNegative = 1e-6
    epochs: Count = 1000
    patience: Count = 100
    batch_size: Count = 64
    max_updates: Count | None = None

    def _train(self, run: Training) -> None:
        rows, held = hold_out_tenth(run.unlabeled)
        self.encoder_ = residual_encoder(run, self.width, self.code)
        self.flow_ = Flow(self.code, self.flow_width).to(run.device)
        decoder = residual_decoder(run, self.width, self.code)
        networks = self.encoder_, decoder, self.flow_
        optimizer = Adam(networks, self.lr, weight_decay=self.weight_decay)
        history: list[float] = []

        def end_epoch(epoch: int) -> None:
            z = in_chunks(self.encoder_, held, *networks)
            error = squared_error(held, in_chunks(decoder, z, *networks))
            with torch.no_grad():
                history.append(float((error + negative_log_likelihood(*self.flow_(z))).mean()))
            if run.observed:
                self._freeze_moments(rows)
            run.report(epoch, history[-1])

        @replayed(optimizer)
        def step(x: Tensor) -> None:
            optimizer.descend(*self._gradients(run, decoder, x))

        cap = self.max_updates or CAP.of(run)
        for _, x in capped_batches(rows, self.batch_size, self.epochs, cap, end_epoch):
            if history and len(history) - history.index(min(history)) > self.patience:
                break
            step(x)
        self._freeze_moments(rows)

    def _gradients(self, run: Training, decoder: nn.Module, x: Tensor) -> list[Tensor]:
        """For the encoder from both losses, then for the decoder and the flow from their own."""
        shared, z = list(self.encoder_.parameters()), self.encoder_(x)
        error = squared_error(x, decoder(z)).mean()
        with run.autocast():
            nll = negative_log_likelihood(*self.flow_(z)).mean()
        by_error = torch.autograd.grad(error, [*shared, *decoder.parameters()], retain_graph=True)
        by_nll = torch.autograd.grad(nll, [*shared, *self.flow_.parameters()])
        n = len(shared)
        return [*common_descent(by_error[:n], by_nll[:n]), *by_error[n:], *by_nll[n:]]

    def _freeze_moments(self, rows: Tensor) -> None:
        y = in_chunks(lambda x: self.flow_.polynomial(self.encoder_(x))[0], rows, self.encoder_)
        self.moments_ = torch.var_mean(y, 0, correction=0)

    def _score(self, x: Tensor) -> Tensor:
        s, log_jacobian = self.flow_(self.encoder_(x), self.moments_)
        if self.rule == "nll":
            return negative_log_likelihood(s, log_jacobian)
        return quantile_norm(s, float(self.rule.removeprefix("l")))
