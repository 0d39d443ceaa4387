"""Small generated problems that any working detector can solve."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from targbench.methods.interface.card import Inputs

Rows = NDArray[np.float32]


@dataclass(frozen=True)
class Sample:
    X: Rows
    y: NDArray[np.int64]
    X_test: Rows
    is_target: NDArray[np.bool_]


def sample(inputs: Inputs, unlabeled: int = 384, labeled: int = 24, gap: float = 1.0) -> Sample:
    """Normal rows near a plane, and two classes of targets that lie `gap` off it."""
    rng = np.random.default_rng(0)
    y = np.concatenate([np.zeros(unlabeled, np.int64), 1 + np.arange(labeled) % 2])
    test_classes = rng.permutation(np.repeat([0, 1, 2], [120, 20, 20]))
    classes = np.concatenate([y, test_classes])
    shape = (12,) if inputs == "table" else (1, 28, 28)
    width = int(np.prod(shape))
    position = np.linspace(0, 2 * np.pi, width, endpoint=False)
    plane = np.stack([np.sin(position), np.cos(position)])
    lowered, mixed = -0.7 * (np.sin(3 * position) > 0.1), 0.3 * np.cos(2 * position)
    offsets = np.stack([0 * position, lowered + mixed, lowered - mixed])
    rows = 0.5 + 0.06 * rng.normal(size=(len(classes), 2)) @ plane + 0.5 * gap * offsets[classes]
    if inputs == "images":  # A figure, which targets erase. Some methods discard a flat ground.
        rows += 0.22 * np.sin(3 * position)
    rows += 0.02 * rng.normal(size=rows.shape)
    shaped = rows.clip(0, 1).astype(np.float32).reshape(-1, *shape)
    return Sample(shaped[: len(y)], y, shaped[len(y) :], test_classes > 0)
