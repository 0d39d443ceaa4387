"""Z-scores, for the methods that were published on them."""

import torch
from torch import Tensor, nn


class Standardize(nn.Module):
    """By the mean and population deviation of `rows`, for each column or each image channel.

    One that is constant in `rows` is only shifted.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        over = (0, *range(2, rows.ndim))
        deviation, mean = torch.std_mean(rows, over, correction=0, keepdim=True)
        self.register_buffer("mean", mean)
        self.register_buffer("deviation", deviation.where(deviation > 0, 1.0))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean).div_(self.deviation)
