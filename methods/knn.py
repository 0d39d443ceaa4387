"""Nearest neighbours: how much closer a row is to the labelled targets than to the rest."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.neighbors import NearestNeighbors

from targbench.methods import Card, Integers, register
from targbench.methods.interface.detector import Detector, Scores, require_labels
from targbench.methods.interface.parameters import Count

CARD = Card(
    title="Nearest neighbours, labelled against unlabelled",
    citation='Cover, Hart, "Nearest neighbor pattern classification", IEEE Transactions on '
    "Information Theory 13(1), 1967",
    summary="With u and a the mean Euclidean distances to the nearest unlabelled rows and to the "
    "nearest labelled targets, the score is u / (u + a). The unsupervised detector is `pyod:KNN`.",
    supervision="anomalies",
    deviations=(
        "Distances take the place of the neighbours' vote, in which a rare class gets few "
        "distinct scores.",
    ),
    space={"k_unlabeled": Integers(1, 300), "k_labeled": Integers(1, 20)},
    cost=0.13,
)


@register("knn", CARD)
class NearestNeighbours(Detector):
    k_unlabeled: Count = 100
    k_labeled: Count = 3

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._training_input(X, y)
        require_labels(labels)
        groups = (rows[labels == 0], self.k_unlabeled), (rows[labels > 0], self.k_labeled)
        self.searches_ = [
            NearestNeighbors(n_neighbors=min(k, len(group))).fit(group) for group, k in groups
        ]
        return self

    def decision_function(self, X: ArrayLike) -> Scores:
        rows = self._scoring_input(X)
        # The offset gives 1/2 to a row with enough twins in both groups.
        u, a = (s.kneighbors(rows)[0].mean(1, dtype=np.float64) + 1e-9 for s in self.searches_)
        scores: Scores = u / (u + a)
        return scores
