"""A detector of your own, in one file.

bench check examples/plugin.py
bench run --protocol overall --plugin examples/plugin.py --methods nearest_target,iforest
"""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import NearestNeighbors

from targbench.methods import Card, Integers, register

CARD = Card(
    title="Nearest labelled targets",
    summary="A row scores high if it lies nearer to labelled targets than to unlabelled rows.",
    supervision="anomalies",
    space={"neighbors": Integers(1, 30)},  # What --tune searches.
    cost=0.01,
)


@register("nearest_target", CARD)
class NearestTarget(BaseEstimator):
    def __init__(self, neighbors: int = 5):  # --set nearest_target.neighbors=1,5,20
        self.neighbors = neighbors

    def fit(self, X, y):
        """`y` is 0 for an unlabelled row, and 1..m for a labelled target's class."""
        self.targets_, self.unlabeled_ = self._index(X[y > 0]), self._index(X[y == 0])
        return self

    def decision_function(self, X):
        """Higher means more likely a target."""
        near, _ = self.targets_.kneighbors(X.astype(np.float64))
        far, _ = self.unlabeled_.kneighbors(X.astype(np.float64))
        return far.mean(axis=1) / (near.mean(axis=1) + 1e-6)

    def _index(self, rows):
        neighbors = min(self.neighbors, len(rows))
        return NearestNeighbors(n_neighbors=neighbors).fit(rows.astype(np.float64))
