"""A published number of epochs, cut short by a cap on updates that suits one processor core."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from torch import Tensor

from targbench.methods.training.batches import shuffled
from targbench.methods.training.convolutions import is_small
from targbench.methods.training.deep import Training
from targbench.methods.training.optimizers import Optimizer

_MANY_IMAGES = 20_000
_FOR_MANY = 3


@dataclass(frozen=True)
class ImageCap:
    """A method's default number of updates on images."""

    small: int
    large: int

    def of(self, run: Training) -> int:
        updates = self.small if is_small(run) else self.large
        return updates * (_FOR_MANY if len(run.rows) > _MANY_IMAGES else 1)

    def __str__(self) -> str:
        return (
            f"{self.small:,} updates on images of up to 784 values and {self.large:,} on larger "
            f"ones ({_FOR_MANY} times as many above {_MANY_IMAGES:,} images)"
        )


def capped_batches(
    rows: Tensor,
    size: int,
    epochs: int,
    max_updates: int,
    end_epoch: Callable[[int], None] | None = None,
) -> Iterator[tuple[float, Tensor]]:
    """Each update's batch, after the share of all updates that is done. The cap ends an epoch."""
    per_epoch = max(len(rows) // size, 1)
    total = min(epochs * per_epoch, max_updates)
    for epoch, done in enumerate(range(0, total, per_epoch), 1):
        for step, batch in enumerate(shuffled(rows, size, min(per_epoch, total - done)), done):
            yield step / total, rows.index_select(0, batch)
        if end_epoch is not None:
            end_epoch(epoch)


def reporting(run: Training, optimizer: Optimizer) -> Callable[[int], None]:
    """The usual end of an epoch."""
    return lambda epoch: run.report(epoch, optimizer.mean_loss())
