"""Dividing a whole number of rows."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def proportionally(total: int, weights: ArrayLike) -> NDArray[np.int64]:
    """Shares of `total` in proportion to whole-number weights, by the largest remainder."""
    parts = np.asarray(weights, dtype=np.int64)
    shares, remainders = np.divmod(total * parts, max(parts.sum(), 1))
    shares[np.argsort(-remainders, kind="stable")[: total - shares.sum()]] += 1
    return np.asarray(shares)


def evenly(total: int, capacities: ArrayLike) -> NDArray[np.int64]:
    """Equal shares of `total`; where a capacity runs out, the others make up for it."""
    room = np.asarray(capacities, dtype=np.int64)
    shares = np.zeros_like(room)
    while shares.sum() < min(total, room.sum()):
        offered = proportionally(int(total - shares.sum()), shares < room)
        shares = np.minimum(shares + offered, room)
    return shares
