"""Optimisers that take the loss and update in a few calls.

Those of `torch.optim` spend longer in Python than a small network's whole step, and their first
use imports the compiler. These give the same updates, which the tests check.
"""

import copy
import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

Trainable = nn.Module | Iterable[nn.Module | Tensor]


class Optimizer:
    """`lr` may be changed between steps. `clip` bounds the joint norm of all gradients."""

    def __init__(self, trainable: Trainable, lr: float, clip: float | None) -> None:
        parts = [trainable] if isinstance(trainable, nn.Module) else trainable
        self.parameters: list[Tensor] = [
            p for part in parts for p in ([part] if isinstance(part, Tensor) else part.parameters())
        ]
        self.lr, self.clip = lr, clip
        self._values = [p.detach() for p in self.parameters]
        self.losses: list[Tensor] = []

    def step(self, loss: Tensor) -> None:
        """Descend on `loss`. Only this optimiser's parameters get gradients, and none is kept."""
        self.descend(*torch.autograd.grad(loss, self.parameters, materialize_grads=True))
        self.losses.append(loss.detach())

    def descend(self, *gradients: Tensor) -> None:
        """One update from gradients that are already known, one for each parameter."""
        if self.clip is not None:
            norm = torch.linalg.vector_norm(torch.cat([g.flatten() for g in gradients]))
            scale = self.clip / norm.clamp_(min=self.clip)
            gradients = tuple(g * scale for g in gradients)
        self._update(gradients)

    def mean_loss(self) -> float:
        """Over the steps since the last call."""
        losses, self.losses = self.losses, []
        return float(torch.stack(losses).mean()) if losses else math.nan

    def _update(self, gradients: tuple[Tensor, ...]) -> None:
        raise NotImplementedError

    def _zeros(self) -> list[Tensor]:
        return [torch.zeros_like(p) for p in self._values]


class Adam(Optimizer):
    def __init__(
        self,
        trainable: Trainable,
        lr: float,
        *,
        weight_decay: float = 0.0,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        clip: float | None = None,
    ) -> None:
        super().__init__(trainable, lr, clip)
        self._moments = self._zeros(), self._zeros()
        self._count = torch.zeros((), device=self._values[0].device)
        self._options: dict[str, Any] = {
            "beta1": betas[0],
            "beta2": betas[1],
            "weight_decay": weight_decay,
            "eps": eps,
            "amsgrad": False,
            "maximize": False,
        }

    def _update(self, gradients: tuple[Tensor, ...]) -> None:
        # The kernel behind `torch.optim.Adam(fused=True)`. It walks memory in order, so each
        # gradient must be laid out like its parameter.
        aligned = [
            g if g.stride() == p.stride() else torch.empty_like(p).copy_(g)
            for p, g in zip(self._values, gradients, strict=True)
        ]
        counts = [self._count.add_(1)] * len(aligned)
        torch._fused_adam_(
            self._values, aligned, *self._moments, [], counts, lr=self.lr, **self._options
        )


class RMSprop(Optimizer):
    """With the defaults of Keras, in which the methods that use it were published."""

    def __init__(
        self,
        trainable: Trainable,
        lr: float,
        *,
        smoothing: float = 0.9,
        eps: float = 1e-7,
        momentum: float = 0.0,
        clip: float | None = None,
    ) -> None:
        super().__init__(trainable, lr, clip)
        self._smoothing, self._eps, self._momentum = smoothing, eps, momentum
        self._state = list(zip(self._values, self._zeros(), self._zeros(), strict=True))

    def _update(self, gradients: tuple[Tensor, ...]) -> None:
        for (value, square, velocity), g in zip(self._state, gradients, strict=True):
            scale = square.lerp_(g * g, 1 - self._smoothing).sqrt().add_(self._eps)
            if self._momentum:
                value.sub_(velocity.mul_(self._momentum).addcdiv_(g, scale), alpha=self.lr)
            else:
                value.addcdiv_(g, scale, value=-self.lr)


class SGD(Optimizer):
    def __init__(self, trainable: Trainable, lr: float, *, momentum: float = 0.0) -> None:
        super().__init__(trainable, lr, None)
        self._momentum = momentum
        self._state = list(zip(self._values, self._zeros(), strict=True))

    def _update(self, gradients: tuple[Tensor, ...]) -> None:
        for (value, velocity), g in zip(self._state, gradients, strict=True):
            value.sub_(torch.add(g, velocity, alpha=self._momentum, out=velocity), alpha=self.lr)


class BestWeights:
    """A copy of a network's weights from the moment of its lowest loss, the later on a tie."""

    def __init__(self, net: nn.Module) -> None:
        self._net, self._lowest = net, math.inf
        self._state = copy.deepcopy(net.state_dict())

    def offer(self, loss: float) -> None:
        if loss <= self._lowest:
            self._lowest, self._state = loss, copy.deepcopy(self._net.state_dict())

    def restore(self) -> None:
        self._net.load_state_dict(self._state)
