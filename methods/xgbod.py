"""XGBOD, from PyOD: boosted trees on the features and the scores of unsupervised detectors."""

import warnings
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from targbench.methods import Card, Integers, LogUniform, MethodError, register
from targbench.methods.interface.detector import Detector, Scores, require_labels
from targbench.methods.interface.parameters import Count, NonNegative, Positive

CARD = Card(
    title="XGBOD",
    citation='Zhao, Hryniewicki, "XGBOD: improving supervised outlier detection with unsupervised '
    'representation learning", IJCNN 2018',
    summary="XGBoost tells labelled from unlabelled rows by their features and the scores of "
    "unsupervised detectors. It needs the package `xgboost`.",
    supervision="anomalies",
    deviations=(
        "Eight detectors of the same five kinds stand for PyOD's 41: k-th-neighbour distance and "
        "LOF (k = 5, 50), a one-class SVM (nu = 0.1), HBOS (10, 50 bins) and an isolation forest.",
        "It trains on a sample of at most `max_unlabeled` unlabelled rows, since the SVM and the "
        "neighbour searches take quadratic time.",
        "As in PyOD, all the detectors' scores are used; the paper selects among them.",
    ),
    space={
        "trees": Integers(50, 500),
        "depth": Integers(2, 8),
        "lr": LogUniform(0.01, 0.3),
        "min_child_weight": LogUniform(0.01, 10),
    },
    cost=0.4,
)


def detectors(rows: int, seed: int) -> list[tuple[Any, bool]]:
    """New detectors for so many rows, each with whether it takes standardised inputs."""
    from pyod.models import hbos, iforest, knn, lof, ocsvm

    ks = [min(k, rows - 1) for k in (5, 50)]
    return [
        *((kind(n_neighbors=k), True) for k in ks for kind in (knn.KNN, lof.LOF)),
        (ocsvm.OCSVM(nu=0.1), True),
        *((hbos.HBOS(n_bins=bins), False) for bins in (10, 50)),
        (iforest.IForest(random_state=seed), False),
    ]


@register("xgbod", CARD)
class XGBOD(Detector):
    trees: Count = 100
    depth: Count = 3
    lr: Positive = 0.1
    min_child_weight: NonNegative = 1.0
    max_unlabeled: Count = 5000
    random_state: int | None = None

    @classmethod
    def require(cls) -> None:
        if find_spec("xgboost") is None:
            raise MethodError("xgbod needs xgboost: run `pip install xgboost`.")

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        self.require()
        from pyod.models import xgbod

        rows, labels = self._training_input(X, y)
        require_labels(labels)
        rng = np.random.default_rng(self.random_state)
        sampled = rng.permutation(np.flatnonzero(labels == 0))[: self.max_unlabeled]
        kept, seed = np.union1d(sampled, np.flatnonzero(labels)), int(rng.integers(2**31))
        members, standardised = map(list, zip(*detectors(len(kept), seed), strict=True))
        self.model_ = xgbod.XGBOD(
            estimator_list=members,
            standardization_flag_list=standardised,
            n_estimators=self.trees,
            max_depth=self.depth,
            learning_rate=self.lr,
            min_child_weight=self.min_child_weight,
            silent=None,  # XGBoost no longer has this parameter, and warns of any value.
            random_state=seed,
        )
        state = np.random.get_state()  # The SVM draws a seed from it, which it never uses.
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "y should not be presented")  # XGBOD needs y.
                self.model_.fit(rows[kept], (labels[kept] > 0).astype(int))
        finally:
            np.random.set_state(state)
        return self

    def decision_function(self, X: ArrayLike) -> Scores:
        """The probability of being labelled."""
        rows = self._scoring_input(X)
        return np.asarray(self.model_.decision_function(rows), dtype=np.float64)
