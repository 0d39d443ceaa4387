"""The base of the deep methods: seeding, device, precision, epoch reports, scoring."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from targbench.methods.interface.detector import Detector, Labels, Rows, Scores, require_labels
from targbench.methods.training.hardware import (
    Precision,
    exact_cudnn,
    flushed_denormals,
    no_fast_bins,
    pick_device,
    pick_precision,
)
from targbench.methods.training.mlp import MLP

EpochCallback = Callable[[int, Mapping[str, Any]], None]


class Training:
    """One fit's data on its device, and the means to build networks for it.

    `rows` may share memory with the caller's array: never write into it.
    """

    def __init__(
        self, owner: "DeepDetector", rows: Rows, y: Labels, on_epoch: EpochCallback | None
    ) -> None:
        device = pick_device(owner.device)
        self.device = torch.device(device)
        self.dtype: torch.dtype = getattr(torch, pick_precision(owner.precision, device))
        self.rows, self.y = _shared(rows).to(device), torch.tensor(y, device=device)
        self.width = int(np.prod(rows.shape[1:]))
        given = owner.random_state
        self.seed = int(np.random.default_rng().integers(2**31)) if given is None else given
        self._labels, self._on_epoch = y, on_epoch
        self.observed = on_epoch is not None

    @cached_property
    def unlabeled(self) -> Tensor:
        return self.rows[self.y == 0] if self._labels.any() else self.rows

    @cached_property
    def labeled(self) -> Tensor:
        require_labels(self._labels)
        return self.rows[self.y > 0]

    def mlp(self, *widths: int, **options: Any) -> MLP:
        return MLP(*widths, dtype=self.dtype, **options).to(self.device)

    def autocast(self) -> AbstractContextManager[Any]:
        """The fit's precision for torch's own layers, such as convolutions."""
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype is torch.bfloat16)

    def report(self, epoch: int, loss: float, **row_values: Tensor) -> None:
        """End an epoch, counted from 1. Being observed changes nothing in the fit."""
        if self._on_epoch is not None:
            with self.own_random_state():
                arrays = {name: values.cpu().numpy() for name, values in row_values.items()}
                self._on_epoch(epoch, {"loss": loss, **arrays})

    @contextmanager
    def own_random_state(self) -> Iterator[None]:
        """Start torch's generators from the seed, and put them back afterwards."""
        on_gpu = self.device.type == "cuda"
        with torch.random.fork_rng(devices=[self.device] if on_gpu else []):
            torch.default_generator.manual_seed(self.seed)
            if on_gpu:
                torch.cuda.manual_seed(self.seed)
            yield


class DeepDetector(Detector):
    """A subclass gives `_train` and `_score`, and keeps its networks as attributes."""

    precision: Precision = "auto"
    device: Literal["auto", "cpu", "cuda"] = "auto"
    random_state: int | None = None

    def _train(self, run: Training) -> None:
        raise NotImplementedError

    def _score(self, x: Tensor) -> Tensor:
        """One score for each row of a chunk. Networks are in evaluation mode."""
        raise NotImplementedError

    def fit(
        self, X: ArrayLike, y: ArrayLike | None = None, on_epoch: EpochCallback | None = None
    ) -> Self:
        with self._training(X, y, on_epoch) as run:
            self._train(run)
        return self

    def decision_function(self, X: ArrayLike) -> Scores:
        return self._for_rows(self._score, X).double().numpy()

    @contextmanager
    def _training(
        self, X: ArrayLike, y: ArrayLike | None, on_epoch: EpochCallback | None = None
    ) -> Iterator[Training]:
        run = Training(self, *self._training_input(X, y), on_epoch)
        self.device_ = run.device
        with (
            run.own_random_state(),
            flushed_denormals(),
            no_fast_bins(),
            exact_cudnn(),
            torch.enable_grad(),
        ):
            yield run
            if run.device.type == "cuda":
                torch.cuda.synchronize()  # Or the time of a fit would leave out queued work.

    def _for_rows(self, function: Callable[[Tensor], Tensor], X: ArrayLike) -> Tensor:
        rows = _shared(self._scoring_input(X))
        networks = [value for value in vars(self).values() if isinstance(value, nn.Module)]
        with exact_cudnn():
            return in_chunks(lambda x: function(x.to(self.device_)).cpu(), rows, *networks)


def in_chunks(function: Callable[[Tensor], Tensor], rows: Tensor, *networks: nn.Module) -> Tensor:
    """Apply `function` in bounded memory, without gradients, with `networks` in evaluation mode."""
    active = [module for net in networks for module in net.modules() if module.training]
    for module in active:
        module.training = False
    try:
        with torch.no_grad():
            return torch.cat(
                [function(x) for x in torch.split(rows, 1024 if rows.ndim == 2 else 128)]
            )
    finally:
        for module in active:
            module.training = True


def _shared(rows: Rows) -> Tensor:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The given NumPy array is not writable")
        return torch.from_numpy(rows)
