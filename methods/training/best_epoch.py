"""The training loop that DevNet introduced and its successors kept."""

from collections.abc import Callable, Iterable

from torch import Tensor, nn

from targbench.methods.training.deep import Training
from targbench.methods.training.optimizers import BestWeights, RMSprop


def train_keeping_best(
    run: Training,
    net: nn.Module,
    epoch_losses: Callable[[], Iterable[Tensor]],
    epochs: int,
    lr: float,
) -> None:
    """RMSprop clipped at norm 1, ending on the epoch with the lowest mean training loss."""
    optimizer, best = RMSprop(net, lr, clip=1.0), BestWeights(net)
    for epoch in range(1, epochs + 1):
        for loss in epoch_losses():
            optimizer.step(loss)
        mean = optimizer.mean_loss()
        best.offer(mean)
        run.report(epoch, mean)
    best.restore()
