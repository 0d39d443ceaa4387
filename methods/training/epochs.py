"""The loop of the methods published in Keras, which keep the epoch of lowest training loss."""

import math
from collections.abc import Callable, Iterable, Sequence

from torch import Tensor, nn

from targbench.methods.training.graphs import descent
from targbench.methods.training.optimizers import BestWeights, Optimizer


def keep_best_epoch(
    net: nn.Module,
    optimizer: Optimizer,
    loss: Callable[..., Tensor],
    epoch_batches: Callable[[], Iterable[Sequence[Tensor]]],
    epochs: int,
    report: Callable[[int, float], None] | None = None,
    patience: float = math.inf,
) -> None:
    """Descend on each batch, and stop after `patience` epochs without a new lowest mean."""
    best, lowest, lowest_at = BestWeights(net), math.inf, 0
    step = descent(optimizer, loss)
    for epoch in range(1, epochs + 1):
        for batch in epoch_batches():
            step(*batch)
        mean = optimizer.mean_loss()
        best.offer(mean)
        if report:
            report(epoch, mean)
        if mean < lowest:
            lowest, lowest_at = mean, epoch
        elif epoch - lowest_at >= patience:
            break
    best.restore()
