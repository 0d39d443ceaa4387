"""The base of PyOD's one-class models, whose cost grows faster than their training rows."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.preprocessing import StandardScaler

from targbench.methods.interface.detector import Detector, Rows, Scores
from targbench.methods.interface.parameters import Count

Vectors = NDArray[np.float64]

_CHUNK = 2048


class ShallowDetector(Detector):
    """Fits on a seeded sample of the unlabelled rows: z-scored tables, or flattened images."""

    max_rows: Count = 10_000
    standardize: bool = True
    random_state: int | None = None

    def _train(self, x: Vectors) -> None:
        raise NotImplementedError

    def _score(self, x: Vectors) -> Scores:
        raise NotImplementedError

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        rows, labels = self._training_input(X, y)
        chosen = np.flatnonzero(labels == 0)
        if len(chosen) > self.max_rows:
            rng = np.random.default_rng(self.random_state)
            chosen = rng.choice(chosen, self.max_rows, replace=False)
        scaled = self.standardize and rows.ndim == 2
        self.scaler_ = StandardScaler(with_mean=scaled, with_std=scaled)
        self._train(self.scaler_.fit_transform(_vectors(rows[chosen])))
        return self

    def decision_function(self, X: ArrayLike) -> Scores:
        rows = self._scoring_input(X)
        chunks = (_vectors(rows[i : i + _CHUNK]) for i in range(0, len(rows), _CHUNK))
        return np.concatenate([self._score(self.scaler_.transform(x)) for x in chunks])


def _vectors(rows: Rows) -> Vectors:
    return rows.reshape(len(rows), -1).astype(np.float64)
