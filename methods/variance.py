"""A control for `multiclass_normal`, whose anomalies have less contrast than real images."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from targbench.methods import Card, register
from targbench.methods.interface.detector import Detector, Scores

CARD = Card(
    title="Pixel variance (a control)",
    citation="This suite",
    summary="Minus the variance of an image's pixels. It learns nothing: a method that does no "
    "better on means of two images may have found no more than their lower contrast.",
    supervision="none",
    inputs=("images",),
    cost=0.01,
)


@register("variance", CARD)
class PixelVariance(Detector):
    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        self._training_input(X, y)
        return self

    def decision_function(self, X: ArrayLike) -> Scores:
        images = self._scoring_input(X)
        scores: Scores = -images.reshape(len(images), -1).var(1).astype(np.float64)
        return scores
