"""Training steps as CUDA graphs, without which a GPU waits on Python for each of a step's kernels.

On a CPU a step is left as it is.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from targbench.methods.training.optimizers import Optimizer

Step = TypeVar("Step", bound=Callable[..., Tensor | tuple[Tensor, ...] | None])

DEVICES = ("cuda",)
WARM_UP = 3
"""Ordinary calls before a capture, in which libraries choose kernels and allocate workspace."""


def replayed(*optimizers: Optimizer) -> Callable[[Step], Step]:
    """Decorates a step in which `optimizers` update their networks.

    On a GPU its Python stops being run. So all that changes between calls must be an argument, an
    optimiser's `lr` or a tensor updated in place; and it must not read a value off the device.
    Each combination of shapes, other arguments and rates gets a graph of its own.
    """

    def decorate(step: Step) -> Step:
        capturable = optimizers[0].parameters[0].device.type in DEVICES
        return cast(Step, _Replayed(step, optimizers)) if capturable else step

    return decorate


def descent(optimizer: Optimizer, loss: Callable[..., Tensor]) -> Callable[..., None]:
    """The usual step: one update on the loss of its arguments."""
    return replayed(optimizer)(lambda *batch: optimizer.step(loss(*batch)))


class _Replayed:
    def __init__(self, step: Callable[..., Any], optimizers: Sequence[Optimizer]) -> None:
        self._step, self._optimizers = step, optimizers
        self._calls = Counter[Hashable]()
        self._graphs: dict[Hashable, _Graph] = {}

    def __call__(self, *arguments: Any) -> Any:
        key = (
            *(a.shape if isinstance(a, Tensor) else a for a in arguments),
            *(optimizer.lr for optimizer in self._optimizers),
        )
        if key not in self._graphs:
            self._calls[key] += 1
            if self._calls[key] <= WARM_UP:
                return self._warm_up(arguments)
            self._graphs[key] = _Graph(self._step, self._optimizers, arguments)
        return self._graphs[key].replay(arguments)

    def _warm_up(self, arguments: Sequence[Any]) -> Any:
        main, side = torch.cuda.current_stream(), _capture_stream()
        side.wait_stream(main)
        with torch.cuda.stream(side):
            result = self._step(*arguments)
        main.wait_stream(side)
        return result


class _Graph:
    """A capture runs nothing. Each replay reads and writes the tensors that the capture saw."""

    def __init__(
        self, step: Callable[..., Any], optimizers: Sequence[Optimizer], arguments: Sequence[Any]
    ) -> None:
        given = [_copy(argument) for argument in arguments]
        self._inputs = [(i, a.detach()) for i, a in enumerate(given) if isinstance(a, Tensor)]
        earlier = [len(optimizer.losses) for optimizer in optimizers]
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, stream=_capture_stream()):
            self._result = step(*given)
        self._losses = []
        for optimizer, count in zip(optimizers, earlier, strict=True):
            self._losses += [(optimizer, loss) for loss in optimizer.losses[count:]]
            del optimizer.losses[count:]

    def replay(self, arguments: Sequence[Any]) -> Any:
        for position, tensor in self._inputs:
            tensor.copy_(arguments[position])
        self._graph.replay()
        for optimizer, loss in self._losses:
            optimizer.losses.append(loss.clone())
        return _copy(self._result)


def _copy(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_copy, value))
    return value.clone() if isinstance(value, Tensor) else value


@cache
def _capture_stream() -> torch.cuda.Stream:
    """One for the process, since cuBLAS keeps a workspace for each stream that it has seen."""
    return torch.cuda.Stream()  # type: ignore[no-untyped-call]
